apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  initContainers:
  - name: prepare
    image: busybox:1.37
  containers:
  - name: web
    image: docker.io/nginx:1.27
  - name: dashboard
    image: grafana/grafana:11.4.0
  - name: metrics
    image: quay.io/prometheus/node-exporter:v1.8.2
  - name: tool
    image: localhost:5000/tool:2
