# A Pod picks a size with the annotation undercoat.dev/params: size=large. The first is the default.
# CPU and memory grow with the number of GPUs, so that no GPU is stranded on a full node.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: gpu-sizes
spec:
  goTemplate: true
  generators:
  - list:
      elements:
      - {size: small, gpus: 1, model: l4}
      - {size: medium, gpus: 2, model: l4}
  - list:
      elements:
      - {size: large, gpus: 8, model: h100}
    # For this size alone: its workers exchange data through more shared memory than the usual 64Mi.
    template:
      spec:
        volumes:
        - name: shared-memory
          emptyDir: {medium: Memory, sizeLimit: 32Gi}
        containers:
        - name: main
          volumeMounts:
          - {name: shared-memory, mountPath: /dev/shm}
  template:
    spec:
      nodeSelector:
        example.com/gpu-model: "{{ .params.model }}"
      tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
      # Only the container named main: "*" would give each sidecar GPUs of its own.
      - name: main
        resources:
          requests:
            cpu: '{{ quantityMul .params.gpus "4" }}'
          limits:
            memory: '{{ quantityMul .params.gpus "16Gi" }}'
            nvidia.com/gpu: "{{ .params.gpus }}"
