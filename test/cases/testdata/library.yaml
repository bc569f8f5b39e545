name: builtin.sandbox keeps a CPU limit at the largest size
use: builtin.sandbox, builtin.sizes
pod: {metadata: {annotations: {undercoat.dev/params: size=large}}}
want: {spec: {containers: [{resources: {requests: {cpu: "2", memory: 4Gi}, limits: {cpu: "2", memory: 4Gi, ephemeral-storage: 2Gi}}}]}}
warns: []
---
name: builtin.sandbox does not cut down a size that is named before it
use: builtin.sizes, builtin.sandbox
pod: {metadata: {annotations: {undercoat.dev/params: size=large}}}
want: {spec: {containers: [{resources: {requests: {cpu: "2", memory: 4Gi}, limits: {cpu: "2", memory: 4Gi}}}]}}
warns: []
---
name: builtin.sizes alone sets no CPU limit
use: builtin.sizes
pod: {metadata: {annotations: {undercoat.dev/params: size=large}}}
want: {spec: {containers: [{resources: {requests: {cpu: "2"}, limits: {cpu: null, memory: 4Gi}}}]}}
---
name: each limit of builtin.sandbox rises to its own container's request, and an author's limit stays
use: builtin.sandbox
pod:
  spec:
    initContainers: [{name: setup, image: "setup:1", resources: {requests: {cpu: 1.5, ephemeral-storage: 10Gi}}}]
    containers:
    - {name: big, image: "app:1", resources: {requests: {cpu: 3, memory: 2Gi}}}
    - {name: small, image: "app:1", resources: {requests: {cpu: 50m}, limits: {memory: 64Mi}}}
want:
  spec:
    initContainers: [{resources: {limits: {cpu: 1500m, memory: 1Gi, ephemeral-storage: 10Gi}}}]
    containers:
    - {resources: {limits: {cpu: "3", memory: 2Gi, ephemeral-storage: 2Gi}}}
    - {resources: {limits: {cpu: "1", memory: 64Mi}}}
warns: []
---
name: builtin.opensandbox hardens the user's container in a Pool, whatever it is called
use: builtin.sizes, builtin.opensandbox
object:
  apiVersion: sandbox.opensandbox.io/v1
  kind: Pool
  metadata: {annotations: {undercoat.dev/params: size=large}}
  spec:
    template:
      spec:
        initContainers: [{name: execd-installer, image: "execd:1"}, {name: fetch, image: "git:1", resources: {requests: {cpu: 3}}}]
        containers: [{name: main, image: "python:3.13"}, {name: task-executor, image: "executor:1"}]
want:
  spec:
    template:
      spec:
        securityContext: null
        initContainers: [{securityContext: null, resources: null}, {securityContext: {runAsNonRoot: true}, resources: {limits: {cpu: "3"}}}]
        containers:
        - {securityContext: {runAsNonRoot: true}, resources: {limits: {cpu: "2", memory: 4Gi}}}
        - {securityContext: null, volumeMounts: null}
warns: []
---
name: a child of builtin.opensandbox gives the user's container a user, and egress a size of its own
templates:
  t:
    extends: [builtin.opensandbox, builtin.sizes]
    template:
      spec:
        containers:
        - {name: sandbox, securityContext: {runAsUser: 1000}}
        - {name: egress, resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 512Mi}}}
pod:
  metadata: {annotations: {undercoat.dev/params: size=large}}
  spec:
    containers:
    - {name: sandbox, image: "python:3.13", securityContext: {capabilities: {drop: [NET_ADMIN]}}}
    - {name: egress, image: "egress:1", securityContext: {capabilities: {add: [NET_ADMIN]}}}
want:
  spec:
    containers:
    - {securityContext: {runAsUser: 1000, capabilities: {drop: [NET_ADMIN, ALL]}}, resources: {limits: {cpu: "2"}}}
    - {securityContext: {runAsUser: null, runAsNonRoot: null, capabilities: {drop: null}}, resources: {requests: {cpu: 50m}, limits: {memory: 512Mi}}}
warns: []
---
name: builtin.opensandbox as a policy leaves the container that takes a snapshot alone
templates: {./all: {match: {}, extends: [builtin.opensandbox]}}
use: null
pod: {spec: {containers: [{name: commit, image: "committer:1", securityContext: {runAsUser: 0}}]}}
want: {spec: {enableServiceLinks: false, containers: [{securityContext: {readOnlyRootFilesystem: null, capabilities: null}}]}}
warns: []
---
name: Pod Security warns on a workload whose Pods get builtin.restricted
only: cluster
labels: {pod-security.kubernetes.io/enforce: restricted}
use: null
object:
  apiVersion: batch/v1
  kind: Job
  spec:
    template:
      metadata: {annotations: {undercoat.dev/template: builtin.restricted}}
      spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}
want: {spec: {template: {spec: {containers: [{securityContext: null}]}}}}
warns: [would violate PodSecurity]
---
name: and a lower level to warn at ends that
only: cluster
labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: baseline}
use: null
object:
  apiVersion: batch/v1
  kind: Job
  spec:
    template:
      metadata: {annotations: {undercoat.dev/template: builtin.restricted}}
      spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}
want: {spec: {template: {spec: {containers: [{securityContext: null}]}}}}
warns: []
---
name: builtin.sandbox replaces a LimitRange's smaller defaults
only: cluster
setup: [{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 200m}, defaultRequest: {cpu: 100m}}]}}]
use: builtin.sandbox
want: {spec: {containers: [{resources: {limits: {cpu: "1"}}}]}}
---
name: and rises to its larger request
only: cluster
setup: [{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: "4"}, defaultRequest: {cpu: "2"}}]}}]
use: builtin.sandbox
want: {spec: {containers: [{resources: {requests: {cpu: "2"}, limits: {cpu: "2"}}}]}}
---
name: a container that requests more memory than its size keeps a memory limit
use: builtin.sandbox, builtin.sizes
pod:
  spec:
    containers:
    - {name: big, image: "app:1", resources: {requests: {memory: 2Gi}}}
    - {name: medium, image: "app:1", resources: {requests: {memory: 512Mi}}}
    - {name: own, image: "app:1", resources: {requests: {memory: 512Mi}, limits: {memory: 600Mi}}}
    - {name: small, image: "app:1"}
want:
  spec:
    containers:
    - {resources: {limits: {cpu: "1", memory: 2Gi}}}
    - {resources: {limits: {cpu: "1", memory: 1Gi}}}
    - {resources: {limits: {cpu: "1", memory: 600Mi}}}
    - {resources: {limits: {cpu: "1", memory: 256Mi}}}
warns: []
---
name: so does the user's container in a Pool, and the platform's gets no limit of the sandbox's
use: builtin.opensandbox, builtin.sizes
object:
  apiVersion: sandbox.opensandbox.io/v1
  kind: Pool
  spec:
    template:
      spec:
        initContainers: [{name: execd-installer, image: "execd:1", resources: {requests: {cpu: 50m, memory: 64Mi}}}]
        containers: [{name: main, image: "python:3.13", resources: {requests: {memory: 2Gi}}}, {name: egress, image: "egress:1"}]
want:
  spec:
    template:
      spec:
        initContainers: [{resources: {limits: null}}]
        containers: [{resources: {limits: {cpu: "1", memory: 2Gi}}}, {resources: {limits: {cpu: null}}}]
warns: []
---
name: a request above a child's limit does not cost a sandbox its limits
templates:
  t:
    extends: [builtin.sandbox]
    template:
      spec:
        initContainers: [{name: "*", resources: {limits: {cpu: 200m, memory: 128Mi}}}]
        containers: [{name: "*", resources: {limits: {cpu: 200m, memory: 128Mi}}}]
pod:
  spec:
    initContainers: [{name: setup, image: "setup:1", resources: {requests: {cpu: 500m, memory: 2Gi}}}]
    containers: [{name: app, image: "app:1", resources: {requests: {cpu: 2}}}]
want:
  spec:
    initContainers: [{resources: {limits: {cpu: "1", memory: 2Gi}}}]
    containers: [{resources: {limits: {cpu: "2", memory: 128Mi}}}]
warns: []
---
name: nor do the Pod's own requests
since: 34
use: builtin.sandbox
pod:
  spec:
    resources: {requests: {cpu: 500m, memory: 512Mi}}
    initContainers: [{name: setup, image: "setup:1"}]
    containers: [{name: app, image: "app:1"}]
want:
  spec:
    initContainers: [{resources: {requests: {cpu: "0", memory: "0"}, limits: {cpu: "1", memory: 1Gi}}}]
    containers: [{resources: {requests: {cpu: "0", memory: "0"}, limits: {cpu: "1", memory: 1Gi}}}]
warns: []
---
name: the Pod's own lower limits stand in for the container's
since: 34
use: builtin.sandbox
pod: {spec: {resources: {limits: {cpu: 500m, memory: 512Mi}}}}
want: {spec: {containers: [{resources: {limits: {cpu: null, memory: null}}}]}}
warns: [limits.cpu is left out, limits.memory is left out]
---
name: a child's override can remove a sandbox's limit
templates: {t: {extends: [builtin.sandbox, builtin.sizes], overrides: [{patch: [{op: remove, path: /spec/containers/*/resources/limits/cpu}]}]}}
want: {spec: {containers: [{resources: {limits: {cpu: null, memory: 256Mi}}}]}}
---
name: a child of builtin.sandbox fits a LimitRange's bounds
only: cluster
setup: [{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 500m, memory: 512Mi}, maxLimitRequestRatio: {cpu: "2"}}]}}]
templates:
  t:
    extends: [builtin.sandbox]
    template: {spec: {containers: [{name: "*", resources: {requests: {cpu: 200m}, limits: {cpu: 400m, memory: 256Mi}}}]}}
want: {spec: {containers: [{resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {cpu: 400m, memory: 256Mi}}}]}}
warns: []
