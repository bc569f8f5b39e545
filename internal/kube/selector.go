package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// CompileSelector is [metav1.LabelSelectorAsSelector], except that it reports only the first invalid value
// of a term. That function repeats the key for each one, in time and memory that grow with their square.
func CompileSelector(written *metav1.LabelSelector) (labels.Selector, error) {
	isInvalid := func(value string) bool { return len(content.IsLabelValue(value)) > 0 }
	for _, term := range written.MatchExpressions {
		if at := slices.IndexFunc(term.Values, isInvalid); at >= 0 {
			term.Values = term.Values[:at+1]
			return metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{term}})
		}
	}
	return metav1.LabelSelectorAsSelector(written)
}
