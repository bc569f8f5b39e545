apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations:
    undercoat.dev/applied: emptydir-size-limit@REVISION
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
  volumes:
  - name: scratch
    emptyDir:
      sizeLimit: 1Gi
  - name: modest
    emptyDir:
      sizeLimit: 200Mi
  - name: greedy
    emptyDir:
      sizeLimit: 10Gi
  - name: settings
    configMap:
      name: settings
