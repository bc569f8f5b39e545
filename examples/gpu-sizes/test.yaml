apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod notebook
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: notebook
      annotations:
        undercoat.dev/template: gpu-sizes
    spec:
      containers:
      - name: main
        image: registry.example.com/trainer:7
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: notebook
        annotations:
          undercoat.dev/template: gpu-sizes
          undercoat.dev/applied: gpu-sizes
      spec:
        containers:
        - name: main
          image: registry.example.com/trainer:7
          resources:
            requests:
              cpu: "4"
            limits:
              memory: 16Gi
              nvidia.com/gpu: "1"
        nodeSelector:
          example.com/gpu-model: l4
        tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod training
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: training
      annotations:
        undercoat.dev/template: gpu-sizes
        undercoat.dev/params: size=large
    spec:
      containers:
      - name: main
        image: registry.example.com/trainer:7
      - name: uploader
        image: registry.example.com/uploader:1
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: training
        annotations:
          undercoat.dev/template: gpu-sizes
          undercoat.dev/params: size=large
          undercoat.dev/applied: gpu-sizes
      spec:
        containers:
        - name: main
          image: registry.example.com/trainer:7
          volumeMounts:
          - name: shared-memory
            mountPath: /dev/shm
          resources:
            requests:
              cpu: "32"
            limits:
              memory: 128Gi
              nvidia.com/gpu: "8"
        - name: uploader
          image: registry.example.com/uploader:1
        volumes:
        - name: shared-memory
          emptyDir:
            medium: Memory
            sizeLimit: 32Gi
        nodeSelector:
          example.com/gpu-model: h100
        tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
