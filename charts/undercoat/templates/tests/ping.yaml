{{- define "undercoat.testPodSpec" -}}
restartPolicy: Never
serviceAccountName: {{ include "undercoat.name" . }}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext: {{- include "undercoat.podSecurityContext" . | nindent 2 }}
containers:
- name: ping
  image: {{ include "undercoat.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  args: [ping, --url, "https://{{ include "undercoat.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}"]
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}
  securityContext: {{- include "undercoat.containerSecurityContext" . | nindent 4 }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $.Values $field }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{- $spec := include "undercoat.testPodSpec" . -}}
apiVersion: v1
kind: Pod
metadata:
  # `kubectl apply` cannot change a Pod's spec, so another spec gets another name.
  name: {{ include "undercoat.name" . }}-test-{{ sha256sum $spec | trunc 5 }}
  namespace: {{ .Release.Namespace | quote }}
  # Not the replicas' labels, which the Service selects.
  labels:
    app.kubernetes.io/name: undercoat-test
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec: {{- $spec | nindent 2 }}
