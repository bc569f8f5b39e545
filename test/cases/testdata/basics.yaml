name: maps merge key by key and the object wins
template: {metadata: {labels: {cost: shared, zone: base}}, spec: {nodeSelector: {arch: amd64, disk: slow}}}
pod: {metadata: {labels: {zone: own}}, spec: {nodeSelector: {disk: fast}}}
want: {metadata: {labels: {cost: shared, zone: own}}, spec: {nodeSelector: {arch: amd64, disk: fast}}}
warns: []
---
name: zero values are the object's, and null is not
template: {spec: {shareProcessNamespace: true, subdomain: base, securityContext: {runAsGroup: 9}}}
pod: {spec: {shareProcessNamespace: false, subdomain: null, securityContext: {runAsGroup: 0}}}
want: {spec: {shareProcessNamespace: false, subdomain: base, securityContext: {runAsGroup: 0}}}
---
name: the later of two names wins
templates:
  first: {template: {metadata: {labels: {a: first, b: first}}}}
  second: {template: {metadata: {labels: {b: second}}}}
use: "first ,second,"
want: {metadata: {labels: {a: first, b: second}}}
---
name: a higher star beats a lower named item and reaches its sidecar
templates:
  low: {template: {spec: {containers: [{name: app, workingDir: /low}, {name: side, image: "side:1"}]}}}
  high: {template: {spec: {containers: [{name: "*", workingDir: /high}, {name: ghost, tty: true}]}}}
use: low, high
want: {spec: {containers: [{name: app, workingDir: /high}, {name: side, workingDir: /high}]}}
---
name: a star alone adds no list
template: {spec: {hostname: h, initContainers: [{name: "*", workingDir: /w}]}}
want: {spec: {hostname: h, initContainers: null}}
---
name: an empty map says something
template: {spec: {volumes: [{name: work, emptyDir: {}}]}}
want: {spec: {volumes: [{name: work, emptyDir: {}}]}}
---
name: large integers are not rounded
template: {spec: {tolerations: [{key: k, operator: Exists, effect: NoExecute, tolerationSeconds: 9223372036854775805}]}}
want: {spec: {tolerations: [{tolerationSeconds: 9223372036854775805}]}}
---
name: unknown fields survive
only: offline
template: {spec: {containers: [{name: "*", tty: true}]}}
pod: {spec: {novel: [2, 2], containers: [{name: app, image: "app:1", novel: {deep: 1.50}}]}}
want: {spec: {novel: [2, 2], containers: [{tty: true, novel: {deep: 1.50}}]}}
---
name: with lists Replace only the lists that the object lacks are filled in
templates:
  t:
    lists: Replace
    template: {spec: {hostAliases: [{ip: 10.0.0.1, hostnames: [a]}], readinessGates: [{conditionType: base}], containers: [{name: "*", tty: true}]}}
pod: {spec: {readinessGates: [{conditionType: own}]}}
want: {spec: {hostAliases: [{ip: 10.0.0.1}], readinessGates: [{conditionType: own}], containers: [{tty: null}]}}
---
name: a misspelt name is refused with the nearest one
templates: {backend: {}}
use: bakend
refused: [bakend, did you mean backend]
---
name: too many names are refused
templates: {t: {}}
use: t,t,t,t,t,t,t,t,t,t,t,t,t,t,t,t,t
refused: [limit of 16 names]
---
name: a template for another kind is refused
templates: {t: {target: {kind: Service}}}
refused: [targets Service]
---
name: a Pod is not refused for an annotation that its sandbox handed down
templates: {t: {target: {group: agents.x-k8s.io, kind: Sandbox}, template: {metadata: {labels: {a: b}}}}, p: {template: {spec: {hostname: h}}}}
use: t, p
pod: {metadata: {ownerReferences: [{apiVersion: agents.x-k8s.io/v1, kind: Sandbox, name: s, uid: "1", controller: true}]}}
want: {metadata: {labels: null}, spec: {hostname: h}}
---
name: a mirror Pod is left alone
only: offline
template: {spec: {hostname: h}}
pod: {metadata: {annotations: {kubernetes.io/config.mirror: abc}}}
want: {spec: {hostname: null}}
---
name: a Pod template and its overrides land in a sandbox's pod template
templates:
  t:
    template: {metadata: {labels: {a: b}}, spec: {containers: [{name: "*", env: [{name: TZ, value: UTC}]}]}}
    overrides: [{patch: [{path: /spec/runtimeClassName, value: gvisor}]}]
object: {apiVersion: agents.x-k8s.io/v1, kind: Sandbox, spec: {podTemplate: {spec: {containers: [{name: c, image: "c:1", env: [{name: OWN}]}]}}}}
want:
  metadata: {labels: null}
  spec: {podTemplate: {metadata: {labels: {a: b}}, spec: {runtimeClassName: gvisor, containers: [{env: [{name: TZ}, {name: OWN}]}]}}}
---
name: a sandbox from a pool gets a warning
template: {spec: {hostname: h}}
object: {apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, spec: {poolRef: warm}}
want: {spec: {template: null}}
warns: [no pod template]
---
name: the annotation on a CronJob's own metadata gets a hint
template: {spec: {hostname: h}}
object:
  apiVersion: batch/v1
  kind: CronJob
  spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "c:1"}]}}}}}
want: {spec: {jobTemplate: {spec: {template: {spec: {hostname: null}}}}}}
warns: [spec.jobTemplate.spec.template.metadata.annotations]
---
name: every fault of a template is reported at once
template: {metadata: {namespace: fixed}, status: {}, spec: {hostnme: h, containers: [{name: "*", stdin: maybe}, {image: "a:1"}]}}
invalid: [metadata.namespace, status, hostnme, hostname, stdin, "containers[1]"]
---
name: a star among items that are taken whole is refused
template: {spec: {volumes: [{name: "*", emptyDir: {}}]}}
invalid: ["volumes[0]", override]
---
name: a built-in target without its group is refused with the group
templates: {t: {target: {kind: Job}}}
invalid: [batch]
---
name: values that no object could hold are refused
template:
  metadata: {labels: {team: "two words"}, annotations: {undercoat.dev/template: other}}
  spec: {volumes: [{emptyDir: {}}], ephemeralContainers: [{name: debug}]}
invalid: [labels.team, steers Undercoat, "volumes[0]"]
---
name: a template for the whole sandbox gives a pooled one no pod template
templates: {t: {target: {group: sandbox.opensandbox.io, kind: BatchSandbox}, template: {spec: {replicas: 2, template: {spec: {hostname: h}}}}}}
object: {apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, spec: {poolRef: warm}}
want: {spec: {replicas: 2, template: null}}
warns: [no pod template]
---
name: a condition on which CEL's compiler panics is refused like any other
templates:
  t: {match: {conditions: [{name: c, expression: '[?object.metadata.labels[?"a"]].size() == 1'}]}}
invalid: ["conditions[0].expression", optional entry]
