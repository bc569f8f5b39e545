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
      annotations:
        undercoat.dev/template: logging-sidecar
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
        annotations:
          undercoat.dev/template: logging-sidecar
          undercoat.dev/applied: logging-sidecar
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          volumeMounts:
          - name: app-logs
            mountPath: /var/log/app
        volumes:
        - name: app-logs
          emptyDir:
            sizeLimit: 500Mi
        initContainers:
        - name: log-shipper
          image: fluent/fluent-bit:3.2
          restartPolicy: Always
          args:
          - -i
          - tail
          - -p
          - path=/var/log/app/*.log
          - -p
          - read_from_head=true
          - -o
          - stdout
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 64Mi
          volumeMounts:
          - name: app-logs
            mountPath: /var/log/app
            readOnly: true
