package templates

import (
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/internal/suggest"
)

// unreachable are the groups whose objects no template can change: the API server sends the first
// to no webhook, and the second would let Undercoat block its own repair.
var unreachable = map[string]bool{"admissionregistration.k8s.io": true, v1alpha1.GroupVersion.Group: true}

func (u *unit) checkTarget() {
	at := []string{"spec", "target"}
	switch {
	case u.target.Kind == "":
		u.report(at, "has no kind: give one, or leave target out for Pods")
	case u.key.namespace != "" && u.target != kube.Pod && u.settings.sandboxes[u.target] == nil:
		u.report(at, "a BaseTemplate may target only Pods and sandboxes: for %s, use a %s", u.target, clusterKind)
	case unreachable[u.target.Group]:
		u.report(at, "objects of the group %s cannot be templated: choose another kind", u.target.Group)
	case u.kind != nil:
	case !strings.Contains(u.target.Group, "."): // a CRD's group has a dot
		u.report(at, "%s is no built-in kind: %s", u.target, cureForKind(u.target))
	default:
		missing := u.problem(at, "no CRD defines %s: install it, or offline give it with -t", u.target)
		missing.Reason, missing.Pending = reasonMissingTarget, true
		u.problems = append(u.problems, missing)
	}
}

func cureForKind(target runtimeschema.GroupKind) string {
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
