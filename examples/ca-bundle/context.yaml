apiVersion: v1
kind: Namespace
metadata:
  name: intranet
  labels:
    example.com/ca-bundle: "true"
