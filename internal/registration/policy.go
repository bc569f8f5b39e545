package registration

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// maxRepeatedBytes bounds what an entry repeats of later ones to save a call.
const maxRepeatedBytes = 2000

// Policy is a template whose match is in force.
type Policy struct {
	// Namespace is empty for all but BaseTemplates, whose selectors and conditions are never registered.
	Name, Namespace string
	Kind            schema.GroupKind
	// Match must be valid, and each of its conditions must compile on its own.
	Match v1alpha1.Match
	// Audit says that the template changes nothing.
	Audit bool
}

func (p Policy) lenient() bool {
	return p.Audit || p.Match.FailurePolicy == v1alpha1.FailurePolicyIgnore
}

// IsStrict reports whether an object that the policy selects must not be stored without it.
func (p Policy) IsStrict() bool { return !p.lenient() }

func (p Policy) class() entryClass    { return entryClass{kind: p.Kind, lenient: p.lenient()} }
func (p Policy) namespaces() selector { return newSelector(p.Match.NamespaceSelector) }

// Widened reports whether the cluster's policies are too many to register exactly, so that some
// objects which none of them selects are sent too.
func (c Config) Widened() bool {
	cluster, _ := c.splitPolicies()
	_, onCreate := planPolicies(cluster, createBudget)
	cluster, _ = c.applyPolicies()
	_, onUpdate := planPolicies(cluster, updateBudget)
	return onCreate != exact || onUpdate != exact
}

// splitPolicies separates the cluster's policies from those of tenants, which are BaseTemplates.
func (c Config) splitPolicies() (cluster, tenants []Policy) {
	for _, policy := range c.Policies {
		if policy.Namespace == "" {
			cluster = append(cluster, policy)
		} else {
			tenants = append(tenants, policy)
		}
	}
	return cluster, tenants
}

func (c Config) policyHooks() []registrationv1.MutatingWebhook {
	cluster, tenants := c.splitPolicies()
	entries, _ := planPolicies(cluster, createBudget)
	entries = append(entries, planTenants(tenants)...)
	sortEntries(entries)
	var hooks []registrationv1.MutatingWebhook
	names := entryNames{}
	for i, e := range entries {
		later := e.coveredByLater(entries[i+1:])
		if slices.Contains(later, allObjects) {
			continue // A later entry sends all of this one's objects.
		}
		hooks = append(hooks, c.policyHook(names.next(e), e, later))
	}
	return hooks
}

// entryNames numbers the entries that would have the same name.
type entryNames map[string]int

func (used entryNames) next(e entry) string {
	name := e.name()
	if used[name]++; used[name] > 1 {
		name += fmt.Sprint("-", used[name])
	}
	return name
}

func sortEntries(entries []entry) {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.sortOrder(), b.sortOrder()), strings.Compare(a.name(), b.name()), strings.Compare(anyOf(a.terms), anyOf(b.terms)))
	})
}

// sortOrder puts an entry before those that it can leave objects to: narrow before wide, lenient before strict.
func (e entry) sortOrder() int {
	sortOrder := 0
	if len(e.namespaces) == 0 {
		sortOrder += 2
	}
	if !e.class.lenient {
		sortOrder++
	}
	return sortOrder
}

// name changes with a cluster entry's namespace selector, so a stored entry of the same name never
// holds an outdated term of ours. Tenants cannot make new names, each of which costs the API server metrics.
func (e entry) name() string {
	owner, identity := "match", e.class.kind.String()+" "+e.namespaces.String()
	if e.forTenants {
		owner, identity = "tenants", e.class.kind.String()
	}
	onFailure := "fail"
	if e.class.lenient {
		onFailure = "ignore"
	}
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s-%s-%x", owner, onFailure, sum[:6])
}

// coveredByLater returns terms for objects that a later entry sends anyway, and at least as strictly.
// Only monotonic terms count: the API server reinvokes an entry only if it called it before and it
// still matches, so an object that the call takes out of a term would lose its second pass.
func (e entry) coveredByLater(later []entry) []term {
	var terms []term
	size, own := 0, e.namespaces.String()
	for _, other := range later {
		covers := len(other.namespaces) == 0 || !other.forTenants && other.namespaces.String() == own
		if other.class.kind != e.class.kind || other.class.lenient && !e.class.lenient || !covers || other.sortOrder() == e.sortOrder() {
			continue
		}
		for _, t := range other.terms {
			if t.test == alwaysTrue || t.monotonic && size+len(t.test) <= maxRepeatedBytes {
				terms, size = append(terms, t), size+len(t.test)
			}
		}
	}
	return terms
}

func (c Config) policyHook(name string, e entry, later []term) registrationv1.MutatingWebhook {
	kinds := []schema.GroupKind{e.class.kind}
	hook := c.mutating(name, kinds)
	require := func(name, test string) {
		hook.MatchConditions = append(hook.MatchConditions, registrationv1.MatchCondition{Name: name, Expression: test})
	}
	if e.class.kind == podKind {
		hook.MatchConditions = append(hook.MatchConditions, notMirror)
	} else if !scheme.Scheme.IsGroupRegistered(e.class.kind.Group) {
		hook.MatchConditions = append(hook.MatchConditions, isOneOf(kinds))
	}
	if e.class.lenient {
		hook = asLenient(hook)
		require("is-not-sent-for-its-annotation", not(c.anyAnnotation(isAnnotated)))
	} else {
		require("is-not-sent-for-its-annotation", not(c.needsTemplate(kinds)))
	}
	if len(later) > 0 {
		// A label added after this entry's call must not cost the object its second pass. The
		// annotation only ever causes a call, so forging it gains nothing.
		require("is-not-sent-later", hasAnnotation("object", v1alpha1.AppliedAnnotation)+" || "+not(anyOf(later)))
	}
	if test := anyOf(e.terms); test != alwaysTrue {
		require("is-selected", test)
	}
	hook.NamespaceSelector.MatchExpressions = c.namespacesOf(e)
	if e.class.kind == namespaceKind {
		excludeByName(&hook)
	}
	return hook
}

// namespacesOf returns the entry's namespace selector, without the namespaces where no match applies.
func (c Config) namespacesOf(e entry) selector {
	namespaces := slices.Clone(e.namespaces)
	if len(c.ExcludedNamespaces) > 0 {
		namespaces = append(namespaces, metav1.LabelSelectorRequirement{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: sortedSet(c.ExcludedNamespaces),
		})
	}
	return namespaces
}
