# Pulls Docker Hub's images through a mirror, which has no rate limit. Other registries are left alone.
# It takes an override, since the Pod has written its image. A mirrored image gives an empty result,
# which skips the override: without that, the prefix would be added again on every pass.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: registry-mirror
spec:
  match: {}
  goTemplate: true
  overrides:
  - patch:
    - path: /spec/containers/*/image
      # What stands before the first slash is a registry if it has a dot or a port, or is localhost.
      value: &mirrored |-
        {{- $name := regexReplaceAll `^(index\.|registry-1\.)?docker\.io/` .item.image "" -}}
        {{- if not (regexMatch `^([^/]*[.:][^/]*|localhost)/` $name) -}}
          mirror.example.com/hub/{{ if not (contains "/" $name) }}library/{{ end }}{{ $name }}
        {{- end -}}
    - path: /spec/initContainers/*/image
      value: *mirrored
