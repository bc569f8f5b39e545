apiVersion: v1
kind: Namespace
metadata:
  name: agents
  labels:
    example.com/sandboxes: "true"
