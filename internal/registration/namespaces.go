package registration

import (
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// excludeByName makes an entry for new Namespaces test their names in place of the label that holds the
// name. A Namespace with generateName arrives with whatever its author wrote in that label, and could
// otherwise pass for an excluded one.
func excludeByName(hook *registrationv1.MutatingWebhook) {
	var kept selector
	var tests []string
	for _, requirement := range hook.NamespaceSelector.MatchExpressions {
		if requirement.Key != corev1.LabelMetadataName || !isNegative(requirement) {
			kept = append(kept, requirement)
		} else if requirement.Operator == metav1.LabelSelectorOpDoesNotExist {
			tests = append(tests, "!has(object.metadata.name)")
		} else {
			tests = append(tests, not(isIn(`object.metadata.?name.orValue("")`, requirement.Values)))
		}
	}
	hook.NamespaceSelector.MatchExpressions = kept
	// Without a test that is too long to register, the entry only sends more.
	if test := and(tests...); test != alwaysTrue && len(test) <= maxTermBytes {
		hook.MatchConditions = append(hook.MatchConditions, registrationv1.MatchCondition{Name: "is-not-excluded", Expression: test})
	}
}
