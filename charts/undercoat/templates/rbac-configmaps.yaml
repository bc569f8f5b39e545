{{- $name := include "undercoat.name" . -}}
{{- $byNamespace := dict -}}
{{- range include "undercoat.readConfigMaps" . | splitList "," | compact }}
{{- $_ := set $byNamespace (dir .) (append (get $byNamespace (dir .) | default list) (base .)) }}
{{- end }}
{{- range $namespace, $names := $byNamespace }}
{{- if not (include "undercoat.lacksNamespace" (list $ $namespace)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-configmaps
  namespace: {{ $namespace | quote }}
  labels: {{- include "undercoat.labels" $ | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: {{ toJson $names }}
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-configmaps
  namespace: {{ $namespace | quote }}
  labels: {{- include "undercoat.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-configmaps}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
