package registration

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/condition"
)

const (
	// maxTermBytes leaves room in CEL's 100,000 characters for what is put around a term.
	maxTermBytes = 40_000
	// maxEntryBytes is where terms go on in a further entry: compiling takes more than linear time.
	maxEntryBytes = 16_000
	// maxLabelValues values of 63 characters fit in a term.
	maxLabelValues = 500
	// maxEntries and maxPlanBytes keep the configuration inside etcd's 1.5 MiB.
	maxEntries   = 128
	maxPlanBytes = 500_000

	alwaysTrue  = "true"
	alwaysFalse = "false"
)

// budget is the room that a plan has in the configuration.
type budget struct{ entries, bytes int }

var createBudget = budget{entries: maxEntries, bytes: maxPlanBytes}

// allObjects is the term that selects every object.
var allObjects = term{test: alwaysTrue, monotonic: true}

// entryClass is what the policies in one entry have in common.
type entryClass struct {
	kind    schema.GroupKind
	lenient bool
}

// entry is one webhook: it sends the objects in its namespaces for which any term holds.
type entry struct {
	class      entryClass
	namespaces selector
	terms      []term
	// forTenants marks an entry for BaseTemplates, which selects whole namespaces.
	forTenants bool
}

// term is the CEL for the objects that some policies select.
type term struct {
	test string
	// monotonic says that it cannot fail, and that adding to an object does not make it false.
	monotonic bool
	// isCostly says that it has more than one loop, so that its cost may grow faster than the object.
	isCostly bool
	// readsName says that it needs the variable that withName gives.
	readsName bool
}

// precision is how much of the policies a plan keeps. Each step sends more, never less.
type precision int

const (
	// exact sends only what a policy selects.
	exact precision = iota
	// sharedNamespaces joins the namespaces of policies whose selectors differ only in their values.
	sharedNamespaces
	// withoutNamespaces leaves the namespace selectors out.
	withoutNamespaces
	// withoutConditions also leaves the conditions out.
	withoutConditions
	// withoutGlobs also leaves the globs for names and namespaces out.
	withoutGlobs
	// kindsOnly sends every object of a kind that a policy targets.
	kindsOnly
)

// planPolicies returns the most precise entries for the cluster's policies that the API server can store.
func planPolicies(policies []Policy, room budget) ([]entry, precision) {
	for level := exact; level < kindsOnly; level++ {
		if entries := planAt(policies, level); room.fits(entries) {
			return separateCostly(entries, room), level
		}
	}
	return planAt(policies, kindsOnly), kindsOnly
}

func planAt(policies []Policy, level precision) []entry {
	var entries []entry
	for class, group := range groupBy(policies, Policy.class) {
		if level < sharedNamespaces {
			entries = append(entries, exactEntries(class, group)...)
		} else {
			entries = append(entries, sharedEntries(class, group, level)...)
		}
	}
	return entries
}

func (b budget) fits(entries []entry) bool {
	size := 0
	for _, e := range entries {
		size += len(e.namespaces.String()) + len(anyOf(e.terms))
	}
	return len(entries) <= b.entries && size <= b.bytes
}

// exactEntries has an entry for each namespace selector, and merges those that select the same objects.
func exactEntries(class entryClass, policies []Policy) []entry {
	var perSelector, entries []entry
	for _, group := range groupBy(policies, func(p Policy) string { return p.namespaces().String() }) {
		perSelector = append(perSelector, entry{namespaces: group[0].namespaces(), terms: termsOf(group, exact)})
	}
	for _, sameTerms := range groupBy(perSelector, func(e entry) string { return anyOf(e.terms) }) {
		var selectors []selector
		for _, e := range sameTerms {
			selectors = append(selectors, e.namespaces)
		}
		for _, namespaces := range mergeSelectors(selectors, math.MaxInt) {
			entries = append(entries, splitIntoEntries(class, namespaces, sameTerms[0].terms)...)
		}
	}
	return entries
}

// sharedEntries lets policies whose namespace selectors have one shape share their namespaces.
func sharedEntries(class entryClass, policies []Policy, level precision) []entry {
	if level >= withoutNamespaces {
		return splitIntoEntries(class, nil, termsOf(policies, level))
	}
	shape := func(p Policy) string {
		s := p.namespaces()
		for i := range s {
			if s[i].Operator == metav1.LabelSelectorOpIn {
				s[i].Values = nil
			}
		}
		return s.String()
	}
	var entries []entry
	for _, group := range groupBy(policies, shape) {
		shared := group[0].namespaces()
		for _, policy := range group[1:] {
			for i, requirement := range policy.namespaces() {
				shared[i].Values = append(shared[i].Values, requirement.Values...)
			}
		}
		entries = append(entries, splitIntoEntries(class, newSelector(&metav1.LabelSelector{MatchExpressions: shared}), termsOf(group, level))...)
	}
	return entries
}

// planTenants has at most two entries a kind. They hold nothing that a tenant wrote.
func planTenants(policies []Policy) []entry {
	namespaces := map[entryClass][]string{}
	for kind, group := range groupBy(policies, func(p Policy) schema.GroupKind { return p.Kind }) {
		strict := map[string]bool{}
		for _, policy := range group {
			strict[policy.Namespace] = strict[policy.Namespace] || !policy.lenient()
		}
		for namespace, isStrict := range strict {
			class := entryClass{kind: kind, lenient: !isStrict}
			namespaces[class] = append(namespaces[class], namespace)
		}
	}
	var entries []entry
	for class, names := range namespaces {
		named := selector{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: sortedSet(names)}}
		entries = append(entries, entry{class: class, namespaces: named, terms: []term{allObjects}, forTenants: true})
	}
	return entries
}

// termsOf returns terms that together select what the policies select, at the given precision.
func termsOf(policies []Policy, level precision) []term {
	byConditions := map[string][]selector{}
	for _, policy := range policies {
		conditions := conditionsExpression(policy)
		if level >= withoutConditions || len(conditions) > maxTermBytes {
			conditions = ""
		}
		objects := newSelector(policy.Match.ObjectSelector)
		if level < withoutGlobs {
			objects = append(policy.globs(), objects...)
		}
		byConditions[conditions] = append(byConditions[conditions], objects)
	}
	var terms []term
	for _, conditions := range slices.Sorted(maps.Keys(byConditions)) {
		for _, merged := range mergeSelectors(byConditions[conditions], maxLabelValues) {
			for _, objects := range splitGlobs(merged) {
				next := newTerm(objects, conditions)
				if next.test == alwaysTrue || level == kindsOnly {
					return []term{allObjects}
				}
				terms = append(terms, next)
			}
		}
	}
	return terms
}

// newTerm leaves out the requirements that do not fit, which only makes the term select more.
func newTerm(objects selector, conditions string) term {
	var tests []string
	size := 0
	for _, requirement := range objects {
		expression := labelExpression
		if hasGlobs(requirement) {
			expression = globExpression
		}
		test := expression(requirement)
		if size += len(test); size <= maxTermBytes {
			tests = append(tests, test)
		}
	}
	if conditions != "" {
		tests = append(tests, conditions)
	}
	if len(tests) == 0 {
		return allObjects
	}
	// A call can add a label that a selector forbids, but it changes no name.
	forbidsLabel := func(r metav1.LabelSelectorRequirement) bool { return isNegative(r) && !hasGlobs(r) }
	return term{
		test:      strings.Join(tests, " && "),
		monotonic: conditions == "" && !slices.ContainsFunc(objects, forbidsLabel),
		readsName: slices.ContainsFunc(objects, func(r metav1.LabelSelectorRequirement) bool { return r.Key == nameKey }),
		isCostly:  condition.CountLoops(conditions) > 1,
	}
}

// splitIntoEntries spreads the terms over as many entries as maxEntryBytes requires.
func splitIntoEntries(class entryClass, namespaces selector, terms []term) []entry {
	var entries []entry
	size := 0
	for _, next := range terms {
		if size += len(next.test); len(entries) == 0 || size > maxEntryBytes {
			entries, size = append(entries, entry{class: class, namespaces: namespaces}), len(next.test)
		}
		last := &entries[len(entries)-1]
		last.terms = append(last.terms, next)
	}
	return entries
}

func anyOf(terms []term) string {
	var tests, onName []string
	for _, t := range terms {
		if t.readsName {
			onName = append(onName, t.test)
		} else {
			tests = append(tests, t.test)
		}
	}
	if len(onName) > 0 {
		tests = append(tests, withName(strings.Join(onName, " || ")))
	}
	return strings.Join(tests, " || ")
}

func groupBy[K comparable, V any](items []V, key func(V) K) map[K][]V {
	groups := map[K][]V{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}
