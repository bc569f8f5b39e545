apiVersion: v1
kind: Namespace
metadata:
  name: intranet
  labels:
    example.com/ca-bundle: "true"
---
apiVersion: v1
kind: Namespace
metadata:
  name: internet
