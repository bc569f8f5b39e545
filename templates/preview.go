package templates

import (
	"context"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

var podKind, podVersion = jsontree.MustParse(`"Pod"`), jsontree.MustParse(`"v1"`)

// Preview is [Catalog.Apply] for an object from a file, as if it were sent with kubectl apply.
// The pod templates of a workload show what its Pods will get.
func (c *Catalog) Preview(ctx context.Context, request Request) (*Result, error) {
	return c.answer(request, func(object *jsontree.Node, result *Result) (*jsontree.Node, error) {
		a := c.newAdmission(ctx, &request, object, authorship.Applied, result)
		if a.kind == kube.Pod {
			return a.run()
		}
		if unreachable[a.kind.Group] {
			return object, nil
		}
		forPods := a.splitUse()
		object, err := a.run()
		if err != nil {
			return nil, err
		}
		object = kube.EditPodTemplates(object, func(_ []string, template *jsontree.Node) *jsontree.Node {
			if err != nil {
				return template
			}
			pod := template.With("apiVersion", podVersion).With("kind", podKind)
			inner := c.newAdmission(ctx, &Request{Namespace: a.namespace, Use: forPods, LookUpNamespace: request.LookUpNamespace}, pod, authorship.FromWorkload, result)
			inner.namedOnly = a.podTemplateAt != nil // a match applies only to its target kind
			inner.claimedVolumes = kube.ClaimedVolumes(a.object.Get("spec"))
			pod, err = inner.run()
			return pod.With("apiVersion", template.Get("apiVersion")).With("kind", template.Get("kind"))
		})
		return object, err
	})
}

// splitUse keeps the names from Request.Use that are for the object itself, and returns those for
// its Pods.
func (a *admission) splitUse() (forPods []string) {
	if a.podTemplateAt != nil {
		return nil
	}
	a.use = slices.DeleteFunc(slices.Clone(a.use), func(name string) bool {
		t := a.catalog.lookup(a.namespace, name)
		if t == nil || t.forPods || t.kindless && t.layer.Root.Get("spec") == nil {
			forPods = append(forPods, name)
			return true
		}
		return t.target != a.kind && (!t.kindless || a.firstPodTemplate() == "")
	})
	return forPods
}
