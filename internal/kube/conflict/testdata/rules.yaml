# Each case merges a template under an object, and resolves the conflicts. Its keys:
#
#   name            a sentence
#   kind            a built-in kind such as Deployment.apps; Pod when left out
#   schema          in place of kind, the OpenAPI schema of a custom kind's spec
#   admitted        true if the API server has defaulted the object
#   claimedVolumes  the volumes that a controller will add
#   object          the object, which need not be complete
#   template        the template; higher is a second one above it
#   want            the exact result; the unchanged object when left out
#   conflicts       the exact path and reason of each, after "higher: " if that template lost
name: values that agree all stay
object: {spec: {hostPID: true}}
template: {spec: {hostIPC: true}}
want: {spec: {hostPID: true, hostIPC: true}}
conflicts: []
---
name: the object's own conflict is left to the API server
object: {spec: {hostPID: true, shareProcessNamespace: true}}
template: {spec: {hostname: h}}
want: {spec: {hostPID: true, shareProcessNamespace: true, hostname: h}}
conflicts: []
---
name: the template gives way to the object, and keeps its other values
object: {spec: {hostPID: true}}
template: {spec: {shareProcessNamespace: true, hostname: h}}
want: {spec: {hostPID: true, hostname: h}}
conflicts: ["spec.shareProcessNamespace: a Pod has the host's process namespace or a shared one (spec.hostPID is true)"]
---
name: the lower template gives way to the higher
object: {spec: {}}
template: {spec: {hostPID: true}}
higher: {spec: {shareProcessNamespace: true}}
want: {spec: {shareProcessNamespace: true}}
conflicts: ["spec.hostPID: a Pod has the host's process namespace or a shared one (spec.shareProcessNamespace is true)"]
---
name: nothing gives way to a value that goes too
object: {spec: {hostnameOverride: h}}
template: {spec: {hostUsers: false}}
higher: {spec: {hostNetwork: true}}
want: {spec: {hostnameOverride: h, hostUsers: false}}
conflicts: ["higher: spec.hostNetwork: hostnameOverride rules it out (spec.hostnameOverride is h)"]
---
name: a default comes back when its replacement goes
admitted: true
object: {spec: {dnsPolicy: ClusterFirst}}
template: {spec: {dnsPolicy: None}}
conflicts: ["spec.dnsPolicy: dnsPolicy None needs a name server"]
---
name: two containers cannot share a name
object: {spec: {containers: [{name: app}]}}
template: {spec: {initContainers: [{name: app, image: i}]}}
conflicts: ["spec.initContainers[app]: another container has this name (spec.containers[app] is set)"]
---
name: timings for a probe that is not there go without a warning
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, livenessProbe: {periodSeconds: 2}}]}}
conflicts: []
---
name: a Windows Pod gets no Linux user
object: {spec: {os: {name: windows}}}
template: {spec: {securityContext: {runAsUser: 1}}}
conflicts: ["spec.securityContext.runAsUser: Windows does not have it (spec.os.name is windows)"]
---
name: a Windows container gets no read-only root
object: {spec: {os: {name: windows}, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, securityContext: {readOnlyRootFilesystem: true}}]}}
conflicts: ["spec.containers[app].securityContext.readOnlyRootFilesystem: Windows does not have it (spec.os.name is windows)"]
---
name: a Linux Pod gets no Windows options
object: {spec: {os: {name: linux}}}
template: {spec: {securityContext: {windowsOptions: {runAsUserName: u}}}}
conflicts: ["spec.securityContext.windowsOptions: Linux does not have it (spec.os.name is linux)"]
---
name: a Linux container gets no Windows options
object: {spec: {os: {name: linux}, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, securityContext: {windowsOptions: {runAsUserName: u}}}]}}
conflicts: ["spec.containers[app].securityContext.windowsOptions: Linux does not have it (spec.os.name is linux)"]
---
name: a stop signal needs a system
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, lifecycle: {stopSignal: SIGINT}}]}}
conflicts: ["spec.containers[app].lifecycle.stopSignal: a stop signal needs os.name"]
---
name: a Pod is not sent to a node of another system
object: {spec: {os: {name: windows}}}
template: {spec: {nodeSelector: {kubernetes.io/os: linux}}}
conflicts: ["spec.nodeSelector.kubernetes.io/os: the Pod and its node would have different systems (spec.os.name is windows)"]
---
name: a Pod on the host's network gets no user namespace
object: {spec: {hostNetwork: true}}
template: {spec: {hostUsers: false}}
conflicts: ["spec.hostUsers: a user namespace rules out the host's namespaces (spec.hostNetwork is true)"]
---
name: a Pod with a device gets no user namespace
object: {spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: d}}], containers: [{name: app, volumeDevices: [{name: d, devicePath: /d}]}]}}
template: {spec: {hostUsers: false}}
conflicts: ["spec.hostUsers: a user namespace rules out devices (spec.containers[app].volumeDevices is set)"]
---
name: an unmasked /proc needs a user namespace
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, securityContext: {procMount: Unmasked}}]}}
conflicts: ["spec.containers[app].securityContext.procMount: an unmasked /proc needs hostUsers: false"]
---
name: a host process needs the host's network
object: {spec: {containers: [{name: app}]}}
template: {spec: {securityContext: {windowsOptions: {hostProcess: true}}}}
conflicts: ["spec.securityContext.windowsOptions.hostProcess: a host process needs hostNetwork"]
---
name: a container does not contradict its Pod about host processes
object: {spec: {securityContext: {windowsOptions: {hostProcess: false}}, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, securityContext: {windowsOptions: {hostProcess: true}}}]}}
conflicts: ["spec.containers[app].securityContext.windowsOptions.hostProcess: the Pod and its containers must agree on hostProcess (spec.securityContext.windowsOptions.hostProcess is false)"]
---
name: a Pod of host processes gets no ordinary sidecar
object: {spec: {hostNetwork: true, containers: [{name: app, securityContext: {windowsOptions: {hostProcess: true}}}]}}
template: {spec: {containers: [{name: side, image: i}]}}
conflicts: ["spec.containers[side]: either every container is a host process or none is (spec.containers[app].securityContext.windowsOptions.hostProcess is true)"]
---
name: a sysctl stays off the host
object: {spec: {hostIPC: true}}
template: {spec: {securityContext: {sysctls: [{name: kernel.sem}, {name: net.core.somaxconn}]}}}
want: {spec: {hostIPC: true, securityContext: {sysctls: [{name: net.core.somaxconn}]}}}
conflicts: ["spec.securityContext.sysctls[kernel.sem]: the sysctl would be set on the host (spec.hostIPC is true)"]
---
name: two ports of a container cannot share a name
object: {spec: {containers: [{name: app, ports: [{name: web, containerPort: 80}]}]}}
template: {spec: {containers: [{name: app, ports: [{name: web, containerPort: 81}]}]}}
conflicts: ["spec.containers[app].ports[web]: another port has this name (ports[web] is set)"]
---
name: a port of the host is taken once
object: {spec: {containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]}}
template: {spec: {containers: [{name: app, ports: [{containerPort: 81, hostPort: 80}]}]}}
conflicts: ["spec.containers[app].ports[1]: port 80 of the host is taken (ports[0] is set)"]
---
name: on the host's network a port is not mapped
object: {spec: {hostNetwork: true, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, ports: [{containerPort: 81, hostPort: 80}]}]}}
conflicts: ["spec.containers[app].ports[0]: on the host's network, hostPort must be containerPort (spec.hostNetwork is true)"]
---
name: a Pod that has a node gets no gate
object: {spec: {nodeName: node}}
template: {spec: {schedulingGates: [{name: g}]}}
conflicts: ["spec.schedulingGates: a Pod that has a node cannot wait for one (spec.nodeName is node)"]
---
name: a template does not set a priority
object: {spec: {}}
template: {spec: {priority: 5}}
conflicts: ["spec.priority: it comes from the priority class: set priorityClassName"]
---
name: a Pod with a priority gets no class
object: {spec: {priority: 5}}
template: {spec: {priorityClassName: high}}
conflicts: ["spec.priorityClassName: the class would have to agree with the Pod (spec.priority is 5)"]
---
name: a Pod in a scheduling group gets no eviction responder
object: {spec: {schedulingGroup: {podGroupName: g}}}
template: {spec: {evictionResponders: [{name: a.io/a, priority: 1000}]}}
conflicts: ["spec.evictionResponders: a Pod in a scheduling group has no eviction responders (spec.schedulingGroup is set)"]
---
name: eviction responders join up to the limit of ten
object: {spec: {evictionResponders: [{name: a.io/0}, {name: a.io/1}, {name: a.io/2}, {name: a.io/3}, {name: a.io/4}, {name: a.io/5}, {name: a.io/6}, {name: a.io/7}, {name: a.io/8}]}}
template: {spec: {evictionResponders: [{name: b.io/a, priority: 1000}, {name: b.io/b, priority: 1000}]}}
want: {spec: {evictionResponders: [{name: a.io/0}, {name: a.io/1}, {name: a.io/2}, {name: a.io/3}, {name: a.io/4}, {name: a.io/5}, {name: a.io/6}, {name: a.io/7}, {name: a.io/8}, {name: b.io/a, priority: 1000}]}}
conflicts: ["spec.evictionResponders[b.io/b]: a Pod has at most 10 eviction responders"]
---
name: a privileged container may escalate
object: {spec: {containers: [{name: app, securityContext: {privileged: true}}]}}
template: {spec: {containers: [{name: app, securityContext: {allowPrivilegeEscalation: false}}]}}
conflicts: ["spec.containers[app].securityContext.allowPrivilegeEscalation: a privileged container can always escalate (securityContext.privileged is true)"]
---
name: a container with SYS_ADMIN may escalate
object: {spec: {containers: [{name: app, securityContext: {capabilities: {add: [SYS_ADMIN]}}}]}}
template: {spec: {containers: [{name: app, securityContext: {allowPrivilegeEscalation: false}}]}}
conflicts: ["spec.containers[app].securityContext.allowPrivilegeEscalation: a container with SYS_ADMIN can always escalate (securityContext.capabilities.add[0] is SYS_ADMIN)"]
---
name: an added capability is not dropped, however it is spelt
object: {spec: {containers: [{name: app, securityContext: {capabilities: {add: [CAP_NET_RAW]}}}]}}
template: {spec: {containers: [{name: app, securityContext: {capabilities: {drop: [net_raw]}}}]}}
conflicts: ["spec.containers[app].securityContext.capabilities.drop[0]: a capability is either added or dropped (securityContext.capabilities.add[0] is CAP_NET_RAW)"]
---
name: a container that runs as root is not told to refuse root
object: {spec: {containers: [{name: app, securityContext: {runAsUser: 0}}]}}
template: {spec: {securityContext: {runAsNonRoot: true}}}
conflicts: ["spec.securityContext.runAsNonRoot: user 0 is root (spec.containers[app].securityContext.runAsUser is 0)"]
---
name: a profile does not contradict its annotation
object: {metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: unconfined}}, spec: {}}
template: {spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}
conflicts: ["spec.securityContext.seccompProfile: a profile's annotation and its field must agree (metadata.annotations.seccomp.security.alpha.kubernetes.io/pod is unconfined)"]
---
name: in a workload, an AppArmor annotation does not contradict the pod template's profile
kind: Deployment.apps
object: {spec: {template: {spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}, containers: [{name: app}]}}}}
template: {spec: {template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}}}}
conflicts:
- "spec.template.metadata.annotations.container.apparmor.security.beta.kubernetes.io/app: a profile's annotation and its field must agree (spec.securityContext.appArmorProfile is set)"
---
name: an AppArmor annotation needs its container
object: {spec: {containers: [{name: app}]}}
template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/gone: unconfined}}}
conflicts: ["metadata.annotations.container.apparmor.security.beta.kubernetes.io/gone: the Pod has no container gone"]
---
name: only an init container that keeps running gets a probe
object: {spec: {initContainers: [{name: once}, {name: side, restartPolicy: Always}]}}
template: {spec: {initContainers: [{name: "*", readinessProbe: {tcpSocket: {port: 80}}}]}}
want: {spec: {initContainers: [{name: once}, {name: side, restartPolicy: Always, readinessProbe: {tcpSocket: {port: 80}}}]}}
conflicts: ["spec.initContainers[once].readinessProbe: an init container takes it only with restartPolicy: Always"]
---
name: restart rules need a restart policy
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}]}}
conflicts: ["spec.containers[app].restartPolicyRules: restart rules need the container's restartPolicy"]
---
name: a Pod that never restarts does not restart to resize
object: {spec: {restartPolicy: Never, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}}
conflicts: ["spec.containers[app].resizePolicy: a Pod that never restarts cannot restart to resize (spec.restartPolicy is Never)"]
---
name: a liveness probe succeeds at once
object: {spec: {containers: [{name: app, livenessProbe: {tcpSocket: {port: 80}}}]}}
template: {spec: {containers: [{name: app, livenessProbe: {successThreshold: 2}}]}}
conflicts: ["spec.containers[app].livenessProbe.successThreshold: this probe does not take it (spec.containers is set)"]
---
name: a hook ends within the default grace period
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, lifecycle: {preStop: {sleep: {seconds: 31}}}}]}}
conflicts: ["spec.containers[app].lifecycle.preStop: the hook would sleep past the grace period"]
---
name: an ephemeral volume does not take the name of a claim
object: {metadata: {name: p}, spec: {volumes: [{name: own, persistentVolumeClaim: {claimName: p-tmp}}]}}
template: {spec: {volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}}
conflicts: ["spec.volumes[tmp]: an ephemeral volume makes a claim of this name (spec.volumes[own] is set)"]
---
name: a mount needs its volume
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /data}]}]}}
conflicts: ["spec.containers[app].volumeMounts[data]: the Pod has no volume data"]
---
name: a mount may use a volume that the controller will add
claimedVolumes: [data]
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /data}]}]}}
want: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /data}]}]}}
conflicts: []
---
name: bidirectional propagation needs privilege
object: {spec: {volumes: [{name: v}], containers: [{name: app}]}}
template: {spec: {containers: [{name: app, volumeMounts: [{name: v, mountPath: /v, mountPropagation: Bidirectional}]}]}}
conflicts: ["spec.containers[app].volumeMounts[v]: bidirectional propagation needs a privileged container"]
---
name: a device needs a claim
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, volumeDevices: [{name: d, devicePath: /d}]}]}}
conflicts: ["spec.containers[app].volumeDevices[d]: a device needs a claim as its volume"]
---
name: a device's volume is not mounted too
object: {spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: d}}], containers: [{name: app, volumeDevices: [{name: d, devicePath: /d}]}]}}
template: {spec: {containers: [{name: app, volumeMounts: [{name: d, mountPath: /m}]}]}}
conflicts: ["spec.containers[app].volumeMounts[d]: a mount and a device cannot share a volume or a path (volumeDevices[d] is set)"]
---
name: an env file needs an emptyDir
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}]}]}}
conflicts: ["spec.containers[app].env[A]: the Pod has no emptyDir volume v"]
---
name: a container's claim must be one of the Pod's
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, resources: {claims: [{name: gpu}]}}]}}
conflicts: ["spec.containers[app].resources.claims[gpu]: the Pod has no resource claim gpu"]
---
name: a limit is not below the request
object: {spec: {containers: [{name: app, resources: {requests: {cpu: 300m}}}]}}
template: {spec: {containers: [{name: app, resources: {limits: {cpu: 100m}}}]}}
conflicts: ["spec.containers[app].resources.limits.cpu: the request would be above the limit (resources.requests.cpu is 300m)"]
---
name: a request for a device needs a limit
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, resources: {requests: {a.io/gpu: 1}}}]}}
conflicts: ["spec.containers[app].resources.requests.a.io/gpu: this resource needs a limit equal to its request"]
---
name: huge pages do not stand alone
object: {spec: {containers: [{name: app}]}}
template: {spec: {containers: [{name: app, resources: {limits: {hugepages-2Mi: 2Mi}}}]}}
conflicts: ["spec.containers[app].resources.limits.hugepages-2Mi: huge pages need cpu or memory beside them"]
---
name: a container's limit is not above the Pod's
object: {spec: {resources: {limits: {cpu: 1}}, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, resources: {limits: {cpu: 2}}}]}}
conflicts: ["spec.containers[app].resources.limits.cpu: a container's limit would be above the Pod's (spec.resources.limits.cpu is 1)"]
---
name: the last request that does not fit the Pod's goes
object: {spec: {resources: {requests: {cpu: 1}}, containers: [{name: a}, {name: b}]}}
template: {spec: {containers: [{name: "*", resources: {requests: {cpu: 600m}}}]}}
want: {spec: {resources: {requests: {cpu: 1}}, containers: [{name: a, resources: {requests: {cpu: 600m}}}, {name: b}]}}
conflicts: ["spec.containers[b].resources.requests.cpu: the containers would request more than the Pod has (spec.resources.requests.cpu is 1)"]
---
name: the request that a Pod would derive from its limit is written out
object: {spec: {resources: {limits: {memory: 2Gi}}, containers: [{name: app}]}}
template: {spec: {containers: [{name: app, resources: {requests: {memory: 64Mi}}}]}}
want: {spec: {resources: {limits: {memory: 2Gi}, requests: {memory: 2Gi}}, containers: [{name: app, resources: {requests: {memory: 64Mi}}}]}}
conflicts: []
---
name: an object has one way to treat its dependents
object: {metadata: {finalizers: [orphan]}}
template: {metadata: {finalizers: [foregroundDeletion]}}
conflicts: ["metadata.finalizers[1]: dependents are either orphaned or deleted first (metadata.finalizers[0] is orphan)"]
---
name: a Deployment's Pods get no deadline
kind: Deployment.apps
object: {spec: {template: {spec: {}}}}
template: {spec: {template: {spec: {activeDeadlineSeconds: 5}}}}
conflicts: ["spec.template.spec.activeDeadlineSeconds: this workload keeps its Pods running (spec.template is set)"]
---
name: a label that the selector excludes is left out
kind: ReplicaSet.apps
object: {spec: {selector: {matchExpressions: [{key: tier, operator: NotIn, values: [web]}]}, template: {}}}
template: {spec: {template: {metadata: {labels: {tier: web}}}}}
conflicts: ["spec.template.metadata.labels.tier: the selector would not match the Pods (spec.selector.matchExpressions[0] is set)"]
---
name: a Deployment that recreates gets no rolling update
kind: Deployment.apps
object: {spec: {strategy: {type: Recreate}}}
template: {spec: {strategy: {rollingUpdate: {maxSurge: 1}}}}
conflicts: ["spec.strategy.rollingUpdate: Recreate has no rolling update (spec.strategy.type is Recreate)"]
---
name: a rolling update must be able to move
kind: Deployment.apps
object: {spec: {strategy: {rollingUpdate: {maxSurge: 0}}}}
template: {spec: {strategy: {rollingUpdate: {maxUnavailable: 0%}}}}
conflicts: ["spec.strategy.rollingUpdate.maxUnavailable: a rolling update must surge or allow a gap (spec.strategy.rollingUpdate.maxSurge is 0)"]
---
name: a Pod must be able to be ready before the deadline
kind: Deployment.apps
object: {spec: {}}
template: {spec: {minReadySeconds: 600}}
conflicts: ["spec.minReadySeconds: progressDeadlineSeconds must be above minReadySeconds"]
---
name: a DaemonSet that updates on delete gets no rolling update
kind: DaemonSet.apps
object: {spec: {updateStrategy: {type: OnDelete}}}
template: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}}
conflicts: ["spec.updateStrategy.rollingUpdate: OnDelete has no rolling update (spec.updateStrategy.type is OnDelete)"]
---
name: a StatefulSet that updates on delete gets no rolling update
kind: StatefulSet.apps
object: {spec: {updateStrategy: {type: OnDelete}}}
template: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}}
conflicts: ["spec.updateStrategy.rollingUpdate: OnDelete has no rolling update (spec.updateStrategy.type is OnDelete)"]
---
name: a DaemonSet does not both surge and leave a gap
kind: DaemonSet.apps
object: {spec: {}}
template: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}}
conflicts: ["spec.updateStrategy.rollingUpdate.maxSurge: exactly one of maxSurge and maxUnavailable must be 0"]
---
name: a Job's Pods do not always restart
kind: Job.batch
object: {spec: {template: {spec: {}}}}
template: {spec: {template: {spec: {restartPolicy: Always}}}}
conflicts: ["spec.template.spec.restartPolicy: a Job's Pods must be able to end (spec.template is set)"]
---
name: a work queue is not indexed
kind: Job.batch
object: {spec: {parallelism: 2}}
template: {spec: {completionMode: Indexed}}
conflicts: ["spec.completionMode: an indexed Job needs completions (spec.parallelism is 2)"]
---
name: a Job with a dot in its name is not indexed
kind: Job.batch
object: {metadata: {name: a.b}, spec: {}}
template: {spec: {completionMode: Indexed}}
conflicts: ["spec.completionMode: an indexed Job's name becomes a host name (metadata.name is a.b)"]
---
name: a plain Job gets no limit for each index
kind: Job.batch
object: {spec: {}}
template: {spec: {backoffLimitPerIndex: 1}}
conflicts: ["spec.backoffLimitPerIndex: only an indexed Job takes it"]
---
name: a Job that restarts in place gets no failure policy
kind: Job.batch
object: {spec: {template: {spec: {restartPolicy: OnFailure}}}}
template: {spec: {podFailurePolicy: {rules: [{action: Ignore}]}}}
conflicts: ["spec.podFailurePolicy: it needs restartPolicy: Never (spec.template.spec.restartPolicy is OnFailure)"]
---
name: failed indexes are counted only with a limit for each
kind: Job.batch
object: {spec: {completionMode: Indexed, completions: 2}}
template: {spec: {maxFailedIndexes: 1}}
conflicts: ["spec.maxFailedIndexes: it needs backoffLimitPerIndex"]
---
name: a Job with a failure policy does not replace terminating Pods
kind: Job.batch
object: {spec: {podFailurePolicy: {rules: [{action: Ignore}]}}}
template: {spec: {podReplacementPolicy: TerminatingOrFailed}}
conflicts: ["spec.podReplacementPolicy: a failure policy replaces only failed Pods (spec.podFailurePolicy is set)"]
---
name: a Job's selector needs manualSelector
kind: Job.batch
object: {spec: {}}
template: {spec: {selector: {matchLabels: {a: b}}}}
conflicts: ["spec.selector: a selector needs manualSelector"]
---
name: manualSelector needs a selector
kind: Job.batch
object: {spec: {}}
template: {spec: {manualSelector: true}}
conflicts: ["spec.manualSelector: manualSelector needs a selector"]
---
name: no more indexes fail than there are
kind: Job.batch
object: {spec: {completionMode: Indexed, completions: 2, backoffLimitPerIndex: 1}}
template: {spec: {maxFailedIndexes: 3}}
conflicts: ["spec.maxFailedIndexes: maxFailedIndexes cannot be above completions (spec.completions is 2)"]
---
name: no more indexes succeed than there are
kind: Job.batch
object: {spec: {completionMode: Indexed, completions: 2}}
template: {spec: {successPolicy: {rules: [{succeededCount: 3}]}}}
conflicts: ["spec.successPolicy: succeededCount cannot be above completions (spec.completions is 2)"]
---
name: a failure policy fits the Job
kind: Job.batch
object: {spec: {}}
template: {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {containerName: gone, operator: In, values: [1]}}, {action: FailIndex}]}}}
conflicts:
  - "spec.podFailurePolicy.rules[0]: the Job has no container gone"
  - "spec.podFailurePolicy.rules[1]: FailIndex needs backoffLimitPerIndex"
---
name: a headless Service gets no node port
kind: Service
object: {spec: {clusterIP: None}}
template: {spec: {type: NodePort}}
conflicts: ["spec.type: a headless Service has no outside address (spec.clusterIP is None)"]
---
name: an ExternalName Service gets no address family
kind: Service
object: {spec: {type: ExternalName, externalName: a.io}}
template: {spec: {ipFamilyPolicy: SingleStack}}
conflicts: ["spec.ipFamilyPolicy: an ExternalName Service has no address (spec.type is ExternalName)"]
---
name: only a load balancer gets a class
kind: Service
object: {spec: {type: NodePort}}
template: {spec: {loadBalancerClass: a.io/b}}
conflicts: ["spec.loadBalancerClass: only a LoadBalancer takes it (spec.type is NodePort)"]
---
name: a health check port needs local traffic
kind: Service
object: {spec: {type: LoadBalancer}}
template: {spec: {healthCheckNodePort: 30000}}
conflicts: ["spec.healthCheckNodePort: it needs externalTrafficPolicy: Local"]
---
name: an affinity timeout needs affinity
kind: Service
object: {spec: {}}
template: {spec: {sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}}}
conflicts: ["spec.sessionAffinityConfig: it needs sessionAffinity: ClientIP"]
---
name: an internal Service gets no policy for outside traffic and no node port
kind: Service
object: {spec: {ports: [{port: 80}]}}
template: {spec: {externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30000}]}}
conflicts:
  - "spec.externalTrafficPolicy: the Service cannot be reached from outside"
  - "spec.ports[0].nodePort: a ClusterIP Service has no node ports"
---
name: an unnamed port stays the only one
kind: Service
object: {spec: {ports: [{port: 80}]}}
template: {spec: {ports: [{name: stats, port: 81}]}}
conflicts: ["spec.ports[stats]: among several ports, each needs a name (spec.ports[0] is set)"]
---
name: a Service's ports differ in name
kind: Service
object: {spec: {ports: [{name: web, port: 80}]}}
template: {spec: {ports: [{name: web, port: 81}]}}
conflicts: ["spec.ports[web]: another port has this name (spec.ports[web].name is web)"]
---
name: the object's port loses only the node port that a template filled in
kind: Service
object: {spec: {type: NodePort, ports: [{name: a, port: 80, nodePort: 30000}, {name: b, port: 81}]}}
template: {spec: {ports: [{port: 81, nodePort: 30000}]}}
conflicts: ["spec.ports[b].nodePort: another port has this node port (spec.ports[a].nodePort is 30000)"]
---
name: an Ingress's class does not contradict its annotation
kind: Ingress.networking.k8s.io
object: {metadata: {annotations: {kubernetes.io/ingress.class: old}}, spec: {}}
template: {spec: {ingressClassName: new}}
conflicts: ["spec.ingressClassName: the class's annotation and its field must agree (metadata.annotations.kubernetes.io/ingress.class is old)"]
---
name: an Ingress's annotation does not contradict its class
kind: Ingress.networking.k8s.io
object: {spec: {ingressClassName: new}}
template: {metadata: {annotations: {kubernetes.io/ingress.class: old}}}
conflicts: ["metadata.annotations.kubernetes.io/ingress.class: the class's annotation and its field must agree (spec.ingressClassName is new)"]
---
name: an autoscaler's minimum is not above its maximum
kind: HorizontalPodAutoscaler.autoscaling
object: {spec: {maxReplicas: 2}}
template: {spec: {minReplicas: 3}}
conflicts: ["spec.minReplicas: minReplicas cannot be above maxReplicas (spec.maxReplicas is 2)"]
---
name: an autoscaler's minimum may equal its maximum
kind: HorizontalPodAutoscaler.autoscaling
object: {spec: {maxReplicas: 2}}
template: {spec: {minReplicas: 2}}
want: {spec: {maxReplicas: 2, minReplicas: 2}}
conflicts: []
---
name: a ConfigMap's key is in one map, and no warning quotes its value
kind: ConfigMap
object: {data: {a: own}, binaryData: {b: b3du}}
template: {data: {b: base}, binaryData: {a: YmFzZQ==}}
conflicts:
  - "binaryData.a: data has this key"
  - "data.b: binaryData has this key"
---
name: a Secret's key is not overwritten through stringData
kind: Secret
object: {data: {a: b3du}}
template: {stringData: {a: base}}
conflicts: ["stringData.a: data has this key"]
---
name: a Secret gets no type whose keys it lacks
kind: Secret
object: {data: {tls.crt: b3du}}
template: {type: kubernetes.io/tls}
conflicts: ["type: this type needs the key tls.key"]
---
name: a custom kind's copy of resources follows the same rule
schema: {type: object, properties: {resources: {type: object, properties: {limits: {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}, requests: {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}}}}}
object: {spec: {resources: {requests: {cpu: 2}}}}
template: {spec: {resources: {limits: {cpu: 1}}}}
conflicts: ["spec.resources.limits.cpu: the request would be above the limit (resources.requests.cpu is 2)"]
---
name: a custom kind gets no map that lacks a required field
schema: {type: object, properties: {db: {type: object, required: [host], properties: {host: {type: string}, port: {type: integer}}}}}
object: {spec: {}}
template: {spec: {db: {port: 1}}}
conflicts: ["spec.db: the object has none to fill in, and alone it lacks host"]
---
name: a custom kind gets no pod template without containers
schema: {type: object, properties: {pod: {type: object, properties: {spec: {type: object, properties: {hostname: {type: string}, containers: {type: array, items: {type: object, properties: {name: {type: string}}}}}}}}}}
object: {spec: {}}
template: {spec: {pod: {spec: {hostname: h}}}}
conflicts: ["spec.pod: the object has no pod template to fill in (spec is set)"]
---
name: a debug container gets no limits, no part of a volume and no missing target
object: {spec: {volumes: [{name: data}], containers: [{name: app}], ephemeralContainers: [{name: debug}]}}
template:
  spec:
    ephemeralContainers:
    - {name: "*", targetContainerName: web, resources: {limits: {cpu: 1}}, volumeMounts: [{name: data, mountPath: /data, subPath: logs}]}
conflicts:
- "spec.ephemeralContainers[debug].resources: an ephemeral container cannot have it"
- "spec.ephemeralContainers[debug].volumeMounts[data]: an ephemeral container cannot mount part of a volume (subPath is logs)"
- "spec.ephemeralContainers[debug].targetContainerName: the Pod has no container web"
---
name: the rules for containers hold for a debug container
object: {spec: {ephemeralContainers: [{name: debug, securityContext: {privileged: true}}]}}
template:
  spec: {ephemeralContainers: [{name: "*", securityContext: {allowPrivilegeEscalation: false}, volumeMounts: [{name: data, mountPath: /data}]}]}
conflicts:
- "spec.ephemeralContainers[debug].securityContext.allowPrivilegeEscalation: a privileged container can always escalate (securityContext.privileged is true)"
- "spec.ephemeralContainers[debug].volumeMounts[data]: the Pod has no volume data"
---
name: a volume is one device of a container
object: {spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: d}}], containers: [{name: app, volumeDevices: [{name: d, devicePath: /own}]}]}}
template: {spec: {containers: [{name: app, volumeDevices: [{name: d, devicePath: /other}]}]}}
conflicts: ["spec.containers[app].volumeDevices[d]: a volume can be only one device of a container (volumeDevices[d] is set)"]
---
name: privileged does not undo the capabilities that the author dropped, nor the Pod's profile
object: {spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}, containers: [{name: a, securityContext: {capabilities: {drop: [NET_RAW]}}}, {name: b}]}}
template: {spec: {containers: [{name: "*", securityContext: {privileged: true}}]}}
conflicts:
- "spec.containers[a].securityContext.privileged: it would lift a limit that the object sets (securityContext.capabilities.drop[0] is NET_RAW)"
- "spec.containers[b].securityContext.privileged: it would lift a limit that the object sets (spec.securityContext.seccompProfile is set)"
---
name: the author's container keeps the Pod's restart policy, and an added one its own
object: {spec: {restartPolicy: Never, containers: [{name: app}]}}
template: {spec: {containers: [{name: "*", restartPolicy: Always}, {name: side, image: s}]}}
want: {spec: {restartPolicy: Never, containers: [{name: app}, {name: side, image: s, restartPolicy: Always}]}}
conflicts: ["spec.containers[app].restartPolicy: it would replace the Pod's own restart policy (spec.restartPolicy is Never)"]
---
name: hostnameOverride does not displace the author's hostname
object: {spec: {hostname: own}}
template: {spec: {hostnameOverride: other}}
conflicts: ["spec.hostnameOverride: it would replace the Pod's own hostname (spec.hostname is own)"]
---
name: a probe or a hook needs the port that it names
object: {spec: {containers: [{name: web, ports: [{name: http, containerPort: 80}]}, {name: worker}]}}
template: {spec: {containers: [{name: "*", readinessProbe: {tcpSocket: {port: http}}, lifecycle: {preStop: {httpGet: {port: http}}}}]}}
want:
  spec:
    containers:
    - {name: web, ports: [{name: http, containerPort: 80}], readinessProbe: {tcpSocket: {port: http}}, lifecycle: {preStop: {httpGet: {port: http}}}}
    - {name: worker}
conflicts:
- "spec.containers[worker].readinessProbe: the container has no port named http"
- "spec.containers[worker].lifecycle.preStop: the container has no port named http"
---
name: restart rules reach an init container, and not a sidecar
object: {spec: {initContainers: [{name: once, restartPolicy: Never}, {name: side, restartPolicy: Always}]}}
template: {spec: {initContainers: [{name: "*", restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}]}}
want: {spec: {initContainers: [{name: once, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}, {name: side, restartPolicy: Always}]}}
conflicts: ["spec.initContainers[side].restartPolicyRules: a sidecar always restarts, and takes no rules for that"]
---
name: a sidecar keeps a rule that restarts all containers
object: {spec: {initContainers: [{name: side, restartPolicy: Always}]}}
template: {spec: {initContainers: [{name: side, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]}}
want: {spec: {initContainers: [{name: side, restartPolicy: Always, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]}}
conflicts: []
---
name: an AppArmor annotation does not displace the Pod's own profile
object: {metadata: {name: p}, spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}, containers: [{name: app}]}}
template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}}
conflicts: ["metadata.annotations.container.apparmor.security.beta.kubernetes.io/app: a profile's annotation and its field must agree (spec.securityContext.appArmorProfile is set)"]
