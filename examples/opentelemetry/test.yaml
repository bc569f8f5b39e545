apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod shop
spec:
  cluster: {name: prod-eu, labels: {env: prod}}
  input:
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
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: shop
        labels:
          app.kubernetes.io/name: storefront
        annotations:
          undercoat.dev/template: opentelemetry
          undercoat.dev/applied: opentelemetry
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          env:
          - name: OTEL_EXPORTER_OTLP_ENDPOINT
            value: http://collector.observability.svc:4318
          - name: OTEL_EXPORTER_OTLP_PROTOCOL
            value: http/protobuf
          - name: OTEL_SERVICE_NAME
            value: storefront
          - name: OTEL_POD_NAME
            valueFrom:
              fieldRef:
                fieldPath: metadata.name
          - name: OTEL_RESOURCE_ATTRIBUTES
            value: k8s.cluster.name=prod-eu,k8s.namespace.name=default,k8s.pod.name=$(OTEL_POD_NAME)
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod unlabelled
spec:
  cluster: {name: prod-eu, labels: {env: prod}}
  input:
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
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: unlabelled
        annotations:
          undercoat.dev/template: opentelemetry
          undercoat.dev/applied: opentelemetry
      spec:
        containers:
        - name: importer
          image: registry.example.com/importer:2
          env:
          - name: OTEL_EXPORTER_OTLP_PROTOCOL
            value: http/protobuf
          - name: OTEL_SERVICE_NAME
            value: importer
          - name: OTEL_POD_NAME
            valueFrom:
              fieldRef:
                fieldPath: metadata.name
          - name: OTEL_RESOURCE_ATTRIBUTES
            value: k8s.cluster.name=prod-eu,k8s.namespace.name=default,k8s.pod.name=$(OTEL_POD_NAME)
          - name: OTEL_EXPORTER_OTLP_ENDPOINT
            value: http://localhost:4318
