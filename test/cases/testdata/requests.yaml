# What selectors, conditions and computed values see. A cluster is the judge of what a preview prepares.
name: a condition sees canonical quantities
use: null
templates:
  t:
    match:
      objectSelector: {matchLabels: {sees: quantities}}
      conditions:
      - {name: whole, expression: 'object.spec.containers[0].resources.limits == {"cpu": "2", "memory": "1536Mi"}'}
      - {name: rounded, expression: 'object.spec.containers[0].resources.requests == {"cpu": "501m", "memory": "1536Mi"}'}
    template: {metadata: {labels: {seen: "yes"}}}
pod:
  metadata: {labels: {sees: quantities}}
  spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: 2, memory: 1.5Gi}, requests: {cpu: 0.5004}}}]}
want: {metadata: {labels: {seen: "yes"}}}
---
name: a computed value sees the same item in a template and in an override
templates:
  t:
    goTemplate: true
    template: {spec: {containers: [{name: "*", workingDir: "/{{ .item.resources.limits.cpu }}"}]}}
    overrides:
    - patch: [{op: add, path: /spec/containers/*/env/-, value: {name: SEEN, value: "{{ .item.resources.requests.cpu }} {{ .item.imagePullPolicy }}"}}]
pod: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: 0.25}}}]}}
want: {spec: {containers: [{workingDir: /250m, env: [{value: 250m IfNotPresent}]}]}}
---
name: a condition sees what the API server drops and what its plugins add
use: null
templates:
  t:
    match:
      objectSelector: {matchLabels: {sees: plugins}}
      conditions:
      - {name: dropped, expression: '!has(object.spec.hostNetwork) && !has(object.spec.containers[0].args)'}
      - {name: kept, expression: 'object.spec.enableServiceLinks == false && object.spec.containers[0].resources == {}'}
      - {name: account, expression: 'object.spec.serviceAccount == "default" && object.spec.priority == 0'}
      - {name: tolerations, expression: 'object.spec.tolerations.filter(t, t.tolerationSeconds == 300).size() == 2'}
      - {name: token, expression: 'object.spec.volumes.exists(v, v.name == object.spec.containers[0].volumeMounts[0].name)'}
      - {name: request, expression: 'request.name == "case" && request.options.kind == "CreateOptions"'}
    template: {metadata: {labels: {seen: "yes"}}}
pod:
  metadata: {labels: {sees: plugins}}
  spec: {hostNetwork: false, enableServiceLinks: false, containers: [{name: app, image: "app:1", args: []}]}
want: {metadata: {labels: {seen: "yes"}}}
---
name: a condition sees a Secret's stringData as data
use: null
templates:
  t:
    target: {kind: Secret}
    match:
      objectSelector: {matchLabels: {sees: data}}
      conditions: [{name: moved, expression: '!has(object.stringData) && object.data.key == "dGV4dA=="'}]
    template: {metadata: {labels: {seen: "yes"}}}
object: {apiVersion: v1, kind: Secret, metadata: {labels: {sees: data}}, stringData: {key: text}}
want: {metadata: {labels: {seen: "yes"}}}
---
name: a Job without labels is selected by those of its pod template
use: null
templates:
  t: {target: {group: batch, kind: Job}, match: {objectSelector: {matchLabels: {sees: job}}}, template: {spec: {ttlSecondsAfterFinished: 60}}}
object:
  apiVersion: batch/v1
  kind: Job
  spec: {template: {metadata: {labels: {sees: job}}, spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}
want: {spec: {ttlSecondsAfterFinished: 60}}
---
name: a Namespace is selected and computed by the labels of the result so far
use: null
templates:
  first: {target: {kind: Namespace}, match: {objectSelector: {matchLabels: {sees: itself}}}, template: {metadata: {labels: {plan: basic}}}}
  second:
    target: {kind: Namespace}
    goTemplate: true
    match:
      namespaceSelector: {matchLabels: {plan: basic, kubernetes.io/metadata.name: case}}
      conditions: [{name: own, expression: 'request.namespace == "case"'}]
    template: {metadata: {labels: {quota: "{{ .namespace.labels.plan }}"}}}
object: {apiVersion: v1, kind: Namespace, metadata: {labels: {sees: itself}}}
want: {metadata: {labels: {plan: basic, quota: basic}}}
---
name: a condition may use more than half of the cost limit
use: null
templates:
  t:
    match:
      objectSelector: {matchLabels: {sees: cost}}
      conditions:
      - name: costly
        expression: &costly 'object.metadata.annotations.row.split("").all(a, object.metadata.annotations.row.split("").all(b, a == b))'
    template: {metadata: {labels: {first: "yes"}}}
  u:
    match: {objectSelector: {matchLabels: {sees: cost}}, conditions: [{name: costly, expression: *costly}]}
    template: {metadata: {labels: {second: "yes"}}}
pod: {metadata: {labels: {sees: cost}, annotations: {row: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}}}
want: {metadata: {labels: {first: "yes", second: "yes"}}}
---
name: conditions that are over the cost limit together refuse the object
use: null
templates:
  t:
    match:
      objectSelector: {matchLabels: {sees: too-much}}
      conditions:
      - name: costly
        expression: &costly 'object.metadata.annotations.row.split("").all(a, object.metadata.annotations.row.split("").all(b, a == b))'
      - {name: again, expression: *costly}
    template: {metadata: {labels: {seen: "yes"}}}
pod: {metadata: {labels: {sees: too-much}, annotations: {row: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}}}
refused: [again, cost limit]
---
name: a Namespace's computed values read the labels that their own template gives it
templates:
  t:
    target: {kind: Namespace}
    goTemplate: true
    template: {metadata: {labels: {plan: basic, quota: '{{ .namespace.labels.plan | default "none" }}'}}}
    overrides:
    - patch: [{path: /metadata/labels/zone, value: east}, {path: /metadata/labels/backup, value: "{{ .namespace.labels.zone }}"}]
object: {apiVersion: v1, kind: Namespace}
want: {metadata: {labels: {quota: basic, backup: east}}}
---
name: an override's test sees the service account that a plugin gives
templates:
  t: {overrides: [{patch: [{op: test, path: /spec/serviceAccountName, value: default}, {path: /spec/hostname, value: h}]}]}
want: {spec: {hostname: h}}
---
name: an override's test does not take a field with a default for absent
templates:
  t:
    overrides:
    - patch: [{op: test, path: /spec/serviceAccountName, value: null}, {path: /metadata/labels/account, value: absent}]
    - patch: [{op: test, path: /spec/containers/*/imagePullPolicy, value: null}, {path: /metadata/labels/policy, value: absent}]
    - patch: [{op: test, path: /spec/securityContext/runAsUser, value: null}, {path: /metadata/labels/user, value: absent}]
    - patch: [{op: test, path: /spec/containers/*/livenessProbe/periodSeconds, value: null}, {path: /metadata/labels/probe, value: absent}]
want: {metadata: {labels: {account: null, policy: null, user: absent, probe: absent}}}
