{{- if .Values.autoscaling.enabled }}
{{- $name := include "undercoat.name" . }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ $name }}
  minReplicas: {{ .Values.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
  metrics:
  - type: Resource
    resource:
      name: cpu
      # Not a share of the request, which is so small that any burst would pass it.
      target:
        type: AverageValue
        averageValue: {{ .Values.autoscaling.targetCPU | quote }}
{{- end }}
