name: the warning names the template, the field and the object's value
template: {spec: {containers: [{name: "*", resources: {limits: {cpu: 100m, memory: 1Gi}}}]}}
pod: {spec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 300m}}}]}}
want: {spec: {containers: [{resources: {limits: {cpu: null, memory: 1Gi}}}]}}
warns: ['template "t": spec.containers[app].resources.limits.cpu is left out', resources.requests.cpu is 300m]
---
name: between two templates the lower one gives way
templates:
  low: {template: {spec: {hostPID: true, hostname: h}}}
  high: {template: {spec: {shareProcessNamespace: true}}}
use: low, high
want: {spec: {hostPID: null, shareProcessNamespace: true, hostname: h}}
warns: ['template "low": spec.hostPID']
---
name: a default comes back when its replacement conflicts
only: cluster
template: {spec: {terminationGracePeriodSeconds: 5, dnsPolicy: None}}
pod: {spec: {containers: [{name: app, image: "app:1", lifecycle: {preStop: {sleep: {seconds: 20}}}}]}}
want: {spec: {terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst}}
warns: [terminationGracePeriodSeconds, dnsPolicy]
---
name: timings for a probe that is not there are no conflict
template: {spec: {containers: [{name: "*", readinessProbe: {periodSeconds: 2}}]}}
want: {spec: {containers: [{readinessProbe: null}]}}
warns: []
---
name: a sidecar's port that the host already has is left out, and the sidecar stays
template: {spec: {containers: [{name: side, image: "side:1", ports: [{containerPort: 9000}, {containerPort: 9001}]}]}}
pod: {spec: {hostNetwork: true, containers: [{name: app, image: "app:1", ports: [{containerPort: 9000}]}]}}
want: {spec: {containers: [{name: app}, {name: side, ports: [{containerPort: 9001}]}]}}
warns: ["9000"]
---
name: a sysctl for the host's network is left out
template: {spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}, {name: kernel.shm_rmid_forced, value: "1"}]}}}
pod: {spec: {hostNetwork: true}}
want: {spec: {securityContext: {sysctls: [{name: kernel.shm_rmid_forced}]}}}
warns: [net.ipv4.tcp_syncookies, hostNetwork is true]
---
name: only the request that does not fit the Pod's is left out
only: offline
template: {spec: {containers: [{name: "*", resources: {requests: {cpu: 600m}}}]}}
pod: {spec: {resources: {requests: {cpu: "1"}}, containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}}
want: {spec: {containers: [{resources: {requests: {cpu: 600m}}}, {resources: null}]}}
warns: ["containers[b].resources.requests.cpu"]
---
name: a mount may use a StatefulSet's claim
templates: {t: {target: {group: apps, kind: StatefulSet}, template: {spec: {template: {spec: {containers: [{name: "*", volumeMounts: [{name: data, mountPath: /data}]}]}}}}}}
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
    volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
want: {spec: {template: {spec: {containers: [{volumeMounts: [{name: data}]}]}}}}
---
name: a Deployment that recreates gets no rolling update and no deadline for its Pods
templates:
  t:
    target: {group: apps, kind: Deployment}
    template: {spec: {revisionHistoryLimit: 2, strategy: {rollingUpdate: {maxSurge: 2}}, template: {spec: {activeDeadlineSeconds: 60}}}}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    strategy: {type: Recreate}
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
want: {spec: {revisionHistoryLimit: 2, strategy: {rollingUpdate: null}, template: {spec: {activeDeadlineSeconds: null}}}}
warns: [rollingUpdate, Recreate, activeDeadlineSeconds]
---
name: a headless Service with one unnamed port stays so
templates: {t: {target: {kind: Service}, template: {spec: {type: NodePort, externalTrafficPolicy: Local, selector: {base: "1"}, ports: [{name: stats, port: 9100}]}}}}
object: {apiVersion: v1, kind: Service, spec: {clusterIP: None, selector: {app: web}, ports: [{port: 80}]}}
want: {spec: {externalTrafficPolicy: null, selector: {base: null}, ports: [{port: 80}]}}
warns: [spec.type, "ports[stats]"]
---
name: a Job that restarts in place gets no failure policy
templates:
  t:
    target: {group: batch, kind: Job}
    template: {spec: {parallelism: 3, podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [42]}}]}}}
object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: c, image: "c:1"}]}}}}
want: {spec: {parallelism: 3, podFailurePolicy: null}}
warns: [podFailurePolicy, OnFailure]
---
name: a container's new request does not lower the request that the Pod gets from its limit
since: 34
template: {spec: {containers: [{name: "*", resources: {requests: {memory: 64Mi}}}]}}
pod: {spec: {resources: {limits: {memory: 2Gi}}, containers: [{name: app, image: "app:1"}]}}
want: {spec: {resources: {requests: {memory: 2Gi}}, containers: [{resources: {requests: {memory: 64Mi}}}]}}
---
name: a template never overwrites a Secret's key through its other map
templates: {t: {target: {kind: Secret}, template: {type: kubernetes.io/tls, stringData: {shared: base}}}}
object: {apiVersion: v1, kind: Secret, data: {shared: b3du}}
want: {stringData: null, data: {shared: b3du}}
warns: ["stringData.shared is left out: data has this key", tls.crt]
---
name: a custom kind without a pod template can be given a whole one
templates: {t: {target: {group: test.example, kind: Blob}, template: {spec: {size: 1, template: {spec: {hostname: h, containers: [{name: side, image: "s:1"}]}}}}}}
object: {apiVersion: test.example/v1, kind: Blob, spec: {}}
want: {spec: {size: 1, template: {spec: {containers: [{name: side}]}}}}
---
name: a CRD's copy of resources is held to the same rule
templates: {t: {target: {group: test.example, kind: Fleet}, template: {spec: {resources: {limits: {memory: 1Gi, cpu: "1"}}}}}}
object: {apiVersion: test.example/v1, kind: Fleet, spec: {resources: {requests: {memory: 2Gi}}}}
want: {spec: {resources: {limits: {memory: null, cpu: "1"}}}}
warns: [limits.memory, 2Gi]
---
name: a template's ephemeral volume does not take the name of the Pod's claim
template:
  spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}
pod: {spec: {volumes: [{name: own, persistentVolumeClaim: {claimName: case-data}}]}}
want: {spec: {volumes: [{name: own}]}}
warns: ["spec.volumes[data] is left out"]
---
name: nor does its claim take the name of the Pod's ephemeral volume
template: {spec: {volumes: [{name: more, persistentVolumeClaim: {claimName: case-data}}]}}
pod:
  spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}
want: {spec: {volumes: [{name: data}]}}
warns: ["spec.volumes[more] is left out"]
