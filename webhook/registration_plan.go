package webhook

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

	everything = "true"
)

// audience is what the policies in one entry have in common.
type audience struct {
	kind    schema.GroupKind
	lenient bool
}

// entry is one webhook: it sends the objects in its namespaces for which any term holds.
type entry struct {
	audience
	namespaces selector
	terms      []term
	tenants    bool
}

// term is the CEL for the objects that some policies select.
type term struct {
	test string
	// lasting says that it cannot fail, and that adding to an object does not make it false.
	lasting bool
}

// precision is how much of the policies a plan keeps. Each step sends more, never less.
type precision int

const (
	exact precision = iota
	pooledNamespaces
	withoutNamespaces
	withoutConditions
	kindsOnly
)

// planPolicies returns the most precise entries for the cluster's policies that the API server can store.
func planPolicies(policies []Policy) (entries []entry, kept precision) {
	for ; ; kept++ {
		entries = nil
		for to, group := range groupBy(policies, Policy.audience) {
			if kept == exact {
				entries = append(entries, exactEntries(to, group)...)
			} else {
				entries = append(entries, pooledEntries(to, group, kept)...)
			}
		}
		if kept == kindsOnly || fits(entries) {
			return entries, kept
		}
	}
}

func fits(entries []entry) bool {
	size := 0
	for _, e := range entries {
		size += len(e.namespaces.String()) + len(anyOf(e.terms))
	}
	return len(entries) <= maxEntries && size <= maxPlanBytes
}

// exactEntries has an entry for each namespace selector, and unites those that select the same objects.
func exactEntries(to audience, policies []Policy) []entry {
	var apart, entries []entry
	for _, group := range groupBy(policies, func(p Policy) string { return p.namespaces().String() }) {
		apart = append(apart, entry{namespaces: group[0].namespaces(), terms: termsOf(group, exact)})
	}
	for _, alike := range groupBy(apart, func(e entry) string { return anyOf(e.terms) }) {
		var selectors []selector
		for _, e := range alike {
			selectors = append(selectors, e.namespaces)
		}
		for _, namespaces := range unite(selectors, math.MaxInt) {
			entries = append(entries, split(to, namespaces, alike[0].terms)...)
		}
	}
	return entries
}

// pooledEntries lets policies whose namespace selectors have one shape share their namespaces.
func pooledEntries(to audience, policies []Policy, kept precision) []entry {
	if kept >= withoutNamespaces {
		return split(to, nil, termsOf(policies, kept))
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
		pool := group[0].namespaces()
		for _, policy := range group[1:] {
			for i, need := range policy.namespaces() {
				pool[i].Values = append(pool[i].Values, need.Values...)
			}
		}
		entries = append(entries, split(to, newSelector(&metav1.LabelSelector{MatchExpressions: pool}), termsOf(group, kept))...)
	}
	return entries
}

// planTenants has at most two entries a kind. They hold nothing that a tenant wrote.
func planTenants(policies []Policy) []entry {
	namespaces := map[audience][]string{}
	for kind, group := range groupBy(policies, func(p Policy) schema.GroupKind { return p.Kind }) {
		strict := map[string]bool{}
		for _, policy := range group {
			strict[policy.Namespace] = strict[policy.Namespace] || !policy.lenient()
		}
		for namespace, isStrict := range strict {
			to := audience{kind, !isStrict}
			namespaces[to] = append(namespaces[to], namespace)
		}
	}
	var entries []entry
	for to, names := range namespaces {
		named := selector{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: sortedSet(names)}}
		entries = append(entries, entry{audience: to, namespaces: named, terms: []term{{everything, true}}, tenants: true})
	}
	return entries
}

func termsOf(policies []Policy, kept precision) []term {
	byConditions := map[string][]selector{}
	for _, policy := range policies {
		conditions := conditionsTest(policy)
		if kept >= withoutConditions || len(conditions) > maxTermBytes {
			conditions = ""
		}
		byConditions[conditions] = append(byConditions[conditions], newSelector(policy.Match.ObjectSelector))
	}
	var terms []term
	for _, conditions := range slices.Sorted(maps.Keys(byConditions)) {
		for _, labels := range unite(byConditions[conditions], maxLabelValues) {
			next := newTerm(labels, conditions)
			if next.test == everything || kept == kindsOnly {
				return []term{{everything, true}}
			}
			terms = append(terms, next)
		}
	}
	return terms
}

func newTerm(labels selector, conditions string) term {
	var tests []string
	size := 0
	for _, need := range labels {
		test := labelTest(need)
		if size += len(test); size <= maxTermBytes {
			tests = append(tests, test)
		}
	}
	if conditions != "" {
		tests = append(tests, conditions)
	}
	if len(tests) == 0 {
		return term{everything, true}
	}
	return term{strings.Join(tests, " && "), conditions == "" && !slices.ContainsFunc(labels, isNegative)}
}

func split(to audience, namespaces selector, terms []term) []entry {
	var entries []entry
	size := 0
	for _, next := range terms {
		if size += len(next.test); len(entries) == 0 || size > maxEntryBytes {
			entries, size = append(entries, entry{audience: to, namespaces: namespaces}), len(next.test)
		}
		last := &entries[len(entries)-1]
		last.terms = append(last.terms, next)
	}
	return entries
}

func anyOf(terms []term) string {
	tests := make([]string, len(terms))
	for i, t := range terms {
		tests[i] = t.test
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
