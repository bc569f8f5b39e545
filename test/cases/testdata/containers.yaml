name: the user on a Pod holds for its own containers, and a sidecar keeps its own
template:
  spec:
    containers:
    - {name: "*", securityContext: {runAsUser: 2000, runAsNonRoot: true}}
    - {name: agent, image: "agent:1", securityContext: {runAsUser: 3000}}
pod: {spec: {securityContext: {runAsUser: 70}}}
want: {spec: {containers: [{securityContext: {runAsUser: null, runAsNonRoot: true}}, {securityContext: {runAsUser: 3000}}]}}
---
name: a Pod that asks for root gets neither another user nor runAsNonRoot
template: {spec: {containers: [{name: "*", securityContext: {runAsUser: 2000, runAsNonRoot: true}}]}}
pod: {spec: {securityContext: {runAsUser: 0}}}
want: {spec: {containers: [{securityContext: null}]}}
warns: [runAsNonRoot]
---
name: the profile on a sandbox's Pod holds for its containers
template: {spec: {containers: [{name: "*", tty: true, securityContext: {seccompProfile: {type: RuntimeDefault}}}]}}
object:
  apiVersion: agents.x-k8s.io/v1
  kind: Sandbox
  spec: {podTemplate: {spec: {securityContext: {seccompProfile: {type: Unconfined}}, containers: [{name: c, image: "c:1"}]}}}
want: {spec: {podTemplate: {spec: {containers: [{tty: true, securityContext: null}]}}}}
---
name: a sidecar does not get the Secret that shares a name with its volume
template:
  spec:
    volumes: [{name: settings, configMap: {name: agent}}]
    containers: [{name: agent, image: "agent:1", volumeMounts: [{name: settings, mountPath: /agent}]}]
pod:
  spec:
    volumes: [{name: settings, secret: {secretName: login}}]
    containers: [{name: app, image: "app:1", volumeMounts: [{name: settings, mountPath: /login}]}]
want:
  spec:
    volumes: [{name: settings, secret: {secretName: login}}, {name: settings-undercoat, configMap: {name: agent}}]
    containers: [{volumeMounts: [{name: settings}]}, {volumeMounts: [{name: settings-undercoat}]}]
---
name: a sidecar does not get the claim of a StatefulSet that shares a name with its volume
templates:
  t:
    target: {group: apps, kind: StatefulSet}
    template:
      spec:
        template:
          spec:
            volumes: [{name: data, configMap: {name: agent}}]
            containers: [{name: agent, image: "agent:1", volumeMounts: [{name: data, mountPath: /agent}]}]
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec: {containers: [{name: db, image: "db:1", volumeMounts: [{name: data, mountPath: /db}]}]}
    volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
want:
  spec:
    template:
      spec:
        volumes: [{name: data-undercoat}]
        containers: [{volumeMounts: [{name: data}]}, {volumeMounts: [{name: data-undercoat}]}]
---
name: an init container runs after the one that it follows in the template
template: {spec: {initContainers: [{name: mesh, image: "mesh:1", restartPolicy: Always}, {name: download, image: "download:1"}]}}
pod: {spec: {initContainers: [{name: mesh, image: "mesh:2"}, {name: own, image: "own:1"}]}}
want: {spec: {initContainers: [{name: mesh}, {name: download}, {name: own}]}}
---
name: a sidecar is added to a Job's Pod with a warning for each side effect
template: {spec: {containers: [{name: agent, image: "agent:1"}]}}
pod:
  metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: report, uid: 00000000-0000-4000-8000-000000000001, controller: true}]}
  spec: {restartPolicy: Never, containers: [{name: app, image: "app:1", resources: {limits: {cpu: "1", memory: 1Gi}}}]}
want: {spec: {containers: [{name: app}, {name: agent}]}}
warns: ["restartPolicy: Always", Guaranteed]
---
name: restart rules are left off a sidecar
template: {spec: {initContainers: [{name: "*", restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]}]}}
pod: {spec: {initContainers: [{name: mesh, image: "mesh:1", restartPolicy: Always}]}}
want: {spec: {initContainers: [{restartPolicyRules: null}]}}
warns: [restartPolicyRules]
---
name: a probe is left off a container that lacks the port it names
template: {spec: {containers: [{name: "*", readinessProbe: {httpGet: {port: web}}}]}}
want: {spec: {containers: [{readinessProbe: null}]}}
warns: [no port named web]
---
name: a sandbox from a pool does not get a template, even if it has a pod template
template: {spec: {hostname: h}}
object: {apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, spec: {poolRef: warm, template: {spec: {containers: [{name: c, image: "c:1"}]}}}}
want: {metadata: {annotations: {undercoat.dev/applied: null}}, spec: {template: {spec: {hostname: null}}}}
warns: [from a pool]
---
name: a template for the whole sandbox is told that a pool makes its Pods
templates: {t: {target: {group: sandbox.opensandbox.io, kind: BatchSandbox}, template: {spec: {replicas: 2, template: {spec: {hostname: h}}}}}}
object: {apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, spec: {poolRef: warm, template: {spec: {containers: [{name: c, image: "c:1"}]}}}}
want: {spec: {replicas: 2}}
warns: [reaches no Pod]
