package templates

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

var minimalPodSpec = jsontree.MustParse(`{"containers":[{"name":"app","image":"app:1"}]}`)

// Try runs a template on a minimal object, and warns of values that never settle or that pass a
// limit. The warnings are Pending problems, since real objects may fare better.
func (c *Catalog) Try(ctx context.Context, namespace, name string) []Problem {
	t := c.byKey[key{namespace, name}]
	if t == nil || !t.ready() || t.kind == nil || !slices.ContainsFunc(t.merges, func(u use) bool { return u.language != nil }) {
		return nil
	}
	object := jsontree.MustParse(fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":"trial"}}`,
		t.target.WithVersion(t.kind.Versions[0]).GroupVersion(), t.kind.Kind))
	at := c.settings.sandboxes[t.target]
	for _, workload := range kube.Workloads {
		if workload.Group == t.target.Group && workload.Kind == t.target.Kind {
			at = workload.Path
		}
	}
	if at != nil || t.target == kube.Pod {
		object = object.WithAt(append(slices.Clip(at), "spec"), minimalPodSpec)
	}
	a := c.newAdmission(ctx, &Request{Namespace: "default"}, object, authorship.Applied, &Result{})
	a.named, a.namedOnly = []placed{{template: t}}, true
	_, err := a.newPass(object, t).run()
	if !errors.Is(err, errNotConverged) && !compute.IsFinal(err) {
		return nil
	}
	warning := t.problem(nil, "on a minimal %s, %v", t.target.Kind, err)
	warning.Pending = true
	return []Problem{warning}
}
