apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod private
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: private
    spec:
      imagePullSecrets:
      - name: own
      initContainers:
      - name: migrate
        image: ghcr.io/example/migrate:3
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      - name: worker
        image: registry.example.com/worker:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: private
        annotations:
          undercoat.dev/applied: pull-secrets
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
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod public
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: public
    spec:
      containers:
      - name: web
        image: nginx:1.27
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: public
        annotations:
          undercoat.dev/applied: pull-secrets
      spec:
        containers:
        - name: web
          image: nginx:1.27
