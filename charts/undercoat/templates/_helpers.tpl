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

{{- define "undercoat.configurationName" -}}
{{- .Values.webhook.configurationName | default (include "undercoat.name" .) -}}
{{- end -}}

{{/* Not empty unless readOwners is false. After helm upgrade --reuse-values it can be missing. */}}
{{- define "undercoat.readsOwners" -}}
{{- if ne (toString .Values.readOwners) "false" }}true{{ end -}}
{{- end -}}

{{/* Not empty unless watchTemplates is false. It can be missing in the same way. */}}
{{- define "undercoat.watchesTemplates" -}}
{{- if ne (toString .Values.watchTemplates) "false" }}true{{ end -}}
{{- end -}}

{{/* readConfigMaps as NAMESPACE/NAME with commas between, each once. */}}
{{- define "undercoat.readConfigMaps" -}}
{{- $keys := list -}}
{{- range .Values.readConfigMaps -}}
{{- if kindIs "string" . }}{{ $keys = append $keys . }}{{ else }}{{ $keys = append $keys (printf "%s/%s" .namespace .name) }}{{ end -}}
{{- end -}}
{{- $keys | uniq | sortAlpha | join "," -}}
{{- end -}}

{{/*
Takes the root and a namespace. Not empty if the cluster is known to lack that namespace, where a Role
would fail the whole release. Without a cluster, as in helm template, lookup finds no kube-system either.
*/}}
{{- define "undercoat.lacksNamespace" -}}
{{- if and (ne (last .) (first .).Release.Namespace) (lookup "v1" "Namespace" "" "kube-system") (not (lookup "v1" "Namespace" "" (last .))) }}true{{ end -}}
{{- end -}}

{{- define "undercoat.image" -}}
{{- $image := .Values.image -}}
{{- printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) -}}
{{- with $image.digest }}@{{ . }}{{ end -}}
{{- end -}}

{{/* On a node's own network, 10250 is the kubelet's. */}}
{{- define "undercoat.webhookPort" -}}
{{- $port := int .Values.ports.webhook -}}
{{- ternary 10270 $port (and .Values.hostNetwork (eq $port 10250)) -}}
{{- end -}}

{{/* The TLS Secret that someone else fills, or nothing when Undercoat makes its own certificates. */}}
{{- define "undercoat.certSecret" -}}
{{- if .Values.certificates.certManager.enabled -}}
{{ include "undercoat.name" . }}-tls
{{- else -}}
{{ .Values.certificates.existingSecret }}
{{- end -}}
{{- end -}}

{{/* Go's limit is soft and covers only its own memory, so it stays a fifth below the container's. */}}
{{- define "undercoat.goMemoryLimit" -}}
{{- $limit := toString . -}}
{{- $units := dict "Mi" 1048576 "Gi" 1073741824 "M" 1000000 "G" 1000000000 -}}
{{- if regexMatch "^[0-9.]+[MG]i?$" $limit -}}
value: {{ mulf (regexFind "^[0-9.]+" $limit) (get $units (regexFind "[MG]i?$" $limit)) 0.8 | int64 | quote }}
{{- else -}}
valueFrom:
  resourceFieldRef: {resource: limits.memory, divisor: "1"}
{{- end -}}
{{- end -}}

{{/*
The timings of values.yaml stand here again, because helm upgrade --reuse-values from 0.1.0 leaves the values out.
The startup probe asks /healthz, since a restart does not help a replica that waits for the API server or a good template.
*/}}
{{- define "undercoat.probeDefaults" -}}
startupProbe: {httpGet: {path: /healthz, port: health}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150}
readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 3}
livenessProbe: {httpGet: {path: /healthz, port: health}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
{{- end -}}

{{- define "undercoat.probes" -}}
{{- $probes := include "undercoat.probeDefaults" . | fromYaml -}}
{{- range $name, $probe := $probes -}}
{{- $_ := mergeOverwrite $probe (get $.Values $name | default dict) -}}
{{- end -}}
{{- toYaml $probes -}}
{{- end -}}

{{- define "undercoat.podSecurityContext" -}}
runAsNonRoot: true
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{- define "undercoat.containerSecurityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end -}}
