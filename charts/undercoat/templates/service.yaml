apiVersion: v1
kind: Service
metadata:
  name: {{ include "undercoat.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
spec:
  selector: {{- include "undercoat.selectorLabels" . | nindent 4 }}
  ports:
  - name: https
    port: {{ .Values.service.port }}
    targetPort: webhook
  - name: metrics
    port: {{ .Values.ports.metrics }}
    targetPort: metrics
