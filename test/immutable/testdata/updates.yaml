# Each case stores an object, and tries updates of it as dry runs. The cases run in order. Their keys:
#
#   name     what the object is
#   since    the first minor version of Kubernetes that the case holds for
#   object   the object
#   status   what a controller would have written into its status
#   allowed  the updates that both the table and the API server must allow
#   refused  those that both must refuse, although a new object could have the values
#
# An update maps dotted paths to values, and null removes one. The first path is the one that is judged.
name: a Pod
object:
  apiVersion: v1
  kind: Pod
  metadata: {name: pod}
  spec:
    containers: [{name: app, image: app}]
    initContainers: [{name: init, image: init}]
    activeDeadlineSeconds: 100
    tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
allowed:
- {spec.containers.0.image: other}
- {spec.initContainers.0.image: other}
- {spec.activeDeadlineSeconds: 50}
- {spec.tolerations.0.tolerationSeconds: 9}
- {metadata.annotations.note: a}
refused:
- {metadata.annotations.container.apparmor.security.beta.kubernetes.io/app: unconfined}
- {spec.activeDeadlineSeconds: 200}
- {spec.activeDeadlineSeconds: null}
- {spec.tolerations.0.key: b}
- {spec.tolerations: null}
- {spec.hostname: h}
- {spec.terminationGracePeriodSeconds: 5}
- {spec.containers.0.env: [{name: A}]}
- {spec.containers.0.resources: {limits: {cpu: 1}}}
- {spec.nodeSelector: {a: b}}
- {spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]}
- {spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
---
name: a gated Pod
object:
  apiVersion: v1
  kind: Pod
  metadata: {name: gated-pod}
  spec: {containers: [{name: app, image: app}], schedulingGates: [{name: a}], nodeSelector: {a: b}}
allowed:
- {spec.schedulingGates: null}
- {spec.activeDeadlineSeconds: 50}
- {spec.tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}, {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}, {key: a, operator: Exists}]}
- {spec.nodeSelector: {a: b, c: d}}
- {spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]}
- {spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
refused:
- {spec.nodeSelector.a: c}
- {spec.nodeSelector: null}
- {spec.affinity.podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
---
name: a gated Pod that requires some nodes
object:
  apiVersion: v1
  kind: Pod
  metadata: {name: gated-pod-that-requires-some-nodes}
  spec:
    containers: [{name: app, image: app}]
    schedulingGates: [{name: a}]
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}
refused:
- {spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}
---
name: a Job
object:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: job}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}], restartPolicy: Never}}
    manualSelector: true
    completions: 2
allowed:
- {spec.parallelism: 3}
- {spec.activeDeadlineSeconds: 5}
- {spec.backoffLimit: 1}
- {spec.ttlSecondsAfterFinished: 5}
- {spec.suspend: true}
- {spec.podReplacementPolicy: Failed}
refused:
- {spec.selector: {matchLabels: {c: d}}}
- {spec.template.spec.containers.0.image: other}
- {spec.completions: 3, spec.parallelism: 3}
- {spec.completionMode: Indexed}
- {spec.podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}, spec.podReplacementPolicy: Failed}
- {spec.template.metadata.labels.e: f}
- {spec.template.metadata.annotations: {e: f}}
- {spec.template.spec.nodeSelector: {e: f}}
- {spec.template.spec.tolerations: [{key: a, operator: Exists}]}
- {spec.template.spec.schedulingGates: [{name: a}]}
- {spec.template.spec.affinity.nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]}}
---
name: a Job with a generated selector
object:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: job-with-a-generated-selector}
  spec: {template: {spec: {containers: [{name: app, image: app}], restartPolicy: Never}}}
allowed:
- {spec.manualSelector: true}
---
name: an indexed Job
since: 32
object:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: indexed-job}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}], restartPolicy: Never}}
    manualSelector: true
    completionMode: Indexed
    completions: 2
    parallelism: 2
    backoffLimitPerIndex: 1
allowed:
- {spec.completions: 3, spec.parallelism: 3}
- {spec.maxFailedIndexes: 1}
refused:
- {spec.completions: 3}
- {spec.backoffLimitPerIndex: 2}
- {spec.successPolicy: {rules: [{succeededCount: 1}]}}
- {spec.managedBy: example.com/other}
---
name: a Job that has never started
object:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: job-that-has-never-started}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}], restartPolicy: Never}}
    manualSelector: true
    suspend: true
allowed:
- {spec.template.metadata.labels.e: f}
- {spec.template.metadata.annotations: {e: f}}
- {spec.template.spec.nodeSelector: {e: f}}
- {spec.template.spec.tolerations: [{key: a, operator: Exists}]}
- {spec.template.spec.schedulingGates: [{name: a}]}
- {spec.template.spec.affinity.nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]}}
refused:
- {spec.template.spec.containers.0.image: other}
- {spec.template.spec.affinity.podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
---
name: a suspended Job with running Pods
object:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: suspended-job-with-running-pods}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}], restartPolicy: Never}}
    manualSelector: true
    suspend: true
status: {startTime: "2026-01-01T00:00:00Z", active: 1}
refused:
- {spec.template.metadata.labels.e: f}
- {spec.template.metadata.annotations: {e: f}}
- {spec.template.spec.nodeSelector: {e: f}}
- {spec.template.spec.tolerations: [{key: a, operator: Exists}]}
- {spec.template.spec.schedulingGates: [{name: a}]}
- {spec.template.spec.affinity.nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]}}
---
name: a CronJob
object:
  apiVersion: batch/v1
  kind: CronJob
  metadata: {name: cronjob}
  spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {containers: [{name: app, image: app}], restartPolicy: Never}}}}}
allowed:
- {spec.schedule: "@hourly"}
- {spec.timeZone: Etc/UTC}
- {spec.startingDeadlineSeconds: 20}
- {spec.concurrencyPolicy: Forbid}
- {spec.suspend: true}
- {spec.jobTemplate.spec.completions: 2}
- {spec.successfulJobsHistoryLimit: 9}
- {spec.failedJobsHistoryLimit: 9}
---
name: a Deployment
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: deployment}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}]}}
allowed:
- {spec.template.spec.containers.0.image: other}
- {spec.minReadySeconds: 5}
- {spec.replicas: 2}
- {spec.revisionHistoryLimit: 2}
- {spec.strategy: {type: Recreate}}
- {spec.paused: true}
- {spec.progressDeadlineSeconds: 90}
- {spec.template.metadata.labels.c: e}
refused:
- {spec.template.metadata.labels.a: e, spec.selector: {matchLabels: {a: e}}}
- {spec.selector: {matchLabels: {c: d}}}
---
name: a ReplicaSet
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: replicaset}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}]}}
allowed:
- {spec.template.spec.containers.0.image: other}
- {spec.minReadySeconds: 5}
- {spec.replicas: 2}
- {spec.template.metadata.labels.c: e}
refused:
- {spec.template.metadata.labels.a: e, spec.selector: {matchLabels: {a: e}}}
- {spec.selector: {matchLabels: {c: d}}}
---
name: a DaemonSet
object:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: daemonset}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}]}}
allowed:
- {spec.template.spec.containers.0.image: other}
- {spec.minReadySeconds: 5}
- {spec.revisionHistoryLimit: 2}
- {spec.updateStrategy: {type: OnDelete}}
- {spec.template.metadata.labels.c: e}
refused:
- {spec.template.metadata.labels.a: e, spec.selector: {matchLabels: {a: e}}}
- {spec.selector: {matchLabels: {c: d}}}
---
name: a ReplicationController
object:
  apiVersion: v1
  kind: ReplicationController
  metadata: {name: replicationcontroller}
  spec:
    selector: {a: b}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}]}}
allowed:
- {spec.template.spec.containers.0.image: other}
- {spec.minReadySeconds: 5}
- {spec.replicas: 2}
- {spec.selector: {c: d}}
---
name: a StatefulSet
object:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: statefulset}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}]}}
    serviceName: a
allowed:
- {spec.template.spec.containers.0.image: other}
- {spec.minReadySeconds: 5}
- {spec.replicas: 2}
- {spec.updateStrategy: {type: OnDelete}}
- {spec.ordinals: {start: 1}}
- {spec.persistentVolumeClaimRetentionPolicy.whenDeleted: Delete}
- {spec.template.metadata.labels.c: e}
refused:
- {spec.template.metadata.labels.a: e, spec.selector: {matchLabels: {a: e}}}
- {spec.selector: {matchLabels: {c: d}}}
- {spec.serviceName: b}
- {spec.podManagementPolicy: Parallel}
- {spec.volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}
---
name: a StatefulSet and its history
since: 31
object:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: statefulset-and-its-history}
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: app, image: app}]}}
    serviceName: a
allowed:
- {spec.revisionHistoryLimit: 2}
---
name: a ControllerRevision
object:
  apiVersion: apps/v1
  kind: ControllerRevision
  metadata: {name: controllerrevision}
  revision: 1
  data: {a: b}
allowed:
- {revision: 2}
refused:
- {data.a: c}
---
name: a ConfigMap
object:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: configmap}
  data: {a: b}
allowed:
- {data.a: c}
- {binaryData: {b: Yg==}}
- {immutable: true}
---
name: an immutable ConfigMap
object:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: immutable-configmap}
  data: {a: b}
  immutable: true
allowed:
- {metadata.labels: {a: b}}
refused:
- {data.a: c}
- {data.new: c}
- {binaryData: {b: Yg==}}
- {immutable: false}
---
name: a Secret
object:
  apiVersion: v1
  kind: Secret
  metadata: {name: secret}
  data: {a: Yg==}
allowed:
- {data.a: Yw==}
- {immutable: true}
refused:
- {type: example.com/other}
---
name: an immutable Secret
object:
  apiVersion: v1
  kind: Secret
  metadata: {name: immutable-secret}
  data: {a: Yg==}
  immutable: true
refused:
- {data.a: Yw==}
- {stringData: {b: c}}
- {immutable: false}
---
name: a ResourceQuota
object:
  apiVersion: v1
  kind: ResourceQuota
  metadata: {name: resourcequota}
  spec: {hard: {pods: 9}, scopes: [PriorityClass]}
allowed:
- {spec.hard.pods: 8}
- {spec.scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}}
refused:
- {spec.scopes: [BestEffort]}
---
name: a new Node
object:
  apiVersion: v1
  kind: Node
  metadata: {name: new-node}
  spec: {}
allowed:
- {spec.podCIDR: 10.9.1.0/24, spec.podCIDRs: [10.9.1.0/24]}
- {spec.podCIDRs: [10.9.1.0/24], spec.podCIDR: 10.9.1.0/24}
- {spec.providerID: b}
refused:
- {spec.externalID: a}
---
name: a Node that has its ranges
object:
  apiVersion: v1
  kind: Node
  metadata: {name: node-that-has-its-ranges}
  spec: {podCIDR: 10.9.0.0/24, providerID: a}
allowed:
- {spec.unschedulable: true}
refused:
- {spec.podCIDR: 10.9.1.0/24, spec.podCIDRs: [10.9.1.0/24]}
- {spec.podCIDRs: [10.9.1.0/24], spec.podCIDR: 10.9.1.0/24}
- {spec.providerID: b}
---
name: a RoleBinding
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: rolebinding}
  roleRef: {kind: ClusterRole, name: a}
allowed:
- {subjects: [{kind: User, name: a}]}
refused:
- {roleRef.name: b}
---
name: a ClusterRoleBinding
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: clusterrolebinding}
  roleRef: {kind: ClusterRole, name: a}
allowed:
- {subjects: [{kind: User, name: a}]}
refused:
- {roleRef.name: b}
---
name: a Service
object:
  apiVersion: v1
  kind: Service
  metadata: {name: service}
  spec: {ports: [{port: 80}]}
allowed:
- {spec.ports.0.port: 81}
- {spec.selector: {a: b}}
- {spec.type: NodePort}
- {spec.externalIPs: [192.0.2.1]}
- {spec.sessionAffinity: ClientIP}
- {spec.sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}, spec.sessionAffinity: ClientIP}
- {spec.publishNotReadyAddresses: true}
- {spec.ipFamilyPolicy: PreferDualStack}
- {spec.internalTrafficPolicy: Local}
- {spec.loadBalancerClass: example.com/a, spec.type: LoadBalancer}
- {spec.healthCheckNodePort: 30001, spec.type: LoadBalancer, spec.externalTrafficPolicy: Local}
- {spec.clusterIP: null, spec.clusterIPs: null, spec.type: ExternalName, spec.externalName: a.example}
- {spec.clusterIPs: null, spec.clusterIP: null, spec.type: ExternalName, spec.externalName: a.example}
- {spec.ipFamilies: null, spec.type: ExternalName, spec.externalName: a.example}
refused:
- {spec.clusterIP: None, spec.clusterIPs: [None]}
- {spec.clusterIPs: [None], spec.clusterIP: None}
- {spec.ipFamilies: [IPv6], spec.clusterIP: None, spec.clusterIPs: [None]}
---
name: a headless Service
object:
  apiVersion: v1
  kind: Service
  metadata: {name: headless-service}
  spec: {ports: [{port: 80}], clusterIP: None, ipFamilyPolicy: SingleStack}
allowed:
- {spec.ipFamilies: [IPv6]}
---
name: a Service that spreads its traffic
since: 31
object:
  apiVersion: v1
  kind: Service
  metadata: {name: service-that-spreads-its-traffic}
  spec: {ports: [{port: 80}]}
allowed:
- {spec.trafficDistribution: PreferClose}
---
name: a Service for an external name
object:
  apiVersion: v1
  kind: Service
  metadata: {name: service-for-an-external-name}
  spec: {ports: [{port: 80}], type: ExternalName, externalName: a.example}
allowed:
- {spec.externalName: b.example}
- {spec.clusterIP: None, spec.type: ClusterIP, spec.externalName: null}
---
name: a load balancer
object:
  apiVersion: v1
  kind: Service
  metadata: {name: load-balancer}
  spec: {ports: [{port: 80}], type: LoadBalancer, loadBalancerClass: example.com/a, externalTrafficPolicy: Local, healthCheckNodePort: 30002}
allowed:
- {spec.loadBalancerIP: 192.0.2.1}
- {spec.loadBalancerSourceRanges: [192.0.2.0/24]}
- {spec.allocateLoadBalancerNodePorts: false}
- {spec.externalTrafficPolicy: Cluster}
- {spec.healthCheckNodePort: null, spec.externalTrafficPolicy: Cluster}
- {spec.loadBalancerClass: null, spec.type: NodePort}
refused:
- {spec.loadBalancerClass: example.com/b}
- {spec.loadBalancerClass: null}
- {spec.healthCheckNodePort: 30003}
---
name: an EndpointSlice
object:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: endpointslice}
  addressType: IPv4
allowed:
- {ports: [{port: 80}]}
refused:
- {addressType: IPv6}
---
name: an IngressClass
object:
  apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: ingressclass}
  spec: {controller: example.com/a}
allowed:
- {spec.parameters: {kind: A, name: a}}
refused:
- {spec.controller: example.com/b}
---
name: an IPAddress
since: 33
object:
  apiVersion: networking.k8s.io/v1
  kind: IPAddress
  metadata: {name: 192.0.2.9}
  spec: {parentRef: {resource: pods, name: a}}
refused:
- {spec.parentRef.name: b}
---
name: a ServiceCIDR
since: 33
object:
  apiVersion: networking.k8s.io/v1
  kind: ServiceCIDR
  metadata: {name: servicecidr}
  spec: {cidrs: [198.51.100.0/24]}
refused:
- {spec.cidrs: [203.0.113.0/24]}
---
name: a StorageClass
object:
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: growing}
  provisioner: example.com/a
  allowVolumeExpansion: true
allowed:
- {allowVolumeExpansion: false}
- {mountOptions: [ro]}
- {allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]}
refused:
- {provisioner: example.com/b}
- {parameters: {a: b}}
- {reclaimPolicy: Retain}
- {volumeBindingMode: WaitForFirstConsumer}
---
name: a pending claim
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: pending-claim}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
allowed:
- {spec.volumeName: a}
- {spec.storageClassName: a}
refused:
- {spec.resources.requests.storage: 3Gi}
- {spec.volumeAttributesClassName: fast}
- {spec.accessModes: [ReadWriteMany]}
- {spec.volumeMode: Block}
- {spec.selector: {matchLabels: {a: b}}}
- {metadata.annotations.volume.beta.kubernetes.io/storage-class: a}
---
name: a bound claim
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: bound-claim}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, storageClassName: growing, volumeName: a}
status: {phase: Bound, capacity: {storage: 2Gi}}
allowed:
- {spec.resources.requests.storage: 3Gi}
refused:
- {spec.resources.requests.storage: 1Gi}
- {spec.resources.limits: {storage: 9Gi}}
- {spec.volumeName: b}
- {spec.storageClassName: b}
---
name: a bound claim with attributes
since: 34
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: bound-claim-with-attributes}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, storageClassName: growing, volumeName: a}
status: {phase: Bound, capacity: {storage: 2Gi}}
allowed:
- {spec.volumeAttributesClassName: fast}
---
name: a bound claim with no class
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: bound-claim-with-no-class}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, storageClassName: "", volumeName: a}
status: {phase: Bound, capacity: {storage: 2Gi}}
refused:
- {spec.resources.requests.storage: 3Gi}
- {spec.storageClassName: b}
---
name: a claim whose class is an annotation
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: annotated, annotations: {volume.beta.kubernetes.io/storage-class: a}}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
refused:
- {spec.storageClassName: b}
---
name: a PersistentVolume
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: {name: persistentvolume}
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: example.com, volumeHandle: a}}
allowed:
- {spec.accessModes: [ReadWriteMany]}
- {spec.capacity.storage: 2Gi}
- {spec.claimRef: {namespace: a, name: a}}
- {spec.mountOptions: [ro]}
- {spec.persistentVolumeReclaimPolicy: Delete}
- {spec.storageClassName: a}
- {spec.nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}
- {spec.csi.controllerExpandSecretRef: {namespace: a, name: a}}
refused:
- {spec.csi.volumeHandle: b}
- {spec.csi.fsType: xfs}
- {spec.volumeMode: Block}
---
name: a PersistentVolume with attributes
since: 34
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: {name: persistentvolume-with-attributes}
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: example.com, volumeHandle: a}}
allowed:
- {spec.volumeAttributesClassName: fast}
---
name: a VolumeAttributesClass
since: 34
object:
  apiVersion: storage.k8s.io/v1
  kind: VolumeAttributesClass
  metadata: {name: volumeattributesclass}
  driverName: example.com
  parameters: {a: b}
refused:
- {driverName: example.org}
- {parameters.a: c}
---
name: a CSIDriver
object:
  apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: {name: csidriver}
  spec: {}
allowed:
- {spec.podInfoOnMount: true}
- {spec.fsGroupPolicy: File}
- {spec.requiresRepublish: true}
- {spec.storageCapacity: true}
refused:
- {spec.attachRequired: false}
- {spec.volumeLifecycleModes: [Ephemeral]}
---
name: a CSIStorageCapacity
object:
  apiVersion: storage.k8s.io/v1
  kind: CSIStorageCapacity
  metadata: {name: csistoragecapacity}
  storageClassName: a
allowed:
- {capacity: 1Gi}
refused:
- {storageClassName: b}
- {nodeTopology: {matchLabels: {a: b}}}
---
name: a CSINode
object:
  apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: csinode}
  spec: {drivers: [{name: example.com, nodeID: a}]}
refused:
- {spec.drivers.0.nodeID: b}
- {spec.drivers.0.topologyKeys: [zone]}
---
name: a VolumeAttachment
object:
  apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: volumeattachment}
  spec: {attacher: example.com, nodeName: a, source: {persistentVolumeName: a}}
refused:
- {spec.nodeName: b}
---
name: a RuntimeClass
object:
  apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: runtimeclass}
  handler: a
allowed:
- {overhead: {podFixed: {cpu: 1}}}
- {scheduling: {nodeSelector: {a: b}}}
refused:
- {handler: b}
---
name: a PriorityClass
object:
  apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: priorityclass}
  value: 1
allowed:
- {description: a}
- {globalDefault: true}
refused:
- {value: 2}
- {preemptionPolicy: Never}
---
name: a ResourceClaim
since: 34
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: resourceclaim}
  spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}
refused:
- {spec.devices.requests.0.name: b}
---
name: a ResourceClaimTemplate
since: 34
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {name: resourceclaimtemplate}
  spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}
refused:
- {spec.spec.devices.requests.0.name: b}
---
name: a ResourceSlice
since: 34
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: resourceslice}
  spec: {driver: example.com, nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}}
allowed:
- {spec.pool.generation: 2}
refused:
- {spec.driver: example.org}
- {spec.nodeName: b}
- {spec.pool.name: b}
---
name: a CertificateSigningRequest
object:
  apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata: {name: certificatesigningrequest}
  spec:
    signerName: example.com/a
    usages: [client auth]
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBUFpDOVdtdzloSHk4eFZPRWpYRQpLSlZVT3p3YkV3VktFb1ZOSG1SWGlTVlJvQUF3QlFZREsyVndBMEVBQ0ZJcmUzcFNGMGw5RURaWHpzcUlSOFZWCjViZERYQUY0MkMxemZDT3lNdm9xSXBlU2RmYnk2Vlg2aGNyQVVmd1hBczR3ZnMydFpSdjhvWmdsWnRMaUR3PT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
refused:
- {spec.expirationSeconds: 900}
---
name: an Event
object:
  apiVersion: events.k8s.io/v1
  kind: Event
  metadata: {name: event}
  eventTime: "2026-01-01T00:00:00.000000Z"
  action: a
  reason: a
  type: Normal
  regarding: {namespace: default, name: a}
  reportingController: example.com/a
  reportingInstance: a
allowed:
- {series: {count: 2, lastObservedTime: "2026-01-02T00:00:00.000000Z"}}
refused:
- {eventTime: "2026-01-02T00:00:00.000000Z"}
- {action: b}
- {note: b}
- {reason: b}
- {type: Warning}
- {regarding.name: b}
- {related: {name: b}}
- {reportingController: example.com/b}
- {reportingInstance: b}
---
name: a CRD
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Widget, plural: widgets}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations:
              - rule: oldSelf.byParent == self.byParent && has(self.unset) == has(oldSelf.unset)
              properties:
                free: {type: string}
                byParent: {type: string}
                fixed: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                later: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                unset: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
allowed:
- {spec.names.shortNames: [wd]}
refused:
- {spec.scope: Cluster}
- {spec.names.kind: Gadget}
---
name: a custom object
object:
  apiVersion: example.com/v1
  kind: Widget
  metadata: {name: custom-object}
  spec: {free: a, byParent: a, fixed: a}
allowed:
- {spec.free: b}
- {spec.later: b}
refused:
- {spec.byParent: b}
- {spec.fixed: b}
- {spec.unset: b}
