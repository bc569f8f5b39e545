# where on an override entry or operation, and the function image.
name: where narrows the items that a path picks
templates:
  t:
    overrides:
    - patch:
      - {op: remove, path: /spec/volumes/*, where: has(item.hostPath)}
      - {path: /spec/volumes/*/emptyDir/sizeLimit, value: 100Mi, where: "has(item.emptyDir) && !has(item.emptyDir.sizeLimit)"}
pod:
  spec:
    automountServiceAccountToken: false
    volumes: [{name: node, hostPath: {path: /var}}, {name: open, emptyDir: {}}, {name: bounded, emptyDir: {sizeLimit: 2Gi}}, {name: keys, secret: {secretName: keys}}]
want: {spec: {volumes: [{name: open, emptyDir: {sizeLimit: 100Mi}}, {name: bounded, emptyDir: {sizeLimit: 2Gi}}, {name: keys, emptyDir: null}]}}
---
name: the where of an entry sees what earlier overrides left, and is asked once
templates:
  t:
    overrides:
    - patch: [{path: /spec/hostname, value: first}]
    - where: "object.spec.hostname == 'first' && !has(object.spec.subdomain)"
      patch: [{path: /spec/subdomain, value: second}, {path: /metadata/labels/both, value: "yes"}]
    - where: "object.spec.hostname == 'own'"
      patch: [{path: /metadata/labels/stale, value: "yes"}]
pod: {spec: {hostname: own}}
want: {metadata: {labels: {both: "yes", stale: null}}, spec: {subdomain: second}}
---
name: the item of an append is the container, and that of a nested list is the innermost
templates:
  t:
    overrides:
    - patch:
      - {op: add, path: /spec/containers/*/env/-, value: {name: JVM, value: "yes"}, where: "item.image.startsWith('java')"}
      - {op: remove, path: /spec/containers/*/env/*, where: "item.name.matches('^DEBUG_')"}
pod:
  spec:
    containers:
    - {name: app, image: "java:21", env: [{name: DEBUG_PORT, value: "1"}, {name: KEPT, value: "1"}]}
    - {name: proxy, image: "proxy:1"}
want: {spec: {containers: [{env: [{name: KEPT}, {name: JVM}]}, {env: null}]}}
---
name: where sees the defaults of the object and of a container that a template adds
templates:
  t:
    template: {spec: {containers: [{name: helper, image: "helper:latest", resources: {limits: {memory: 0.5Gi}}}]}}
    overrides:
    - where: "object.spec.dnsPolicy == 'ClusterFirst' && object.spec.serviceAccountName == 'default' && oldObject == null && request.operation == 'CREATE'"
      patch:
      - {path: /spec/containers/*/workingDir, value: /pulled, where: "item.imagePullPolicy == 'Always' && item.resources.requests.memory == '512Mi'"}
pod: {spec: {containers: [{name: app, image: "app:1"}]}}
want: {spec: {containers: [{name: app, workingDir: null}, {name: helper, workingDir: /pulled}]}}
---
name: where has the libraries of conditions
templates:
  t:
    overrides:
    - patch:
      - path: /spec/containers/*/resources/limits/memory
        value: 1Gi
        where: "quantity(item.?resources.?limits.?memory.orValue('0')).isGreaterThan(quantity('1Gi')) && item.image.find('[0-9]+') in '1,2'.split(',')"
pod:
  spec:
    containers:
    - {name: large, image: "app:1", resources: {requests: {memory: 1Mi}, limits: {memory: 2Gi}}}
    - {name: none, image: "app:1", resources: {requests: {memory: 1Mi}}}
want: {spec: {containers: [{resources: {limits: {memory: 1Gi}}}, {resources: {limits: null}}]}}
---
name: a word whose where is false is left out of its run
templates:
  t:
    overrides:
    - patch:
      - {op: remove, path: /spec/containers/*/args/*, where: "item.startsWith('--debug')"}
      - {op: add, path: /spec/containers/*/args/-, value: --retries}
      - {op: add, path: /spec/containers/*/args/-, value: "3"}
      - {op: add, path: /spec/containers/*/args/-, value: --forever, where: "item.name == 'worker'"}
pod: {spec: {containers: [{name: app, image: "app:1", args: [--workers, "3", --debug=all]}, {name: worker, image: "app:1"}]}}
want: {spec: {containers: [{args: [--workers, "3", --retries, "3"]}, {args: [--retries, "3", --forever]}]}}
---
name: a where that is true only after a later entry runs in the same pass
templates:
  t:
    overrides:
    - {where: "object.metadata.labels.tier == 'web'", patch: [{path: /metadata/labels/exposed, value: "yes"}]}
    - patch: [{path: /metadata/labels/tier, value: web}]
pod: {}
want: {metadata: {labels: {exposed: "yes"}}}
---
name: image takes references apart by Docker's rules
templates:
  t:
    goTemplate: true
    overrides:
    - patch:
      - {path: /spec/containers/*/workingDir, value: "{{ with image .item.image }}/{{ .registry }} {{ .repository }} {{ .tag }} {{ .suffix }}{{ end }}"}
pod: {spec: {containers: [{name: bare, image: redis}, {name: port, image: "registry.example.com:5000/team/app:v2"}]}}
want: {spec: {containers: [{workingDir: "/docker.io library/redis latest "}, {workingDir: "/registry.example.com:5000 team/app v2 :v2"}]}}
---
name: an image that is no reference refuses the object
templates: {t: {goTemplate: true, overrides: [{patch: [{path: /spec/containers/*/workingDir, value: "/{{ (image .item.image).tag }}"}]}]}}
pod: {spec: {containers: [{name: app, image: "Upper:1"}]}}
refused: [no image reference]
---
name: the cluster's version works with semverCompare
only: cluster
templates: {t: {goTemplate: true, template: {spec: {hostname: '{{ if semverCompare ">=1.25" .cluster.version }}new{{ end }}'}}}}
want: {spec: {hostname: new}}
---
name: operations with different where expressions may share a path
patch:
- {path: /spec/containers/*/workingDir, value: /a, where: "item.name == 'a'"}
- {path: /spec/containers/*/workingDir, value: /other, where: "item.name != 'a'"}
pod: {spec: {containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}}
want: {spec: {containers: [{workingDir: /a}, {workingDir: /other}]}}
---
name: where skips a test, or narrows the items that it compares
templates:
  t:
    overrides:
    - patch: [{op: test, path: /spec/hostname, value: other, where: "false"}, {path: /metadata/labels/skipped, value: "yes"}]
    - patch: [{op: test, path: /spec/containers/*/tty, value: true, where: "item.name == 'a'"}, {path: /metadata/labels/narrowed, value: "yes"}]
    - patch: [{op: test, path: /spec/containers/*/tty, value: true, where: "item.name == 'c'"}, {path: /metadata/labels/none, value: "yes"}]
pod: {spec: {containers: [{name: a, image: "a:1", tty: true}, {name: b, image: "b:1"}]}}
want: {metadata: {labels: {skipped: "yes", narrowed: "yes", none: null}}}
---
name: the where of a remove may read what it removes
patch:
- {op: remove, path: /metadata/labels/debug, where: "object.metadata.labels.debug == 'true'"}
- {op: remove, path: /spec/containers/*/workingDir, where: "item.workingDir == '/tmp'"}
- {op: remove, path: "/spec/containers/*/args/[=-v]", where: "item == '-v'"}
pod:
  metadata: {labels: {debug: "true", kept: "true"}}
  spec: {containers: [{name: a, image: "a:1", workingDir: /tmp, args: [-v, -w]}, {name: b, image: "b:1"}, {name: c, image: "c:1", workingDir: /c}]}
want: {metadata: {labels: {debug: null}}, spec: {containers: [{workingDir: null, args: [-w]}, {name: b}, {workingDir: /c}]}}
---
name: where guards a position that the list may lack
patch: [{path: /spec/containers/1/tty, value: true, where: "size(object.spec.containers) > 1"}]
want: {spec: {containers: [{tty: null}]}}
---
name: where guards a manifest on top
templates:
  t:
    overrides:
    - {where: "object.spec.terminationGracePeriodSeconds == 30", template: {spec: {terminationGracePeriodSeconds: 5}}}
    - {where: "object.spec.?hostPID.orValue(false)", template: {spec: {hostname: host}}}
want: {spec: {terminationGracePeriodSeconds: 5, hostname: null}}
---
name: on a sandbox, where sees the pod template with the sandbox's name
patch: [{path: /spec/containers/*/tty, value: true, where: "object.metadata.name == 'case' && item == object.spec.containers[1]"}]
object: {apiVersion: agents.x-k8s.io/v1, kind: Sandbox, spec: {podTemplate: {spec: {containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}}}}
want: {spec: {podTemplate: {spec: {containers: [{tty: null}, {tty: true}]}}}}
---
name: where picks items in a kind without a schema, and writes nothing where the list is a map
templates:
  t:
    target: {group: test.example, kind: Blob}
    overrides: [{patch: [{path: /spec/list/*/large, value: true, where: "item.size > 1"}, {path: /spec/map/*/large, value: true, where: "item.size > 1"}]}]
object: {apiVersion: test.example/v1, kind: Blob, spec: {list: [{size: 1}, {size: 2}], map: {size: 2}}}
want: {spec: {list: [{large: null}, {large: true}], map: {"*": null}}}
---
name: a where that fails refuses the object
patch: [{path: /spec/containers/*/tty, value: true, where: "item.workingDir == '/w'"}]
refused: ['"t"', "spec.overrides[0].patch[0].where failed", "no such key: workingDir", has()]
---
name: a where that gives no boolean refuses the object
templates: {t: {overrides: [{where: object.spec.dnsPolicy, patch: [{path: /spec/hostname, value: h}]}]}}
refused: ["spec.overrides[0].where must give a boolean"]
---
name: where is checked when saved
templates:
  t:
    overrides:
    - {where: has(item.name), patch: [{path: /spec/containers/*/tty, value: true}]}
    - patch:
      - {op: add, path: /spec/tolerations/-, value: {key: a, operator: Exists}, where: "item.key == 'a'"}
      - {path: /spec/hostname, value: h, where: "size(object.spec.containers)"}
      - {path: /spec/subdomain, value: s, where: "object.spec ="}
invalid: [an entry picks none, /spec/tolerations/- picks none, must give a boolean, compilation failed]
