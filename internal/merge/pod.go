package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// podSpec is the pod spec that the walk is inside. It is zero outside one.
type podSpec struct {
	own   *jsontree.Node
	parts []part
	// depth is the length of the path to it.
	depth int
}

// podSpec is members for a pod spec, where what a container gets also depends on the Pod around it.
func (m *merger) podSpec(own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	m.pod = podSpec{own: own, parts: parts, depth: len(m.path)}
	merged := m.separateVolumes(m.members(own, parts, shape), shape)
	m.pod = podSpec{}
	return merged
}

// inheritedSecurity holds the security fields that a container takes from its Pod unless it has its
// own. Each lists the Pod's fields that a kubelet ignores once the container has it.
// hostProcess is not here, because the two levels must agree on it, which is a conflict rule.
var inheritedSecurity = map[kube.FieldID][]string{
	{Owner: containerSecurity, Name: "runAsUser"}:       {"runAsUser"},
	{Owner: containerSecurity, Name: "runAsGroup"}:      {"runAsGroup"},
	{Owner: containerSecurity, Name: "runAsNonRoot"}:    {"runAsNonRoot"},
	{Owner: containerSecurity, Name: "seccompProfile"}:  {"seccompProfile"},
	{Owner: containerSecurity, Name: "appArmorProfile"}: {"appArmorProfile"},
	{Owner: containerSecurity, Name: "seLinuxOptions"}:  {"seLinuxOptions"},

	{Owner: windowsOptions, Name: "runAsUserName"}:          {"runAsUserName"},
	{Owner: windowsOptions, Name: "gmsaCredentialSpec"}:     {"gmsaCredentialSpec", "gmsaCredentialSpecName"},
	{Owner: windowsOptions, Name: "gmsaCredentialSpecName"}: {"gmsaCredentialSpec", "gmsaCredentialSpecName"},
}

const (
	containerSecurity = "core/v1.SecurityContext"
	windowsOptions    = "core/v1.WindowsSecurityContextOptions"
)

// inheritsFromPod reports whether the walk is at a field of one of the author's containers that
// would displace what the author set on the Pod.
func (m *merger) inheritsFromPod(field kube.FieldID) bool {
	if field.Owner != containerSecurity && field.Owner != windowsOptions || m.pod.own == nil {
		return false
	}
	// In a container, the path goes on from the pod spec as: list, item, securityContext, and so on.
	inPod := m.path[m.pod.depth:]
	if container := inPod[1].Item; container == nil || !container.IsOwn() {
		return false
	}
	parent := inPod[2 : len(inPod)-1]
	return slices.ContainsFunc(inheritedSecurity[field], func(key string) bool {
		return m.isSetOnPod(parent.With(key), inPod[0].Key == "ephemeralContainers")
	})
}

// isSetOnPod reports whether the pod spec has a value at this path that no template gave it.
func (m *merger) isSetOnPod(path kube.Path, forDebugContainer bool) bool {
	value := authorship.Follow(m.pod.own, path)
	if value.IsNull() || value.IsFromTemplate() || !value.IsScalar() && value.Len() == 0 {
		return false
	}
	if !value.IsOwn() || !m.author.CameFromAdmission(slices.Concat(m.path[:m.pod.depth], path)) {
		return true
	}
	// The value is from our own first call if a template has it too. Otherwise another webhook set it,
	// perhaps on the author's behalf. For a debug container the templates' values are not at hand.
	return !forDebugContainer && !slices.ContainsFunc(m.pod.parts, func(p part) bool {
		return jsontree.Equal(authorship.Follow(p.node, path), value)
	})
}
