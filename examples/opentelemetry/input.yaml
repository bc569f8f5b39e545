apiVersion: v1
kind: Pod
metadata:
  name: shop
  labels:
    app.kubernetes.io/name: storefront
  annotations:
    undercoat.dev/template: opentelemetry
spec:
  containers:
  - name: app
    image: registry.example.com/shop:1.4
---
apiVersion: v1
kind: Pod
metadata:
  name: unlabelled
  annotations:
    undercoat.dev/template: opentelemetry
spec:
  containers:
  - name: importer
    image: registry.example.com/importer:2
    env:
    - name: OTEL_EXPORTER_OTLP_ENDPOINT
      value: http://localhost:4318
