# Cases for the rules of placement. The top of rules.yaml explains the keys.
name: only the selector's entry that the affinity rules out goes
object: {spec: {affinity: &arm {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: arch, operator: In, values: [arm64]}]}]}}}}}
template: {spec: {nodeSelector: {arch: amd64, pool: apps}}}
want: {spec: {affinity: *arm, nodeSelector: {pool: apps}}}
conflicts: ["spec.nodeSelector.arch: no node could match both (spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution is set)"]
---
name: entries that each leave another term possible cannot both stay
object:
  spec:
    affinity: &either
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: arch, operator: NotIn, values: [amd64]}]}, {matchExpressions: [{key: pool, operator: DoesNotExist}]}]
template: {spec: {nodeSelector: {arch: amd64}}}
higher: {spec: {nodeSelector: {pool: apps}}}
want: {spec: {affinity: *either, nodeSelector: {pool: apps}}}
conflicts: ["spec.nodeSelector.arch: no node could match both (spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution is set)"]
---
name: a required affinity that the selector rules out goes, and the preferred one stays
object: {spec: {nodeSelector: {cores: "4"}}}
template:
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}]}
        preferredDuringSchedulingIgnoredDuringExecution: &liked [{weight: 1, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}]
want: {spec: {nodeSelector: {cores: "4"}, affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: *liked}}}}
conflicts: ["spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution: no node could match both (spec.nodeSelector.cores is 4)"]
---
name: a lower template's affinity gives way to a higher one's selector
object: {spec: {}}
template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: DoesNotExist}]}]}}}}}
higher: {spec: {nodeSelector: {pool: apps}}}
want: {spec: {nodeSelector: {pool: apps}}}
conflicts: ["spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution: no node could match both (spec.nodeSelector.pool is apps)"]
---
name: a beta label has the value of its successor
object: {spec: {nodeSelector: {beta.kubernetes.io/arch: arm64}}}
template: {spec: {nodeSelector: {kubernetes.io/arch: amd64}}}
conflicts: ["spec.nodeSelector.kubernetes.io/arch: no node could match both (spec.nodeSelector.beta.kubernetes.io/arch is arm64)"]
---
name: a Pod whose affinity asks for Windows gets no other os
object: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}}}
template: {spec: {os: {name: linux}}}
conflicts: ["spec.os.name: the Pod and its node would have different systems (spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution is set)"]
---
name: a kubelet holds the Pod's own os label against its node
object: {spec: {nodeSelector: {kubernetes.io/os: windows}}}
template: {metadata: {labels: {kubernetes.io/os: linux}}}
conflicts: ["metadata.labels.kubernetes.io/os: no node could match both (spec.nodeSelector.kubernetes.io/os is windows)"]
---
name: a Pod for nodes with no zone is not spread over zones
object: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: DoesNotExist}]}]}}}}}
template: {spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]}}
conflicts: ["spec.topologySpreadConstraints[0]: no node could match both (spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution is set)"]
---
name: a Pod with a node name gets no selector
object: {spec: {nodeName: one}}
template: {spec: {nodeSelector: {pool: apps}}}
conflicts: ["spec.nodeSelector.pool: the Pod is bound to a node, whose kubelet refuses it unless the node matches (spec.nodeName is one)"]
---
name: a Pod with a selector gets no node name
object: {spec: {nodeSelector: {pool: apps}}}
template: {spec: {nodeName: one}}
conflicts: ["spec.nodeName: the Pod is bound to a node, whose kubelet refuses it unless the node matches (spec.nodeSelector.pool is apps)"]
---
name: one template may have both a node name and a selector
object: {spec: {}}
template: &both {spec: {nodeName: one, nodeSelector: {pool: apps}}}
want: *both
conflicts: []
---
name: a stored Pod that the scheduler has placed is not bound by its author
object:
  metadata: &stored {uid: u, managedFields: [{operation: Update, fieldsV1: {"f:spec": {"f:hostname": {}}}}]}
  spec: {nodeName: one}
template: {spec: {nodeSelector: {pool: apps}}}
want: {metadata: *stored, spec: {nodeName: one, nodeSelector: {pool: apps}}}
conflicts: []
---
name: a Pod that needs the scheduler gets no node name
object: {spec: {schedulerName: batch}}
template: {spec: {nodeName: one}}
conflicts: ["spec.nodeName: the Pod would skip the scheduler, which it needs (spec.schedulerName is batch)"]
---
name: a DaemonSet's Pod gets nothing that could keep it off its node
object: {metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, controller: true}]}, spec: {}}
template: {spec: {nodeSelector: {pool: apps}, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]}}}}
conflicts:
- "spec.nodeSelector.pool: a DaemonSet's Pod is bound to its node: to choose the nodes, set it on the DaemonSet"
- "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]: a DaemonSet's Pod is bound to its node: to choose the nodes, set it on the DaemonSet"
---
name: a template for DaemonSets chooses their nodes
kind: DaemonSet.apps
object: {spec: {template: {spec: {}}}}
template: &chosen {spec: {template: {spec: {nodeSelector: {pool: apps}}}}}
want: *chosen
conflicts: []
---
name: an affinity for a node's name binds the Pod
object: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [one]}]}]}}}}}
template: {spec: {nodeSelector: {pool: apps}}}
conflicts: ["spec.nodeSelector.pool: the Pod's affinity binds it to a node by name (spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution is set)"]
---
name: a label goes where a workload has its key in matchLabelKeys and in the selector
kind: Deployment.apps
object:
  spec:
    template:
      spec: &spread {topologySpreadConstraints: [{topologyKey: zone, matchLabelKeys: [team, tier], labelSelector: {matchExpressions: [{key: team, operator: Exists}]}}]}
template: {spec: {template: {metadata: {labels: {team: web, tier: front}}}}}
want: {spec: {template: {metadata: {labels: {tier: front}}, spec: *spread}}}
conflicts: ["spec.template.metadata.labels.team: a label cannot be in both matchLabelKeys and labelSelector (spec.topologySpreadConstraints[0] is set)"]
---
name: a template's term goes where the Pod's label would clash in it
object: {metadata: {labels: {team: web}}, spec: {}}
template:
  spec:
    affinity:
      podAffinity:
        preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone, matchLabelKeys: [team], labelSelector: {matchLabels: {team: db}}}}]
conflicts: ["spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution[0]: a label cannot be in both matchLabelKeys and labelSelector (metadata.labels.team is web)"]
---
name: a label goes where mismatchLabelKeys would leave nothing to select
object: {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, mismatchLabelKeys: [team], labelSelector: {matchLabels: {team: web}}}]}}}}
template: {metadata: {labels: {team: web}}}
conflicts: ["metadata.labels.team: mismatchLabelKeys would rule out every Pod that labelSelector selects (spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] is set)"]
---
name: a tenant's label arrives where the Pod keeps to its own tenant and away from others
object:
  spec: &tenants
    affinity:
      podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: pool, matchLabelKeys: [tenant], labelSelector: {}}]}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: pool, mismatchLabelKeys: [tenant], labelSelector: {matchExpressions: [{key: tenant, operator: Exists}]}}]
template: {metadata: {labels: {tenant: a}}}
want: {spec: *tenants, metadata: {labels: {tenant: a}}}
conflicts: []
---
name: a label goes that would put the Pod into its own anti-affinity
object: {spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {tier: db}}}]}}}}
template: {metadata: {labels: {tier: db}}}
conflicts: ["metadata.labels.tier: the Pod's anti-affinity would keep its replicas away from each other (spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] is set)"]
---
name: a label goes that would take the Pod out of its own spread constraint
object: {spec: {topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchExpressions: [{key: track, operator: DoesNotExist}]}}]}}
template: {metadata: {labels: {track: stable}}}
conflicts: ["metadata.labels.track: the Pod's own selector would no longer select it (spec.topologySpreadConstraints[0] is set)"]
---
name: only the anti-affinity goes that covers the Pods which the Pod must be near
object: {spec: {affinity: {podAffinity: &near {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}}}
template:
  spec:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}
        - &node {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}
        - &some {topologyKey: zone, labelSelector: {matchLabels: {app: db, role: backup}}}
want: {spec: {affinity: {podAffinity: *near, podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [*node, *some]}}}}
conflicts: ["spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]: the Pod would have to be near the Pods that it must avoid (spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] is set)"]
---
name: replicas that stay together are not spread out
object: {metadata: {labels: {app: a}}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: a}}}]}}}}
template: {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]}}
conflicts: ["spec.topologySpreadConstraints[0]: the Pod's replicas would have to stay together and spread out (spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] is set)"]
---
name: replicas that need a zone each are not held to one
object: {metadata: {labels: {app: a}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: a}}}]}}}}
template: {spec: {nodeSelector: {zone: north}}}
conflicts: ["spec.nodeSelector.zone: the Pod's replicas need more than one value of zone (spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] is set)"]
