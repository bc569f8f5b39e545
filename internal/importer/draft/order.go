package draft

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/glob"
)

// Undercoat runs policies in the order of their number of selector terms, and then of their names. Where
// the old tool had another order, the later template gets terms that always hold.

// RunAfter makes the template's overrides run after those of an earlier one.
func (t *Template) RunAfter(earlier Template) {
	least := earlier.Terms()
	// A name that is taken gets a dash and a number later on, and a colon sorts after every digit.
	if t.Name < earlier.Name+"-:" {
		least++
	}
	t.RaiseTermsTo(least)
}

// RaiseTermsTo gives the template at least this many selector terms, and changes nothing about what it selects.
func (t *Template) RaiseTermsTo(least int) {
	match := t.Spec.Match
	for t.Terms() < least {
		match.NamespaceSelector = cmp.Or(match.NamespaceSelector, &metav1.LabelSelector{})
		match.NamespaceSelector.MatchExpressions = append(match.NamespaceSelector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists})
		t.AddDifference("The term on " + corev1.LabelMetadataName + " always holds. It keeps the old order, since templates with more selector terms run later.")
	}
}

// Terms counts the template's selector terms as the engine does.
func (t Template) Terms() int {
	match, count := t.Spec.Match, 0
	for _, selector := range []*metav1.LabelSelector{match.NamespaceSelector, match.ObjectSelector} {
		if selector != nil {
			count += len(selector.MatchLabels) + len(selector.MatchExpressions)
		}
	}
	for _, globs := range [][]string{match.Names, match.Namespaces} {
		if !glob.NewList(globs).IsEmpty() {
			count++
		}
	}
	return count
}
