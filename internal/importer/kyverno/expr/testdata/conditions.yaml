# Each rule holds for the Pods of helpers_test.go that it lists, and for no other. Kyverno 1.17 gives the same.
- preconditions: {all: [{key: "{{ request.object.metadata.labels.app }}", operator: Equals, value: web}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.metadata.labels.app || '' }}", operator: NotEquals, value: web}]}
  holds: [bare, empty]
- preconditions: {all: [{key: "{{ request.object.metadata.labels.app }}", operator: NotEquals, value: ""}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.labels.app || '' }}", operator: Equals, value: "?*"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.metadata.labels.tier || 'back' }}", operator: AnyIn, value: [back, middle]}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.name }}", operator: AnyNotIn, value: ['e*', web, bare]}]}
  holds: [odd]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.flag || 'false' }}", operator: Equals, value: "true"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.flag || '' }}", operator: Equals, value: true}]}
  holds: []
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.size }}", operator: Equals, value: 1Gi}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.wait }}", operator: Equals, value: 1.5m}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.wait }}", operator: Equals, value: 90}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.count }}", operator: GreaterThan, value: 2}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.wait }}", operator: DurationLessThan, value: 2m}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.annotations.version }}", operator: GreaterThanOrEquals, value: "1.5.0"}]}
  holds: [odd]
- preconditions: {all: [{key: "{{ request.object.spec.priority || `0` }}", operator: LessThanOrEquals, value: 0}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.spec.priority }}", operator: AnyIn, value: "1-100"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.spec.priority }}", operator: Equals, value: "10"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.spec.hostNetwork || `false` }}", operator: NotEquals, value: true}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.spec.containers[0].resources.requests.memory || '0' }}", operator: GreaterThan, value: 512Mi}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.spec.containers[].resources.requests.memory }}", operator: AllIn, value: 128Mi-1Gi}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "gpu", operator: AnyNotIn, value: "{{ request.object.spec.tolerations[].key || `[]` }}"}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "gpu", operator: AnyNotIn, value: "{{ request.object.spec.tolerations[].key }}"}]}
  holds: [empty]
- preconditions: {all: [{key: "ALL", operator: AnyIn, value: "{{ request.object.spec.containers[0].securityContext.capabilities.drop[] || `[]` }}"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.spec.containers[].image }}", operator: AnyIn, value: ["*/app:*", nginx]}]}
  holds: [web, bare]
- preconditions: {all: [{key: "{{ request.object.spec.containers[].name }}", operator: AllIn, value: [app]}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.spec.containers[].name }}", operator: AllNotIn, value: [proxy]}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.spec.containers[].name }}", operator: NotIn, value: [app]}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.spec.containers[].ports[].containerPort }}", operator: AnyIn, value: [443, 22]}]}
  holds: [odd]
- preconditions: {all: [{key: "{{ request.object.metadata.name }}", operator: In, value: "{{ request.object.metadata.annotations.list }}"}]}
  holds: [web]
- preconditions: {all: [{key: "web", operator: AnyIn, value: "{{ request.object.metadata.annotations.list }}"}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.ownerReferences || `[]` }}", operator: Equals, value: []}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.ownerReferences[].kind || '' }}", operator: AnyNotIn, value: [ReplicaSet]}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "hostPath", operator: AnyIn, value: "{{ request.object.spec.volumes[].keys(@)[] }}"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.spec.initContainers[] || `[]` | length(@) }}", operator: GreaterThanOrEquals, value: 1}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.object.spec.volumes[?hostPath] || '' | length(@) }}", operator: Equals, value: 0}]}
  holds: [bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.spec.securityContext || '' }}", operator: NotEquals, value: ""}]}
  holds: [web, empty]
- preconditions: {all: [{key: "docker.io", operator: AnyIn, value: "{{ images.containers.*.registry }}"}]}
  holds: [web, bare, empty]
- preconditions: {all: [{key: "localhost:5000", operator: AnyIn, value: "{{ images.initContainers.*.registry || `[]` }}"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ images.containers.*.tag }}", operator: AnyIn, value: [latest]}]}
  holds: [web, odd]
- preconditions: {all: [{key: "{{ request.object.spec.[ephemeralContainers, initContainers, containers][].name }}", operator: AnyIn, value: [init]}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.userInfo.groups }}", operator: AnyIn, value: [builders]}]}
  holds: [web, bare, empty, odd]
- preconditions: {all: [{key: "{{ serviceAccountName }}", operator: Equals, value: deployer}]}
  holds: [web, bare, empty, odd]
- preconditions: {all: [{key: "{{ request.namespace }}", operator: NotEquals, value: "kube-*"}]}
  holds: [web, bare, empty, odd]
- preconditions: {all: [{key: "{{ request.object.metadata.labels.app }}", operator: Equals, value: "{{ request.object.metadata.name }}"}]}
  holds: [web]
- preconditions: {all: [{key: "{{ request.operation || 'BACKGROUND' }}", operator: AnyIn, value: [CREATE, UPDATE]}]}
  holds: [web, bare, empty, odd]
- preconditions: {all: [{key: "{{ request.oldObject.metadata.name || '' }}", operator: Equals, value: ""}]}
  holds: [web, bare, empty, odd]
- preconditions: {any: [{key: "{{ request.object.metadata.labels.tier }}", operator: Equals, value: back}, {key: "{{ request.object.metadata.name }}", operator: Equals, value: bare}]}
  holds: [odd]
- preconditions: {any: [{key: "{{ request.object.metadata.name }}", operator: Equals, value: bare}, {key: "{{ request.object.metadata.labels.tier }}", operator: Equals, value: back}]}
  holds: [bare, odd]
- preconditions: [{key: "{{ request.object.metadata.labels.tier }}", operator: Equals, value: back}]
  holds: [odd]
- preconditions: {any: [{key: "{{ request.object.metadata.name }}", operator: Equals, value: bare}, {key: "{{ request.object.metadata.labels.tier }}", operator: Equals, value: back}], all: [{key: "{{ request.object.spec.priority }}", operator: LessThan, value: 0}]}
  holds: [odd]
- context: [{name: v, variable: {jmesPath: request.object.metadata.labels.tier, default: back}}]
  preconditions: {all: [{key: "{{ v }}", operator: Equals, value: back}]}
  holds: [bare, empty, odd]
- context: [{name: v, variable: {jmesPath: request.object.metadata.labels.app, default: web}}]
  preconditions: {all: [{key: "{{ v }}", operator: Equals, value: web}]}
  holds: [web, bare]
- context: [{name: v, variable: {jmesPath: "request.object.spec.volumes[?hostPath].name"}}]
  preconditions: {all: [{key: "{{ length(v || `[]`) }}", operator: Equals, value: 0}]}
  holds: [empty]
- context: [{name: v, variable: {value: {front: a, back: b}, jmesPath: "\"{{ request.object.metadata.labels.tier || 'none' }}\"", default: b}}]
  preconditions: {all: [{key: "{{ v }}", operator: Equals, value: b}]}
  holds: [bare, empty, odd]
- context: [{name: w, variable: {value: "{{ request.object.metadata.name }}-x"}}, {name: v, variable: {jmesPath: to_upper(w)}}]
  preconditions: {all: [{key: "{{ v }}", operator: Equals, value: WEB-X}]}
  holds: [web]
- context: [{name: v, variable: {value: [web, odd]}}]
  preconditions: {all: [{key: "{{ request.object.metadata.name }}", operator: AnyIn, value: "{{ v }}"}]}
  holds: [web, odd]
