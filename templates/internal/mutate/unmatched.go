package mutate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Unmatched is a policy that does not apply to the object.
type Unmatched struct{ Template, Reason string }

// Unmatched says why each policy for the object's kind, or for its Pods, does not apply. It decides
// nothing itself: the reasons are those that selection recorded. It may read the namespace.
func (r *Result) Unmatched() []Unmatched {
	var all []Unmatched
	for _, p := range r.passes {
		matched, rejected := sets.New(p.matched...), map[*catalog.Entry]*rejection{}
		for i := range p.rejected {
			rejected[p.rejected[i].policy] = &p.rejected[i]
		}
		for _, policy := range p.admission.visiblePolicies() {
			if !matched.Has(policy) && !p.admission.isNamed(policy) {
				all = append(all, Unmatched{Template: policy.Key.String(), Reason: p.whyUnmatched(policy, rejected[policy])})
			}
		}
	}
	return withoutRepeats(all)
}

// visiblePolicies returns the policies for the object's kind and namespace, and then the templates
// that would be such policies if they were Ready.
func (a *admission) visiblePolicies() []*catalog.Entry {
	indexes := a.policyIndexes()
	policies := slices.Concat(indexes[0].All(), indexes[1].All())
	visible := a.catalog.EntriesIn("")
	if a.namespace != "" {
		visible = slices.Concat(visible, a.catalog.EntriesIn(a.namespace))
	}
	for _, entry := range visible {
		if variant := entry.Variant(a.kind); variant != nil && !variant.Ready() && variant.Template.Match != nil {
			policies = append(policies, variant)
		}
	}
	return policies
}

// whyUnmatched takes the rejection that selection recorded for the policy, or nil.
func (p *pass) whyUnmatched(policy *catalog.Entry, rejected *rejection) string {
	a := p.admission
	switch {
	case !policy.Ready():
		return "it is not Ready, so its match is not in force: " + source.Summarize(policy.Problems)
	case a.onlyNamed:
		return "a match for Pods does not reach into a sandbox: it applies when the Pod is created"
	case !a.policiesApply():
		return fmt.Sprintf("match never applies in the namespace %s", a.selectedNamespace())
	case rejected != nil:
		return a.describeRejection(*rejected)
	}
	// Selection never saw the policy, so the index has ruled it out by its globs or its selectors.
	reasons := append(a.describeUnmetNames(policy), describeUnmetTerms("objectSelector", policy.Match.Objects, a.selectedLabels(p.result), "the object")...)
	if a.hasNamespace() && !policy.Match.Namespaces.Empty() {
		namespaceLabels, err := a.namespaceLabels()
		if err != nil {
			return err.Error()
		}
		reasons = append(reasons, describeUnmetTerms("namespaceSelector", policy.Match.Namespaces, namespaceLabels, strings.TrimSpace("the namespace "+a.selectedNamespace()))...)
	}
	return strings.Join(reasons, "; ")
}

func (a *admission) describeRejection(r rejection) string {
	switch r.reason {
	case failedEarlier:
		return "it failed on this object, and its failurePolicy is Ignore"
	case conditionFailed:
		return r.err.Error()
	case noParameterSet:
		return "its generators yield no parameter set"
	case notOnUpdate:
		if r.policy.OnUpdate == v1alpha1.OnUpdateIgnore {
			return "this is an update, and its onUpdate is Ignore"
		}
		return "this is an update of an object that does not have it, and its onUpdate is Keep"
	case notUsableHere:
		return describeUsableIn(r.usableIn, a.namespace)
	}
	written := r.policy.Match.Written.Conditions[r.condition]
	text := fmt.Sprintf("condition %q is false: %s", written.Name, strings.Join(strings.Fields(written.Expression), " "))
	knowsRequester := a.request.AdmissionRequest != nil && a.arrival == authorship.Admitted || a.request.User != "" || len(a.request.Groups) > 0
	if !knowsRequester && strings.Contains(written.Expression, "userInfo") {
		text += " (who sends the request is not known here)"
	}
	return text
}

func describeUnmetTerms(field string, selector labels.Selector, have labels.Labels, whose string) []string {
	var reasons []string
	terms, _ := selector.Requirements()
	for _, term := range terms {
		if term.Matches(have) {
			continue
		}
		found := "no label " + term.Key()
		if value, has := have.Lookup(term.Key()); has {
			found = term.Key() + "=" + value
		}
		reasons = append(reasons, fmt.Sprintf("%s wants %s, and %s has %s", field, term.String(), whose, found))
	}
	return reasons
}
