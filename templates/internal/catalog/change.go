package catalog

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// AfterChange returns the catalog that saving a template in the cluster would give, or deleting it
// if spec is nil. It is only for judging that change: it leaves out the other namespaces, which have
// no say in it.
func (c *Catalog) AfterChange(key source.Key, spec *v1alpha1.TemplateSpec, extraCRDs []*schema.Kind) *Catalog {
	contents := c.contents
	contents.CRDs = slices.Concat(contents.CRDs, extraCRDs)
	meta := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, CreationTimestamp: metav1.Now()}
	stored := map[string][]*source.Definition{}
	if key.IsTenant() {
		stored[key.Namespace] = c.tenants.get(key.Namespace).storedDefinitions()
		if spec != nil {
			stored[key.Namespace] = withSaved(stored[key.Namespace], source.FromCluster(&meta, key.Namespace, spec))
		}
	} else {
		contents.ClusterTemplates = slices.DeleteFunc(slices.Clone(contents.ClusterTemplates), func(t *v1alpha1.ClusterBaseTemplate) bool {
			return t.Name == key.Name
		})
		if spec != nil {
			contents.ClusterTemplates = append(contents.ClusterTemplates, &v1alpha1.ClusterBaseTemplate{ObjectMeta: meta, Spec: *spec})
		}
	}
	b := newBuilder(c.settings, contents, []*Catalog{c})
	b.last = &Catalog{cluster: c.cluster, targeted: map[runtimeschema.GroupKind]int{}}
	b.last.countTargets(nil, c.cluster)
	return b.build(stored)
}

// withSaved keeps the age of an edited template, and with it its place under the namespace's limit.
func withSaved(definitions []*source.Definition, saved *source.Definition) []*source.Definition {
	at := slices.IndexFunc(definitions, func(d *source.Definition) bool { return d.Key == saved.Key })
	if at < 0 {
		return append(definitions, saved)
	}
	saved.Created = definitions[at].Created
	definitions[at] = saved
	return definitions
}

// PoliciesBrokenIn returns a problem of the changed template for each cluster policy that is in
// force now and would not be Ready afterwards, so that one bad sync cannot switch a policy off.
func (c *Catalog) PoliciesBrokenIn(after *Catalog, changed string) []source.Problem {
	var problems []source.Problem
	for _, policy := range c.cluster.entries {
		if !policy.IsPolicy {
			continue
		}
		if then := after.Get(policy.Key); then != nil && !then.Ready() {
			problems = append(problems, source.Problem{Template: changed, Reason: source.Invalid, Message: fmt.Sprintf(
				"this would switch off the policy %q, which would not be Ready (%s): change or delete the policy first",
				policy.Key, source.Summarize(then.Problems))})
		}
	}
	return problems
}
