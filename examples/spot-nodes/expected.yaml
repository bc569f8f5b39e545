apiVersion: v1
kind: Pod
metadata:
  name: thumbnails
  labels:
    example.com/interruptible: "true"
  annotations:
    undercoat.dev/applied: spot-nodes@REVISION
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
  terminationGracePeriodSeconds: 25
  tolerations:
  - key: example.com/capacity
    operator: Equal
    value: spot
    effect: NoSchedule
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions:
          - key: example.com/capacity
            operator: In
            values:
            - spot
---
apiVersion: v1
kind: Pod
metadata:
  name: checkout
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
