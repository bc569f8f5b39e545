apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: web}
spec:
  template:                      # underneath: the object's own values win
    spec:
      securityContext: {seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: "*"                # every container
        env: [{name: LOG_LEVEL, value: info}, {name: LOG_FORMAT, value: json}]
        resources: {requests: {cpu: 100m}}
  overrides:                     # on top: these win
  - clusterSelector: {matchLabels: {env: dev}}
    template:
      spec: {nodeSelector: {pool: spot}}
