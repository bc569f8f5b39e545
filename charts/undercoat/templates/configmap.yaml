apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "undercoat.name" . }}-templates
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
  annotations:
    # Replicas of another image may not know every field, so they let this value pass with a warning.
    undercoat.dev/image: {{ include "undercoat.image" . | quote }}
    {{- with include "undercoat.readConfigMaps" . }}
    # Replicas with another list do the same for a template that names one of these.
    undercoat.dev/read-configmaps: {{ quote . }}
    {{- end }}
{{- $files := dict }}
{{- range $name, $spec := .Values.templates }}
{{- /* As elsewhere in Helm, null takes away what an earlier values file gave. */}}
{{- if not (kindIs "invalid" $spec) }}
{{- $document := dict "apiVersion" "undercoat.dev/v1alpha1" "kind" "ClusterBaseTemplate" "metadata" (dict "name" $name) "spec" $spec }}
{{- $_ := set $files (printf "%s.yaml" $name) (printf "%s\n" (toYaml $document)) }}
{{- end }}
{{- end }}
data: {{- toYaml $files | nindent 2 }}
