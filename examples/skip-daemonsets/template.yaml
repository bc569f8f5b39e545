# Gives containers default requests, but not in a DaemonSet's Pods, where they would be taken from
# every node. Copy the condition to any policy for Pods. Those Pods are then never sent to Undercoat
# because of that policy, so it cannot hold up a new node's agents in an outage.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: skip-daemonsets
spec:
  match:
    conditions:
    # Whoever writes a Pod can give it any owner, so do not exempt Pods from a security rule this way.
    - name: not-of-a-daemonset
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')"
  template:
    spec:
      containers:
      - name: "*"
        resources:
          requests: {cpu: 250m, memory: 256Mi}
