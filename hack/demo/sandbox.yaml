apiVersion: agents.x-k8s.io/v1beta1
kind: Sandbox
metadata:
  name: agent
  annotations: {undercoat.dev/template: web}
spec:
  podTemplate:
    spec:
      containers: [{name: python, image: "python:3.13"}]
