# The replicas elect their leader here. Helm owns the Lease so that uninstalling removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: {{ include "undercoat.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
