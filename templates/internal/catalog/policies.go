package catalog

import (
	"cmp"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// Policies returns the index of one namespace's policies for a kind, or of the cluster's if the
// namespace is empty. It is nil if there are none.
func (c *Catalog) Policies(namespace string, kind runtimeschema.GroupKind) *PolicyIndex {
	if g := c.groupOf(namespace); g != nil {
		return g.policies[kind]
	}
	return nil
}

// indexPolicies finds the entries whose match is in force.
func (g *group) indexPolicies() {
	byKind := map[runtimeschema.GroupKind][]*Entry{}
	for _, top := range g.topByName {
		for entry := top; entry != nil; entry = entry.Beneath {
			for _, variant := range entry.Variants() {
				if !variant.Ready() || variant.Match == nil {
					continue
				}
				// An entry that was taken over from an earlier catalog has the mark, and is being read.
				if !variant.IsPolicy {
					variant.IsPolicy = true
				}
				byKind[variant.Template.Target] = append(byKind[variant.Template.Target], variant.asPolicy())
			}
			// Neither a broken layer nor one in Audit mode switches off the cluster policy beneath it.
			// Beneath a tenant's layer lies a cluster template, which has its turn in its own group.
			takesOver := entry.Ready() && !entry.Template.Audit
			if takesOver || entry.Key.IsTenant() {
				break
			}
		}
	}
	g.policies = make(map[runtimeschema.GroupKind]*PolicyIndex, len(byKind))
	for kind, policies := range byKind {
		slices.SortFunc(policies, ByPrecedence)
		g.policies[kind] = newPolicyIndex(policies)
	}
}

// asPolicy returns what the entry's match applies. The match of a layer in Audit mode may select
// objects that the layer beneath does not, so through it every part is only audited.
func (e *Entry) asPolicy() *Entry {
	if !e.Template.Audit || !e.Changes() {
		return e
	}
	audited := *e
	audited.Merges, audited.Overrides = inherit(nil, e.Merges, true), inherit(nil, e.Overrides, true)
	return &audited
}

// ByPrecedence sorts policies lowest first: the cluster's before a namespace's, the general before
// the specific, then by name, and a lower layer before a higher one.
func ByPrecedence(a, b *Entry) int {
	return cmp.Or(
		cmp.Compare(a.Key.Namespace, b.Key.Namespace),
		cmp.Compare(a.Match.Terms, b.Match.Terms),
		cmp.Compare(a.Key.Name, b.Key.Name),
		cmp.Compare(len(a.Merges), len(b.Merges)),
	)
}
