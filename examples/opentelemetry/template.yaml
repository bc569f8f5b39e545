# Configures the OpenTelemetry SDK in every container. A variable that a container sets itself wins.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: opentelemetry
spec:
  goTemplate: true
  skipContainers: [istio-proxy]
  template:
    spec:
      containers:
      - name: "*"
        env:
        - name: OTEL_EXPORTER_OTLP_ENDPOINT
          value: http://collector.observability.svc:4318
        - name: OTEL_EXPORTER_OTLP_PROTOCOL
          value: http/protobuf
        - name: OTEL_SERVICE_NAME
          value: '{{ index .object.metadata.labels "app.kubernetes.io/name" | default .item.name }}'
        # A controller's Pod has no name yet at admission, so the kubelet fills it in.
        - name: OTEL_POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - name: OTEL_RESOURCE_ATTRIBUTES
          value: k8s.cluster.name={{ .cluster.name }},k8s.namespace.name={{ .namespace.name }},k8s.pod.name=$(OTEL_POD_NAME)
