package uses

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var (
	warmPoolKind = schema.GroupKind{Group: "extensions.agents.x-k8s.io", Kind: "SandboxWarmPool"}
	claimKind    = schema.GroupKind{Group: "extensions.agents.x-k8s.io", Kind: "SandboxClaim"}
	poolKind     = schema.GroupKind{Group: "sandbox.opensandbox.io", Kind: "Pool"}
)

// reference is a field that names the object, in the same namespace, from which a kind's Pods come.
type reference struct {
	from, to schema.GroupKind
	path     []string
}

// references are in the order in which their kinds must be read: a claim after the pool that it names.
var references = []reference{
	{warmPoolKind, kube.AgentSandboxTemplate, []string{"spec", "sandboxTemplateRef", "name"}},
	{claimKind, kube.AgentSandboxTemplate, []string{"spec", "sandboxTemplateRef", "name"}}, // v1alpha1 only
	{claimKind, warmPoolKind, []string{"spec", "warmPoolRef", "name"}},
	{kube.BatchSandbox, poolKind, []string{"spec", "poolRef"}},
}

func identityOf(kind schema.GroupKind, namespace, name string) drift.Owner {
	return drift.Owner{Group: kind.Group, Kind: kind.Kind, Namespace: strings.Clone(namespace), Name: strings.Clone(name)}
}

// noteReferable remembers an object that depends on the subject, if others can refer to it.
func (s *scan) noteReferable(object *jsontree.Node) {
	kind, metadata := kube.KindOf(object).GroupKind(), object.Get("metadata")
	if at := slices.IndexFunc(references, func(ref reference) bool { return ref.to == kind }); at >= 0 {
		s.referable[identityOf(references[at].to, metadata.Get("namespace").Text(), metadata.Get("name").Text())] = true
	}
}

// referred returns a reason for each object that this one refers to and that depends on the subject.
func (s *scan) referred(object *jsontree.Node) (reasons []Reason) {
	for _, ref := range references {
		if ref.from != kube.KindOf(object).GroupKind() {
			continue
		}
		if to := identityOf(ref.to, object.At("metadata", "namespace").Text(), object.At(ref.path...).Text()); s.referable[to] {
			reasons = append(reasons, Reason{How: Refers, Object: to.Kind + "/" + to.Name, At: strings.Join(ref.path, ".")})
		}
	}
	return reasons
}
