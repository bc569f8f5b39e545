{{/* 52 characters leave room for the longest suffix within a name's 63. */}}
{{- define "undercoat.name" -}}
{{- $name := ternary .Release.Name (printf "%s-undercoat" .Release.Name) (contains "undercoat" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "undercoat.selectorLabels" -}}
app.kubernetes.io/name: undercoat
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "undercoat.labels" -}}
{{ include "undercoat.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}
