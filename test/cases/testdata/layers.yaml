name: a diamond's root lies beneath both children, and its overrides run once and first
templates:
  root: {template: {metadata: {labels: {a: root, b: root}}}, overrides: [{patch: [{path: /spec/hostname, value: root}]}]}
  left: {extends: [root], template: {metadata: {labels: {a: left}}}, overrides: [{patch: [{path: /spec/hostname, value: left}]}]}
  right: {extends: [root], template: {metadata: {labels: {c: right}}}}
  t: {extends: [left, right]}
want: {metadata: {labels: {a: left, b: root, c: right}}, spec: {hostname: left}}
---
name: a parent keeps its own lists and skipContainers
templates:
  base: {lists: Replace, skipContainers: [app], template: {spec: {readinessGates: [{conditionType: base}], initContainers: [{name: "*", tty: true}]}}}
  t: {extends: [base], template: {spec: {readinessGates: [{conditionType: child}], containers: [{name: "*", stdin: true}]}}}
pod: {spec: {readinessGates: [{conditionType: own}]}}
want: {spec: {readinessGates: [{conditionType: own}, {conditionType: child}], containers: [{stdin: true}]}}
---
name: a missing grandparent is named in the refusal
templates: {middle: {extends: [gone]}, t: {extends: [middle]}}
refused: ['"middle"', '"gone" does not exist']
---
name: a cycle of two is refused
templates: {ping: {extends: [pong]}, pong: {extends: [ping]}}
invalid: [cycle, ping, pong]
---
name: a parent for another kind is refused
templates: {svc: {target: {kind: Service}}, t: {extends: [svc]}}
invalid: [targets Service]
---
name: the order is cluster policy, the namespace's, names, the object, then overrides with policy last
labels: {stage: prod}
templates:
  general: {match: {}, template: {metadata: {labels: {a: general, b: general}}}, overrides: [{patch: [{path: /spec/hostname, value: policy}]}]}
  exact: {match: {namespaceSelector: {matchLabels: {stage: prod}}}, template: {metadata: {labels: {b: exact, c: exact}}}}
  ./local: {match: {}, template: {metadata: {labels: {c: local, d: local}}}, overrides: [{patch: [{path: /spec/subdomain, value: local}]}]}
  t: {template: {metadata: {labels: {d: named, e: named}}}, overrides: [{patch: [{path: /spec/subdomain, value: named}, {path: /spec/hostname, value: named}]}]}
pod: {metadata: {labels: {e: own}}}
want: {metadata: {labels: {a: general, b: exact, c: local, d: named, e: own}}, spec: {hostname: policy, subdomain: named}}
---
name: a template that matches late still takes its place in the order
templates:
  early: {match: {}, template: {metadata: {labels: {fast: "yes"}}, spec: {nodeSelector: {disk: slow}}}}
  late: {match: {objectSelector: {matchLabels: {fast: "yes"}}}, template: {spec: {nodeSelector: {disk: ssd}}}}
use: null
want: {spec: {nodeSelector: {disk: ssd}}}
---
name: a condition that the result meets applies at once, as it would on the next call
templates:
  tag: {match: {conditions: [{name: named, expression: "has(object.spec.hostname)"}]}, template: {spec: {subdomain: s}}}
  t: {template: {spec: {hostname: h}}}
want: {spec: {subdomain: s}}
---
name: conditions see defaults and the request offline too
templates:
  t:
    match: {conditions: [{name: c, expression: "object.spec.dnsPolicy == 'ClusterFirst' && request.operation == 'CREATE' && request.namespace != ''"}]}
    template: {spec: {hostname: h}}
use: null
want: {spec: {hostname: h}}
---
name: a condition that fails refuses the object
only: offline
templates: {strict: {match: {conditions: [{name: unguarded, expression: "object.spec.nodeName == 'a'"}]}}}
use: null
refused: [strict, unguarded, has()]
---
name: a condition over the cost limit is refused by that name
templates:
  ./greedy:
    match:
      conditions:
      - name: nested
        expression: "[object.spec.containers[0].args].all(l, l.all(a, l.all(b, l.all(c, l.all(d, l.all(e, l.all(f, l.all(g, g != ''))))))))"
pod: {spec: {containers: [{name: app, image: "app:1", args: [a, b, c, d, e, f, g, h, i, j]}]}}
use: null
refused: [greedy, cost limit]
---
name: a tenant that leaves a policy's selector and undoes it is refused
templates:
  policy: {match: {objectSelector: {matchLabels: {guarded: "yes"}}, failurePolicy: Ignore}, overrides: [{patch: [{path: /spec/hostname, value: policy}]}]}
  ./t: {overrides: [{patch: [{op: remove, path: /metadata/labels/guarded}, {path: /spec/hostname, value: tenant}]}]}
pod: {metadata: {labels: {guarded: "yes"}}}
refused: [did not converge, /spec/hostname]
---
name: a tenant's Replace keeps the cluster's labels and overrides
templates:
  t: {template: {metadata: {labels: {kept: cluster}}, spec: {subdomain: dropped}}, overrides: [{patch: [{path: /spec/hostname, value: cluster}]}]}
  ./t: {behavior: Replace, overrides: [{patch: [{path: /spec/hostname, value: tenant}]}]}
want: {metadata: {labels: {kept: cluster}}, spec: {subdomain: null, hostname: cluster}}
---
name: a tenant cannot build on a template outside its usableIn
templates:
  fenced: {usableIn: {matchLabels: {trusted: "yes"}}, template: {spec: {hostNetwork: true}}}
  ./step: {extends: [fenced]}
  ./t: {extends: [step]}
refused: [fenced, usableIn]
---
name: nor reach it through a match
templates:
  fenced: {usableIn: {matchLabels: {trusted: "yes"}}, template: {spec: {hostNetwork: true}}}
  ./all: {match: {}, extends: [fenced]}
use: null
want: {spec: {hostNetwork: null}}
warns: [fenced, usableIn]
---
name: a cluster template may offer a fenced parent everywhere
templates:
  fenced: {usableIn: {matchLabels: {trusted: "yes"}}, template: {spec: {hostname: h}}}
  t: {extends: [fenced]}
want: {spec: {hostname: h}}
---
name: an audit changes nothing, not through its parents either
templates: {trial: {mode: Audit, match: {}, extends: [builtin.restricted]}}
use: null
want: {metadata: {annotations: null}, spec: {containers: [{securityContext: null}]}}
warns: [trial, /spec/securityContext/runAsNonRoot]
---
name: a parent in Audit mode is only reported
templates:
  next: {mode: Audit, template: {spec: {subdomain: s}}}
  t: {extends: [next], template: {spec: {hostname: h}}}
want: {spec: {hostname: h, subdomain: null}}
warns: [would change /spec/subdomain]
---
name: an audit that would fail only warns
templates: {trial: {mode: Audit, match: {}, overrides: [{patch: [{path: /spec/containers/4/tty, value: true}]}]}}
use: null
want: {metadata: {annotations: null}}
warns: [would refuse]
---
name: a higher layer merges over a lower one and keeps its match
only: offline
beneath: {t: {match: {}, template: {metadata: {labels: {a: low, b: low}}}}}
templates: {t: {behavior: Merge, template: {metadata: {labels: {b: high}}}}}
use: null
want: {metadata: {labels: {a: low, b: high}}}
---
name: the library can be adapted, and its prefix is kept for it
templates: {builtin.mine: {}, builtin.sandbox: {}}
invalid: [kept for the library, Merge or Replace]
---
name: a plain Pod under builtin.restricted passes the restricted level
labels: {pod-security.kubernetes.io/enforce: restricted}
use: builtin.restricted
pod: {spec: {initContainers: [{name: setup, image: "setup:1"}]}}
want: {spec: {securityContext: {runAsNonRoot: true}}}
warns: []
---
name: so does one under builtin.sandbox
labels: {pod-security.kubernetes.io/enforce: restricted}
use: builtin.sandbox
raw: true
pod: {spec: {initContainers: [{name: setup, image: "setup:1"}]}}
want:
  spec:
    enableServiceLinks: false
    volumes: [{name: sandbox-tmp}]
    containers: [{securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [{mountPath: /tmp}], resources: {limits: {memory: 1Gi}}}]
warns: []
---
name: an Audit layer over the library tries it and applies none of it
templates: {builtin.restricted: {behavior: Merge, mode: Audit, match: {}}}
use: null
want: {spec: {containers: [{securityContext: null}]}}
warns: [would change, runAsNonRoot]
---
name: an Audit layer leaves the policy beneath it in force
only: offline
beneath: {p: {match: {}, overrides: [{patch: [{path: /spec/hostname, value: policy}]}]}}
templates: {p: {behavior: Replace, mode: Audit, match: {}, template: {spec: {subdomain: next}}}}
use: null
want: {spec: {hostname: policy, subdomain: null}}
warns: [/spec/subdomain]
---
name: a tenant's Audit layer drops nothing of the cluster's
templates:
  t: {template: {spec: {subdomain: cluster}}, overrides: [{patch: [{path: /spec/hostname, value: cluster}]}]}
  ./t: {behavior: Replace, mode: Audit}
want: {spec: {hostname: cluster, subdomain: cluster}}
warns: [would remove /spec/subdomain]
---
name: a condition cannot tell a second pass from the first
templates:
  ./later: {match: {conditions: [{name: c, expression: "'undercoat.dev/applied' in object.metadata.annotations"}]}, template: {spec: {hostname: h}}}
  t: {}
want: {spec: {hostname: null}}
