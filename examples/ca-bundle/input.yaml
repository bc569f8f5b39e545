apiVersion: v1
kind: Pod
metadata:
  name: shop
  namespace: intranet
spec:
  initContainers:
  - name: migrate
    image: registry.example.com/migrate:3
  containers:
  - name: app
    image: registry.example.com/shop:1.4
---
apiVersion: v1
kind: Pod
metadata:
  name: elsewhere
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
