package draw

import (
	"regexp"
	"slices"
)

// themes are the traits that Pods and templates are made of, grouped by what can collide.
//
// A trait is the inside of a YAML flow map: fields of a pod spec, "c" for fields of one container,
// "init" for those of an init container, and "annotations". <a|b> is a choice, and NAME is the
// container's name.
var themes = [][]string{
	{ // ports and the host's network
		`c: {ports: [{containerPort: <80|81|82>, name: <http|admin>}]}`,
		`c: {ports: [{containerPort: <80|81>, protocol: <TCP|UDP>}]}`,
		`c: {ports: [{containerPort: <80|81>, hostPort: <80|81>}]}`,
		`c: {ports: [{containerPort: <82|83>, hostPort: 80, hostIP: 127.0.0.1}]}`,
		`hostNetwork: <true|true|false>`,
		`hostnameOverride: box`,
		`setHostnameAsFQDN: true, subdomain: shop`,
	},
	{ // namespaces
		`<hostNetwork|hostPID|hostIPC>: true`,
		`hostUsers: <false|false|true>`,
		`shareProcessNamespace: <true|false>`,
		`securityContext: {sysctls: [{name: <net.core.somaxconn|net/core/somaxconn|kernel.shm_rmid_forced|kernel.sem|fs.mqueue.msg_max>, value: "1"}]}`,
		`hostUsers: false, c: {securityContext: {procMount: Unmasked}}`,
		`volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}], c: {volumeDevices: [{name: disk, devicePath: /dev/disk}]}`,
	},
	{ // operating systems
		`os: {name: <windows|linux>}`,
		`os: {name: windows}`,
		`securityContext: {windowsOptions: {runAsUserName: guest}}`,
		`hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}`,
		`hostNetwork: true, c: {securityContext: {windowsOptions: {hostProcess: true}}}`,
		`<securityContext: {windowsOptions: {hostProcess: false}}|c: {securityContext: {windowsOptions: {hostProcess: false}}}>`,
		`securityContext: {<fsGroup: 5|runAsGroup: 5|supplementalGroups: [5]|seLinuxOptions: {level: s0}|fsGroupChangePolicy: Always|supplementalGroupsPolicy: Strict|seLinuxChangePolicy: Recursive>}`,
		`c: {securityContext: {<readOnlyRootFilesystem: true|runAsGroup: 5|procMount: Default|seLinuxOptions: {level: s0}>}}`,
		`<hostPID: true|hostUsers: true|shareProcessNamespace: false|resources: {limits: {cpu: "4"}}>`,
	},
	{ // privileges
		`c: {securityContext: {privileged: <true|true|false>}}`,
		`c: {securityContext: {allowPrivilegeEscalation: <false|false|true>}}`,
		`c: {securityContext: {capabilities: {<add|drop>: [<SYS_ADMIN|CAP_SYS_ADMIN|NET_RAW|ALL>]}}}`,
		`c: {securityContext: {<runAsUser: 0|runAsUser: 1000|runAsNonRoot: true>}}`,
		`securityContext: {<runAsUser: 0|runAsUser: 1000|runAsNonRoot: true>}`,
		`volumes: [{name: host, hostPath: {path: /mnt}}], c: {securityContext: {privileged: true}, volumeMounts: [{name: host, mountPath: /mnt, mountPropagation: Bidirectional}]}`,
	},
	{ // profiles
		`securityContext: {<seccompProfile|appArmorProfile>: {type: <RuntimeDefault|Unconfined|Localhost, localhostProfile: strict>}}`,
		`c: {securityContext: {<seccompProfile|appArmorProfile>: {type: <RuntimeDefault|Unconfined|Localhost, localhostProfile: strict>}}}`,
		`annotations: {seccomp.security.alpha.kubernetes.io/pod: <runtime/default|unconfined|localhost/strict>}`,
		`annotations: {container.<seccomp.security.alpha|apparmor.security.beta>.kubernetes.io/NAME: <runtime/default|unconfined|localhost/strict>}`,
		`os: {name: <linux|windows>}`,
	},
	{ // resources
		`c: {resources: {<requests|limits>: {cpu: <100m|500m|"2">}}}`,
		`c: {resources: {<requests|limits>: {memory: <64Mi|256Mi|1Gi>}}}`,
		`c: {resources: {requests: {memory: <64Mi|256Mi>}, limits: {memory: <256Mi|1Gi>}}}`,
		`resources: {<requests|limits>: {<cpu: 300m|cpu: "3"|memory: 128Mi|memory: 2Gi>}}`,
		`c: {resources: {limits: {memory: 256Mi, hugepages-2Mi: <2Mi|8Mi>}}}`,
		`resources: {limits: {memory: 2Gi, hugepages-2Mi: <4Mi|16Mi>}}`,
		`c: {resources: {<limits: {example.com/gpu: "1"}|requests: {example.com/gpu: "2"}, limits: {example.com/gpu: "2"}>}}`,
		`c: {resources: {<requests|limits>: {ephemeral-storage: <1Gi|2Gi>}}}`,
		`resourceClaims: [{name: gpu, <resourceClaimName|resourceClaimTemplateName>: gpu}], c: {resources: {claims: [{name: gpu<|, request: one>}]}}`,
	},
	{ // storage
		`volumes: [{name: <data|disk>, <emptyDir: {}|configMap: {name: settings}|persistentVolumeClaim: {claimName: disk}>}]`,
		`volumes: [{name: data, emptyDir: {}}], c: {volumeMounts: [{name: data, mountPath: <"/data"|"/dev/disk">}]}`,
		`volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}], c: {volumeMounts: [{name: disk, mountPath: <"/data"|"/disk">, readOnly: true}]}`,
		`volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}], c: {volumeDevices: [{name: disk, devicePath: <"/data"|"/dev/disk">}]}`,
		`volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], c: {volumeDevices: [{name: data, devicePath: /dev/disk}]}`,
		`volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]`,
		`volumes: [{name: claim, persistentVolumeClaim: {claimName: pod-data}}]`,
	},
	{ // probes, hooks and restarts
		`c: {<liveness|readiness|startup>Probe: {<tcpSocket: {port: 80}|httpGet: {port: 80}|exec: {command: [ok]}><|, periodSeconds: 10|, periodSeconds: 3>}}`,
		`c: {livenessProbe: {grpc: {port: 81}, terminationGracePeriodSeconds: 5}}`,
		`c: {lifecycle: {<preStop|postStart>: {<sleep: {seconds: 10}|sleep: {seconds: 25}|exec: {command: [ok]}>}}}`,
		`terminationGracePeriodSeconds: 90, c: {lifecycle: {preStop: {sleep: {seconds: 60}}}}`,
		`terminationGracePeriodSeconds: <0|5|20|30|90>`,
		`restartPolicy: <Always|Never|OnFailure>`,
		`c: {resizePolicy: [{resourceName: <cpu|memory>, restartPolicy: <NotRequired|RestartContainer>}]}`,
		`init: {restartPolicy: Always}`,
		`activeDeadlineSeconds: 60`,
	},
	{ // names and scheduling
		`dnsPolicy: <ClusterFirst|Default|ClusterFirstWithHostNet>`,
		`dnsPolicy: None, dnsConfig: {nameservers: [<192.0.2.1|192.0.2.2, 192.0.2.3, 192.0.2.4>]}`,
		`dnsConfig: {<searches: [shop.example]|options: [{name: ndots, value: "2"}]|options: [{name: ndots, value: "1"}]>}`,
		`schedulingGates: [{name: <quota|review>}]`,
		`nodeName: one`,
		`nodeSelector: {pool: <a|b>}`,
		`tolerations: [{key: <gpu|node.kubernetes.io/not-ready>, operator: Exists<|, effect: NoSchedule|, effect: NoExecute, tolerationSeconds: 20>}]`,
		`topologySpreadConstraints: [{topologyKey: zone, maxSkew: <1|2>, whenUnsatisfiable: <DoNotSchedule|ScheduleAnyway>}]`,
	},
	{ // what the API server fills in, and the environment
		`serviceAccountName: <default|builder|runner>`,
		`automountServiceAccountToken: <false|true>`,
		`priorityClassName: <low|high>`,
		`enableServiceLinks: <false|true>`,
		`imagePullSecrets: [{name: <registry|mirror>}]`,
		`c: {imagePullPolicy: <Always|IfNotPresent|Never>}`,
		`c: {env: [{name: <A|B|C>, value: <one|"$(A)"|"$(B)/$(C)">}]}`,
		`c: {env: [{name: <A|B>, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}`,
		`c: {envFrom: [{configMapRef: {name: <settings|flags>}}]}`,
	},
}

// ForgetNewerTraits leaves out the fields that Kubernetes 1.30 drops.
func ForgetNewerTraits() {
	newer := regexp.MustCompile(`hostnameOverride|hostUsers|procMount|(^|\|)resources:|resourceClaims|resizePolicy|supplementalGroupsPolicy|recursiveReadOnly`)
	for i := range themes {
		themes[i] = slices.DeleteFunc(themes[i], newer.MatchString)
	}
}
