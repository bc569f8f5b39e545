# Pods labelled example.com/interruptible=true prefer spot nodes, and use others when there are none.
# Change the node label and the taint to those of your spot pool.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: spot-nodes
spec:
  match:
    objectSelector:
      matchLabels: {example.com/interruptible: "true"}
  template:
    spec:
      # Some clouds give only 30 seconds' notice.
      terminationGracePeriodSeconds: 25
      tolerations:
      - {key: example.com/capacity, operator: Equal, value: spot, effect: NoSchedule}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: example.com/capacity, operator: In, values: [spot]}
