name: a manifest on top wins, and what it does not name stays
templates:
  t:
    template: {metadata: {labels: {tier: beneath, kept: beneath}}}
    overrides:
    - template:
        metadata: {labels: {tier: top, team: top}}
        spec: {hostname: forced, nodeSelector: {pool: apps}, containers: [{name: "*", securityContext: {runAsUser: 7}}]}
pod:
  metadata: {labels: {team: own, app: own}}
  spec: {hostname: own, securityContext: {runAsUser: 1}, containers: [{name: app, image: "app:1", securityContext: {runAsUser: 2, runAsGroup: 3}}]}
want:
  metadata: {labels: {tier: top, team: top, app: own, kept: beneath}}
  spec: {hostname: forced, nodeSelector: {pool: apps}, containers: [{securityContext: {runAsUser: 7, runAsGroup: 3}}]}
---
name: keyed items are replaced whole where they stand, and new ones go last
templates:
  t:
    overrides:
    - template:
        spec:
          volumes: [{name: new, emptyDir: {}}, {name: data, emptyDir: {}}]
          containers:
          - name: app
            env: [{name: NEW, value: top}, {name: MODE, value: top}]
            envFrom: [{configMapRef: {name: top}}]
            ports: [{containerPort: 80, name: top}]
            args: [--top]
            securityContext: {capabilities: {drop: [ALL, NET_RAW]}}
pod:
  spec:
    volumes: [{name: data, hostPath: {path: /}}, {name: own, emptyDir: {}}]
    containers:
    - name: app
      image: app:1
      env: [{name: MODE, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: OWN, value: a}, {name: OWN, value: b}, {name: MODE, value: again}]
      envFrom: [{configMapRef: {name: own}}]
      ports: [{containerPort: 80, hostPort: 80}, {containerPort: 80, protocol: UDP}]
      args: [--own, --more]
      securityContext: {capabilities: {drop: [NET_RAW, CHOWN]}}
want:
  spec:
    volumes: [{name: data, emptyDir: {}, hostPath: null}, {name: own}, {name: new}]
    containers:
    - env: [{name: MODE, value: top, valueFrom: null}, {value: a}, {value: b}, {name: MODE, value: top}, {name: NEW}]
      envFrom: [{configMapRef: {name: own}}, {configMapRef: {name: top}}]
      ports: [{name: top, hostPort: null}, {protocol: UDP}]
      args: [--top]
      securityContext: {capabilities: {drop: [NET_RAW, CHOWN, ALL]}}
---
name: a handler is the top's, and timings alone add no probe
templates:
  t:
    overrides:
    - template: {spec: {containers: [{name: "*", livenessProbe: {httpGet: {port: 81}}, readinessProbe: {timeoutSeconds: 9}}]}}
pod:
  spec:
    containers:
    - {name: a, image: "a:1", livenessProbe: {exec: {command: [ok]}, periodSeconds: 3}, readinessProbe: {tcpSocket: {port: 1}}}
    - {name: b, image: "b:1", livenessProbe: {httpGet: {port: 80, host: own}}}
want:
  spec:
    containers:
    - {livenessProbe: {exec: null, httpGet: {port: 81}, periodSeconds: 3}, readinessProbe: {tcpSocket: {port: 1}, timeoutSeconds: 9}}
    - {livenessProbe: {httpGet: {port: 81, host: null}}, readinessProbe: null}
---
name: containers are added as they are underneath, and every star reaches them
templates:
  t:
    template: {spec: {containers: [{name: "*", tty: true}]}}
    skipContainers: [mesh]
    overrides:
    - template:
        spec:
          initContainers: [{name: first, image: "i:1"}, {name: proxy}, {name: fetch, image: "i:1"}]
          containers: [{name: app, workingDir: /app}, {name: "*", workingDir: /all}, {name: absent, stdin: true}, {name: side, image: "s:1"}]
pod:
  spec:
    initContainers: [{name: proxy, image: "p:1"}, {name: migrate, image: "m:1"}]
    containers: [{name: mesh, image: "m:1"}, {name: app, image: "app:1"}]
want:
  spec:
    initContainers: [{name: first}, {name: proxy}, {name: fetch}, {name: migrate}]
    containers: [{name: mesh, workingDir: null}, {name: app, workingDir: /app}, {name: side, workingDir: /all, tty: true}]
---
name: the top's toleration decides for how long a taint is tolerated
templates:
  t:
    overrides:
    - template:
        spec:
          tolerations:
          - {key: same, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
          - {key: broad, value: x, effect: NoExecute, tolerationSeconds: 6}
          - {key: broad, value: x, effect: NoSchedule}
          - {key: new, operator: Exists}
pod: {spec: {tolerations: [{key: same, operator: Exists, effect: NoExecute}, {key: broad, operator: Exists}]}}
want: {spec: {tolerations: [{key: same, tolerationSeconds: 5}, {key: broad, tolerationSeconds: 6}, {key: broad, operator: Exists}, {key: new}]}}
---
name: a variable is extended once, and a new one comes before the entry that uses it
templates:
  t:
    overrides:
    - template:
        spec:
          containers:
          - name: "*"
            env: [{name: HOST, value: db}, {name: URL, value: "//$(HOST)"}, {name: OPTS, value: "$(OPTS) -more"}]
pod: {spec: {containers: [{name: app, image: "app:1", env: [{name: OPTS, value: -own}, {name: URL, value: own}]}]}}
want: {spec: {containers: [{env: [{value: -own}, {name: HOST}, {value: "//$(HOST)"}, {value: "$(OPTS) -more"}]}]}}
---
name: a star computes for each item, and an empty value changes nothing
templates:
  t:
    goTemplate: true
    overrides:
    - template:
        metadata: {labels: {team: "{{ .namespace.labels.team }}"}}
        spec:
          containers:
          - name: "*"
            image: '{{ if hasPrefix "old/" .item.image }}{{ replace "old/" "new/" .item.image }}{{ end }}'
            env: [{name: SELF, value: "{{ .item.name }}"}, {name: TEAM, value: "{{ .namespace.labels.team }}"}]
          - {name: side, image: "old/side:1"}
pod:
  metadata: {labels: {team: own}}
  spec: {containers: [{name: a, image: "old/a:1", env: [{name: TEAM, value: own}]}, {name: b, image: "b:1"}]}
want:
  metadata: {labels: {team: own}}
  spec:
    containers:
    - {image: "new/a:1", env: [{name: TEAM, value: own}, {name: SELF, value: a}]}
    - {image: "b:1", env: [{name: SELF, value: b}]}
    - {image: "old/side:1", env: [{name: SELF, value: side}]}
---
name: a value that cannot be computed refuses the object, although it has its own
templates: {t: {goTemplate: true, overrides: [{template: {spec: {hostname: '{{ fail "no name" }}'}}}]}}
pod: {spec: {hostname: own}}
refused: ["overrides[0].template.spec.hostname", no name]
---
name: template runs first, then templateText, then patch
templates:
  t:
    goTemplate: true
    overrides:
    - template: {metadata: {labels: {a: template, b: template, c: template}}}
      templateText: |
        metadata: {labels: {b: text, c: text}}
        spec:
          containers:
          {{- range .object.spec.containers }}
          - {name: {{ .name }}, workingDir: /{{ .name }}}
          {{- end }}
      patch: [{path: /metadata/labels/c, value: patch}]
want: {metadata: {labels: {a: template, b: text, c: patch}}, spec: {containers: [{workingDir: /app}]}}
---
name: a failing test skips the manifest, and its failures too
templates:
  t:
    goTemplate: true
    overrides:
    - template: {metadata: {labels: {skipped: "yes", failed: '{{ fail "no" }}'}}}
      patch: [{op: test, path: /spec/hostname, value: other}]
    - template: {metadata: {labels: {ran: "yes"}}}
      patch: [{op: test, path: /spec/hostname, value: own}]
    - {clusterName: far, template: {metadata: {labels: {far: "yes"}}}}
pod: {spec: {hostname: own}}
want: {metadata: {labels: {skipped: null, far: null, ran: "yes"}}}
---
name: with lists Replace the top's list stands alone, but containers merge
templates:
  t:
    lists: Replace
    overrides:
    - template:
        spec:
          volumes: [{name: top, emptyDir: {}}]
          tolerations: [{key: top, operator: Exists}]
          containers: [{name: "*", env: [{name: TOP}], volumeMounts: [{name: top, mountPath: /top}]}, {name: side, image: "s:1"}]
pod:
  spec:
    volumes: [{name: own, emptyDir: {}}]
    tolerations: [{key: own, operator: Exists}]
    containers: [{name: app, image: "app:1", env: [{name: OWN}], volumeMounts: [{name: own, mountPath: /own}]}]
want:
  spec:
    volumes: [{name: top}]
    tolerations: [{key: top}]
    containers: [{name: app, env: [{name: TOP}], volumeMounts: [{name: top}]}, {name: side}]
---
name: replacing the volumes keeps the token, which the containers mount
only: cluster
raw: true
templates: {t: {lists: Replace, overrides: [{template: {spec: {volumes: [{name: top, emptyDir: {}}]}}}]}}
want: {spec: {volumes: [{name: top}, {projected: {}}]}}
---
name: what the API server derived follows the top's values
only: cluster
templates: {t: {overrides: [{template: {spec: {containers: [{name: "*", image: "app:latest", resources: {limits: {memory: 64Mi}}}]}}}]}}
pod: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {memory: 1Gi}}}]}}
want: {spec: {containers: [{imagePullPolicy: Always, resources: {requests: {memory: 64Mi}}}]}}
---
name: a new Pod gets nothing from what is meant for debug containers
templates: {t: {overrides: [{template: {spec: {hostname: h, ephemeralContainers: [{name: "*", imagePullPolicy: Always}]}}}]}}
want: {spec: {hostname: h, ephemeralContainers: null}}
---
name: a Service's ports merge field by field, and its selector is whole
templates: {t: {target: {kind: Service}, overrides: [{template: {spec: {selector: {app: top}, ports: [{port: 80, targetPort: 8080}, {port: 81, name: b}]}}}]}}
object: {apiVersion: v1, kind: Service, spec: {selector: {own: own}, ports: [{port: 80, name: a, targetPort: 1}]}}
want: {spec: {selector: {app: top, own: null}, ports: [{name: a, targetPort: 8080}, {port: 81}]}}
---
name: a claim that cannot stand alone only fills in
templates:
  t:
    target: {group: apps, kind: StatefulSet}
    overrides:
    - template:
        spec:
          volumeClaimTemplates:
          - {metadata: {name: data}, spec: {storageClassName: fast}}
          - {metadata: {name: absent}, spec: {storageClassName: fast}}
          - {metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
    volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: slow, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]
want:
  spec:
    volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 2Gi}}}}, {metadata: {name: logs}}]
---
name: a manifest may not hold the object's identity, its status, or the annotations that name templates
templates:
  t: {overrides: [{template: {kind: Secret, metadata: {name: x, annotations: {undercoat.dev/template: other}}, status: {phase: Running}}}]}
invalid: ["overrides[0].template.kind", "overrides[0].template.metadata.name", "overrides[0].template.status", steers Undercoat]
---
name: a manifest is checked against the schema, also for another cluster
templates: {t: {overrides: [{clusterName: far, template: {metadata: {labels: {a: "not valid"}}, spec: {nodeSelectr: {a: b}, volumes: [{name: "*"}]}}}]}}
invalid: [nodeSelectr, invalid value, cannot fill in this list]
---
name: an override's templateText needs goTemplate
templates: {t: {overrides: [{templateText: "spec: {hostname: h}"}]}}
invalid: ["overrides[0].templateText", goTemplate]
---
name: a computed key cannot reach the annotations that name templates
templates:
  t:
    goTemplate: true
    overrides: [{templateText: 'metadata: {annotations: { {{ .object.metadata.annotations.key }}: other }}'}]
pod: {metadata: {annotations: {key: undercoat.dev/template}}}
refused: ["overrides[0].templateText", steers Undercoat]
---
name: a custom kind's lists follow its schema and listKeys
templates:
  t:
    target: {group: test.example, kind: Fleet}
    listKeys: [{path: /spec/shifts, keys: [id]}]
    overrides:
    - template:
        spec:
          regions: [us, eu]
          steps: []
          selector: {matchLabels: {top: a}}
          groups: [{name: "*", weight: 5}, {name: partial, weight: 2}, {name: whole, size: 1}]
          shifts: [{id: "*", hours: 8}]
object:
  apiVersion: test.example/v1
  kind: Fleet
  spec: {regions: [eu, asia], steps: [own], selector: {matchLabels: {own: a}}, groups: [{name: own, size: 3, weight: 9}], shifts: [{id: a, hours: 12}]}
want:
  spec:
    regions: [eu, asia, us]
    steps: []
    selector: {matchLabels: {top: a, own: null}}
    groups: [{name: own, size: 3, weight: 5}, {name: whole, size: 1, weight: 5}]
    shifts: [{id: a, hours: 8}]
---
name: with lists Replace a custom kind's items go, unless there is only a star
templates:
  t:
    target: {group: test.example, kind: Fleet}
    lists: Replace
    listKeys: [{path: /spec/shifts, keys: [id]}]
    overrides: [{template: {spec: {regions: [us], groups: [{name: top, size: 1}], shifts: [{id: "*", hours: 8}]}}}]
object: {apiVersion: test.example/v1, kind: Fleet, spec: {regions: [eu], groups: [{name: own, size: 3}], shifts: [{id: a, hours: 12}]}}
want: {spec: {regions: [us], groups: [{name: top}], shifts: [{id: a, hours: 8}]}}
---
name: a kind that takes each variable once has it extended in place
templates:
  t:
    target: {group: test.example, kind: Runner}
    overrides: [{template: {spec: {containers: [{name: "*", env: [{name: OPTS, value: "$(OPTS) -more"}]}]}}}]
object: {apiVersion: test.example/v1, kind: Runner, spec: {containers: [{name: app, env: [{name: OPTS, value: -own}]}]}}
want: {spec: {containers: [{env: [{name: OPTS, value: -own -more}]}]}}
---
name: a Pod template's manifest reaches the pod template of a sandbox
templates:
  t:
    goTemplate: true
    overrides: [{template: {spec: {runtimeClassName: top, containers: [{name: "*", workingDir: "/{{ .item.name }}"}]}}}]
object:
  apiVersion: agents.x-k8s.io/v1
  kind: Sandbox
  spec: {podTemplate: {spec: {runtimeClassName: own, containers: [{name: app, image: "app:1", workingDir: /own}]}}}
want: {spec: {podTemplate: {spec: {runtimeClassName: top, containers: [{workingDir: /app}]}}}}
---
name: text that sets a value only where it is missing settles
templates:
  t:
    goTemplate: true
    overrides: [{templateText: "{{ if not .object.spec.hostname }}spec: {hostname: set}{{ end }}"}]
want: {spec: {hostname: set}}
---
name: a variable that the top sets and then extends settles
templates: {t: {overrides: [{template: {spec: {containers: [{name: "*", env: [{name: A, value: top}, {name: A, value: "$(A) more"}, {name: B, value: "$(A)"}]}]}}}]}}
pod: {spec: {containers: [{name: app, image: "app:1", env: [{name: A, value: own}]}]}}
want: {spec: {containers: [{env: [{value: top}, {value: "$(A) more"}, {name: B}]}]}}
---
name: a strategy's type on top takes the author's rolling update away
templates: {t: {target: {group: apps, kind: Deployment}, overrides: [{template: {spec: {strategy: {type: Recreate}}}}]}}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
want: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
