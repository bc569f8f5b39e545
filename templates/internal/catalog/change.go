package catalog

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	contents.Templates = slices.DeleteFunc(slices.Clone(contents.Templates), func(t *v1alpha1.BaseTemplate) bool {
		return t.Namespace != key.Namespace
	})
	meta := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, CreationTimestamp: metav1.Now()}
	if !key.IsTenant() {
		contents.ClusterTemplates = slices.DeleteFunc(slices.Clone(contents.ClusterTemplates), func(t *v1alpha1.ClusterBaseTemplate) bool {
			return t.Name == key.Name
		})
		if spec != nil {
			contents.ClusterTemplates = append(contents.ClusterTemplates, &v1alpha1.ClusterBaseTemplate{ObjectMeta: meta, Spec: *spec})
		}
	} else if spec != nil {
		contents.Templates = withSaved(contents.Templates, &v1alpha1.BaseTemplate{ObjectMeta: meta, Spec: *spec})
	}
	return Build(c.settings, contents, c.cache)
}

// withSaved keeps the age of an edited template, and with it its place under the namespace's limit.
func withSaved(templates []*v1alpha1.BaseTemplate, saved *v1alpha1.BaseTemplate) []*v1alpha1.BaseTemplate {
	at := slices.IndexFunc(templates, func(t *v1alpha1.BaseTemplate) bool { return t.Name == saved.Name })
	if at < 0 {
		return append(templates, saved)
	}
	saved.CreationTimestamp = templates[at].CreationTimestamp
	templates[at] = saved
	return templates
}

// PoliciesBrokenIn returns a problem of the changed template for each cluster policy that is in
// force now and would not be Ready afterwards, so that one bad sync cannot switch a policy off.
func (c *Catalog) PoliciesBrokenIn(after *Catalog, changed string) []source.Problem {
	var problems []source.Problem
	for _, policy := range c.entries {
		if !policy.IsPolicy || policy.Key.IsTenant() {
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
