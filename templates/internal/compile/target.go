package compile

import (
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/internal/suggest"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// CanTarget reports whether templates can change the objects of an API group. The API server sends
// webhook configurations to no webhook, and a template for Undercoat's own kinds could block its repair.
func CanTarget(group string) bool {
	return group != "admissionregistration.k8s.io" && group != v1alpha1.GroupVersion.Group
}

func (c *compiler) checkTarget() {
	t, at := c.template, []string{"spec", "target"}
	// Kubernetes requires a dot in the group of a CRD.
	mayBeCustom := strings.Contains(t.Target.Group, ".")
	switch {
	case t.Target.Kind == "":
		c.report(at, "has no kind: give one, or leave target out for Pods")
	case t.Key.IsTenant() && t.Target != kube.Pod && c.settings.Sandboxes[t.Target] == nil:
		c.report(at, "a BaseTemplate may target only Pods and sandboxes: for %s, use a %s", t.Target, source.ClusterKind)
	case !CanTarget(t.Target.Group):
		c.report(at, "objects of the group %s cannot be templated: choose another kind", t.Target.Group)
	case t.Kind == nil && !mayBeCustom:
		c.report(at, "%s is no built-in kind: %s", t.Target, suggestKind(t.Target))
	case t.Kind == nil:
		missing := t.Definition.Problem(at, "no CRD defines %s: install it, or offline give it with -t", t.Target)
		missing.Reason, missing.Pending = source.MissingTarget, true
		t.Problems = append(t.Problems, missing)
	}
}

func suggestKind(target runtimeschema.GroupKind) string {
	known := schema.BuiltinKinds()
	near := suggest.Nearest(target.String(), known)
	for _, name := range known {
		if strings.EqualFold(runtimeschema.ParseGroupKind(name).Kind, target.Kind) {
			near = []string{name}
			break
		}
	}
	if len(near) == 0 {
		return "give its group too"
	}
	kind := runtimeschema.ParseGroupKind(near[0])
	return `did you mean {group: "` + kind.Group + `", kind: ` + kind.Kind + "}?"
}
