apiVersion: v1
kind: Pod
metadata:
  name: private
  annotations:
    undercoat.dev/applied: pull-secrets@REVISION
spec:
  imagePullSecrets:
  - name: own
  - name: company-registry
  - name: github-registry
  initContainers:
  - name: migrate
    image: ghcr.io/example/migrate:3
  containers:
  - name: app
    image: registry.example.com/shop:1.4
  - name: worker
    image: registry.example.com/worker:1.4
---
apiVersion: v1
kind: Pod
metadata:
  name: public
  annotations:
    undercoat.dev/applied: pull-secrets@REVISION
spec:
  containers:
  - name: web
    image: nginx:1.27
