name: an override wins and makes its parents
patch:
- {path: /spec/hostname, value: forced}
- {path: /spec/nodeSelector/example.com~1rack, value: r1}
- {op: add, path: /metadata/labels/7, value: seven}
pod: {spec: {hostname: own}}
want: {metadata: {labels: {"7": seven}}, spec: {hostname: forced, nodeSelector: {example.com/rack: r1}}}
---
name: entries for other clusters do not run
templates:
  t:
    overrides:
    - {clusterName: local, patch: [{path: /metadata/labels/name, value: hit}]}
    - {clusterName: far, patch: [{path: /metadata/labels/name, value: miss}]}
    - {clusterSelector: {matchExpressions: [{key: env, operator: In, values: [dev]}]}, patch: [{path: /metadata/labels/env, value: hit}]}
    - {clusterSelector: {matchLabels: {env: prod}}, patch: [{path: /metadata/labels/env, value: miss}]}
want: {metadata: {labels: {name: hit, env: hit}}}
---
name: a selector may hold a slash
patch: [{path: "/spec/containers/*/volumeMounts/[mountPath=/var/data]/readOnly", value: true}]
pod:
  spec:
    volumes: [{name: v, emptyDir: {}}]
    containers: [{name: app, image: "app:1", volumeMounts: [{name: v, mountPath: /var/data}, {name: v, mountPath: /tmp}]}]
want: {spec: {containers: [{volumeMounts: [{readOnly: true}, {readOnly: null}]}]}}
---
name: add at a position inserts once
patch: [{op: add, path: /spec/containers/0/args/1, value: --middle}]
pod: {spec: {containers: [{name: app, image: "app:1", args: [--first, --last]}]}}
want: {spec: {containers: [{args: [--first, --middle, --last]}]}}
---
name: add replaces every item with that key
patch: [{op: add, path: /spec/containers/*/env/-, value: {name: MODE, value: safe}}]
pod: {spec: {containers: [{name: app, image: "app:1", env: [{name: MODE, value: a}, {name: B}, {name: MODE, value: b}]}]}}
want: {spec: {containers: [{env: [{value: safe}, {name: B}, {value: safe}]}]}}
---
name: a container that an override adds is filled in by the star
templates:
  t:
    template: {spec: {containers: [{name: "*", workingDir: /w}]}}
    overrides: [{patch: [{op: add, path: /spec/containers/-, value: {name: side, image: "side:1"}}]}]
want: {spec: {containers: [{workingDir: /w}, {name: side, workingDir: /w}]}}
---
name: an override can remove what the template adds
templates:
  t:
    template: {metadata: {labels: {a: b, c: d}}}
    overrides: [{patch: [{op: remove, path: /metadata/labels/a}]}]
want: {metadata: {labels: {a: null, c: d}}}
---
name: a failing test undoes the operations before it
patch: [{path: /spec/hostname, value: h}, {op: test, path: "/spec/containers/[name=other]/image", value: "app:1"}]
want: {spec: {hostname: null}}
---
name: a test for null holds where the field is absent
patch: [{op: test, path: /spec/subdomain, value: null}, {path: /spec/hostname, value: h}]
want: {spec: {hostname: h}}
---
name: a missing position refuses the object
patch: [{path: /spec/containers/2/tty, value: true}]
refused: ['"t"', /spec/containers/2/tty, no position 2]
---
name: entries that undo each other for ever are refused
templates:
  t:
    overrides:
    - patch: [{op: test, path: /spec/hostname, value: a}, {path: /spec/hostname, value: a-was}]
    - patch: [{op: test, path: /spec/hostname, value: b}, {path: /spec/hostname, value: a}]
    - patch: [{op: test, path: /spec/hostname, value: a-was}, {path: /spec/hostname, value: b}]
pod: {spec: {hostname: a}}
refused: [did not converge, /spec/hostname]
---
name: operations that cannot be repeated or that change identity are refused together
patch:
- {op: move, from: /spec/hostname, path: /spec/subdomain}
- {op: remove, path: /spec/volumes/1}
- {path: /metadata/generateName, value: x}
- {path: "", value: {}}
- {path: /spec/containers/app/tty, value: true}
- {path: /spec/priority, value: high}
- {path: /spec/schedulerName}
invalid: [move, /spec/volumes/1, /metadata/generateName, /kind, '"app" where a list is', /spec/priority, needs a value]
---
name: operations that would do something else than they seem to are refused
patch:
- {op: remove, path: /spec/containers/*/args, value: --debug}
- {op: add, path: /spec/containers/-, value: {name: "*", tty: true}}
- {path: /metadata/annotations/undercoat.dev~1template, value: other}
invalid: [takes no value, is no item, steers Undercoat]
