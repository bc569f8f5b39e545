apiVersion: agents.x-k8s.io/v1beta1
kind: Sandbox
metadata:
  name: agent
  annotations:
    undercoat.dev/template: gvisor-sandbox
spec:
  podTemplate:
    spec:
      containers:
      - name: python
        image: python:3.13
---
apiVersion: sandbox.opensandbox.io/v1alpha1
kind: BatchSandbox
metadata:
  name: evaluation
  annotations:
    undercoat.dev/template: gvisor-sandbox
spec:
  replicas: 4
  template:
    spec:
      runtimeClassName: runc
      containers:
      - name: sandbox
        image: python:3.13
        resources:
          limits:
            memory: 4Gi
