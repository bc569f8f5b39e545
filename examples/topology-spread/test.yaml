apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Deployment shop
spec:
  input:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
    spec:
      replicas: 3
      selector:
        matchLabels:
          app.kubernetes.io/name: shop
      template:
        metadata:
          labels:
            app.kubernetes.io/name: shop
        spec:
          containers:
          - name: app
            image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: shop
      spec:
        replicas: 3
        selector:
          matchLabels:
            app.kubernetes.io/name: shop
        template:
          metadata:
            labels:
              app.kubernetes.io/name: shop
            annotations:
              undercoat.dev/applied: topology-spread
          spec:
            containers:
            - name: app
              image: registry.example.com/shop:1.4
            topologySpreadConstraints:
            - topologyKey: topology.kubernetes.io/zone
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: shop
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: shop
