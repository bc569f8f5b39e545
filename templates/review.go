package templates

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// Review returns the problems that saving a template in the cluster would bring, or deleting it if
// spec is nil. The namespace is empty for a ClusterBaseTemplate. Any problem that is not Pending is
// a reason to refuse. The extra CRDs count as part of the catalog: give the target's, if the
// catalog may lack it.
func (c *Catalog) Review(namespace, name string, spec *v1alpha1.TemplateSpec, extra ...*CRD) []Problem {
	contents := c.contents
	contents.CRDs = slices.Concat(contents.CRDs, extra)
	// No other namespace has a say, and tenants have none in a cluster template's fate.
	contents.Templates = slices.DeleteFunc(slices.Clone(contents.Templates), func(t *v1alpha1.BaseTemplate) bool { return t.Namespace != namespace })
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, CreationTimestamp: metav1.Now()}
	if namespace == "" {
		contents.ClusterTemplates = slices.DeleteFunc(slices.Clone(contents.ClusterTemplates), func(t *v1alpha1.ClusterBaseTemplate) bool { return t.Name == name })
		if spec != nil {
			contents.ClusterTemplates = append(contents.ClusterTemplates, &v1alpha1.ClusterBaseTemplate{ObjectMeta: meta, Spec: *spec})
		}
	} else if spec != nil {
		saved := &v1alpha1.BaseTemplate{ObjectMeta: meta, Spec: *spec}
		if at := slices.IndexFunc(contents.Templates, func(t *v1alpha1.BaseTemplate) bool { return t.Name == name }); at >= 0 {
			saved.CreationTimestamp, contents.Templates[at] = contents.Templates[at].CreationTimestamp, saved
		} else {
			contents.Templates = append(contents.Templates, saved)
		}
	}
	after := build(c.settings, contents, c.units, nil)
	var problems []Problem
	if spec != nil {
		problems = append(after.Try(context.Background(), namespace, name), after.byKey[key{namespace, name}].problems...)
	}
	if namespace != "" || slices.ContainsFunc(problems, func(p Problem) bool { return !p.Pending }) {
		return problems
	}
	return append(slices.Clip(problems), c.policiesBrokenIn(after, name)...)
}

// policiesBrokenIn keeps one bad sync from switching a cluster's policy off.
func (c *Catalog) policiesBrokenIn(after *Catalog, changed string) []Problem {
	var problems []Problem
	for _, policy := range c.templates {
		if now := after.byKey[policy.key]; policy.inForce && policy.key.namespace == "" && now != nil && !now.ready() {
			problems = append(problems, Problem{Template: changed, Reason: reasonInvalid, Message: fmt.Sprintf(
				"this would switch off the policy %q, which would not be Ready (%s): change or delete the policy first",
				policy.key, summarize(now.problems))})
		}
	}
	return problems
}
