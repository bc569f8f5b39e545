# Pulls Docker Hub's images through a mirror, which has no rate limit. Other registries are left alone.
# It takes an override, since the Pod has written its image. Any other registry, the mirror included,
# gives an empty result, which keeps the image. A Pod whose image is no valid reference is refused.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: registry-mirror
spec:
  match: {}
  goTemplate: true
  overrides:
  - template:
      spec:
        initContainers:
        - &every-container
          name: "*"
          image: |-
            {{- $image := image .item.image -}}
            {{- if has $image.registry (list "docker.io" "registry-1.docker.io") -}}
              mirror.example.com/hub/{{ $image.repository }}{{ $image.suffix }}
            {{- end -}}
        containers:
        - *every-container
