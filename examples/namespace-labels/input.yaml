apiVersion: v1
kind: Pod
metadata:
  name: checkout
  namespace: payments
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
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
