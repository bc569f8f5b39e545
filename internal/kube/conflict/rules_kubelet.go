package conflict

import (
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// The rules in this file go beyond validation. The API server would accept the Pod, and a kubelet
// would then ignore a value of the author's, or never get the container to run.

// privilegeKeepsTheAuthorsLimits leaves out privileged, under which a runtime grants every capability
// and applies no profile.
func privilegeKeepsTheAuthorsLimits(s *scope) {
	const reason = "it would lift a limit that the object sets"
	for _, container := range s.containers {
		if !container.node.IsEdited() {
			continue
		}
		privileged := container.at("securityContext", "privileged")
		if !privileged.node.IsFromTemplate() || !privileged.node.IsTrue() {
			continue
		}
		for dropped := range container.at("securityContext", "capabilities", "drop").items() {
			if dropped.node.IsOwn() {
				s.conflict(reason, privileged, dropped)
			}
		}
		for _, name := range []string{"seccompProfile", "appArmorProfile"} {
			if profile := s.effective(container, name); profile.node.IsOwn() && !profile.at("type").is("", "Unconfined") {
				s.conflict(reason, privileged, profile)
			}
		}
	}
}

// containersRestartAsThePodSays keeps the author's containers under the Pod's restart policy. Always
// is the default, so it is not known to be the author's choice.
func containersRestartAsThePodSays(s *scope) {
	pod := s.self.at("restartPolicy")
	if !pod.node.IsOwn() || pod.is("", "Always") {
		return
	}
	for container := range s.self.at("containers").items() {
		if policy := container.at("restartPolicy"); container.node.IsOwn() && !policy.is("", pod.node.Text()) {
			s.conflict("it would replace the Pod's own restart policy", policy, pod)
		}
	}
}

func hostnameStaysTheAuthors(s *scope) {
	if override := s.self.at("hostnameOverride"); override.node.IsFromTemplate() {
		if hostname := s.self.at("hostname"); hostname.node.IsOwn() && !hostname.is("") {
			s.conflict("it would replace the Pod's own hostname", override, hostname)
		}
	}
}

// namedPortsExist leaves out a probe or a hook that would always fail: a kubelet looks for a port's
// name in the same container only.
func namedPortsExist(s *scope) {
	for _, container := range s.containers {
		if !container.node.IsTouched() {
			continue
		}
		for _, name := range probes {
			s.namedPortExists(container, container.at(name))
		}
		s.namedPortExists(container, container.at("lifecycle", "postStart"))
		s.namedPortExists(container, container.at("lifecycle", "preStop"))
	}
}

func (s *scope) namedPortExists(container, action ref) {
	if !action.node.IsFromTemplate() {
		return
	}
	port := action.at("httpGet", "port").or(action.at("tcpSocket", "port")).node
	if port.Kind() != jsontree.String {
		return
	}
	if _, err := strconv.Atoi(port.Text()); err != nil && named(container.at("ports"), port.Text()).node == nil {
		s.conflict("the container has no port named "+port.Text(), action)
	}
}
