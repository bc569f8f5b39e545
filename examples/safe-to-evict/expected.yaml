apiVersion: v1
kind: Pod
metadata:
  name: scratch
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    undercoat.dev/applied: safe-to-evict@REVISION
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
  volumes:
  - name: scratch
    emptyDir: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: precious
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    undercoat.dev/applied: safe-to-evict@REVISION
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
  volumes:
  - name: scratch
    emptyDir: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: no-volumes
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
