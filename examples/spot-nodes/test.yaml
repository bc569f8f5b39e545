apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod thumbnails
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: thumbnails
      labels:
        example.com/interruptible: "true"
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: thumbnails
        labels:
          example.com/interruptible: "true"
        annotations:
          undercoat.dev/applied: spot-nodes
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        terminationGracePeriodSeconds: 25
        tolerations:
        - key: example.com/capacity
          operator: Equal
          value: spot
          effect: NoSchedule
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                - key: example.com/capacity
                  operator: In
                  values:
                  - spot
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod checkout
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: checkout
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: checkout
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
