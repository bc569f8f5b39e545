apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod shop
spec:
  input:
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
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: shop
        annotations:
          undercoat.dev/applied: registry-mirror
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
