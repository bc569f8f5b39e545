# The cluster autoscaler keeps a node for as long as one of its Pods has an emptyDir on disk. Most of
# these are scratch space, so allow the eviction. A Pod that needs its data writes "false" itself.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: safe-to-evict
spec:
  match:
    # Saving money is no reason to refuse a Pod.
    failurePolicy: Ignore
    conditions:
    - name: has-an-empty-dir
      expression: has(object.spec.volumes) && object.spec.volumes.exists(v, has(v.emptyDir))
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
