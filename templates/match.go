package templates

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/condition"
)

// matcher is a compiled match.
type matcher struct {
	written             *v1alpha1.Match
	namespaces, objects labels.Selector
	conditions          condition.Set
	terms               int
}

func (m *matcher) ignoresFailure() bool {
	return m.written.FailurePolicy == v1alpha1.FailurePolicyIgnore
}

// fence is one template's usableIn.
type fence struct {
	owner      *unit
	namespaces labels.Selector
}

func addFences(have, more []fence) []fence {
	for _, f := range more {
		if !slices.ContainsFunc(have, func(other fence) bool { return other.owner == f.owner }) {
			have = append(have, f)
		}
	}
	return have
}

func (u *unit) compileMatch() {
	if u.spec.UsableIn != nil {
		selector, _ := u.selector(u.spec.UsableIn, "spec", "usableIn")
		u.fences = []fence{{u, selector}}
	}
	written := u.spec.Match
	if written == nil {
		return
	}
	u.checkEnum(string(written.FailurePolicy), []string{"Fail", "Ignore"}, "spec", "match", "failurePolicy")
	namespaces, namespaceTerms := u.selector(written.NamespaceSelector, "spec", "match", "namespaceSelector")
	objects, objectTerms := u.selector(written.ObjectSelector, "spec", "match", "objectSelector")
	conditions, problems := condition.Compile(written.Conditions)
	u.problems = append(u.problems, u.problemsUnder([]string{"spec", "match", "conditions"}, problems)...)
	u.match = &matcher{written, namespaces, objects, conditions, namespaceTerms + objectTerms}
}

func (u *unit) selector(written *metav1.LabelSelector, at ...string) (labels.Selector, int) {
	if written == nil {
		return labels.Everything(), 0
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		u.report(at, "%v", err)
		return labels.Nothing(), 0
	}
	return selector, len(written.MatchLabels) + len(written.MatchExpressions)
}

// scope is the objects that a group of matching templates is for. The namespace is empty for the
// cluster's.
type scope struct {
	namespace string
	kind      runtimeschema.GroupKind
}

// gatherPolicies lists the templates whose match is in force, generic before specific.
func (c *Catalog) gatherPolicies() {
	inForce := map[scope][]*template{}
	for _, t := range c.byKey {
		for ; t != nil; t = t.beneath {
			if t.ready() && t.match != nil {
				s := scope{t.key.namespace, t.target}
				inForce[s], t.inForce = append(inForce[s], t.asPolicy()), true
			}
			// Neither a broken layer nor one in Audit mode switches off the cluster policy beneath it.
			if t.key.namespace != "" || t.ready() && !t.audit {
				break
			}
		}
	}
	c.policies = make(map[scope]*policyIndex, len(inForce))
	for s, policies := range inForce {
		slices.SortFunc(policies, byPrecedence)
		c.policies[s] = newPolicyIndex(policies)
	}
}

// asPolicy returns what a match applies. An Audit layer's applies none of the layers beneath it.
func (t *template) asPolicy() *template {
	if !t.audit || !t.changes() {
		return t
	}
	trial := *t
	trial.merges, trial.patches = inherit(nil, t.merges, true), inherit(nil, t.patches, true)
	return &trial
}

// byPrecedence puts the lowest first.
func byPrecedence(a, b *template) int {
	return cmp.Or(cmp.Compare(a.key.namespace, b.key.namespace), cmp.Compare(a.match.terms, b.match.terms), cmp.Compare(a.key.name, b.key.name),
		cmp.Compare(len(a.merges), len(b.merges)))
}
