name: an appended flag keeps its value where another flag has that value
templates:
  t:
    goTemplate: true
    overrides:
    - patch:
      - {op: add, path: /spec/containers/*/args/-, value: --name}
      - {op: add, path: /spec/containers/*/args/-, value: "{{ .item.name }}"}
      - {op: add, path: /spec/containers/*/args/-, value: "{{ .item.workingDir }}"}
pod: {spec: {containers: [{name: a, image: "a:1", args: [--user, a]}, {name: b, image: "b:1", args: [--name, b, -v]}]}}
want: {spec: {containers: [{args: [--user, a, --name, a]}, {args: [--name, b, -v]}]}}
---
name: a run reaches a pod spec that has no schema, and a custom list of arguments
templates:
  t:
    target: {group: test.example, kind: Blob}
    overrides:
    - patch:
      - {op: add, path: /spec/pod/containers/*/command/0, value: nice}
      - {op: add, path: /spec/pod/containers/*/command/1, value: "5"}
      - {op: add, path: /spec/extraArgs/-, value: --retries}
      - {op: add, path: /spec/extraArgs/-, value: "5"}
object: {apiVersion: test.example/v1, kind: Blob, spec: {extraArgs: ["5"], pod: {containers: [{name: a, command: [sleep, "5"]}]}}}
want: {spec: {extraArgs: ["5", --retries, "5"], pod: {containers: [{command: [nice, "5", sleep, "5"]}]}}}
---
name: an override extends the author's variable and the template's
templates:
  t:
    template: {spec: {containers: [{name: "*", env: [{name: OPTIONS, value: ""}]}]}}
    overrides: [{patch: [{op: add, path: /spec/containers/*/env/-, value: {name: OPTIONS, value: "$(OPTIONS) -v"}}]}]
pod: {spec: {containers: [{name: a, image: "a:1", env: [{name: OPTIONS, valueFrom: {secretKeyRef: {name: s, key: k}}}]}, {name: b, image: "b:1"}]}}
want:
  spec:
    containers:
    - env: [{valueFrom: {secretKeyRef: {name: s}}}, {name: OPTIONS, value: "$(OPTIONS) -v"}]
    - env: [{name: OPTIONS}, {name: OPTIONS, value: "$(OPTIONS) -v"}]
---
name: a kind that takes each name once has its variable extended in place
templates:
  t:
    target: {group: test.example, kind: Runner}
    overrides:
    - patch: [{op: add, path: /spec/containers/*/env/-, value: {name: PATH, value: "$(PATH):/opt"}}]
    - patch: [{op: add, path: /spec/containers/*/env/-, value: {name: PATH, value: "/first:$(PATH):/last"}}]
object: {apiVersion: test.example/v1, kind: Runner, spec: {containers: [{name: a, env: [{name: PATH, value: "/bin:/opt/bin"}]}]}}
want: {spec: {containers: [{env: [{name: PATH, value: "/first:/bin:/opt/bin:/opt:/last"}]}]}}
---
name: and refuses the object where the value cannot be read
templates:
  t:
    target: {group: test.example, kind: Runner}
    overrides: [{patch: [{op: add, path: /spec/containers/*/env/-, value: {name: PATH, value: "$(PATH):/opt"}}]}]
object: {apiVersion: test.example/v1, kind: Runner, spec: {containers: [{name: a, env: [{name: PATH, valueFrom: {secretKeyRef: {name: s, key: k}}}]}]}}
refused: [PATH, valueFrom, template for the Pods]
---
name: a variable that comes out empty is left out, and a literal empty one stays
templates:
  t:
    goTemplate: true
    template: {spec: {containers: [{name: "*", env: [{name: A, value: "{{ .item.workingDir }}"}, {name: LITERAL, value: ""}]}]}}
    overrides:
    - patch:
      - {op: add, path: /spec/containers/*/env/-, value: {name: OWN, value: "{{ .item.workingDir }}"}}
      - {op: add, path: /spec/containers/*/env/-, value: {name: "{{ .item.workingDir }}", value: v}}
      - {op: add, path: /spec/containers/*/env/-, value: {name: B, valueFrom: {secretKeyRef: {name: "{{ .item.workingDir }}", key: k}}}}
pod: {spec: {containers: [{name: a, image: "a:1", env: [{name: OWN, value: own}]}]}}
want: {spec: {containers: [{env: [{name: LITERAL}, {name: OWN, value: own}]}]}}
---
name: an override leaves it out of a pod spec that has no schema too
templates:
  t:
    target: {group: test.example, kind: Blob}
    goTemplate: true
    overrides: [{patch: [{op: add, path: /spec/containers/*/env/-, value: {name: A, value: "{{ .item.workingDir }}"}}]}]
object: {apiVersion: test.example/v1, kind: Blob, spec: {containers: [{name: a}, {name: b, workingDir: /b}]}}
want: {spec: {containers: [{env: null}, {env: [{name: A, value: /b}]}]}}
---
name: a Pod's new items that lack a required field are left out, with what depends on them
template:
  spec:
    topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
    volumes: [{name: host, hostPath: {type: Directory}}, {name: config, configMap: {optional: true}}, {name: tmp, emptyDir: {}}]
    containers:
    - name: "*"
      volumeMounts: [{name: host, mountPath: /host}, {name: tmp, mountPath: /tmp}, {mountPath: /nameless}]
      env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]
      readinessProbe: {httpGet: {path: /ready}}
want:
  spec:
    topologySpreadConstraints: null
    volumes: [{name: tmp}]
    containers: [{volumeMounts: [{name: tmp}], env: null, readinessProbe: null}]
warns: [lacks maxSkew, lacks hostPath.path, lacks configMap.name, lacks valueFrom.secretKeyRef.key, lacks port, no volume host]
---
name: a field that the API server does without is not required
template:
  spec:
    securityContext: {sysctls: [{name: kernel.shm_rmid_forced}]}
    affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}
    volumes:
    - {name: disk, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk"}}
    - {name: scale, scaleIO: {gateway: g, system: s, volumeName: v}}
    containers:
    - name: "*"
      readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: X-Empty}]}}
      lifecycle: {preStop: {sleep: {}}}
since: 34
want:
  spec:
    securityContext: {sysctls: [{name: kernel.shm_rmid_forced}]}
    affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}
    volumes: [{name: disk}, {name: scale}]
    containers: [{readinessProbe: {httpGet: {httpHeaders: [{name: X-Empty}]}}, lifecycle: {preStop: {sleep: {}}}}]
---
name: a rule goes whole, since without its peer it would allow everyone
templates:
  t:
    target: {group: networking.k8s.io, kind: NetworkPolicy}
    template: {spec: {ingress: [{from: [{ipBlock: {except: [192.0.2.0/28]}}], ports: [{port: 22}]}, {ports: [{port: 80}]}]}}
object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}}}
want: {spec: {ingress: [{ports: [{port: 80}]}]}}
warns: [lacks from.0.ipBlock.cidr]
---
name: claims merge by name, take a star, and are added only when complete
templates:
  t:
    target: {group: apps, kind: StatefulSet}
    template:
      spec:
        volumeClaimTemplates:
        - {metadata: {name: "*", labels: {backup: daily}}, spec: {storageClassName: slow}}
        - {metadata: {name: data}, spec: {storageClassName: fast}}
        - {metadata: {name: partial}, spec: {accessModes: [ReadWriteOnce]}}
        - {metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
        template: {spec: {containers: [{name: "*", volumeMounts: [{name: partial, mountPath: /partial}, {name: logs, mountPath: /logs}]}]}}
    overrides: [{patch: [{path: "/spec/volumeClaimTemplates/[metadata.name=wal]/spec/resources/requests/storage", value: 9Gi}]}]
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
    volumeClaimTemplates:
    - {metadata: {name: wal}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
want:
  spec:
    template: {spec: {containers: [{volumeMounts: [{name: logs}]}]}}
    volumeClaimTemplates:
    - {metadata: {name: wal, labels: {backup: daily}}, spec: {storageClassName: slow, resources: {requests: {storage: 9Gi}}}}
    - {metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 5Gi}}}}
    - {metadata: {name: logs}, spec: {storageClassName: slow}}
warns: ["volumeClaimTemplates[partial]", lacks spec.resources]
---
name: a sandbox's claims follow the same rules
templates:
  t:
    target: {group: agents.x-k8s.io, kind: Sandbox}
    template:
      spec:
        volumeClaimTemplates:
        - {metadata: {name: data}, spec: {storageClassName: fast}}
        - {metadata: {name: partial}, spec: {storageClassName: fast}}
        - {spec: {storageClassName: fast}}
object: {apiVersion: agents.x-k8s.io/v1, kind: Sandbox, spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]}}
want: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}]}}
warns: [lacks spec.accessModes, lacks metadata.name]
---
name: listKeys and a selector take a dotted key, and one that has dots of its own
templates:
  t:
    target: {group: test.example, kind: Blob}
    goTemplate: true
    listKeys: [{path: /spec/parts, keys: [ref.name]}, {path: /spec/flat, keys: [a.b]}]
    template: {spec: {parts: [{ref: {name: "*"}, title: "{{ .item.ref.name }}"}], flat: [{a.b: x, size: 1}]}}
    overrides: [{patch: [{path: "/spec/parts/[labels.example.com~1tier=top]/size", value: 9}]}]
object:
  apiVersion: test.example/v1
  kind: Blob
  spec: {parts: [{ref: {name: a}}, {ref: {name: b}, labels: {example.com/tier: top}}], flat: [{a.b: w}, {a.b: x}]}
want: {spec: {parts: [{title: a, size: null}, {title: b, size: 9}], flat: [{size: null}, {size: 1}]}}
---
name: a dotted key that the items lack is refused
templates:
  t:
    target: {group: apps, kind: StatefulSet}
    overrides: [{patch: [{op: remove, path: "/spec/volumeClaimTemplates/[metadata.title=a]"}]}]
invalid: [metadata.title]
---
name: a variable that is picked by its name is extended, not written over
templates:
  t:
    overrides:
    - patch:
      - {path: "/spec/containers/*/env/[name=OPTS]/value", value: "$(OPTS) -v"}
      - {path: "/spec/containers/*/env/[name=DIRS]", value: {name: DIRS, value: "/opt:$(DIRS)"}}
pod:
  spec:
    containers:
    - {name: app, image: "app:1", env: [{name: OPTS, valueFrom: {configMapKeyRef: {name: c, key: k}}}, {name: DIRS, value: /bin}]}
    - {name: other, image: "other:1"}
want:
  spec:
    containers:
    - env: [{name: OPTS, value: null}, {name: OPTS, value: "$(OPTS) -v", valueFrom: null}, {value: /bin}, {value: "/opt:$(DIRS)"}]
    - env: null
---
name: an item whose only source is computed and empty is left out
templates:
  t:
    goTemplate: true
    template:
      spec:
        resourceClaims: [{name: gpu, resourceClaimTemplateName: "{{ .params.none }}"}]
        containers: [{name: "*", envFrom: [{prefix: A_, configMapRef: {name: "{{ .params.none }}"}}]}]
want: {spec: {resourceClaims: null, containers: [{envFrom: null}]}}
warns: [configMapRef or secretRef, resourceClaimName or resourceClaimTemplateName]
