package conflict

import (
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// effective is a container's security setting, or else the Pod's.
func (s *scope) effective(container ref, keys ...string) ref {
	return container.at("securityContext").at(keys...).or(s.self.at("securityContext").at(keys...))
}

// rootIsNotNonRoot goes beyond validation: a kubelet would not start the container.
func rootIsNotNonRoot(s *scope) {
	for _, container := range s.containers {
		if user := s.effective(container, "runAsUser"); user.is("0") {
			if nonRoot := s.effective(container, "runAsNonRoot"); nonRoot.node.IsTrue() {
				s.conflict("user 0 is root", nonRoot, user)
			}
		}
	}
}

func capabilityName(item ref) string {
	return strings.TrimPrefix(strings.ToUpper(item.node.Text()), "CAP_")
}

func capabilitiesAgree(s *scope) {
	for _, container := range s.containers {
		security := container.at("securityContext")
		for added := range security.at("capabilities", "add").items() {
			name := capabilityName(added)
			if escalation := security.at("allowPrivilegeEscalation"); name == "SYS_ADMIN" && escalation.node.IsFalse() {
				s.conflict("a container with SYS_ADMIN can always escalate", escalation, added)
			}
			for dropped := range security.at("capabilities", "drop").items() {
				if capabilityName(dropped) == name {
					s.conflict("a capability is either added or dropped", dropped, added)
				}
			}
		}
	}
}

func hostProcessIsAllOrNone(s *scope) {
	pod := s.self.at("securityContext", "windowsOptions", "hostProcess")
	var on, off ref
	anyOff := false
	for _, container := range s.containers {
		own := container.at("securityContext", "windowsOptions", "hostProcess")
		if !own.node.IsNull() && !pod.node.IsNull() && own.node.IsTrue() != pod.node.IsTrue() {
			s.conflict("the Pod and its containers must agree on hostProcess", own, pod)
			return
		}
		// Of several, keep the object's own, which cannot be the one to go.
		if setting := own.or(pod); !setting.node.IsTrue() {
			if !anyOff || !container.node.IsFromTemplate() {
				off, anyOff = setting.or(container), true
			}
		} else if on.node == nil || !setting.node.IsFromTemplate() {
			on = setting
		}
	}
	if on.node == nil {
		return
	}
	switch network := s.self.at("hostNetwork"); {
	case anyOff:
		s.conflict("either every container is a host process or none is", off, on)
	case !network.node.IsTrue():
		s.conflict("a host process needs hostNetwork", on, network)
	}
}

const (
	appArmorPrefix    = "container.apparmor.security.beta.kubernetes.io/"
	seccompPrefix     = "container.seccomp.security.alpha.kubernetes.io/"
	seccompOfThePod   = "seccomp.security.alpha.kubernetes.io/pod"
	profilesMustAgree = "a profile's annotation and its field must agree"
)

// profilesMatchAnnotations covers the annotations that came before the seccomp and AppArmor fields.
func profilesMatchAnnotations(s *scope) {
	annotations := s.metadata.at("annotations")
	for _, member := range annotations.node.Members() {
		if !strings.Contains(member.Key, ".security.") {
			continue
		}
		annotation := annotations.at(member.Key)
		var profile ref
		if name, ok := strings.CutPrefix(member.Key, appArmorPrefix); ok {
			container := s.container(name)
			if container.node.IsNull() {
				s.conflict("the Pod has no container "+name, annotation)
				continue
			}
			// Kubernetes copies the annotation into a container that has no profile of its own. It does so
			// only in a Pod, so in a built-in workload the pod template's profile must agree as well.
			profile = container.at("securityContext", "appArmorProfile")
			// In a Pod, that copy must not displace the profile that the author set for all containers.
			effective := s.effective(container, "appArmorProfile")
			isAuthors := container.node.IsOwn() && effective.node.IsOwn()
			if isWorkload := s.shape.IsBuiltin() && s.shape.Kind() != "Pod"; isWorkload || isAuthors || annotation.is("") {
				profile = effective
			}
		} else if name, ok := strings.CutPrefix(member.Key, seccompPrefix); ok {
			profile = s.container(name).at("securityContext", "seccompProfile")
		} else if member.Key == seccompOfThePod {
			profile = s.self.at("securityContext", "seccompProfile")
		}
		if !profile.node.IsNull() && !spells(annotation.node.Text(), profile.node) {
			s.conflict(profilesMustAgree, profile, annotation)
		}
	}
}

func (s *scope) container(name string) ref {
	return named(s.self.at("containers"), name).or(named(s.self.at("initContainers"), name))
}

// spells reports whether an annotation names the same profile as a field.
func spells(annotation string, profile *jsontree.Node) bool {
	switch profile.Get("type").Text() {
	case "Unconfined":
		return annotation == "unconfined"
	case "RuntimeDefault":
		return annotation == "runtime/default" || annotation == "docker/default"
	}
	return annotation == "localhost/"+profile.Get("localhostProfile").Text()
}
