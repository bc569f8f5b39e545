apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
  volumes:
  - name: scratch
    emptyDir: {}
  - name: modest
    emptyDir:
      sizeLimit: 200Mi
  - name: greedy
    emptyDir:
      sizeLimit: 1Ti
  - name: settings
    configMap:
      name: settings
