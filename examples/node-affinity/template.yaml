# Keeps Pods off the nodes labelled example.com/pool=reserved. A node needs to match only one of a Pod's
# nodeSelectorTerms, so the requirement goes into each. It takes an override, since a Pod's own required
# affinity wins whole over a template's. A Pod that asks for only those nodes can no longer run.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: node-affinity
spec:
  match:
    conditions:
    # A DaemonSet's Pod is made for one node, and would stay Pending if that node is reserved.
    - name: not-of-a-daemonset
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')"
  overrides:
  - where: "!object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.hasValue()"
    template:
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - &requirement {key: example.com/pool, operator: NotIn, values: [reserved]}
  - patch:
    - op: add
      path: /spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/*/matchExpressions/-
      value: *requirement
      # An empty term matches no node. With the requirement, it would match nearly all.
      where: size(item.?matchExpressions.orValue([])) + size(item.?matchFields.orValue([])) > 0
