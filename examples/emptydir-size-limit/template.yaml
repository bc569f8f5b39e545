# Gives every emptyDir a size limit: 1Gi where it has none, and never more than 10Gi.
# It takes an override, since a volume that the Pod has written wins whole over a template's,
# and a path, since a manifest on top would replace the whole volume.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: emptydir-size-limit
spec:
  match: {}
  goTemplate: true
  overrides:
  - patch:
    - path: /spec/volumes/*/emptyDir/sizeLimit
      where: has(item.emptyDir)
      value: '{{ .item.emptyDir.sizeLimit | default "1Gi" | quantityMin "10Gi" }}'
