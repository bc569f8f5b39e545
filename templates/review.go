package templates

import (
	"context"
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Review returns the problems that saving a template in the cluster would bring, or deleting it if
// spec is nil. The namespace is empty for a ClusterBaseTemplate. Any problem that is not Pending is
// a reason to refuse, and the template's warnings are among the Pending ones. The extra CRDs count
// as part of the catalog: give those of the targets, if the catalog may lack them.
func (c *Catalog) Review(namespace, name string, spec *v1alpha1.TemplateSpec, extra ...*CRD) []Problem {
	key, before := source.Key{Namespace: namespace, Name: name}, c.engine.Catalog
	after := newCatalog(c.engine, before.AfterChange(key, spec, kindsOf(extra))).engine
	var problems []source.Problem
	if spec != nil {
		entry := after.Catalog.Get(key)
		// The review of the size says more than the entry's own problem, and knows whether the template grows.
		own := slices.DeleteFunc(slices.Clone(entry.Problems), func(p source.Problem) bool { return p.Reason == source.OverBudget })
		problems = slices.Concat(before.ReviewSize(after.Catalog, key), after.Try(context.Background(), key), own)
		for _, warning := range entry.Template.Warnings {
			warning.Pending = true
			problems = append(problems, warning)
		}
	}
	// A tenant's template cannot break a cluster's policy, and a template that is refused breaks nothing.
	isRefused := slices.ContainsFunc(problems, func(p source.Problem) bool { return !p.Pending })
	if !key.IsTenant() && !isRefused {
		problems = append(problems, before.PoliciesBrokenIn(after.Catalog, name)...)
	}
	return convertAll(problems, problemOf)
}

// Try runs a template on a minimal object, and warns of values that never settle or that pass a
// limit. The warnings are Pending problems, since real objects may fare better.
func (c *Catalog) Try(ctx context.Context, namespace, name string) []Problem {
	return convertAll(c.engine.Try(ctx, source.Key{Namespace: namespace, Name: name}), problemOf)
}
