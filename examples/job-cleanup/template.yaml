# Deletes a Job and its Pods once it has finished: after a day in production, after an hour elsewhere.
# A GitOps tool would create a deleted Job again, so keep the Jobs that it manages out of the match.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: job-cleanup
spec:
  target: {group: batch, kind: Job}
  match:
    failurePolicy: Ignore
    conditions:
    # An owner, such as a CronJob, keeps its own history.
    - name: has-no-owner
      expression: "!has(object.metadata.ownerReferences)"
  goTemplate: true
  template:
    spec:
      ttlSecondsAfterFinished: '{{ if eq .cluster.labels.env "prod" }}86400{{ else }}3600{{ end }}'
