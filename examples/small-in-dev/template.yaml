# Runs one replica of each Deployment in development clusters, whatever the manifest in Git says.
# It holds through every sync. Everywhere, a Deployment keeps three old ReplicaSets and not ten.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: small-in-dev
spec:
  target: {group: apps, kind: Deployment}
  match:
    failurePolicy: Ignore
  template:
    spec:
      revisionHistoryLimit: 3
  overrides:
  - clusterSelector: {matchLabels: {env: dev}}
    template: {spec: {replicas: 1}}
