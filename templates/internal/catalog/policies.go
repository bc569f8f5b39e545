package catalog

import (
	"cmp"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// scope is the objects that a group of policies is for. The namespace is empty for the cluster's.
type scope struct {
	namespace string
	kind      runtimeschema.GroupKind
}

// Policies returns the index of one namespace's policies for a kind, or of the cluster's if the
// namespace is empty. It is nil if there are none.
func (c *Catalog) Policies(namespace string, kind runtimeschema.GroupKind) *PolicyIndex {
	return c.policies[scope{namespace: namespace, kind: kind}]
}

// indexPolicies finds the entries whose match is in force.
func (c *Catalog) indexPolicies() {
	byScope := map[scope][]*Entry{}
	for _, top := range c.topByKey {
		for entry := top; entry != nil; entry = entry.Beneath {
			if entry.Ready() && entry.Match != nil {
				entry.IsPolicy = true
				s := scope{namespace: entry.Key.Namespace, kind: entry.Template.Target}
				byScope[s] = append(byScope[s], entry.asPolicy())
			}
			// Neither a broken layer nor one in Audit mode switches off the cluster policy beneath it.
			// Beneath a tenant's layer lies a cluster template, which has its own turn in this loop.
			takesOver := entry.Ready() && !entry.Template.Audit
			if takesOver || entry.Key.IsTenant() {
				break
			}
		}
	}
	c.policies = make(map[scope]*PolicyIndex, len(byScope))
	for s, policies := range byScope {
		slices.SortFunc(policies, ByPrecedence)
		c.policies[s] = newPolicyIndex(policies)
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
