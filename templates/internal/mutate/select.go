package mutate

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// rejection is why a policy whose selectors hold does not apply. Selection records these as it goes,
// and [Result.Unmatched] only puts them into words.
type rejection struct {
	policy *catalog.Entry
	reason rejectionReason

	// One of these goes with the reason: the condition's position, its error, or the usableIn.
	condition int
	err       error
	usableIn  *catalog.UsableIn
}

type rejectionReason uint8

const (
	failedEarlier rejectionReason = iota
	conditionIsFalse
	conditionFailed
	noParameterSet
	notUsableHere
	notOnUpdate
)

// selectPolicies adds the policies that match the object so far, and reports whether there were any.
// A policy that has matched stays, so that "add a label where it is missing" settles.
func (p *pass) selectPolicies(object *jsontree.Node) (bool, error) {
	a := p.admission
	p.followNamespace(object)
	if !a.policiesApply() || p.selectsNoMore {
		return false, nil
	}
	var namespaceLabels func() (labels.Set, error)
	if a.hasNamespace() {
		namespaceLabels = a.namespaceLabels
	}
	before, selectedLabels := len(p.matched), a.selectedLabels(object)
	p.rejected = p.rejected[:0]
	matchedBefore := sets.New(p.matched...)
	for _, index := range a.policyIndexes() {
		candidates, err := index.Select(a.selectedNames(), selectedLabels.node, namespaceLabels)
		if err != nil {
			return false, err
		}
		a.noteUnknownNamespaceFor(index.All(), selectedLabels)
		for _, policy := range candidates {
			if matchedBefore.Has(policy) {
				continue
			}
			if a.counts != nil && !a.counts(policy, false) {
				p.rejected = append(p.rejected, rejection{policy: policy, reason: notOnUpdate})
				continue
			}
			matches, err := p.matches(policy, object)
			if err != nil {
				return false, err
			}
			if matches {
				p.matched = append(p.matched, policy)
			}
		}
	}
	slices.SortFunc(p.matched, catalog.ByPrecedence)
	return len(p.matched) > before, nil
}

func (a *admission) policiesApply() bool {
	return !a.onlyNamed && !slices.Contains(a.engine.ExcludedNamespaces, a.selectedNamespace())
}

// policyIndexes returns the cluster's policies for the object's kind, and then its namespace's.
func (a *admission) policyIndexes() [2]*catalog.PolicyIndex {
	indexes := [2]*catalog.PolicyIndex{a.catalog.Policies("", a.kind)}
	if a.namespace != "" {
		indexes[1] = a.catalog.Policies(a.namespace, a.kind)
	}
	return indexes
}

// matches decides on a policy whose selectors hold. An error refuses the object.
func (p *pass) matches(policy *catalog.Entry, object *jsontree.Node) (bool, error) {
	a := p.admission
	if a.skipped[policy] {
		return p.reject(rejection{policy: policy, reason: failedEarlier})
	}
	if holds, err := p.conditionsHold(policy, object); !holds {
		return false, err
	}
	hasSets, err := p.hasParameterSets(policy)
	if err != nil {
		return false, err
	}
	if !hasSets {
		return p.reject(rejection{policy: policy, reason: noParameterSet})
	}
	// usableIn does not limit a template's own match. It does limit a tenant who builds on another template.
	if !policy.Key.IsTenant() {
		return true, nil
	}
	unmet, err := a.unmetUsableIn(policy, policy.Template)
	if err != nil {
		return false, err
	}
	if unmet != nil {
		p.warn("template %q is skipped: %s", policy.Key, describeUsableIn(unmet, a.namespace))
		return p.reject(rejection{policy: policy, reason: notUsableHere, usableIn: unmet})
	}
	return true, nil
}

// reject records why a policy does not match, and returns what matches then returns.
func (p *pass) reject(why rejection) (bool, error) {
	p.rejected = append(p.rejected, why)
	return false, nil
}

// conditionsHold tries the conditions on the object as it arrived, and then on the result so far.
// That result is what arrives when the API server calls again, and twice must be once.
func (p *pass) conditionsHold(policy *catalog.Entry, sofar *jsontree.Node) (bool, error) {
	if len(policy.Match.Conditions) == 0 {
		return true, nil
	}
	onArrival, err := p.admission.evaluateConditions(policy, p.object)
	if err != nil {
		if mustApply(policy) {
			return false, fmt.Errorf("template %q: spec.match.conditions: %w", policy.Key, err)
		}
		p.warn("template %q is skipped: %v", policy.Key, err)
		return p.reject(rejection{policy: policy, reason: conditionFailed, err: err})
	}
	if onArrival.Holds {
		return true, nil
	}
	if sofar != p.object {
		onResult, err := p.admission.evaluateConditions(policy, sofar)
		if err != nil {
			p.warn("template %q is skipped: on the result of the other templates, %v", policy.Key, err)
		} else if onResult.Holds {
			return true, nil
		}
	}
	return p.reject(rejection{policy: policy, reason: conditionIsFalse, condition: onArrival.False})
}

// mustApply reports whether an object is refused when the policy fails on it.
func mustApply(policy *catalog.Entry) bool {
	return policy.Changes() && !policy.Match.IgnoresFailure()
}

func (a *admission) evaluateConditions(policy *catalog.Entry, object *jsontree.Node) (condition.Verdict, error) {
	if policy.Key.IsTenant() {
		return a.evaluateTenantConditions(policy, object)
	}
	var spent uint64
	verdict, err := policy.Match.Conditions.Evaluate(a.ctx, a.conditionInput(object), &spent, condition.RegisteredCostLimit)
	if err == nil && spent+verdict.SecondRuns > condition.RegisteredCostLimit && mustApply(policy) {
		err = errors.New("the conditions are over Kubernetes' cost limit for CEL, since the API server runs those twice whose errors could show a value: make them simpler")
	}
	return verdict, err
}

// hasParameterSets reports whether the generators of every part leave a set for this object. Only a
// spent budget is an error here: any other comes again when a set is picked.
func (p *pass) hasParameterSets(policy *catalog.Entry) (bool, error) {
	for _, part := range policy.Merges {
		// A part that is only audited must not decide whether the others apply.
		if part.Template.Generators == nil || part.Audit && policy.Changes() {
			continue
		}
		table, err := p.parameterTable(part.Template)
		if compute.IsFinal(err) && mustApply(policy) {
			return false, err
		}
		if err == nil && table.Len() == 0 {
			return false, nil
		}
	}
	return true, nil
}

// unmetUsableIn returns a usableIn of the entry that does not select the object's namespace, or nil.
// It does not look at the one that the template except has itself.
func (a *admission) unmetUsableIn(entry *catalog.Entry, except *compile.Template) (*catalog.UsableIn, error) {
	if !a.hasNamespace() {
		return nil, nil
	}
	for i, usableIn := range entry.UsableIn {
		if usableIn.Owner == except {
			continue
		}
		namespaceLabels, err := a.namespaceLabels()
		if err != nil {
			return nil, err
		}
		a.noteUnknownNamespace(usableIn.Namespaces)
		if !usableIn.Namespaces.Matches(namespaceLabels) {
			return &entry.UsableIn[i], nil
		}
	}
	return nil, nil
}

func describeUsableIn(unmet *catalog.UsableIn, namespace string) string {
	return fmt.Sprintf("the usableIn of %q (%s) does not select the namespace %s: use another template, or ask for those labels",
		unmet.Owner.Key, unmet.Namespaces, namespace)
}

// objectLabels lets a selector read an object's labels without copying them.
type objectLabels struct{ node *jsontree.Node }

func labelsOf(object *jsontree.Node) objectLabels {
	return objectLabels{node: object.At("metadata", "labels")}
}

func (l objectLabels) Has(key string) bool              { return !l.node.Get(key).IsNull() }
func (l objectLabels) Get(key string) string            { return l.node.Get(key).Text() }
func (l objectLabels) Lookup(key string) (string, bool) { return l.Get(key), l.Has(key) }
