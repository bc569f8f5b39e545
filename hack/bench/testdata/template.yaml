apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: standard}
spec:
  template:
    metadata:
      labels: {example.com/support: "office-hours", example.com/budget: "commerce"}
    spec:
      nodeSelector: {example.com/fleet: "services"}
      tolerations: [{key: example.com/reserved, operator: Equal, value: "backends", effect: NoSchedule}]
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: logs, emptyDir: {}}]
      containers:
      - name: "*"
        resources: {requests: {cpu: "50m", memory: "96Mi"}}
        securityContext: {allowPrivilegeEscalation: false}
        env: [{name: SITE, value: "north"}, {name: LOG_LEVEL, value: "info"}]
        volumeMounts: [{name: logs, mountPath: "/var/log/app"}]
      - {name: forwarder, image: "example.com/forwarder:3.2"}
