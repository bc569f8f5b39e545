{{- $suffixes := list "ca" }}
{{- if .Values.certificates.existingSecret }}
{{- $suffixes = list }}
{{- else if .Values.certificates.certManager.enabled }}
{{- $suffixes = ternary (list "tls" "root") (list "tls") (empty .Values.certificates.certManager.issuerRef) }}
{{- end }}
{{- range $suffixes }}
---
# Undercoat or cert-manager fills this in. Helm owns the empty Secret so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "undercoat.name" $ }}-{{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" $ | nindent 4 }}
type: Opaque
{{- end }}
