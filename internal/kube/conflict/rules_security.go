package conflict

import (
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// effective is a container's security setting, or else the Pod's.
func (j *judge) effective(container ref, keys ...string) ref {
	return container.at("securityContext").at(keys...).or(j.self.at("securityContext").at(keys...))
}

// rootIsNotNonRoot goes beyond validation: a kubelet would not start the container.
func rootIsNotNonRoot(j *judge) {
	for _, container := range j.containers {
		if user := j.effective(container, "runAsUser"); user.is("0") {
			if nonRoot := j.effective(container, "runAsNonRoot"); nonRoot.IsTrue() {
				j.clash("user 0 is root", nonRoot, user)
			}
		}
	}
}

func capabilityName(item ref) string { return strings.TrimPrefix(strings.ToUpper(item.Text()), "CAP_") }

func capabilitiesAgree(j *judge) {
	for _, container := range j.containers {
		security := container.at("securityContext")
		for added := range security.at("capabilities", "add").items() {
			name := capabilityName(added)
			if escalation := security.at("allowPrivilegeEscalation"); name == "SYS_ADMIN" && escalation.IsFalse() {
				j.clash("a container with SYS_ADMIN can always escalate", escalation, added)
			}
			for dropped := range security.at("capabilities", "drop").items() {
				if capabilityName(dropped) == name {
					j.clash("a capability is either added or dropped", dropped, added)
				}
			}
		}
	}
}

func hostProcessIsAllOrNone(j *judge) {
	pod := j.self.at("securityContext", "windowsOptions", "hostProcess")
	var on, off ref
	anyOff := false
	for _, container := range j.containers {
		own := container.at("securityContext", "windowsOptions", "hostProcess")
		if !own.IsNull() && !pod.IsNull() && own.IsTrue() != pod.IsTrue() {
			j.clash("the Pod and its containers must agree on hostProcess", own, pod)
			return
		}
		// Of several, keep the object's own, which cannot be the one to go.
		if setting := own.or(pod); !setting.IsTrue() {
			if !anyOff || !container.Node.IsFromTemplate() {
				off, anyOff = setting.or(container), true
			}
		} else if on.Node == nil || !setting.Node.IsFromTemplate() {
			on = setting
		}
	}
	switch network := j.self.at("hostNetwork"); {
	case on.Node == nil:
	case anyOff:
		j.clash("either every container is a host process or none is", off, on)
	case !network.IsTrue():
		j.clash("a host process needs hostNetwork", on, network)
	}
}

const (
	appArmorPrefix   = "container.apparmor.security.beta.kubernetes.io/"
	seccompPrefix    = "container.seccomp.security.alpha.kubernetes.io/"
	seccompOfThePod  = "seccomp.security.alpha.kubernetes.io/pod"
	whyProfilesAgree = "a profile's annotation and its field must agree"
)

// profilesMatchAnnotations covers the annotations that came before the seccomp and AppArmor fields.
func profilesMatchAnnotations(j *judge) {
	annotations := j.metadata.at("annotations")
	for _, member := range annotations.Members() {
		if !strings.Contains(member.Key, ".security.") {
			continue
		}
		annotation := annotations.at(member.Key)
		var profile ref
		if name, ok := strings.CutPrefix(member.Key, appArmorPrefix); ok {
			container := j.container(name)
			if container.IsNull() {
				j.clash("the Pod has no container "+name, annotation)
				continue
			}
			// Kubernetes copies the annotation into a container that has no profile of its own.
			profile = container.at("securityContext", "appArmorProfile")
			if annotation.is("") {
				profile = j.effective(container, "appArmorProfile")
			}
		} else if name, ok := strings.CutPrefix(member.Key, seccompPrefix); ok {
			profile = j.container(name).at("securityContext", "seccompProfile")
		} else if member.Key == seccompOfThePod {
			profile = j.self.at("securityContext", "seccompProfile")
		}
		if !profile.IsNull() && !spells(annotation.Text(), profile.Node) {
			j.clash(whyProfilesAgree, profile, annotation)
		}
	}
}

func (j *judge) container(name string) ref {
	return named(j.self.at("containers"), name).or(named(j.self.at("initContainers"), name))
}

func spells(annotation string, profile *jsontree.Node) bool {
	switch profile.Get("type").Text() {
	case "Unconfined":
		return annotation == "unconfined"
	case "RuntimeDefault":
		return annotation == "runtime/default" || annotation == "docker/default"
	}
	return annotation == "localhost/"+profile.Get("localhostProfile").Text()
}
