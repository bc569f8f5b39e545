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
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: other spellings of Docker Hub keep their tags and digests
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: spellings
    spec:
      containers:
      - name: no-tag
        image: redis
      - name: digest
        image: redis:7@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      - name: index
        image: index.docker.io/grafana/loki:3
      - name: api-host
        image: registry-1.docker.io/library/redis:7
      - name: mirrored
        image: mirror.example.com/hub/library/redis:7
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: spellings
      spec:
        containers:
        - name: no-tag
          image: mirror.example.com/hub/library/redis
        - name: digest
          image: mirror.example.com/hub/library/redis:7@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
        - name: index
          image: mirror.example.com/hub/grafana/loki:3
        - name: api-host
          image: mirror.example.com/hub/library/redis:7
        - name: mirrored
          image: mirror.example.com/hub/library/redis:7
