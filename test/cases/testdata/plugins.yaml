name: a new runtime class takes the old one's selector and tolerations away
only: cluster
setup:
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: shared}, handler: shared, scheduling: {nodeSelector: {sandbox: none, old: "yes"}, tolerations: [{key: shared, operator: Exists}]}}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: walled}, handler: walled, scheduling: {nodeSelector: {sandbox: vm}, tolerations: [{key: walled, operator: Exists}]}}
patch: [{path: /spec/runtimeClassName, value: walled}]
pod: {spec: {runtimeClassName: shared, tolerations: [{key: own, operator: Exists}]}}
want: {spec: {nodeSelector: {sandbox: vm, old: null}, tolerations: [{key: own}, {key: walled}]}}
---
name: a default toleration is known with a runtime class's behind it
only: cluster
raw: true
setup: [{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: tainted}, handler: tainted, scheduling: {tolerations: [{key: class, operator: Exists}]}}]
template: {spec: {tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 45}]}}
pod: {spec: {runtimeClassName: tainted, tolerations: [{key: own, operator: Exists}]}}
want: {spec: {tolerations: [{key: own}, {tolerationSeconds: 300}, {tolerationSeconds: 45}, {key: class}]}}
---
name: a template's account brings its pull secrets, and the template's follow
only: cluster
setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: private}, imagePullSecrets: [{name: of-account}]}]
template: {spec: {serviceAccountName: private, imagePullSecrets: [{name: of-template}]}}
want: {spec: {priority: 0, imagePullSecrets: [{name: of-account}, {name: of-template}]}}
warns: []
---
name: the template's pull secrets arrive also with an account that adds nothing
only: cluster
setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: bare}, automountServiceAccountToken: false}]
template: {spec: {serviceAccountName: bare, imagePullSecrets: [{name: of-template}]}}
want: {spec: {priority: 0, imagePullSecrets: [{name: of-template}]}}
---
name: the account's pull secrets arrive also when two webhook entries select the Pod
only: cluster
use: null
setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: private}, imagePullSecrets: [{name: of-account}]}]
templates:
  account:
    match: {objectSelector: {matchLabels: {case: two-entries}}, namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}
    template: {spec: {serviceAccountName: private, imagePullSecrets: [{name: of-template}]}}
  other:
    match:
      objectSelector: {matchExpressions: [{key: case, operator: In, values: [two-entries, unused]}]}
      namespaceSelector: {matchExpressions: [{key: b, operator: DoesNotExist}]}
    template: {spec: {hostname: h}}
pod: {metadata: {labels: {case: two-entries}}}
want: {spec: {hostname: h, priority: 0, imagePullSecrets: [{name: of-account}, {name: of-template}]}}
---
name: an author's own not-ready and unreachable tolerations stay
raw: true
template: {spec: {tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 20}]}}
pod:
  spec:
    tolerations:
    - {key: own, operator: Exists}
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 6000}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 6000}
want: {spec: {tolerations: [{key: own}, {tolerationSeconds: 6000}, {tolerationSeconds: 6000}]}}
---
name: a policy that does not match its own result gives its pull secrets at once
only: cluster
use: null
setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: private}}]
templates:
  t:
    match:
      objectSelector: {matchLabels: {case: unmatched-account}}
      conditions: [{name: usual, expression: 'object.spec.serviceAccountName == "default"'}]
    template: {spec: {serviceAccountName: private, imagePullSecrets: [{name: of-template}]}}
pod: {metadata: {labels: {case: unmatched-account}}}
want: {spec: {serviceAccountName: private, imagePullSecrets: [{name: of-template}]}}
warns: [no pull secrets from its new service account]
---
name: an account that comes up only on the last call is left out, and the token stays
only: cluster
raw: true
use: ranked
setup:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: late}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: seventy}, value: 70}
templates:
  ranked: {template: {spec: {priorityClassName: seventy}}}
  late:
    match:
      objectSelector: {matchLabels: {case: last-call}}
      conditions: [{name: ranked, expression: 'object.spec.?priority.orValue(0) == 70'}]
    template: {spec: {serviceAccountName: late, hostname: h}}
pod: {metadata: {labels: {case: last-call}}}
want: {spec: {hostname: h, serviceAccountName: default, containers: [{volumeMounts: [{readOnly: true}]}]}}
warns: [spec.serviceAccountName is left out, last call]
---
name: a workload's Pods keep the defaults that it writes, and get the template's others
only: offline
use: null
template: {spec: {dnsPolicy: Default, hostPID: true, schedulerName: other}}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec: {template: {metadata: {annotations: {undercoat.dev/template: t}}, spec: {dnsPolicy: ClusterFirst, hostPID: false, containers: [{name: web, image: "web:1"}]}}}
want: {spec: {template: {spec: {dnsPolicy: ClusterFirst, hostPID: false, schedulerName: other}}}}
warns: []
