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
      namespace: intranet
    spec:
      initContainers:
      - name: migrate
        image: registry.example.com/migrate:3
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: shop
        namespace: intranet
        annotations:
          undercoat.dev/applied: ca-bundle
      spec:
        initContainers:
        - name: migrate
          image: registry.example.com/migrate:3
          volumeMounts:
          - name: ca-bundle
            mountPath: /etc/company-ca
            readOnly: true
          env:
          - name: SSL_CERT_FILE
            value: /etc/company-ca/ca.crt
          - name: REQUESTS_CA_BUNDLE
            value: /etc/company-ca/ca.crt
          - name: NODE_EXTRA_CA_CERTS
            value: /etc/company-ca/ca.crt
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          volumeMounts:
          - name: ca-bundle
            mountPath: /etc/company-ca
            readOnly: true
          env:
          - name: SSL_CERT_FILE
            value: /etc/company-ca/ca.crt
          - name: REQUESTS_CA_BUNDLE
            value: /etc/company-ca/ca.crt
          - name: NODE_EXTRA_CA_CERTS
            value: /etc/company-ca/ca.crt
        volumes:
        - name: ca-bundle
          configMap:
            name: ca-bundle
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Pod elsewhere
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: elsewhere
      namespace: internet
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: elsewhere
        namespace: internet
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
