# One template of every sort, written with the fields of the release.
apiVersion: v1
kind: ConfigMap
metadata:
  name: main-pool
  namespace: undercoat-system
  labels: {undercoat.dev/params: "true", set: pools}
data: {pool: blue}
---
# A layer that is merged over one of the chart's templates.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: web}
spec:
  behavior: Merge
  skipContainers: [istio-proxy]
  template:
    spec:
      containers:
      - name: "*"
        env: [{name: FROM_CLUSTER, value: "yes"}]
---
# A layer that replaces one of the chart's templates.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: replaced}
spec:
  behavior: Replace
  template:
    metadata:
      labels: {replaced: "yes"}
---
# A policy with overrides for this cluster.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: policy}
spec:
  match:
    namespaceSelector: {matchLabels: {team: retail}}
    conditions:
    - {name: has-containers, expression: "size(object.spec.containers) > 0"}
  overrides:
  - clusterName: prod-eu
    patch:
    - {path: /spec/containers/*/imagePullPolicy, value: Always}
  - clusterSelector: {matchLabels: {env: prod}}
    patch:
    - {op: add, path: /spec/activeDeadlineSeconds, value: 86400}
---
# Parameter sets from generators.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: tiers}
spec:
  goTemplate: true
  generators:
  - matrix:
      generators:
      - list:
          elements: [{tier: silver}, {tier: gold}]
      - cluster: {}
  template:
    metadata:
      labels: {tier: "{{ .params.tier }}", cluster: "{{ .params.cluster.name }}"}
---
# Parameter sets from ConfigMaps.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: pools}
spec:
  goTemplate: true
  generators:
  - configMaps: {selector: {matchLabels: {set: pools}}}
  template:
    spec:
      nodeSelector: {pool: "{{ .params.pool }}"}
---
# A template that is computed as text.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: text}
spec:
  goTemplate: true
  target: {kind: Pod}
  templateText: |
    metadata:
      annotations:
        example.com/containers: "{{ len .object.spec.containers }}"
---
# A tenant's layer over the two layers of web.
apiVersion: undercoat.dev/v1alpha1
kind: BaseTemplate
metadata: {name: web, namespace: shop}
spec:
  behavior: Merge
  template:
    spec: {terminationGracePeriodSeconds: 120}
---
# A tenant's template with a cluster template as its parent.
apiVersion: undercoat.dev/v1alpha1
kind: BaseTemplate
metadata: {name: tenant, namespace: shop}
spec:
  extends: [pools]
  template:
    spec:
      tolerations: [{key: shop, operator: Exists}]
