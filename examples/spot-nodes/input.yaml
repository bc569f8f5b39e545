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
---
apiVersion: v1
kind: Pod
metadata:
  name: checkout
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
