# The policy of template.yaml. An apply configuration cannot change atomic fields, hence the JSON patch.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: standard}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: admission-policy}}
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |
        (has(object.spec.nodeSelector) ? [] :
          [JSONPatch{op: "add", path: "/spec/nodeSelector", value: {"example.com/fleet": "services"}}]) +
        (object.spec.tolerations.exists(t, t.?key.orValue("") == "example.com/reserved") ? [] :
          [JSONPatch{op: "add", path: "/spec/tolerations/-",
            value: {"key": "example.com/reserved", "operator": "Equal", "value": "backends", "effect": "NoSchedule"}}]) +
        (object.spec.containers.exists(c, c.name == "forwarder") ? [] :
          [JSONPatch{op: "add", path: "/spec/containers/-", value: {"name": "forwarder", "image": "example.com/forwarder:3.2"}}])
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: |
        Object{
          metadata: Object.metadata{labels: {"example.com/support": "office-hours", "example.com/budget": "commerce"}},
          spec: Object.spec{
            securityContext: Object.spec.securityContext{
              runAsNonRoot: true,
              seccompProfile: Object.spec.securityContext.seccompProfile{type: "RuntimeDefault"}
            },
            volumes: [Object.spec.volumes{name: "logs", emptyDir: Object.spec.volumes.emptyDir{}}],
            containers: object.spec.containers.map(c, Object.spec.containers{
              name: c.name,
              resources: Object.spec.containers.resources{requests: {
                "cpu": c.?resources.?requests.?cpu.orValue("50m"),
                "memory": c.?resources.?requests.?memory.orValue("96Mi")
              }},
              securityContext: Object.spec.containers.securityContext{allowPrivilegeEscalation: false},
              env: [
                Object.spec.containers.env{name: "SITE", value: "north"},
                Object.spec.containers.env{name: "LOG_LEVEL", value: "info"}
              ].filter(e, !has(c.env) || !c.env.exists(own, own.name == e.name)),
              volumeMounts: [Object.spec.containers.volumeMounts{name: "logs", mountPath: "/var/log/app"}]
            })
          }
        }
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: standard}
spec: {policyName: standard}
