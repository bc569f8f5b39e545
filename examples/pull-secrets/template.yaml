# Gives a Pod the pull secret of each private registry that it pulls from, and no others.
# The Secrets must exist in the Pod's namespace: Undercoat does not copy them.
# A Pod whose image is no valid reference is refused.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: pull-secrets
spec:
  match: {}
  goTemplate: true
  templateText: |
    {{- $secrets := dict "registry.example.com" "company-registry" "ghcr.io" "github-registry" }}
    {{- $used := list }}
    {{- range concat .object.spec.containers .object.spec.initContainers }}
    {{-   $used = append $used (get $secrets (image .image).registry) }}
    {{- end }}
    {{- with $used | compact | uniq }}
    spec:
      imagePullSecrets:
      {{- range . }}
      - name: {{ . }}
      {{- end }}
    {{- end }}
