# Copies labels from the namespace to its Pods, for cost reports and alert routing. A label that the
# namespace lacks is left out, and the Pod's own wins. Running Pods do not follow a later change.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: namespace-labels
spec:
  match: {}
  goTemplate: true
  template:
    metadata:
      labels:
        team: "{{ .namespace.labels.team }}"
        tier: "{{ .namespace.labels.tier }}"
        example.com/cost-centre: '{{ index .namespace.labels "example.com/cost-centre" }}'
