# Objects that say as little as they can, so that the API server fills in all that it will.
apiVersion: v1
kind: Pod
metadata: {name: images}
spec:
  initContainers: [{name: init, image: "app:1"}, {name: sidecar, image: app, restartPolicy: Always}]
  containers:
  - {name: tagged, image: "app:1"}
  - {name: latest, image: "app:latest"}
  - {name: untagged, image: "localhost:5000/app"}
  - {name: digest, image: "app@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}
  - {name: both, image: "app:latest@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}
---
apiVersion: v1
kind: Pod
metadata: {name: probes}
spec:
  containers:
  - name: a
    image: "app:1"
    ports: [{containerPort: 80}]
    livenessProbe: {httpGet: {port: 80}}
    readinessProbe: {tcpSocket: {port: 80}}
    startupProbe: {exec: {command: ["true"]}}
    lifecycle: {postStart: {httpGet: {port: 80}}, preStop: {sleep: {seconds: 1}}}
  - {name: b, image: "app:1", livenessProbe: {grpc: {port: 81}}}
---
apiVersion: v1
kind: Pod
metadata: {name: env}
spec:
  containers:
  - name: app
    image: "app:1"
    envFrom: [{configMapRef: {name: a}}, {secretRef: {name: a}}]
    env:
    - {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    - {name: C, valueFrom: {configMapKeyRef: {name: a, key: k}}}
    - {name: D, valueFrom: {secretKeyRef: {name: a, key: k}}}
---
apiVersion: v1
kind: Pod
metadata: {name: volumes}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
  - {name: v0}
  - {name: v1, emptyDir: {}}
  - {name: v2, hostPath: {path: /data}}
  - {name: v3, secret: {secretName: a}}
  - {name: v4, configMap: {name: a}}
  - {name: v5, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}, {path: b, resourceFieldRef: {containerName: app, resource: limits.cpu}}]}}
  - {name: v6, projected: {sources: [{serviceAccountToken: {path: t}}, {secret: {name: a}}, {configMap: {name: a}},
      {downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}, {path: b, resourceFieldRef: {containerName: app, resource: limits.cpu}}]}}]}}
  - {name: v7, persistentVolumeClaim: {claimName: a}}
  - {name: v8, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
  - {name: v9, csi: {driver: example.com}}
  - {name: v10, nfs: {server: nfs.example.com, path: /a}}
  - {name: v11, iscsi: {targetPortal: iscsi.example.com, iqn: "iqn.2001-04.com.example:a", lun: 1}}
  - {name: v12, rbd: {monitors: [rbd.example.com], image: a}}
  - {name: v13, azureDisk: {diskName: a, diskURI: "https://example.com/a.vhd"}}
  - {name: v14, azureFile: {secretName: a, shareName: a}}
  - {name: v15, scaleIO: {gateway: a, system: a, volumeName: a, secretRef: {name: a}}}
  - {name: v16, cephfs: {monitors: [ceph.example.com]}}
  - {name: v17, fc: {wwids: [a]}}
  - {name: v18, flexVolume: {driver: example.com/a}}
  - {name: v19, awsElasticBlockStore: {volumeID: a}}
  - {name: v20, gcePersistentDisk: {pdName: a}}
  - {name: v21, cinder: {volumeID: a}}
  - {name: v22, portworxVolume: {volumeID: a}}
  - {name: v23, vsphereVolume: {volumePath: a}}
---
# Needs a recent server.
apiVersion: v1
kind: Pod
metadata: {name: image-volumes}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes: [{name: tagged, image: {reference: "data:1"}}, {name: untagged, image: {reference: data}}]
---
apiVersion: v1
kind: Pod
metadata: {name: host-network}
spec: {hostNetwork: true, containers: [{name: app, image: "app:1", ports: [{containerPort: 80}]}]}
---
apiVersion: v1
kind: Pod
metadata: {name: limits}
spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: "1", memory: 1Gi}}}]}
---
# Needs a recent server.
apiVersion: v1
kind: Pod
metadata: {name: pod-limits}
spec: {resources: {limits: {cpu: "1", memory: 1Gi}}, containers: [{name: app, image: "app:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: scheduling}
spec:
  containers: [{name: app, image: "app:1"}]
  tolerations: [{key: a}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: plain}
template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: plain}
spec:
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolling}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  strategy: {type: RollingUpdate}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: empty-rolling}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  strategy: {type: RollingUpdate, rollingUpdate: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  strategy: {type: Recreate}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: rolling}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  updateStrategy: {type: RollingUpdate}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: empty-rolling}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ondelete}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  updateStrategy: {type: OnDelete}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: rolling}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  updateStrategy: {type: RollingUpdate}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: empty-rolling}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ondelete}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  updateStrategy: {type: OnDelete}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: claims}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: parallel}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}
  parallelism: 2
---
apiVersion: batch/v1
kind: Job
metadata: {name: counted}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}
  completions: 2
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}
  completions: 2
  completionMode: Indexed
  backoffLimitPerIndex: 1
---
apiVersion: batch/v1
kind: Job
metadata: {name: failure-policy}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}
  podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: plain}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
---
apiVersion: v1
kind: Service
metadata: {name: plain}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None}
---
apiVersion: v1
kind: Service
metadata: {name: node-port}
spec: {type: NodePort, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: load-balancer}
spec: {type: LoadBalancer, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: external-name}
spec: {type: ExternalName, externalName: example.com}
---
apiVersion: v1
kind: Service
metadata: {name: external-ips}
spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: sticky}
spec: {sessionAffinity: ClientIP, ports: [{port: 80}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: plain}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: plain}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plain}
---
apiVersion: v1
kind: Secret
metadata: {name: plain}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: plain}
---
apiVersion: v1
kind: Namespace
metadata: {name: plain}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: plain}
spec: {hard: {pods: "1"}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: plain}
spec: {limits: [{type: Container, max: {cpu: "1"}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plain}
spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: egress}
spec: {podSelector: {}, egress: [{ports: [{port: 80}]}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: plain}
spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: plain}
spec: {controller: example.com/a, parameters: {kind: A, name: a}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: plain}
spec: {maxUnavailable: 1}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: plain}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 2}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: behavior}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 2, behavior: {}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plain}
roleRef: {kind: Role, name: a}
subjects: [{kind: User, name: a}, {kind: Group, name: a}, {kind: ServiceAccount, name: a}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: plain}
provisioner: example.com/a
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: plain}
value: 1
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: plain}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1]}]
ports: [{port: 80}]
