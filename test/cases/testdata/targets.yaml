name: a template with several targets serves its last kind
templates: {t: {targets: [{kind: Service}, {kind: ConfigMap}], template: {metadata: {labels: {team: core}}}}}
object: {apiVersion: v1, kind: ConfigMap}
want: {metadata: {labels: {team: core}}}
---
name: a policy with several targets selects each kind
templates:
  t:
    targets: [{kind: Secret}, {kind: ConfigMap}, {kind: Pod}]
    match: {objectSelector: {matchLabels: {case: several-targets}}}
    overrides: [{patch: [{path: /metadata/labels/team, value: core}]}]
use: null
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {case: several-targets, team: mine}}}
want: {metadata: {labels: {team: core}}}
---
name: a computed value takes the type that its field has in the object's kind
templates:
  t:
    targets: [{group: apps, kind: StatefulSet}, {group: apps, kind: Deployment}]
    goTemplate: true
    template: {spec: {minReadySeconds: "{{ len .object.kind }}", template: {spec: {containers: [{name: "*", workingDir: /srv}]}}}}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas: 0
    selector: {matchLabels: {app: a}}
    template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
want: {spec: {minReadySeconds: 10, template: {spec: {containers: [{workingDir: /srv}]}}}}
---
name: a kind that is not among the targets is refused
templates: {t: {targets: [{kind: Service}, {kind: ConfigMap}], template: {metadata: {labels: {team: core}}}}}
refused: [Service and ConfigMap, this is a Pod]
---
name: a problem names the kind that the template does not fit
templates: {t: {targets: [{kind: ConfigMap}, {kind: ServiceAccount}], template: {immutable: true}}}
invalid: [spec.template.immutable, "for ServiceAccount:"]
---
name: an override must fit each kind too
templates: {t: {targets: [{kind: Pod}, {kind: Service}], overrides: [{patch: [{path: /spec/hostname, value: a}]}]}}
invalid: [spec.overrides, "for Service:"]
---
name: target and targets exclude each other
templates: {t: {target: {kind: Service}, targets: [{kind: ConfigMap}]}}
invalid: [spec.targets, beside target]
---
name: an empty list of targets is refused
templates: {t: {targets: []}}
invalid: [spec.targets, is empty]
---
name: a kind is listed once
templates: {t: {targets: [{kind: Service}, {kind: Pod}, {group: "", kind: Service}]}}
invalid: ["spec.targets[2]", Service a second time]
---
name: a misspelt target is found by its position
templates: {t: {targets: [{kind: Service}, {kind: Deployment}]}}
invalid: ["spec.targets[1]", did you mean]
---
name: each of a tenant's targets is a Pod or a sandbox
templates: {./t: {targets: [{kind: Pod}, {kind: Service}]}}
invalid: ["spec.targets[1]", only Pods and sandboxes]
---
name: a parent may have more kinds than its child
templates:
  owner: {targets: [{kind: Service}, {kind: Pod}], template: {metadata: {labels: {team: core}}}}
  t: {extends: [owner], template: {spec: {hostname: child}}}
want: {metadata: {labels: {team: core}}, spec: {hostname: child}}
---
name: a parent must have each of its child's kinds
templates:
  owner: {target: {kind: Service}}
  t: {extends: [owner], targets: [{kind: Service}, {kind: ConfigMap}]}
invalid: [spec.extends, Service and ConfigMap, give the parent each]
---
name: a sandbox that is among the targets gets the template on itself only
templates:
  ./t: {targets: [{kind: Pod}, {group: agents.x-k8s.io, kind: Sandbox}], template: {metadata: {labels: {team: core}}}}
object: {apiVersion: agents.x-k8s.io/v1, kind: Sandbox, spec: {podTemplate: {spec: {containers: [{name: app, image: "app:1"}]}}}}
want: {metadata: {labels: {team: core}}, spec: {podTemplate: {metadata: null}}}
---
name: a sandbox that is not among the targets gets the template for its Pods
templates:
  t: {targets: [{kind: Service}, {kind: Pod}], template: {metadata: {labels: {team: core}}}}
object: {apiVersion: agents.x-k8s.io/v1, kind: Sandbox, spec: {podTemplate: {spec: {containers: [{name: app, image: "app:1"}]}}}}
want: {metadata: {labels: null}, spec: {podTemplate: {metadata: {labels: {team: core}}}}}
---
name: a tenant's layer for Pods lies over the cluster template's variant for Pods
templates:
  t: {targets: [{kind: ConfigMap}, {kind: Pod}], overrides: [{patch: [{path: /metadata/labels/a, value: cluster}]}]}
  ./t: {behavior: Merge, template: {metadata: {labels: {a: tenant, b: tenant}}}}
want: {metadata: {labels: {a: cluster, b: tenant}}}
---
name: a kind that a tenant's layer does not cover keeps the cluster's template
templates:
  t: {targets: [{kind: Pod}, {kind: ConfigMap}], template: {metadata: {labels: {a: cluster}}}}
  ./t: {behavior: Replace, template: {metadata: {labels: {a: tenant}}}}
object: {apiVersion: v1, kind: ConfigMap}
want: {metadata: {labels: {a: cluster}}}
---
name: a layer that merges has the same kinds, in any order
only: offline
beneath: {t: {targets: [{kind: Service}, {kind: ConfigMap}], match: {}, template: {metadata: {labels: {a: low, b: low}}}}}
templates: {t: {behavior: Merge, targets: [{kind: ConfigMap}, {kind: Service}], template: {metadata: {labels: {b: high}}}}}
use: null
object: {apiVersion: v1, kind: ConfigMap}
want: {metadata: {labels: {a: low, b: high}}}
---
name: a layer that merges cannot drop a kind
only: offline
beneath: {t: {targets: [{kind: Service}, {kind: ConfigMap}]}}
templates: {t: {behavior: Merge, target: {kind: Service}}}
invalid: [spec.target, the same kinds]
---
name: a layer in Audit mode leaves the policy in force for each kind
only: offline
beneath: {t: {targets: [{kind: Service}, {kind: ConfigMap}], match: {}, template: {metadata: {labels: {a: low}}}}}
templates: {t: {behavior: Merge, mode: Audit, targets: [{kind: Service}, {kind: ConfigMap}], template: {metadata: {labels: {a: high}}}}}
use: null
object: {apiVersion: v1, kind: ConfigMap}
want: {metadata: {labels: {a: low}}}
warns: [would change /metadata/labels/a]
---
name: a container is exempt from the parents' templates and overrides, at any depth
templates:
  root:
    goTemplate: true
    template: {spec: {containers: [{name: "*", workingDir: "/{{ .item.name }}"}]}}
    overrides: [{patch: [{path: /spec/containers/*/tty, value: true}]}]
  middle:
    extends: [root]
    overrides: [{template: {spec: {containers: [{name: "*", stdin: true}]}}}]
  t: {extends: [middle], skipContainers: [proxy], skipContainersInParents: true}
pod: {spec: {containers: [{name: app, image: "app:1"}, {name: proxy, image: "proxy:1"}]}}
want: {spec: {containers: [{workingDir: /app, tty: true, stdin: true}, {workingDir: null, tty: null, stdin: null}]}}
---
name: exemptions add up along a chain, and reach a parent's layers
templates:
  root: {skipContainers: [c], template: {spec: {containers: [{name: "*", tty: true}]}}, overrides: [{patch: [{path: /spec/containers/*/stdin, value: true}]}]}
  ./root: {behavior: Merge}
  ./middle: {extends: [root], skipContainers: [a], skipContainersInParents: true}
  ./t: {extends: [middle], skipContainers: [b], skipContainersInParents: true}
pod: {spec: {containers: [{name: a, image: i}, {name: b, image: i}, {name: c, image: i}, {name: d, image: i}]}}
want: {spec: {containers: [{tty: null, stdin: null}, {tty: null, stdin: null}, {tty: null, stdin: null}, {tty: true, stdin: true}]}}
---
name: a container is exempt only if every way to the parent exempts it
templates:
  root: {template: {spec: {containers: [{name: "*", tty: true}]}}}
  left: {extends: [root], skipContainers: [a, b], skipContainersInParents: true}
  right: {extends: [root], skipContainers: [b, c], skipContainersInParents: true}
  t: {extends: [left, right]}
pod: {spec: {containers: [{name: a, image: i}, {name: b, image: i}, {name: c, image: i}]}}
want: {spec: {containers: [{tty: true}, {tty: null}, {tty: true}]}}
---
name: a parent that the object names itself reaches every container
templates:
  root: {template: {spec: {containers: [{name: "*", tty: true}]}}, overrides: [{patch: [{path: /spec/containers/*/stdin, value: true}]}]}
  t: {extends: [root], skipContainers: [app], skipContainersInParents: true}
use: t, root
want: {spec: {containers: [{tty: true, stdin: true}]}}
---
name: a tenant's child cannot exempt a container from a policy
templates:
  root:
    match: {objectSelector: {matchLabels: {case: exempt-child}}}
    overrides: [{patch: [{path: /spec/containers/*/stdin, value: true}]}]
  ./t: {extends: [root], skipContainers: [app], skipContainersInParents: true}
pod: {metadata: {labels: {case: exempt-child}}}
want: {spec: {containers: [{stdin: true}]}}
---
name: a policy cannot exempt a container from another that it extends
templates:
  root:
    match: {objectSelector: {matchLabels: {case: exempt-policy}}}
    overrides: [{patch: [{path: /spec/containers/*/stdin, value: true}]}]
  a-child: {match: {objectSelector: {matchLabels: {case: exempt-policy}}}, extends: [root], skipContainers: [app], skipContainersInParents: true}
use: null
pod: {metadata: {labels: {case: exempt-policy}}}
want: {spec: {containers: [{stdin: true}]}}
---
name: a policy that does not select the object is a parent like any other
templates:
  root:
    match: {objectSelector: {matchLabels: {case: exempt-unselected}}}
    overrides: [{patch: [{path: /spec/containers/*/stdin, value: true}]}]
  t: {extends: [root], skipContainers: [app], skipContainersInParents: true}
want: {spec: {containers: [{stdin: null}]}}
---
name: a tenant's layer cannot exempt a container from what the cluster's template extends
templates:
  root: {overrides: [{patch: [{path: /spec/containers/*/stdin, value: true}]}]}
  t: {extends: [root]}
  ./t: {behavior: Replace, extends: [root], skipContainers: [app], skipContainersInParents: true}
want: {spec: {containers: [{stdin: true}]}}
---
name: a container of a sandbox is exempt too
templates:
  root: {template: {spec: {containers: [{name: "*", tty: true}]}}}
  t: {extends: [root], skipContainers: [proxy], skipContainersInParents: true}
object:
  apiVersion: agents.x-k8s.io/v1
  kind: Sandbox
  spec: {podTemplate: {spec: {containers: [{name: app, image: "app:1"}, {name: proxy, image: "proxy:1"}]}}}
want: {spec: {podTemplate: {spec: {containers: [{tty: true}, {tty: null}]}}}}
