# One template for all clusters, each with its own egress proxy. In a cluster that is not listed,
# no parameter set is left and the template does not apply.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: proxy-by-cluster
spec:
  match: {}
  goTemplate: true
  generators:
  # Lays each row over this cluster's set, if the names are equal.
  - merge:
      mergeKeys: [cluster.name]
      generators:
      - cluster: {}
      - list:
          elements:
          - {cluster: {name: prod-us}, proxy: "http://proxy.us.example.com:3128", internal: 10.16.0.0/12}
          - {cluster: {name: prod-eu}, proxy: "http://proxy.eu.example.com:3128", internal: 10.32.0.0/12}
    selector:
      matchExpressions: [{key: proxy, operator: Exists}]
  template:
    spec:
      initContainers:
      - &every-container
        name: "*"
        env:
        - {name: HTTP_PROXY, value: "{{ .params.proxy }}"}
        - {name: HTTPS_PROXY, value: "{{ .params.proxy }}"}
        # internal must cover the cluster's Pod and Service addresses, the API server's among them.
        - {name: NO_PROXY, value: "localhost,127.0.0.1,.svc,.cluster.local,{{ .params.internal }}"}
        # Some programs read only the lower-case names.
        - {name: http_proxy, value: $(HTTP_PROXY)}
        - {name: https_proxy, value: $(HTTPS_PROXY)}
        - {name: no_proxy, value: $(NO_PROXY)}
      containers:
      - *every-container
