# The chart's values, before and after the upgrade.
clusterName: prod-eu
clusterLabels: {env: prod}
templates:
  chart-only:
    extends: [builtin.restricted]
    template:
      spec: {enableServiceLinks: false}
  web:
    template:
      spec:
        terminationGracePeriodSeconds: 90
        containers:
        - name: "*"
          env: [{name: FROM_CHART, value: "yes"}]
  replaced:
    template:
      metadata:
        labels: {replaced: "no"}
