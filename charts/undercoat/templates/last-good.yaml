{{- if include "undercoat.watchesTemplates" . }}
# Undercoat keeps the last good templates here. Helm owns the empty ConfigMap so that uninstalling removes it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "undercoat.name" . }}-templates-last-good
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
{{- end }}
