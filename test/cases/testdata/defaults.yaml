name: six ordinary defaults all arrive
setup:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: six}, value: 60}
raw: true
template:
  spec:
    terminationGracePeriodSeconds: 75
    serviceAccountName: worker
    priorityClassName: six
    automountServiceAccountToken: false
    containers: [{name: "*", imagePullPolicy: Always, resources: {limits: {memory: 300Mi}}}]
want:
  spec:
    terminationGracePeriodSeconds: 75
    serviceAccountName: worker
    priorityClassName: six
    volumes: null
    containers: [{imagePullPolicy: Always, volumeMounts: null, resources: {limits: {memory: 300Mi}}}]
warns: []
---
name: server-side apply shows a written default, and a written false
submit: apply
template: {spec: {schedulerName: other, dnsPolicy: Default, containers: [{name: "*", stdin: true, tty: true}]}}
pod: {spec: {schedulerName: default-scheduler, containers: [{name: app, image: "app:1", stdin: false}]}}
only: cluster
want: {spec: {schedulerName: default-scheduler, dnsPolicy: Default, containers: [{stdin: null, tty: true}]}}
---
name: with create, a written default cannot be told
only: cluster
template: {spec: {schedulerName: other}}
pod: {spec: {schedulerName: default-scheduler}}
want: {spec: {schedulerName: other}}
---
name: keep takes a pointer to one container
template: {spec: {containers: [{name: "*", imagePullPolicy: Never}]}}
pod:
  metadata: {annotations: {undercoat.dev/keep: /spec/containers/1/imagePullPolicy}}
  spec: {containers: [{name: a, image: "a:1"}, {name: b, image: "b:1", imagePullPolicy: IfNotPresent}]}
want: {spec: {containers: [{imagePullPolicy: Never}, {imagePullPolicy: IfNotPresent}]}}
---
name: an account that the author wrote stays, also as default and under its old name
setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}}]
template: {spec: {serviceAccountName: worker, hostname: h}}
pod: {spec: {serviceAccount: default}}
want: {spec: {serviceAccount: default, hostname: h}}
---
name: an override of the image lets the pull policy follow
only: cluster
patch: [{path: /spec/containers/*/image, value: "app:2"}]
pod: {spec: {containers: [{name: app, image: app}]}}
want: {spec: {containers: [{image: "app:2", imagePullPolicy: IfNotPresent}]}}
---
name: an override of the limit takes its copied request along
only: cluster
patch: [{path: /spec/containers/*/resources/limits/memory, value: 1Gi}]
pod: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {memory: 4Gi}}}]}}
want: {spec: {containers: [{resources: {requests: {memory: 1Gi}}}]}}
---
name: a sidecar that an override adds keeps its token on the second call
only: cluster
raw: true
patch: [{op: add, path: /spec/containers/-, value: {name: side, image: "side:1"}}]
want: {spec: {containers: [{name: app}, {name: side, volumeMounts: [{mountPath: /var/run/secrets/kubernetes.io/serviceaccount}]}]}}
---
name: overrides see defaults and compare quantities by value
patch:
- {op: test, path: /spec/containers/0/resources/limits/cpu, value: "1"}
- {op: test, path: /spec/dnsPolicy, value: ClusterFirst}
- {op: remove, path: "/spec/containers/*/ports/[protocol=TCP]"}
pod: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: 1000m}}, ports: [{containerPort: 1}, {containerPort: 2, protocol: UDP}]}]}}
want: {spec: {containers: [{ports: [{containerPort: 2}]}]}}
---
name: a toleration of everything ends the five-minute ones
raw: true
template: {spec: {tolerations: [{operator: Exists}]}}
want: {spec: {tolerations: [{operator: Exists, key: null}]}}
---
name: a LimitRange's request gives way to a lower limit
only: cluster
setup: [{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: "2"}, defaultRequest: {cpu: "1"}}]}}]
template: {spec: {containers: [{name: "*", resources: {limits: {cpu: 500m}}}]}}
want: {spec: {containers: [{resources: {limits: {cpu: 500m}, requests: {cpu: 500m}}}]}}
---
name: a new strategy takes the default rolling update away
templates: {t: {target: {group: apps, kind: Deployment}, template: {spec: {replicas: 3, strategy: {type: Recreate}}}}}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
want: {spec: {replicas: 3, strategy: {type: Recreate, rollingUpdate: null}}}
warns: []
---
name: the cluster's default storage class is replaced
only: cluster
setup: [{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: test.example/none, metadata: {name: usual, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}]
templates: {t: {target: {kind: PersistentVolumeClaim}, template: {spec: {storageClassName: fast, volumeMode: Block}}}}
object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
want: {spec: {storageClassName: fast, volumeMode: Block}}
---
name: render warns where a workload's Pods will lose an empty string
only: offline
template: {spec: {dnsPolicy: Default, restartPolicy: Never}}
use: null
object:
  apiVersion: apps/v1
  kind: Deployment
  spec: {template: {metadata: {annotations: {undercoat.dev/template: t}}, spec: {dnsPolicy: "", containers: [{name: web, image: "web:1"}]}}}
want: {spec: {template: {spec: {dnsPolicy: Default, restartPolicy: null}}}}
warns: [spec.dnsPolicy, undercoat.dev/keep]
---
name: a copied request stays when an override computes the limit from it
templates:
  t:
    goTemplate: true
    overrides:
    - patch:
      - path: /spec/containers/*/resources/limits/memory
        value: "{{ quantityMul 2 .item.resources.requests.memory }}"
        where: item.?resources.?requests.?memory.hasValue()
      - {path: "/spec/containers/[name=app]/resources/limits/cpu", value: "2"}
pod:
  spec:
    containers:
    - {name: app, image: "app:1", resources: {limits: {memory: 64Mi, cpu: "1"}}}
    - {name: both, image: "app:1", resources: {requests: {memory: 10Mi}, limits: {memory: 64Mi}}}
    - {name: bare, image: "app:1"}
want:
  spec:
    containers:
    - {resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi, cpu: "2"}}}
    - {resources: {requests: {memory: 10Mi}, limits: {memory: 20Mi}}}
    - {name: bare}
---
name: a copied request stays when a manifest on top computes the limit from it
submit: apply
templates:
  t:
    goTemplate: true
    overrides:
    - template:
        spec:
          initContainers: [{name: "*", resources: {limits: {memory: "{{ with .item.resources }}{{ quantityMul 2 .requests.memory }}{{ end }}"}}}]
      templateText: |
        spec:
          containers:
          {{- range .object.spec.containers }}
          - {name: {{ .name }}, resources: {limits: {memory: {{ quantityMul 3 (dig "resources" "requests" "memory" "" .) }} }}}
          {{- end }}
pod:
  spec:
    initContainers: [{name: init, image: "app:1", resources: {limits: {memory: 32Mi}}}]
    containers: [{name: app, image: "app:1", resources: {limits: {memory: 64Mi}}}]
want:
  spec:
    initContainers: [{resources: {requests: {memory: 32Mi}, limits: {memory: 64Mi}}}]
    containers: [{resources: {requests: {memory: 64Mi}, limits: {memory: 192Mi}}}]
---
name: a Pod's own copied request stays when an override computes the limit from it
only: offline # From 1.37 on, a webhook is sent no such request.
templates:
  t:
    goTemplate: true
    overrides: [{patch: [{path: /spec/resources/limits/memory, value: "{{ quantityMul 2 .object.spec.resources.requests.memory }}"}]}]
pod: {spec: {resources: {limits: {memory: 64Mi}}}}
want: {spec: {resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi}}}}
---
name: a copied request follows a limit that has no room for it, or that did not read it
only: cluster
templates:
  t:
    goTemplate: true
    overrides:
    - patch:
      - {path: /spec/containers/*/resources/limits/memory, value: '{{ quantityMin "1Gi" (quantityMul 2 .item.resources.requests.memory) }}'}
      - {path: /spec/containers/*/resources/limits/cpu, value: '{{ quantityMax "2" .item.resources.limits.cpu }}'}
pod: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {memory: 4Gi, cpu: "1"}}}]}}
want: {spec: {containers: [{resources: {requests: {memory: 1Gi, cpu: "2"}, limits: {memory: 1Gi, cpu: "2"}}}]}}
---
name: render writes no request that is to follow its limit
only: offline
templates:
  t:
    goTemplate: true
    overrides:
    - patch:
      - {path: /spec/containers/*/resources/limits/memory, value: '{{ quantityMin "1Gi" (quantityMul 2 .item.resources.requests.memory) }}'}
      - {path: /spec/containers/*/resources/limits/cpu, value: '{{ quantityMax "2" .item.resources.limits.cpu }}'}
pod: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {memory: 4Gi, cpu: "1"}}}]}}
want: {spec: {containers: [{resources: {requests: null, limits: {memory: 1Gi, cpu: "2"}}}]}}
---
name: render writes the request that a limit was computed from into a workload
only: offline
use: null
templates:
  t:
    goTemplate: true
    overrides: [{patch: [{path: /spec/containers/*/resources/limits/memory, value: "{{ quantityMul 2 .item.resources.requests.memory }}"}]}]
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    template:
      metadata: {annotations: {undercoat.dev/template: t}}
      spec: {containers: [{name: web, image: "web:1", resources: {limits: {memory: 64Mi}}}]}
want: {spec: {template: {spec: {containers: [{resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi}}}]}}}}
