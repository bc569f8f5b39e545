package compile

import (
	"slices"
	"strconv"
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

// checkTargetList checks spec.targets as a whole.
func (c *compiler) checkTargetList() {
	targets, at := c.spec.Targets, []string{"spec", "targets"}
	switch {
	case targets == nil:
	case c.spec.Target != nil:
		c.report(at, "stands beside target: keep one of them, and list every kind in targets")
	case len(targets) == 0:
		c.report(at, "is empty: list at least one kind, or leave targets out for Pods")
	case len(targets) > kube.MaxTargets:
		c.report(at, "is over the limit of %d kinds: split the template", kube.MaxTargets)
	default:
		for i, target := range targets {
			if slices.Contains(targets[:i], target) {
				c.report(append(at, strconv.Itoa(i)), "lists %s a second time: keep one", runtimeschema.GroupKind(target))
			}
		}
	}
}

// checkTarget checks the kind that this variant is for.
func (c *compiler) checkTarget() {
	t, at := c.template, c.template.Definition.TargetsPath()
	position := slices.Index(c.spec.Targets, v1alpha1.Target(t.Target))
	if position >= 0 {
		at = append(at, strconv.Itoa(position))
	}
	// Kubernetes requires a dot in the group of a CRD.
	mayBeCustom := strings.Contains(t.Target.Group, ".")
	switch {
	case t.Target.Kind == "" && position >= 0:
		c.report(at, "has no kind: give one")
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
