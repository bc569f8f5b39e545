# The chart's values, which the last release must accept too.
templates:
  named:
    template:
      metadata:
        labels: {named: first}
  # It selects only the suite's namespace, so that no other Pod of the cluster depends on the suite.
  policy:
    match:
      namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: undercoat-e2e-workloads}
    template:
      metadata:
        labels: {policy: first}
