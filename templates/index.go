package templates

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// label is one that a selector's term asks for, or rules out.
type label struct {
	key, value string
	anyValue   bool
}

// selectorIndex tests many selectors at once: each label counts for or against those that name it.
// The selectors are known by their positions.
type selectorIndex struct {
	needs          []int32 // the terms that ask for a label
	empty          []bool
	meets, offends map[label][]int32
}

// add takes a valid selector, as that of every template in force is.
func (x *selectorIndex) add(selector labels.Selector) {
	if x.meets == nil {
		x.meets, x.offends = map[label][]int32{}, map[label][]int32{}
	}
	at := len(x.needs)
	x.needs, x.empty = append(x.needs, 0), append(x.empty, selector.Empty())
	terms, _ := selector.Requirements()
	for _, term := range terms {
		list, op := x.offends, term.Operator()
		if op != selection.NotIn && op != selection.DoesNotExist {
			list = x.meets
			x.needs[at]++
		}
		file := func(l label) { list[l] = append(list[l], int32(at)) }
		if op == selection.Exists || op == selection.DoesNotExist {
			file(label{key: term.Key(), anyValue: true})
		}
		for value := range term.Values() { // a set, so no label counts twice for a term
			file(label{key: term.Key(), value: value})
		}
	}
}

// count takes a label into unmet, which starts as a copy of needs. A selector holds where it ends at 0.
func (x *selectorIndex) count(unmet []int32, key, value string) {
	for _, l := range [...]label{{key: key, value: value}, {key: key, anyValue: true}} {
		for _, at := range x.meets[l] {
			unmet[at]--
		}
		for _, at := range x.offends[l] {
			unmet[at]++
		}
	}
}

// policyIndex finds the policies of one scope whose selectors hold.
type policyIndex struct {
	policies            []*template // lowest first
	objects, namespaces selectorIndex
}

func newPolicyIndex(policies []*template) *policyIndex {
	index := &policyIndex{policies: policies}
	for _, t := range policies {
		index.objects.add(t.match.objects)
		index.namespaces.add(t.match.namespaces)
	}
	return index
}

// all returns the policies, lowest first. A nil index has none.
func (x *policyIndex) all() []*template {
	if x == nil {
		return nil
	}
	return x.policies
}

// selected returns, lowest first, the policies whose selectors hold for the object. It reads the
// namespace only if one of them hangs on it.
func (a *admission) selected(s scope, object *jsontree.Node) (found []*template, err error) {
	index := a.catalog.policies[s]
	if index == nil {
		return nil, nil
	}
	const onTheStack = 1024
	byObject := append(make([]int32, 0, onTheStack), index.objects.needs...)
	for _, member := range labelsOf(object).node.Members() {
		if !member.Value.IsNull() {
			index.objects.count(byObject, member.Key, member.Value.Text())
		}
	}
	byNamespace := make([]int32, 0, onTheStack)
	inNamespace := a.homeNamespace() != "" // otherwise every namespace selector holds
	for at, unmet := range byObject {
		if unmet > 0 {
			continue
		}
		asksNamespace := inNamespace && !index.namespaces.empty[at]
		if asksNamespace && len(byNamespace) == 0 {
			namespace, err := a.namespaceMeta()
			if err != nil {
				return nil, err
			}
			byNamespace = append(byNamespace, index.namespaces.needs...)
			for key, value := range namespace.labels {
				index.namespaces.count(byNamespace, key, value)
			}
		}
		if !asksNamespace || byNamespace[at] == 0 {
			found = append(found, index.policies[at])
		}
	}
	return found, nil
}
