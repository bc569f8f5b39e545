{{- range list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
---
# Undercoat fills in the webhooks. Helm owns the object so that uninstalling removes it.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ include "undercoat.configurationName" $ | quote }}
  labels: {{- include "undercoat.labels" $ | nindent 4 }}
  {{- with $.Values.webhook.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
