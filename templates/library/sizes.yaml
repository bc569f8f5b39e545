# Requests and a memory limit by size. An object picks one with the annotation
# undercoat.dev/params: size=large. There is no CPU limit, so that spare CPU can be used.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: builtin.sizes
spec:
  goTemplate: true
  generators:
  - list:
      elements:
      # The first is the default.
      - {size: small, cpu: 100m, memory: 256Mi}
      - {size: medium, cpu: 500m, memory: 1Gi}
      - {size: large, cpu: "2", memory: 4Gi}
  template:
    spec:
      containers:
      - name: "*"
        resources:
          requests:
            cpu: "{{ .params.cpu }}"
            memory: "{{ .params.memory }}"
          limits:
            memory: "{{ .params.memory }}"
