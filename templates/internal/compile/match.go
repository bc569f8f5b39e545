package compile

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Match is a compiled spec.match.
type Match struct {
	Written             *v1alpha1.Match
	Namespaces, Objects labels.Selector
	Conditions          condition.Set
	// Terms counts the requirements of both selectors. A policy with more lies above one with fewer.
	Terms int
}

// IgnoresFailure reports whether the policy is skipped for an object on which it fails.
func (m *Match) IgnoresFailure() bool {
	return m.Written.FailurePolicy == v1alpha1.FailurePolicyIgnore
}

func (c *compiler) compileMatch() {
	if c.spec.UsableIn != nil {
		c.template.UsableIn, _ = c.compileSelector(c.spec.UsableIn, "spec", "usableIn")
	}
	written := c.spec.Match
	if written == nil {
		return
	}
	c.checkEnum(string(written.FailurePolicy), []string{"Fail", "Ignore"}, "spec", "match", "failurePolicy")
	namespaces, namespaceTerms := c.compileSelector(written.NamespaceSelector, "spec", "match", "namespaceSelector")
	objects, objectTerms := c.compileSelector(written.ObjectSelector, "spec", "match", "objectSelector")
	compileConditions := condition.Compile
	if c.template.Key.IsTenant() {
		compileConditions = condition.CompileMetered
	}
	conditions, problems := compileConditions(written.Conditions)
	c.reportUnder([]string{"spec", "match", "conditions"}, problems)
	c.template.Match = &Match{
		Written:    written,
		Namespaces: namespaces,
		Objects:    objects,
		Conditions: conditions,
		Terms:      namespaceTerms + objectTerms,
	}
}

func (c *compiler) compileSelector(written *metav1.LabelSelector, at ...string) (selector labels.Selector, terms int) {
	if written == nil {
		return labels.Everything(), 0
	}
	selector, err := kube.CompileSelector(written)
	if err != nil {
		c.report(at, "%v", err)
		return labels.Nothing(), 0
	}
	return selector, len(written.MatchLabels) + len(written.MatchExpressions)
}
