{{- $name := include "undercoat.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
rules:
- apiGroups: [undercoat.dev]
  resources: [clusterbasetemplates, basetemplates]
  verbs: [get, list, watch]
- apiGroups: [undercoat.dev]
  resources: [clusterbasetemplates/status, basetemplates/status]
  verbs: [update, patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ include "undercoat.configurationName" . | quote }}]
  verbs: [get, list, watch, update, patch]
# When an override changes a Pod's runtime class, the old class shows which node selector has to go.
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [get]
{{- if include "undercoat.readsOwners" . }}
# A Pod's workload shows which of the Pod's defaults its author wrote.
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [get]
{{- end }}
# An event about a BaseTemplate belongs in that template's namespace, and the others in default.
# Replicas of 0.1.0, which run beside newer ones during an upgrade, use the core group.
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
rules:
{{- with include "undercoat.certSecret" . }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ quote . }}]
  verbs: [get, list, watch]
{{- else }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $name }}-ca]
  verbs: [get, list, watch, update, patch]
# RBAC cannot limit create to a name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
# Parameter sets and the chart's templates. RBAC cannot limit a read to a label.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- if include "undercoat.watchesTemplates" . }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-templates]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-templates-last-good]
  verbs: [get, update]
{{- end }}
# Dry runs that show which feature gates are off. A PodTemplate runs nothing, and none is ever stored.
- apiGroups: [""]
  resources: [podtemplates]
  verbs: [create]
# After an upgrade from 0.1.0, its own Deployment shows when no old replica is left.
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [{{ $name }}]
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ $name }}]
  verbs: [get, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
