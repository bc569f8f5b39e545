# Spreads the Pods that share an app.kubernetes.io/name over zones and nodes, where there is room.
# A Pod's own constraint with the same topologyKey and whenUnsatisfiable wins.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: topology-spread
spec:
  match:
    objectSelector:
      matchExpressions: [{key: app.kubernetes.io/name, operator: Exists}]
  goTemplate: true
  template:
    spec:
      topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: &same-application
          matchLabels:
            app.kubernetes.io/name: '{{ index .object.metadata.labels "app.kubernetes.io/name" }}'
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: *same-application
