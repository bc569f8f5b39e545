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
          undercoat.dev/applied: proxy-by-cluster
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          env:
          - name: HTTP_PROXY
            value: http://proxy.eu.example.com:3128
          - name: HTTPS_PROXY
            value: http://proxy.eu.example.com:3128
          - name: NO_PROXY
            value: localhost,127.0.0.1,.svc,.cluster.local,10.32.0.0/12
          - name: http_proxy
            value: $(HTTP_PROXY)
          - name: https_proxy
            value: $(HTTPS_PROXY)
          - name: no_proxy
            value: $(NO_PROXY)
