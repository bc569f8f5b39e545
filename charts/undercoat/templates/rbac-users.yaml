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
{{- end }}
