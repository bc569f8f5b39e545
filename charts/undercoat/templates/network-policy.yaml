{{- if .Values.networkPolicy.enabled }}
{{- $name := include "undercoat.name" . }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "undercoat.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
  - ports: [{port: {{ include "undercoat.webhookPort" . }}}]
    {{- with .Values.networkPolicy.webhookFrom }}
    from:
    {{- toYaml . | nindent 4 }}
    - podSelector:
        matchLabels: {app.kubernetes.io/name: undercoat-test}
    {{- end }}
  - ports: [{port: {{ .Values.ports.metrics }}}]
    {{- with .Values.networkPolicy.metricsFrom }}
    from: {{- toYaml . | nindent 4 }}
    {{- end }}
  - ports: [{port: {{ .Values.ports.health }}}]
  {{- with .Values.networkPolicy.egress }}
  egress: {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
