package templates

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// label is one that a selector cannot do without.
type label struct {
	ofNamespace bool
	key, value  string
	anyValue    bool
}

// policyIndex finds the few policies that could select an object, however many there are.
type policyIndex struct {
	byLabel      map[label][]*template
	byNamespaces []*template // those under a namespace's label
	always       []*template // those that need no label
}

// needs lists a selector's terms that ask for a label, each as the labels of which one must be there.
func needs(selector labels.Selector, ofNamespace bool) (terms [][]label) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		var term []label
		switch r.Operator() {
		case selection.Exists:
			term = []label{{ofNamespace: ofNamespace, key: r.Key(), anyValue: true}}
		case selection.Equals, selection.In:
			for _, value := range r.ValuesUnsorted() {
				term = append(term, label{ofNamespace: ofNamespace, key: r.Key(), value: value})
			}
		default:
			continue
		}
		terms = append(terms, term)
	}
	return terms
}

// newPolicyIndex files each policy under its rarest term.
func newPolicyIndex(policies []*template) *policyIndex {
	wanted := map[label]int{}
	for _, t := range policies {
		for _, term := range t.match.needs {
			for _, l := range term {
				wanted[l]++
			}
		}
	}
	commonness := func(term []label) (most int) {
		for _, l := range term {
			most = max(most, wanted[l])
		}
		return most
	}
	index := &policyIndex{byLabel: map[label][]*template{}}
	for _, t := range policies {
		if len(t.match.needs) == 0 {
			index.always = append(index.always, t)
			continue
		}
		rarest := slices.MinFunc(t.match.needs, func(a, b []label) int { return commonness(a) - commonness(b) })
		for _, l := range rarest {
			index.byLabel[l] = append(index.byLabel[l], t)
		}
		if rarest[0].ofNamespace {
			index.byNamespaces = append(index.byNamespaces, t)
		}
	}
	return index
}

// candidates returns, lowest first, the policies whose selectors may hold for the object.
func (a *admission) candidates(s scope, object *jsontree.Node) ([]*template, error) {
	index := a.catalog.indexes[s]
	if index == nil {
		return nil, nil
	}
	found := slices.Clip(index.always)
	look := func(ofNamespace bool, key, value string) {
		found = append(found, index.byLabel[label{ofNamespace: ofNamespace, key: key, value: value}]...)
		found = append(found, index.byLabel[label{ofNamespace: ofNamespace, key: key, anyValue: true}]...)
	}
	for _, member := range labelsOf(object).node.Members() {
		look(false, member.Key, member.Value.Text())
	}
	if a.homeNamespace() == "" { // every namespace selector holds
		found = append(found, index.byNamespaces...)
	} else if len(index.byNamespaces) > 0 {
		namespace, err := a.namespaceMeta()
		if err != nil {
			return nil, err
		}
		for key, value := range namespace.labels {
			look(true, key, value)
		}
	}
	if len(found) > len(index.always) {
		slices.SortStableFunc(found, byPrecedence)
	}
	return found, nil
}
