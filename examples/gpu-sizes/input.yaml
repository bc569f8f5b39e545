apiVersion: v1
kind: Pod
metadata:
  name: notebook
  annotations:
    undercoat.dev/template: gpu-sizes
spec:
  containers:
  - name: main
    image: registry.example.com/trainer:7
---
apiVersion: v1
kind: Pod
metadata:
  name: training
  annotations:
    undercoat.dev/template: gpu-sizes
    undercoat.dev/params: size=large
spec:
  containers:
  - name: main
    image: registry.example.com/trainer:7
  - name: uploader
    image: registry.example.com/uploader:1
