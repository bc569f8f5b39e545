apiVersion: v1
kind: Pod
metadata:
  name: checkout
  namespace: payments
  labels:
    team: payments
    example.com/cost-centre: "4711"
  annotations:
    undercoat.dev/applied: namespace-labels@REVISION
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
---
apiVersion: v1
kind: Pod
metadata:
  name: guest
  namespace: payments
  labels:
    team: fraud
    example.com/cost-centre: "4711"
  annotations:
    undercoat.dev/applied: namespace-labels@REVISION
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
