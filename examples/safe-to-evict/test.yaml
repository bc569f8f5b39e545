apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod scratch
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: scratch
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      volumes:
      - name: scratch
        emptyDir: {}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: scratch
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
          undercoat.dev/applied: safe-to-evict
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        volumes:
        - name: scratch
          emptyDir: {}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod precious
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: precious
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      volumes:
      - name: scratch
        emptyDir: {}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: precious
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          undercoat.dev/applied: safe-to-evict
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        volumes:
        - name: scratch
          emptyDir: {}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod no-volumes
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: no-volumes
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: no-volumes
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
