apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations:
    undercoat.dev/template: logging-sidecar
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
