package catalog

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/undercoat-dev/undercoat/internal/glob"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// PolicyIndex finds the policies whose globs and label selectors hold, without testing each in turn. A nil
// index has no policies.
type PolicyIndex struct {
	policies              []*Entry
	objects, namespaces   selectorIndex
	names, namespaceNames *glob.Index
}

// Names are what match.names and match.namespaces read of an object.
type Names struct {
	Object, Namespace string
	// HasNamespace is false for an object outside namespaces, for which every match.namespaces holds.
	HasNamespace bool
}

func newPolicyIndex(policies []*Entry) *PolicyIndex {
	index := &PolicyIndex{policies: policies}
	names, namespaceNames := make([]glob.List, len(policies)), make([]glob.List, len(policies))
	for i, policy := range policies {
		names[i], namespaceNames[i] = policy.Match.Names, policy.Match.NamespaceNames
		index.objects.add(policy.Match.Objects)
		index.namespaces.add(policy.Match.Namespaces)
	}
	index.names, index.namespaceNames = glob.NewIndex(names), glob.NewIndex(namespaceNames)
	return index
}

// All returns the policies, lowest first. The caller must not change the slice.
func (x *PolicyIndex) All() []*Entry {
	if x == nil {
		return nil
	}
	return x.policies
}

// Select returns, lowest first, the policies that select an object with these names and labels.
// It calls namespaceLabels only if the answer depends on them. For an object in no namespace that
// function is nil, and every namespace selector holds.
func (x *PolicyIndex) Select(names Names, objectLabels *jsontree.Node, namespaceLabels func() (labels.Set, error)) ([]*Entry, error) {
	if x == nil {
		return nil, nil
	}
	// Up to this many policies, the counters stay on the stack.
	const usual = 1024
	unmetByObject := append(make([]int32, 0, usual), x.objects.required...)
	unmetByNamespace := make([]int32, 0, usual)
	for _, member := range objectLabels.Members() {
		if !member.Value.IsNull() {
			x.objects.count(unmetByObject, member.Key, member.Value.Text())
		}
	}
	x.names.CountUnmet(unmetByObject, names.Object)
	if names.HasNamespace {
		x.namespaceNames.CountUnmet(unmetByObject, names.Namespace)
	}
	var selected []*Entry
	for at, unmet := range unmetByObject {
		if unmet > 0 {
			continue
		}
		needsNamespace := namespaceLabels != nil && !x.namespaces.isEmpty[at]
		if needsNamespace && len(unmetByNamespace) == 0 {
			set, err := namespaceLabels()
			if err != nil {
				return nil, err
			}
			unmetByNamespace = append(unmetByNamespace, x.namespaces.required...)
			for key, value := range set {
				x.namespaces.count(unmetByNamespace, key, value)
			}
		}
		if !needsNamespace || unmetByNamespace[at] == 0 {
			selected = append(selected, x.policies[at])
		}
	}
	return selected, nil
}

// selectorIndex tests many selectors at once, each known by its position. Every selector has a
// counter that starts at the number of labels that it requires. A label that it requires takes one
// off, a label that it forbids adds one, and the selector holds if the counter ends at zero.
type selectorIndex struct {
	required []int32
	isEmpty  []bool
	// requiredBy and forbiddenBy list, for a label, the selectors that mention it.
	requiredBy, forbiddenBy map[label][]int32
}

// label is what one term of a selector mentions.
type label struct {
	key, value string
	anyValue   bool
}

// add takes a valid selector, as that of every Ready template is.
func (x *selectorIndex) add(selector labels.Selector) {
	if x.requiredBy == nil {
		x.requiredBy, x.forbiddenBy = map[label][]int32{}, map[label][]int32{}
	}
	at := int32(len(x.required))
	x.required, x.isEmpty = append(x.required, 0), append(x.isEmpty, selector.Empty())
	terms, _ := selector.Requirements()
	for _, term := range terms {
		operator, selectorsOf := term.Operator(), x.forbiddenBy
		if operator != selection.NotIn && operator != selection.DoesNotExist {
			selectorsOf = x.requiredBy
			x.required[at]++
		}
		if operator == selection.Exists || operator == selection.DoesNotExist {
			mentioned := label{key: term.Key(), anyValue: true}
			selectorsOf[mentioned] = append(selectorsOf[mentioned], at)
		}
		// The values are a set, so no label counts twice for one term.
		for value := range term.Values() {
			mentioned := label{key: term.Key(), value: value}
			selectorsOf[mentioned] = append(selectorsOf[mentioned], at)
		}
	}
}

// count applies one label of an object to the counters.
func (x *selectorIndex) count(unmet []int32, key, value string) {
	for _, l := range [...]label{{key: key, value: value}, {key: key, anyValue: true}} {
		for _, at := range x.requiredBy[l] {
			unmet[at]--
		}
		for _, at := range x.forbiddenBy[l] {
			unmet[at]++
		}
	}
}
