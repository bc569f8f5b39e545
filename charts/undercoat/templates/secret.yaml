# Undercoat keeps its CA here. Helm owns the empty Secret so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "undercoat.name" . }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
type: Opaque
