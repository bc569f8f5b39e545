name: tolerations of one key are a union, less what the Pod covers
template:
  spec:
    tolerations:
    - {key: pool, operator: Equal, value: a, effect: NoExecute, tolerationSeconds: 5}
    - {key: pool, value: b, effect: NoExecute}
    - {key: spot, value: cheap, effect: NoSchedule}
pod: {spec: {tolerations: [{key: pool, value: a, effect: NoExecute, tolerationSeconds: 60}, {key: spot, operator: Exists}]}}
want: {spec: {tolerations: [{value: a, tolerationSeconds: 60}, {key: spot, value: null}, {value: b}]}}
---
name: a Pod that tolerates everything gets no toleration
template: {spec: {tolerations: [{key: pool, operator: Exists}]}}
pod: {spec: {tolerations: [{operator: Exists}]}}
want: {spec: {tolerations: [{key: null}]}}
---
name: a higher template's toleration covers a lower one's
templates:
  low: {template: {spec: {tolerations: [{key: pool, value: a}, {key: gpu, operator: Exists}]}}}
  high: {template: {spec: {tolerations: [{key: pool, operator: Exists}, {key: gpu, value: big}]}}}
use: low, high
want: {spec: {tolerations: [{key: pool, value: null}, {value: big}, {key: gpu, value: null}]}}
---
name: an appended toleration leaves the Pod's own for that key, and is not added where it is covered
patch:
- {op: add, path: /spec/tolerations/-, value: {key: pool, value: b, effect: NoSchedule}}
- {op: add, path: /spec/tolerations/-, value: {key: spot, value: cheap}}
pod: {spec: {tolerations: [{key: pool, value: a, effect: NoSchedule}, {key: spot, operator: Exists}]}}
want: {spec: {tolerations: [{value: a}, {key: spot, value: null}, {value: b}]}}
---
name: a Pod with a node name gets tolerations and no selector
template: {spec: {nodeSelector: {pool: apps}, tolerations: [{key: pool, operator: Exists}]}}
pod: {spec: {nodeName: one}}
want: {spec: {nodeSelector: null, tolerations: [{key: pool}]}}
warns: [nodeSelector, bound to a node]
---
name: a selector gives way to an override's affinity
templates:
  t:
    template: {spec: {nodeSelector: {arch: amd64, pool: apps}}}
    overrides:
    - patch:
      - path: /spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution
        value: {nodeSelectorTerms: [{matchExpressions: [{key: arch, operator: In, values: [arm64]}]}]}
want: {spec: {nodeSelector: {arch: null, pool: apps}}}
warns: [nodeSelector.arch]
---
name: an override inside a template's affinity is not left out with it
templates:
  t:
    template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}}}
    overrides:
    - patch:
      - op: add
        path: /spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/*/matchExpressions/-
        value: {key: spot, operator: DoesNotExist}
pod: {spec: {nodeSelector: {spot: "true"}}}
want: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool}, {key: spot}]}]}}}}}
---
name: a label is left out that the API server would put into a selector twice
since: 31
template: {metadata: {labels: {team: web, tenant: a}}}
pod:
  spec:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, matchLabelKeys: [team], labelSelector: {matchLabels: {team: db}}}
        - {topologyKey: pool, mismatchLabelKeys: [tenant], labelSelector: {matchExpressions: [{key: tenant, operator: Exists}]}}
want: {metadata: {labels: {team: null, tenant: a}}}
warns: [labels.team, matchLabelKeys]
---
name: the preview of a DaemonSet shows that its Pods get no selector
only: offline
template: {spec: {nodeSelector: {pool: apps}, hostname: h}}
object:
  apiVersion: apps/v1
  kind: DaemonSet
  spec:
    selector: {matchLabels: {app: agent}}
    template: {metadata: {labels: {app: agent}, annotations: {undercoat.dev/template: t}}, spec: {containers: [{name: agent, image: "agent:1"}]}}
use: null
want: {spec: {template: {spec: {nodeSelector: null, hostname: h}}}}
warns: [nodeSelector, DaemonSet]
