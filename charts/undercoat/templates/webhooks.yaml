{{- range list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
---
# Undercoat fills in the webhooks. Helm owns the object so that uninstalling removes it.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ include "undercoat.configurationName" $ | quote }}
  labels: {{- include "undercoat.labels" $ | nindent 4 }}
  {{- $annotations := deepCopy (default dict $.Values.webhook.annotations) }}
  {{- /* With --reuse-values from 0.1.0 the value is missing, which counts as true. */}}
  {{- if and (eq . "MutatingWebhookConfiguration") (ne (toString $.Values.webhook.checkReplicas) "false") }}
  {{- $_ := set $annotations "undercoat.dev/check-replicas" "true" }}
  {{- end }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
