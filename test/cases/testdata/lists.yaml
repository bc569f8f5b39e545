name: env goes first unless it refers to the object's, and $$ refers to nothing
template:
  spec:
    containers:
    - name: "*"
      env: [{name: FAR, value: "$(NEAR)"}, {name: NEAR, value: "x$(OWN)"}, {name: PRICE, value: "$$(OWN)"}, {name: OWN, value: base}]
pod: {spec: {containers: [{name: app, image: "app:1", env: [{name: OWN, value: a}, {name: OWN, value: b}]}]}}
want: {spec: {containers: [{env: [{name: PRICE}, {value: a}, {value: b}, {name: FAR}, {name: NEAR}]}]}}
---
name: a higher template's env can use a lower one's that uses the object's
templates:
  low: {template: {spec: {containers: [{name: "*", env: [{name: LOW, value: "$(OWN)"}]}]}}}
  high: {template: {spec: {containers: [{name: "*", env: [{name: HIGH, value: "$(LOW)"}]}]}}}
use: low, high
pod: {spec: {containers: [{name: app, image: "app:1", env: [{name: OWN}]}]}}
want: {spec: {containers: [{env: [{name: OWN}, {name: LOW}, {name: HIGH}]}]}}
---
name: unions add what is missing
template:
  metadata: {finalizers: [test.example/a, test.example/b]}
  spec:
    securityContext: {supplementalGroups: [1, 2]}
    containers: [{name: "*", envFrom: [{secretRef: {name: base}}], command: [base]}]
pod:
  metadata: {finalizers: [test.example/b]}
  spec:
    securityContext: {supplementalGroups: [2]}
    containers: [{name: app, image: "app:1", envFrom: [{secretRef: {name: own}}], command: [own]}]
want:
  metadata: {finalizers: [test.example/b, test.example/a]}
  spec:
    securityContext: {supplementalGroups: [2, 1]}
    containers: [{envFrom: [{secretRef: {name: base}}, {secretRef: {name: own}}], command: [own]}]
---
name: a handler comes from one source and timings from any
templates:
  low: {template: {spec: {containers: [{name: "*", startupProbe: {tcpSocket: {port: 1}, periodSeconds: 2}, lifecycle: {preStop: {exec: {command: [a]}}}}]}}}
  high: {template: {spec: {containers: [{name: "*", startupProbe: {httpGet: {port: 2}}}]}}}
use: low, high
pod: {spec: {containers: [{name: app, image: "app:1", lifecycle: {preStop: {httpGet: {port: 3}}}}]}}
want: {spec: {containers: [{startupProbe: {tcpSocket: null, httpGet: {port: 2}, periodSeconds: 2}, lifecycle: {preStop: {exec: null}}}]}}
---
name: a skipped container can still be named
templates:
  t:
    skipContainers: [mesh]
    template: {spec: {containers: [{name: "*", stdin: true}, {name: mesh, workingDir: /m}]}}
    overrides: [{patch: [{path: /spec/containers/*/tty, value: true}]}]
pod: {spec: {containers: [{name: mesh, image: "m:1"}, {name: app, image: "app:1"}]}}
want: {spec: {containers: [{stdin: null, tty: null, workingDir: /m}, {stdin: true, tty: true}]}}
---
name: a CRD's sets, maps, defaults and selectors follow its schema
templates:
  t:
    target: {group: test.example, kind: Fleet}
    template:
      spec:
        policy: Delete
        regions: [eu, us]
        steps: [base]
        selector: {matchLabels: {base: "1"}}
        groups: [{name: "*", weight: 5, pod: {containers: [{name: "*", env: [{name: TZ}]}]}}, {name: spare, size: 1}, {name: absent, weight: 2}]
object:
  apiVersion: test.example/v1
  kind: Fleet
  spec:
    regions: [us]
    steps: []
    selector: {matchLabels: {own: "1"}}
    groups: [{name: main, size: 3, pod: {containers: [{name: c, env: [{name: OWN}]}]}}]
want:
  spec:
    policy: Delete
    regions: [us, eu]
    steps: []
    selector: {matchLabels: {base: null}}
    groups: [{name: main, weight: 5, pod: {containers: [{env: [{name: TZ}, {name: OWN}]}]}}, {name: spare, weight: 5, pod: null}]
warns: ["spec.groups[absent] is left out", size]
---
name: listKeys gives a list its key, for overrides too
templates:
  t:
    target: {group: test.example, kind: Fleet}
    listKeys: [{path: /spec/shifts, keys: [id]}]
    template: {spec: {shifts: [{id: "*", hours: 8}]}}
    overrides: [{patch: [{op: add, path: /spec/shifts/-, value: {id: night, hours: 6}}]}]
object: {apiVersion: test.example/v1, kind: Fleet, spec: {shifts: [{id: night, hours: 12}, {id: day}]}}
want: {spec: {shifts: [{id: night, hours: 6}, {id: day, hours: 8}]}}
---
name: listKeys must point at a list with those keys
templates: {t: {target: {group: test.example, kind: Fleet}, listKeys: [{path: /spec/size, keys: [id]}, {path: /spec/shifts, keys: [name]}]}}
invalid: [is not a list, no field "name"]
---
name: a pod spec in a schemaless kind keeps its own values that equal a Pod's defaults
templates:
  t:
    target: {group: test.example, kind: Blob}
    template: {spec: {runner: {dnsPolicy: Default, containers: [{name: "*", resources: {limits: {cpu: 0.5, memory: 1Mi}}}]}}}
object: {apiVersion: test.example/v1, kind: Blob, spec: {runner: {dnsPolicy: ClusterFirst, containers: [{name: c, resources: {requests: {memory: 1Gi}}}]}}}
want: {spec: {runner: {dnsPolicy: ClusterFirst, containers: [{resources: {limits: {cpu: "0.5", memory: null}}}]}}}
warns: [limits.memory, 1Gi]
---
name: a star in a list with no key is refused
templates: {t: {target: {group: test.example, kind: Blob}, template: {spec: {pools: [{poolName: "*", limits: {size: 1}}]}}}}
invalid: ["pools[0]", listKeys]
