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
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      volumes:
      - name: scratch
        emptyDir: {}
      - name: modest
        emptyDir:
          sizeLimit: 200Mi
      - name: greedy
        emptyDir:
          sizeLimit: 1Ti
      - name: settings
        configMap:
          name: settings
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: shop
        annotations:
          undercoat.dev/applied: emptydir-size-limit
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        volumes:
        - name: scratch
          emptyDir:
            sizeLimit: 1Gi
        - name: modest
          emptyDir:
            sizeLimit: 200Mi
        - name: greedy
          emptyDir:
            sizeLimit: 10Gi
        - name: settings
          configMap:
            name: settings
