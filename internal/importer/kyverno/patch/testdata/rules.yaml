# Each rule with the scalars that it changes in objects.yaml, where null is one that it removes.
# The changes are those that Kyverno's CLI 1.17.1 makes. Where its rule fails, there are none.

- name: defaults fill in and never overwrite
  mutate: {patchStrategicMerge: {metadata: {labels: {+(app): none, +(team): none}}, spec: {+(hostname): h, nodeSelector: {+(pool): b}}}}
  changes:
    bare:
      metadata.labels.app: "none"
      metadata.labels.team: "none"
      spec.hostname: "h"
      spec.nodeSelector.pool: "b"
    rich:
      metadata.labels.team: "none"
      spec.hostname: "h"

- name: a default for a map or a list is all or nothing
  mutate:
    patchStrategicMerge:
      spec:
        +(securityContext): {fsGroup: 2}
        +(tolerations):
        - {key: t, operator: Exists}
        +(nodeSelector): {x: z}
  changes:
    bare:
      spec.nodeSelector.x: "z"
      spec.securityContext.fsGroup: 2
      spec.tolerations[0].key: "t"
      spec.tolerations[0].operator: "Exists"
    rich: {}

- name: a container's default applies also where the Pod has the setting
  mutate: {patchStrategicMerge: {spec: {containers: [{(name): "*", +(workingDir): /w, securityContext: {+(runAsUser): 7}}]}}}
  changes:
    bare:
      spec.containers[app].securityContext.runAsUser: 7
      spec.containers[app].workingDir: "/w"
    rich:
      spec.containers[app].securityContext.runAsUser: 7
      spec.containers[app].workingDir: "/w"
      spec.containers[side].securityContext.runAsUser: 7
      spec.containers[side].workingDir: "/w"

- name: patterns have wildcards, negation, and and or
  mutate: {patchStrategicMerge: {spec: {containers: [{(image): "!corp.io/* & !nginx* | *:1.?", tty: true, env: [{name: B, value: b}]}]}}}
  changes:
    bare: {}
    rich:
      spec.containers[app].env[B].name: "B"
      spec.containers[app].env[B].value: "b"
      spec.containers[app].tty: true
      spec.containers[side].env[B].name: "B"
      spec.containers[side].env[B].value: "b"
      spec.containers[side].tty: true

- name: an anchor on a name adds no container
  mutate:
    patchStrategicMerge:
      spec:
        containers:
        - (name): side
          image: x
          env:
          - {name: B, value: b}
          envFrom:
          - secretRef: {name: s}
  changes:
    bare: {}
    rich:
      spec.containers[side].envFrom[0].secretRef.name: "s"
      spec.containers[side].env[B].name: "B"
      spec.containers[side].env[B].value: "b"
      spec.containers[side].image: "x"

- name: a condition sees the value from before the patch
  mutate: {patchStrategicMerge: {spec: {containers: [{(image): "*:latest", image: pinned, tty: true}]}}}
  changes:
    bare:
      spec.containers[app].image: "pinned"
      spec.containers[app].tty: true
    rich:
      spec.containers[side].image: "pinned"
      spec.containers[side].tty: true

- name: a pattern compares quantities
  mutate: {patchStrategicMerge: {spec: {containers: [{resources: {requests: {(cpu): ">500m"}, limits: {cpu: "3"}}}]}}}
  changes:
    bare: {}
    rich:
      spec.containers[app].resources.limits.cpu: "3"

- name: a pattern has a range
  mutate: {patchStrategicMerge: {spec: {(terminationGracePeriodSeconds): "60-100", hostname: slow}}}
  changes:
    bare: {}
    rich:
      spec.hostname: "slow"

- name: a pattern is a boolean
  mutate: {patchStrategicMerge: {spec: {containers: [{securityContext: {(privileged): true, runAsUser: 0}}]}}}
  changes:
    bare: {}
    rich:
      spec.containers[app].securityContext.runAsUser: 0

- name: a global anchor reaches through two lists
  mutate: {patchStrategicMerge: {metadata: {labels: {x: z}}, spec: {containers: [{env: [{<(name): "SECRET_*"}]}]}}}
  changes:
    bare: {}
    rich:
      metadata.labels.x: "z"

- name: a condition holds a whole pattern
  mutate: {patchStrategicMerge: {(spec): {(volumes): [{(hostPath): {path: "/var/*"}}]}, metadata: {labels: {a: b}}}}
  changes:
    bare: {}
    rich:
      metadata.labels.a: "b"

- name: a condition holds a default
  mutate: {patchStrategicMerge: {spec: {volumes: [{(name): "tmp", (emptyDir): {+(sizeLimit): 1Gi}}]}}}
  changes:
    bare: {}
    rich:
      spec.volumes[tmp].emptyDir.sizeLimit: "1Gi"

- name: a directive deletes items
  mutate: {patchStrategicMerge: {spec: {volumes: [{name: big, $patch: delete}], containers: [{(image): "docker.io/*", $patch: delete}]}}}
  changes:
    bare: {}
    rich:
      spec.containers[side].image: null
      spec.containers[side].name: null
      spec.containers[side].resources.requests.cpu: null
      spec.containers[side].volumeMounts[host].mountPath: null
      spec.containers[side].volumeMounts[host].name: null
      spec.volumes[big].emptyDir.sizeLimit: null
      spec.volumes[big].name: null

- name: a named container keeps the rest of its probe
  mutate: {patchStrategicMerge: {spec: {containers: [{name: app, tty: true, livenessProbe: {httpGet: {path: /z}}}]}}}
  changes:
    bare:
      spec.containers[app].livenessProbe.httpGet.path: "/z"
      spec.containers[app].tty: true
    rich:
      spec.containers[app].livenessProbe.httpGet.path: "/z"
      spec.containers[app].tty: true

- name: an item with an anchor is for all, whatever its name
  mutate: {patchStrategicMerge: {spec: {containers: [{name: app, +(workingDir): /w}]}}}
  changes:
    bare:
      spec.containers[app].workingDir: "/w"
    rich:
      spec.containers[app].workingDir: "/w"
      spec.containers[side].workingDir: "/w"

- name: anchors pick items inside an item
  mutate: {patchStrategicMerge: {spec: {containers: [{(name): app, env: [{(name): "SECRET_*", value: hidden}]}]}}}
  changes:
    bare: {}
    rich:
      spec.containers[app].env[SECRET_X].value: "hidden"

- name: a selector is merged key by key
  mutate:
    patchStrategicMerge:
      spec:
        (replicas): <3
        replicas: 3
        selector:
          matchLabels: {b: c}
        template:
          metadata:
            labels: {b: c}
          spec:
            +(topologySpreadConstraints):
            - {maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}
  changes:
    dep:
      spec.replicas: 3
      spec.selector.matchLabels.b: "c"
      spec.template.metadata.labels.b: "c"
      spec.template.spec.topologySpreadConstraints[0].maxSkew: 1
      spec.template.spec.topologySpreadConstraints[0].topologyKey: "z"
      spec.template.spec.topologySpreadConstraints[0].whenUnsatisfiable: "DoNotSchedule"
    dep2: {}

- name: ports merge by number
  mutate:
    patchStrategicMerge:
      spec:
        (type): LoadBalancer
        selector: {c: d}
        ports:
        - {name: https, port: 443}
        - {port: 80, appProtocol: http}
  changes:
    svc:
      spec.ports[http].appProtocol: "http"
      spec.ports[https].name: "https"
      spec.ports[https].port: 443
      spec.selector.c: "d"

- name: escaped braces stay text
  mutate: {patchStrategicMerge: {metadata: {annotations: {t: '\{{ .Data }}', name: "{{ request.object.metadata.name }}"}}}}
  changes:
    bare:
      metadata.annotations.name: "bare"
      metadata.annotations.t: "{{ .Data }}"
    rich:
      metadata.annotations.name: "rich"
      metadata.annotations.t: "{{ .Data }}"

- name: a key has a variable
  mutate: {patchStrategicMerge: {metadata: {annotations: {"x.io/{{ request.object.metadata.name }}": "true", +(plain): "a: b"}}}}
  changes:
    bare:
      metadata.annotations.plain: "a: b"
      metadata.annotations.x.io/bare: "true"
    rich:
      metadata.annotations.plain: "a: b"
      metadata.annotations.x.io/rich: "true"

- name: a variable gives a whole map
  mutate: {patchStrategicMerge: {spec: {template: {metadata: {labels: "{{ request.object.metadata.labels }}"}}}}}
  changes:
    dep:
      spec.template.metadata.labels.b.io/c: "d"
      spec.template.metadata.labels.team: "a"
    dep2: {}

- name: a JSON patch makes parents and removes what is missing
  mutate:
    patchesJson6902: |-
      - {op: add, path: /metadata/labels/a.io~1b, value: c}
      - {op: remove, path: /metadata/annotations/a.io~1old}
      - {op: add, path: /spec/nodeSelector, value: {x: z}}
      - {op: add, path: /spec/tolerations/-, value: {key: t, operator: Exists}}
  changes:
    bare:
      metadata.labels.a.io/b: "c"
      spec.nodeSelector.x: "z"
      spec.tolerations[0].key: "t"
      spec.tolerations[0].operator: "Exists"
    rich:
      metadata.annotations.a.io/old: null
      metadata.labels.a.io/b: "c"
      spec.nodeSelector.pool: null
      spec.nodeSelector.x: "z"
      spec.tolerations[1].key: "t"
      spec.tolerations[1].operator: "Exists"

- name: replace needs its path
  mutate:
    patchesJson6902: |-
      - {op: replace, path: /spec/nodeSelector/pool, value: b}
      - {op: add, path: /spec/hostname, value: h}
  changes:
    bare: {}
    rich:
      spec.hostname: "h"
      spec.nodeSelector.pool: "b"

- name: positions pick items
  mutate:
    patchesJson6902: |-
      - {op: add, path: /spec/containers/0/args/-, value: --z}
      - {op: replace, path: /spec/containers/0/image, value: i}
      - {op: add, path: /spec/containers/0/env/0, value: {name: F, value: f}}
  changes:
    bare:
      spec.containers[app].args[0]: "--z"
      spec.containers[app].env[F].name: "F"
      spec.containers[app].env[F].value: "f"
      spec.containers[app].image: "i"
    rich:
      spec.containers[app].args[2]: "--z"
      spec.containers[app].env[F].name: "F"
      spec.containers[app].env[F].value: "f"
      spec.containers[app].image: "i"

- name: a test decides on the patch
  mutate:
    patchesJson6902: |-
      - {op: test, path: /metadata/labels/app, value: shop}
      - {op: add, path: /spec/hostname, value: h}
  changes:
    bare: {}
    rich:
      spec.hostname: "h"

- name: a field is moved
  mutate:
    patchesJson6902: |-
      - {op: move, from: /metadata/annotations/a.io~1old, path: /metadata/annotations/new}
  changes:
    bare: {}
    rich:
      metadata.annotations.a.io/old: null
      metadata.annotations.new: "x"

- name: the position -1 is the last item, or a new one
  mutate:
    patchesJson6902: |-
      - {op: add, path: /spec/template/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/-1/matchExpressions/-1, value: {key: z, operator: Exists}}
  changes:
    dep:
      spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].key: "z"
      spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].operator: "Exists"
    dep2:
      spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[1].matchExpressions[1].key: "z"
      spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[1].matchExpressions[1].operator: "Exists"

- name: the position 0 starts a missing list
  mutate:
    patchesJson6902: |-
      - {op: add, path: /spec/tls/0/secretName, value: t}
  changes:
    ing:
      spec.tls[0].secretName: "t"
    ing2:
      spec.tls[0].secretName: "t"

- name: a prefix is added once
  mutate:
    foreach:
    - list: request.object.spec.containers
      patchStrategicMerge:
        spec:
          containers:
          - {name: '{{element.name}}', image: 'mirror.io/{{element.image}}'}
  changes:
    bare:
      spec.containers[app].image: "mirror.io/nginx:latest"
    rich:
      spec.containers[app].image: "mirror.io/corp.io/team/app:1.2"
      spec.containers[side].image: "mirror.io/docker.io/side:latest"

- name: a precondition sees the element from before the patch
  mutate:
    foreach:
    - list: request.object.spec.containers
      preconditions:
        all:
        - {key: '{{element.image}}', operator: Equals, value: '*:latest'}
      patchStrategicMerge:
        spec:
          containers:
          - name: '{{element.name}}'
            image: fixed
            env:
            - {name: WAS, value: '{{element.image}}'}
  changes:
    bare:
      spec.containers[app].env[WAS].name: "WAS"
      spec.containers[app].env[WAS].value: "nginx:latest"
      spec.containers[app].image: "fixed"
    rich:
      spec.containers[side].env[WAS].name: "WAS"
      spec.containers[side].env[WAS].value: "docker.io/side:latest"
      spec.containers[side].image: "fixed"

- name: each element gives a key
  mutate:
    foreach:
    - list: request.object.spec.[initContainers, containers][]
      patchStrategicMerge:
        metadata:
          annotations: {'+(x.io/{{element.name}})': '{{element.image}}'}
  changes:
    bare:
      metadata.annotations.x.io/app: "nginx:latest"
    rich:
      metadata.annotations.x.io/app: "corp.io/team/app:1.2"
      metadata.annotations.x.io/init: "corp.io/init:1"
      metadata.annotations.x.io/side: "docker.io/side:latest"

- name: one element is enough for a constant change
  mutate:
    foreach:
    - list: request.object.spec.volumes || `[]`
      preconditions:
        all:
        - {key: '{{element.hostPath.path || ''''}}', operator: Equals, value: /var/*}
      patchStrategicMerge:
        metadata:
          labels: {host: 'yes'}
  changes:
    bare: {}
    rich:
      metadata.labels.host: "yes"

- name: loops nest, and a variable needs no quotes
  mutate:
    foreach:
    - list: request.object.spec.rules
      patchesJson6902: |-
        - op: replace
          path: /spec/rules/{{elementIndex}}/host
          value: {{ replace_all(element.host, '.old.com', '.new.com') }}
    - list: request.object.spec.tls[]
      foreach:
      - list: element.hosts
        patchesJson6902: |-
          - op: replace
            path: /spec/tls/{{elementIndex0}}/hosts/{{elementIndex1}}
            value: "{{ replace_all('{{element}}', '.old.com', '.new.com') }}"
  changes:
    ing:
      spec.rules[0].host: "a.new.com"
      spec.tls[0].hosts[0]: "a.new.com"
    ing2: {}

- name: items are removed in a nested loop
  mutate:
    foreach:
    - list: request.object.spec.containers
      foreach:
      - list: element.env || `[]`
        order: Descending
        preconditions:
          all:
          - {key: '{{element.name}}', operator: Equals, value: SECRET_*}
        patchesJson6902: '- {op: remove, path: ''/spec/containers/{{elementIndex0}}/env/{{elementIndex1}}''}'
  changes:
    bare: {}
    rich:
      spec.containers[app].env[SECRET_X].name: null
      spec.containers[app].env[SECRET_X].value: null

- name: a loop adds to another list
  mutate:
    foreach:
    - list: request.object.spec.containers
      patchesJson6902: |-
        - {op: add, path: /spec/volumes/-, value: {name: 'logs-{{element.name}}', emptyDir: {}}}
        - {op: add, path: '/spec/containers/{{elementIndex}}/volumeMounts/-', value: {name: 'logs-{{element.name}}', mountPath: /logs}}
  changes:
    bare:
      spec.containers[app].volumeMounts[logs-app].mountPath: "/logs"
      spec.containers[app].volumeMounts[logs-app].name: "logs-app"
      spec.volumes[logs-app].name: "logs-app"
    rich:
      spec.containers[app].volumeMounts[logs-app].mountPath: "/logs"
      spec.containers[app].volumeMounts[logs-app].name: "logs-app"
      spec.containers[side].volumeMounts[logs-side].mountPath: "/logs"
      spec.containers[side].volumeMounts[logs-side].name: "logs-side"
      spec.volumes[logs-app].name: "logs-app"
      spec.volumes[logs-side].name: "logs-side"

- name: null removes a field
  mutate: {patchStrategicMerge: {spec: {nodeSelector: null}}}
  changes:
    bare: {}
    rich:
      spec.nodeSelector.pool: null

- name: a fallback is the empty string
  mutate:
    patchStrategicMerge:
      metadata:
        annotations: {+(a): '{{ request.object.metadata.labels.app || '''' }}', b: '{{ request.object.metadata.labels.app || '''' }}'}
  changes:
    bare:
      metadata.annotations.a: ""
      metadata.annotations.b: ""
    rich:
      metadata.annotations.a: "shop"
      metadata.annotations.b: "shop"

- name: a computed key goes with a replaced list
  mutate:
    patchStrategicMerge:
      metadata:
        labels: {'{{request.object.metadata.name}}': x}
      spec:
        tolerations:
        - {key: a, operator: Exists}
  changes:
    bare:
      metadata.labels.bare: "x"
      spec.tolerations[0].key: "a"
      spec.tolerations[0].operator: "Exists"
    rich:
      metadata.labels.rich: "x"
      spec.tolerations[0].key: "a"

- name: a copied map replaces the old one
  mutate:
    patchesJson6902: |-
      - {op: copy, from: /metadata/labels, path: /spec/template/metadata/annotations}
  changes:
    dep:
      spec.template.metadata.annotations.b.io/c: "d"
      spec.template.metadata.annotations.team: "a"
    dep2: {}

- name: an element has its own context
  mutate:
    foreach:
    - list: request.object.spec.containers
      context:
      - name: cpu
        variable: {jmesPath: element.resources.requests.cpu, default: 10m}
      patchesJson6902: '- {op: add, path: ''/spec/containers/{{elementIndex}}/resources/limits/cpu'', value: ''{{cpu}}''}'
  changes:
    bare:
      spec.containers[app].resources.limits.cpu: "10m"
    rich:
      spec.containers[app].resources.limits.cpu: "2"
      spec.containers[side].resources.limits.cpu: "100m"

- name: a new container is not one of all containers
  mutate:
    patchStrategicMerge:
      metadata:
        annotations: {(inject): 'true'}
      spec:
        initContainers:
        - name: certs
          image: c
          env:
          - {name: A, value: '{{request.object.metadata.name}}'}
          resources: {}
        containers:
        - (name): '*'
          volumeMounts:
          - {name: c, mountPath: /c}
        - {name: extra, image: e}
  changes:
    bare: {}
    rich:
      spec.containers[app].volumeMounts[c].mountPath: "/c"
      spec.containers[app].volumeMounts[c].name: "c"
      spec.containers[extra].image: "e"
      spec.containers[extra].name: "extra"
      spec.containers[side].volumeMounts[c].mountPath: "/c"
      spec.containers[side].volumeMounts[c].name: "c"
      spec.initContainers[certs].env[A].name: "A"
      spec.initContainers[certs].env[A].value: "rich"
      spec.initContainers[certs].image: "c"
      spec.initContainers[certs].name: "certs"

- name: an inner loop reads the outer element
  mutate:
    foreach:
    - list: request.object.spec.containers
      foreach:
      - list: element.env || `[]`
        preconditions: {all: [{key: "{{element1.name}}", operator: Equals, value: A}]}
        patchesJson6902: "- {op: replace, path: '/spec/containers/{{elementIndex0}}/env/{{elementIndex1}}/value', value: '{{element0.name}}'}"
  changes:
    bare: {}
    rich:
      spec.containers[app].env[A].value: app

- name: anchors test the items of two lists
  mutate: {patchStrategicMerge: {spec: {containers: [{(image): "corp.io/*", env: [{(name): "SECRET_*", value: hidden}]}]}}}
  changes:
    bare: {}
    rich:
      spec.containers[app].env[SECRET_X].value: hidden

- name: an outer loop asks only that there are items
  mutate:
    foreach:
    - list: request.object.spec.containers[?env]
      foreach:
      - list: element.env
        order: Descending
        preconditions: {all: [{key: "{{element.name}}", operator: Equals, value: A}]}
        patchesJson6902: "- {op: remove, path: '/spec/containers/{{elementIndex0}}/env/{{elementIndex1}}'}"
  changes:
    bare: {}
    rich:
      spec.containers[app].env[A].name: null
      spec.containers[app].env[A].value: null

- name: a list that is set to a filter of itself loses the other items
  mutate:
    patchStrategicMerge:
      spec:
        tolerations: '{{ request.object.spec.tolerations[?key!=''own''] }}'
  changes:
    bare: {}
    rich:
      spec.tolerations[0].key: null
      spec.tolerations[0].operator: null

- name: a filter of the list itself keeps the items that fit
  mutate:
    patchStrategicMerge:
      spec:
        tolerations: '{{ request.object.spec.tolerations[?key==''own'' || key==''b''] || `[]` }}'
  changes:
    bare: {}
    rich: {}

- name: a variable is extended once
  mutate:
    foreach:
    - list: request.object.spec.containers
      patchStrategicMerge:
        spec:
          containers:
          - name: '{{element.name}}'
            env:
            - name: A
              value: '{{ element.env[?name==''A''].value | [0] || ''localhost'' }},.corp'
  changes:
    bare:
      spec.containers[app].env[A].name: A
      spec.containers[app].env[A].value: localhost,.corp
    rich:
      spec.containers[app].env[A].value: 1,.corp
      spec.containers[side].env[A].name: A
      spec.containers[side].env[A].value: localhost,.corp

- name: a loop appends to a list without keys
  mutate:
    foreach:
    - list: request.object.spec.rules
      patchesJson6902: |
        - op: add
          path: /spec/tls/-
          value:
            hosts:
            - '{{element.host}}'
            secretName: '{{element.host}}'
  changes:
    ing:
      spec.tls[1].hosts[0]: a.old.com
      spec.tls[1].secretName: a.old.com
      spec.tls[2].hosts[0]: b.other.com
      spec.tls[2].secretName: b.other.com
    ing2:
      spec.tls[0].hosts[0]: c
      spec.tls[0].secretName: c

- name: a loop appends texts
  mutate:
    foreach:
    - list: split(request.object.metadata.annotations.hosts || 'z', ',')
      patchesJson6902: |
        - op: add
          path: /spec/dnsConfig/searches/-
          value: '{{element}}'
  changes:
    bare:
      spec.dnsConfig.searches[0]: z
    rich:
      spec.dnsConfig.searches[1]: z

- name: an escaped key is computed
  mutate:
    foreach:
    - list: items(request.object.metadata.labels || `{}`, 'key', 'value')
      patchesJson6902: |
        - {"op": "add", "path": "/spec/template/metadata/labels/{{ replace_all(element.key,'/','~1') }}", "value": "{{element.value}}"}
  changes:
    dep:
      spec.template.metadata.labels.b.io/c: d
      spec.template.metadata.labels.team: a
    dep2: {}

- name: a loop appends to the first container
  mutate:
    foreach:
    - list: split(request.object.metadata.annotations.hosts || 'z', ',')
      patchesJson6902: |
        - op: add
          path: /spec/containers/0/envFrom/-
          value:
            secretRef:
              name: '{{element}}'
  changes:
    bare:
      spec.containers[app].envFrom[0].secretRef.name: z
    rich:
      spec.containers[app].envFrom[1].secretRef.name: z

- name: a guarded default for a field that the API server fills in
  onlyUnderneath: true
  mutate:
    patchStrategicMerge:
      spec:
        containers:
        - (image): '*:latest'
          +(imagePullPolicy): Never
  changes:
    bare:
      spec.containers[app].imagePullPolicy: Never
    rich:
      spec.containers[side].imagePullPolicy: Never
