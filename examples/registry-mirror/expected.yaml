apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations:
    undercoat.dev/applied: registry-mirror@REVISION
spec:
  initContainers:
  - name: prepare
    image: mirror.example.com/hub/library/busybox:1.37
  containers:
  - name: web
    image: mirror.example.com/hub/library/nginx:1.27
  - name: dashboard
    image: mirror.example.com/hub/grafana/grafana:11.4.0
  - name: metrics
    image: quay.io/prometheus/node-exporter:v1.8.2
  - name: tool
    image: localhost:5000/tool:2
