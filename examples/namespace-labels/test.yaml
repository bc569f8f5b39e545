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
      namespace: payments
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
        namespace: payments
        labels:
          team: payments
          example.com/cost-centre: "4711"
        annotations:
          undercoat.dev/applied: namespace-labels
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod guest
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: guest
      namespace: payments
      labels:
        team: fraud
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: guest
        namespace: payments
        labels:
          team: fraud
          example.com/cost-centre: "4711"
        annotations:
          undercoat.dev/applied: namespace-labels
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
