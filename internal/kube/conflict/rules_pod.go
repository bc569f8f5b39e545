package conflict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var (
	onWindows = is("os.name", "windows")
	anyPod    = where("containers", func(*jsontree.Node) bool { return true })
)

// podRules follow Kubernetes' validation of a new Pod.
var podRules = []rule{
	func(j *judge) {
		if len(j.containers) == 0 && j.self.Node.IsFromTemplate() && !j.shape.IsBuiltin() {
			j.clash("the object has no pod template to fill in", j.holder, j.self)
		}
	},
	func(j *judge) { j.unique("another container has this name", slices.Values(j.containers), nameOf) },
	probesNeedAHandler,

	never("Windows does not have it", onWindows,
		set("hostUsers"), is("hostPID", "true"), is("hostIPC", "true"), set("shareProcessNamespace"), set("resources"),
		set("securityContext.appArmorProfile"), set("securityContext.seLinuxOptions"), set("securityContext.seLinuxChangePolicy"),
		set("securityContext.seccompProfile"), set("securityContext.fsGroup"), set("securityContext.fsGroupChangePolicy"),
		set("securityContext.sysctls"), set("securityContext.runAsUser"), set("securityContext.runAsGroup"),
		set("securityContext.supplementalGroups"), set("securityContext.supplementalGroupsPolicy")),
	neverInContainer("Windows does not have it", onWindows,
		set("securityContext.appArmorProfile"), set("securityContext.seLinuxOptions"), set("securityContext.seccompProfile"),
		set("securityContext.capabilities"), set("securityContext.readOnlyRootFilesystem"), set("securityContext.privileged"),
		set("securityContext.allowPrivilegeEscalation"), set("securityContext.procMount"),
		set("securityContext.runAsUser"), set("securityContext.runAsGroup"), not(is("lifecycle.stopSignal", "", "SIGKILL", "SIGTERM"))),
	never("Linux does not have it", is("os.name", "linux"), set("securityContext.windowsOptions")),
	neverInContainer("Linux does not have it", is("os.name", "linux"), set("securityContext.windowsOptions")),
	neverInContainer("a stop signal needs os.name", not(set("os.name")), set("lifecycle.stopSignal")),
	nodesRunTheSameOS,

	never("a user namespace rules out the host's namespaces", is("hostUsers", "false"),
		is("hostNetwork", "true"), is("hostPID", "true"), is("hostIPC", "true")),
	neverInContainer("a user namespace rules out devices", is("hostUsers", "false"), set("volumeDevices")),
	neverInContainer("an unmasked /proc needs hostUsers: false", not(is("hostUsers", "false")), is("securityContext.procMount", "Unmasked")),
	never("a Pod has the host's process namespace or a shared one", is("hostPID", "true"), is("shareProcessNamespace", "true")),
	never("hostnameOverride rules it out", set("hostnameOverride"), is("hostNetwork", "true"), is("setHostnameAsFQDN", "true")),
	hostProcessIsAllOrNone,
	sysctlsStayOffTheHost,
	portsAreFree,

	never("a Pod that has a node cannot wait for one", set("nodeName"), set("schedulingGates")),
	never("dnsPolicy None needs a name server", is("dnsPolicy", "None"), not(set("dnsConfig.nameservers"))),
	func(j *judge) {
		j.clash("it comes from the priority class: set priorityClassName", j.self.at("priority"))
		j.clash("it comes from the priority class: set priorityClassName", j.self.at("preemptionPolicy"))
	},
	never("the class would have to agree with the Pod", set("priorityClassName"), set("priority"), set("preemptionPolicy")),

	neverTogether("a privileged container can always escalate", is("securityContext.privileged", "true"),
		is("securityContext.allowPrivilegeEscalation", "false")),
	capabilitiesAgree,
	rootIsNotNonRoot,
	profilesMatchAnnotations,

	plainInitContainersOnlyRun,
	neverTogether("restart rules need the container's restartPolicy", not(set("restartPolicy")), set("restartPolicyRules")),
	neverInContainer("a Pod that never restarts cannot restart to resize", is("restartPolicy", "Never"), restartsToResize),
	neverInContainer("this probe does not take it", anyPod, set("readinessProbe.terminationGracePeriodSeconds"),
		not(is("livenessProbe.successThreshold", "", "0", "1")), not(is("startupProbe.successThreshold", "", "0", "1"))),
	hooksEndInTime,

	claimsAreNotEphemeralOnes,
	mountsHaveVolumes,
	devicesHaveVolumes,
	envFilesHaveVolumes,
	resourceClaimsExist,
	resourcesAgree,
	containersFitThePod,
}

var (
	probes           = []string{"livenessProbe", "readinessProbe", "startupProbe"}
	restartsToResize = where("resizePolicy", func(policies *jsontree.Node) bool {
		return slices.ContainsFunc(policies.Items(), func(policy *jsontree.Node) bool {
			return policy.Get("restartPolicy").Text() == "RestartContainer"
		})
	})
)

// probesNeedAHandler lets a template give timings to whichever probes there are.
func probesNeedAHandler(j *judge) {
	for _, container := range j.containers {
		for _, name := range probes {
			probe := container.at(name)
			if probe.Node.IsFromTemplate() && !slices.ContainsFunc(kube.ProbeHandlers, func(handler string) bool { return probe.Get(handler) != nil }) {
				j.clash(silently, probe)
			}
		}
	}
}

func plainInitContainersOnlyRun(j *judge) {
	const why = "an init container takes it only with restartPolicy: Always"
	for _, container := range j.containers[:j.inits] {
		if policy := container.at("restartPolicy"); !policy.is("Always") {
			j.never(why, container, container, not(is("restartPolicy", "Always")),
				[]condition{set("lifecycle"), set(probes[0]), set(probes[1]), set(probes[2]), restartsToResize})
		}
	}
}

func hooksEndInTime(j *judge) {
	grace := j.self.at("terminationGracePeriodSeconds")
	limit, ok := grace.Int()
	if !ok {
		limit = 30
	}
	for _, container := range j.containers {
		for _, hook := range container.Get("lifecycle").Members() {
			if seconds, ok := hook.Value.At("sleep", "seconds").Int(); ok && seconds > limit {
				j.clash("the hook would sleep past the grace period", container.at("lifecycle", hook.Key), grace)
			}
		}
	}
}

// nodesRunTheSameOS goes beyond validation: a kubelet refuses a Pod for another system.
func nodesRunTheSameOS(j *judge) {
	wanted, selected := j.self.at("os", "name"), j.self.at("nodeSelector", "kubernetes.io/os")
	if !wanted.IsNull() && !selected.IsNull() && wanted.Text() != selected.Text() {
		j.clash("the Pod and its node would have different systems", selected, wanted)
	}
}

var ipcSysctls = []string{"kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."}

func sysctlsStayOffTheHost(j *judge) {
	for sysctl := range j.self.at("securityContext", "sysctls").items() {
		name := strings.ReplaceAll(nameOf(sysctl), "/", ".")
		var shared ref
		if strings.HasPrefix(name, "net.") {
			shared = j.self.at("hostNetwork")
		} else if slices.ContainsFunc(ipcSysctls, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			shared = j.self.at("hostIPC")
		}
		if shared.IsTrue() {
			j.clash("the sysctl would be set on the host", sysctl, shared)
		}
	}
}

func portsAreFree(j *judge) {
	hostNetwork := j.self.at("hostNetwork")
	if !hostNetwork.Node.IsTouched() && !slices.ContainsFunc(j.containers, func(c ref) bool { return c.Get("ports").IsTouched() }) {
		return
	}
	var taken map[string]ref
	for i, container := range j.containers {
		j.unique("another port has this name", container.at("ports").items(), nameOf)
		if i <= j.inits { // init containers run one at a time
			taken = map[string]ref{}
		}
		for port := range container.at("ports").items() {
			number, cause := port.at("hostPort"), ref{}
			if hostNetwork.IsTrue() && number.is("", "0") {
				number, cause = port.at("containerPort"), hostNetwork
			}
			if hostNetwork.IsTrue() && i >= j.inits && number.Text() != port.Get("containerPort").Text() {
				j.clash("on the host's network, hostPort must be containerPort", port, hostNetwork)
			}
			if number.is("", "0") {
				continue
			}
			key := cmp.Or(port.Get("protocol").Text(), "TCP") + "/" + port.Get("hostIP").Text() + "/" + number.Text()
			if first, ok := taken[key]; ok {
				j.clash("port "+number.Text()+" of the host is taken", port, first, cause.or(hostNetworkIfUsed(first, hostNetwork)))
			} else {
				taken[key] = port
			}
		}
	}
}

func hostNetworkIfUsed(port, hostNetwork ref) ref {
	if port.at("hostPort").is("", "0") {
		return hostNetwork
	}
	return ref{}
}

func claimsAreNotEphemeralOnes(j *judge) {
	volumes := j.self.at("volumes")
	claims := func(volume *jsontree.Node) bool {
		return volume.IsTouched() && (volume.Get("persistentVolumeClaim") != nil || volume.Get("ephemeral") != nil)
	}
	if !volumes.Node.IsTouched() || !slices.ContainsFunc(volumes.Items(), claims) {
		return
	}
	for volume := range volumes.items() {
		claim := volume.At("persistentVolumeClaim", "claimName").Text()
		if name, ok := strings.CutPrefix(claim, nameOf(j.metadata)+"-"); ok {
			if other := named(volumes, name); other.Get("ephemeral") != nil {
				j.clash("an ephemeral volume makes a claim of this name", volume, other)
			}
		}
	}
}

func mountsHaveVolumes(j *judge) {
	volumes := map[string]bool{}
	for _, volume := range j.self.Get("volumes").Items() {
		volumes[volume.TextOf("name")] = true
	}
	for _, container := range j.containers {
		if !container.Get("volumeMounts").IsTouched() && !container.Get("securityContext").IsTouched() {
			continue
		}
		for mount := range container.at("volumeMounts").items() {
			if !mount.Node.IsFromTemplate() {
				continue
			}
			name := nameOf(mount)
			privileged := container.at("securityContext", "privileged")
			switch {
			case !volumes[name] && !slices.Contains(j.ClaimedVolumes, name):
				j.clash("the Pod has no volume "+name, mount)
			case mount.at("mountPropagation").is("Bidirectional") && !privileged.IsTrue():
				j.clash("bidirectional propagation needs a privileged container", mount, privileged)
			}
		}
	}
}

func devicesHaveVolumes(j *judge) {
	for _, container := range j.containers {
		for device := range container.at("volumeDevices").items() {
			volume := named(j.self.at("volumes"), nameOf(device))
			if volume.Get("persistentVolumeClaim") == nil && volume.Get("ephemeral") == nil && !slices.Contains(j.ClaimedVolumes, nameOf(device)) {
				j.clash("a device needs a claim as its volume", device, volume)
			}
			for mount := range container.at("volumeMounts").items() {
				if nameOf(mount) == nameOf(device) || mount.Get("mountPath").Text() == device.Get("devicePath").Text() {
					j.clash("a mount and a device cannot share a volume or a path", mount, device)
				}
			}
		}
	}
}

func envFilesHaveVolumes(j *judge) {
	for _, container := range j.containers {
		if env := container.at("env"); env.Node.IsTouched() {
			for entry := range env.items() {
				if !entry.Node.IsFromTemplate() {
					continue
				}
				if name := entry.At("valueFrom", "fileKeyRef", "volumeName").Text(); name != "" && named(j.self.at("volumes"), name).Get("emptyDir") == nil {
					j.clash("the Pod has no emptyDir volume "+name, entry)
				}
			}
		}
	}
}
