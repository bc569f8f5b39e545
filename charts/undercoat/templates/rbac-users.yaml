{{- if .Values.rbac.aggregate -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "undercoat.name" . }}-view
  labels: {{- include "undercoat.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [undercoat.dev]
  resources: [basetemplates]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "undercoat.name" . }}-edit
  labels: {{- include "undercoat.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [undercoat.dev]
  resources: [basetemplates]
  verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "undercoat.name" . }}-discover
  labels: {{- include "undercoat.labels" . | nindent 4 }}
rules:
- apiGroups: [undercoat.dev]
  resources: [clusterbasetemplates]
  verbs: [get, list, watch]
---
# A RoleBinding to view or edit grants nothing at cluster scope, so this role is not aggregated.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "undercoat.name" . }}-discover
  labels: {{- include "undercoat.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "undercoat.name" . }}-discover}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
