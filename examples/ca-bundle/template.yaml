# Mounts the company's CA bundle in every Pod of the namespaces labelled example.com/ca-bundle=true.
# Each of them needs the ConfigMap ca-bundle. Put the public roots in it too, as most of these
# variables replace the image's own.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: ca-bundle
spec:
  match:
    namespaceSelector:
      matchLabels: {example.com/ca-bundle: "true"}
  template:
    spec:
      volumes:
      - name: ca-bundle
        configMap: {name: ca-bundle}
      initContainers:
      - &every-container
        name: "*"
        volumeMounts:
        # A whole folder, since a subPath mount would never see a renewed bundle.
        - {name: ca-bundle, mountPath: /etc/company-ca, readOnly: true}
        env:
        - {name: SSL_CERT_FILE, value: /etc/company-ca/ca.crt}       # OpenSSL, Go
        - {name: REQUESTS_CA_BUNDLE, value: /etc/company-ca/ca.crt}  # Python's requests
        - {name: NODE_EXTRA_CA_CERTS, value: /etc/company-ca/ca.crt} # Node.js
      containers:
      - *every-container
