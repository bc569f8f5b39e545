package conflict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var (
	onWindows  = is("os.name", "windows")
	inEveryPod = where("containers", func(*jsontree.Node) bool { return true })
)

// podRules follow Kubernetes' validation of a new Pod, and then what its scheduler and kubelet ask.
var podRules = []rule{
	ruleFunc(podTemplateHasContainers),
	ruleFunc(containerNamesAreUnique),
	ruleFunc(debugContainersAreLimited),
	ruleFunc(probesNeedAHandler),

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

	never("a Pod that has a node cannot wait for one", set("nodeName"), set("schedulingGates")),
	ruleFunc(schedulerIsNotSkipped),
	ruleFunc(boundPodsKeepTheirNode),
	ruleFunc(labelKeysFitTheirSelector),
	ruleFunc(ownTermsKeepTheirPods),
	ruleFunc(someNodeCanFit),
	ruleFunc(togetherIsNotApart),
	ruleFunc(replicasHaveRoom),

	never("a user namespace rules out the host's namespaces", is("hostUsers", "false"),
		is("hostNetwork", "true"), is("hostPID", "true"), is("hostIPC", "true")),
	neverInContainer("a user namespace rules out devices", is("hostUsers", "false"), set("volumeDevices")),
	neverInContainer("an unmasked /proc needs hostUsers: false", not(is("hostUsers", "false")), is("securityContext.procMount", "Unmasked")),
	never("a Pod has the host's process namespace or a shared one", is("hostPID", "true"), is("shareProcessNamespace", "true")),
	never("hostnameOverride rules it out", set("hostnameOverride"), is("hostNetwork", "true"), is("setHostnameAsFQDN", "true")),
	ruleFunc(hostnameStaysTheAuthors),
	ruleFunc(hostProcessIsAllOrNone),
	ruleFunc(sysctlsStayOffTheHost),
	ruleFunc(portsAreFree),

	never("dnsPolicy None needs a name server", is("dnsPolicy", "None"), not(set("dnsConfig.nameservers"))),
	ruleFunc(priorityComesFromTheClass),
	never("the class would have to agree with the Pod", set("priorityClassName"), set("priority"), set("preemptionPolicy")),
	never("a Pod in a scheduling group has no eviction responders", set("schedulingGroup"), set("evictionResponders")),
	ruleFunc(evictionRespondersFit),

	ruleFunc(privilegeKeepsTheAuthorsLimits),
	neverTogether("a privileged container can always escalate", is("securityContext.privileged", "true"),
		is("securityContext.allowPrivilegeEscalation", "false")),
	ruleFunc(capabilitiesAgree),
	ruleFunc(rootIsNotNonRoot),
	ruleFunc(profilesMatchAnnotations),

	neverTogetherInInit("an init container takes it only with restartPolicy: Always", not(is("restartPolicy", "Always")),
		set("lifecycle"), set("livenessProbe"), set("readinessProbe"), set("startupProbe"), restartsToResize),
	ruleFunc(containersRestartAsThePodSays),
	ruleFunc(sidecarsHaveNoRestartRules),
	neverTogether("restart rules need the container's restartPolicy", not(set("restartPolicy")), set("restartPolicyRules")),
	neverInContainer("a Pod that never restarts cannot restart to resize", is("restartPolicy", "Never"), restartsToResize),
	neverInContainer("this probe does not take it", inEveryPod, set("readinessProbe.terminationGracePeriodSeconds"),
		not(is("livenessProbe.successThreshold", "", "0", "1")), not(is("startupProbe.successThreshold", "", "0", "1"))),
	ruleFunc(hooksEndInTime),
	ruleFunc(namedPortsExist),

	ruleFunc(claimsAreNotEphemeralOnes),
	ruleFunc(mountsHaveVolumes),
	ruleFunc(devicesHaveVolumes),
	ruleFunc(envFilesHaveVolumes),
	ruleFunc(resourceClaimsExist),
	ruleFunc(resourcesAgree),
	ruleFunc(containersFitThePod),
}

// podTemplateHasContainers leaves out a pod template that a template made in a custom kind, and only meant to fill in.
func podTemplateHasContainers(s *scope) {
	if len(s.containers) == 0 && s.self.node.IsFromTemplate() && !s.shape.IsBuiltin() {
		s.conflict("the object has no pod template to fill in", s.parent, s.self)
	}
}

func containerNamesAreUnique(s *scope) {
	s.unique("another container has this name", slices.Values(s.containers), nameOf)
}

func debugContainersAreLimited(s *scope) {
	for container := range s.self.at("ephemeralContainers").items() {
		for _, field := range kube.NotInDebugContainer {
			s.conflict("an ephemeral container cannot have it", container.at(field))
		}
		for mount := range container.at("volumeMounts").items() {
			for _, field := range kube.NotInDebugMount {
				// The whole mount goes if it can, since without the field it would show more of the volume.
				if part := mount.at(field); !part.is("") {
					s.conflict("an ephemeral container cannot mount part of a volume", mount, part)
				}
			}
		}
		if target := container.at("targetContainerName"); !target.is("") && s.container(target.node.Text()).node.IsNull() {
			s.conflict("the Pod has no container "+target.node.Text(), target)
		}
	}
}

// evictionRespondersFit leaves out the responders past the limit. The templates' come last in the list.
func evictionRespondersFit(s *scope) {
	const limit = 10
	position := 0
	for responder := range s.self.at("evictionResponders").items() {
		if position++; position > limit {
			s.conflict("a Pod has at most 10 eviction responders", responder)
		}
	}
}

func priorityComesFromTheClass(s *scope) {
	s.conflict("it comes from the priority class: set priorityClassName", s.self.at("priority"))
	s.conflict("it comes from the priority class: set priorityClassName", s.self.at("preemptionPolicy"))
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
func probesNeedAHandler(s *scope) {
	for _, container := range s.containers {
		for _, name := range probes {
			probe := container.at(name)
			if probe.node.IsFromTemplate() && !slices.ContainsFunc(kube.ProbeHandlers, func(handler string) bool { return probe.node.Get(handler) != nil }) {
				s.conflict(noWarning, probe)
			}
		}
	}
}

// sidecarsHaveNoRestartRules is validation up to Kubernetes 1.35. Later versions take rules on a
// sidecar for the sake of the action RestartAllContainers. Without that action they change nothing
// there, so leaving them out is right in every version.
func sidecarsHaveNoRestartRules(s *scope) {
	restartsAll := func(rule *jsontree.Node) bool { return rule.TextOf("action") == "RestartAllContainers" }
	for _, container := range s.containers[:s.initCount] {
		rules := container.at("restartPolicyRules")
		if rules.node.Len() > 0 && container.at("restartPolicy").is("Always") && !slices.ContainsFunc(rules.node.Items(), restartsAll) {
			s.conflict("a sidecar always restarts, and takes no rules for that", rules)
		}
	}
}

func hooksEndInTime(s *scope) {
	grace := s.self.at("terminationGracePeriodSeconds")
	limit := intOr(grace, 30)
	for _, container := range s.containers {
		for _, hook := range container.node.Get("lifecycle").Members() {
			if seconds, ok := hook.Value.At("sleep", "seconds").Int(); ok && seconds > limit {
				s.conflict("the hook would sleep past the grace period", container.at("lifecycle", hook.Key), grace)
			}
		}
	}
}

var ipcSysctls = []string{"kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."}

func sysctlsStayOffTheHost(s *scope) {
	for sysctl := range s.self.at("securityContext", "sysctls").items() {
		name := strings.ReplaceAll(nameOf(sysctl), "/", ".")
		var shared ref
		if strings.HasPrefix(name, "net.") {
			shared = s.self.at("hostNetwork")
		} else if slices.ContainsFunc(ipcSysctls, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			shared = s.self.at("hostIPC")
		}
		if shared.node.IsTrue() {
			s.conflict("the sysctl would be set on the host", sysctl, shared)
		}
	}
}

func portsAreFree(s *scope) {
	hostNetwork := s.self.at("hostNetwork")
	if !hostNetwork.node.IsTouched() && !slices.ContainsFunc(s.containers, func(c ref) bool { return c.node.Get("ports").IsTouched() }) {
		return
	}
	var taken map[string]ref
	for i, container := range s.containers {
		s.unique("another port has this name", container.at("ports").items(), nameOf)
		if i <= s.initCount { // Init containers run one at a time, so each has every port to itself.
			taken = map[string]ref{}
		}
		for port := range container.at("ports").items() {
			number, cause := port.at("hostPort"), ref{}
			if hostNetwork.node.IsTrue() && number.is("", "0") {
				number, cause = port.at("containerPort"), hostNetwork
			}
			if hostNetwork.node.IsTrue() && i >= s.initCount && number.node.Text() != port.node.Get("containerPort").Text() {
				s.conflict("on the host's network, hostPort must be containerPort", port, hostNetwork)
			}
			if number.is("", "0") {
				continue
			}
			key := cmp.Or(port.node.Get("protocol").Text(), "TCP") + "/" + port.node.Get("hostIP").Text() + "/" + number.node.Text()
			if first, ok := taken[key]; ok {
				s.conflict("port "+number.node.Text()+" of the host is taken", port, first, cause.or(hostNetworkIfUsed(first, hostNetwork)))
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

func claimsAreNotEphemeralOnes(s *scope) {
	volumes := s.self.at("volumes")
	claims := func(volume *jsontree.Node) bool {
		return volume.IsTouched() && (volume.Get("persistentVolumeClaim") != nil || volume.Get("ephemeral") != nil)
	}
	if !volumes.node.IsTouched() || !slices.ContainsFunc(volumes.node.Items(), claims) {
		return
	}
	for volume := range volumes.items() {
		claim := volume.node.At("persistentVolumeClaim", "claimName").Text()
		if name, ok := strings.CutPrefix(claim, nameOf(s.metadata)+"-"); ok {
			if other := named(volumes, name); other.node.Get("ephemeral") != nil {
				s.conflict("an ephemeral volume makes a claim of this name", volume, other)
			}
		}
	}
}

func mountsHaveVolumes(s *scope) {
	volumes := map[string]bool{}
	for _, volume := range s.self.node.Get("volumes").Items() {
		volumes[volume.TextOf("name")] = true
	}
	for _, container := range s.containers {
		if !container.node.Get("volumeMounts").IsTouched() && !container.node.Get("securityContext").IsTouched() {
			continue
		}
		for mount := range container.at("volumeMounts").items() {
			if !mount.node.IsFromTemplate() {
				continue
			}
			name := nameOf(mount)
			privileged := container.at("securityContext", "privileged")
			switch {
			case !volumes[name] && !slices.Contains(s.resolver.claimedVolumes, name):
				s.conflict("the Pod has no volume "+name, mount)
			case mount.at("mountPropagation").is("Bidirectional") && !privileged.node.IsTrue():
				s.conflict("bidirectional propagation needs a privileged container", mount, privileged)
			}
		}
	}
}

func devicesHaveVolumes(s *scope) {
	for _, container := range s.containers {
		if container.node.Get("volumeDevices") == nil {
			continue
		}
		s.unique("a volume can be only one device of a container", container.at("volumeDevices").items(), nameOf)
		for device := range container.at("volumeDevices").items() {
			volume := named(s.self.at("volumes"), nameOf(device))
			if volume.node.Get("persistentVolumeClaim") == nil && volume.node.Get("ephemeral") == nil && !slices.Contains(s.resolver.claimedVolumes, nameOf(device)) {
				s.conflict("a device needs a claim as its volume", device, volume)
			}
			for mount := range container.at("volumeMounts").items() {
				if nameOf(mount) == nameOf(device) || mount.node.Get("mountPath").Text() == device.node.Get("devicePath").Text() {
					s.conflict("a mount and a device cannot share a volume or a path", mount, device)
				}
			}
		}
	}
}

func envFilesHaveVolumes(s *scope) {
	for _, container := range s.containers {
		if env := container.at("env"); env.node.IsTouched() {
			for entry := range env.items() {
				if !entry.node.IsFromTemplate() {
					continue
				}
				if name := entry.node.At("valueFrom", "fileKeyRef", "volumeName").Text(); name != "" && named(s.self.at("volumes"), name).node.Get("emptyDir") == nil {
					s.conflict("the Pod has no emptyDir volume "+name, entry)
				}
			}
		}
	}
}
