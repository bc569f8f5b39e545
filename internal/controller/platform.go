package controller

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// platformLabels are the namespace labels by which AKS keeps every webhook out of its own namespaces.
var platformLabels = []string{"control-plane", "kubernetes.azure.com/managedby"}

// filledWith returns copies of the configurations that hold the planned webhooks, and what the platform added to them.
func (s configurations) filledWith(planned *webhooks) configurations {
	filled := configurations{mutating: s.mutating.DeepCopy(), validating: s.validating.DeepCopy()}
	stored := map[string]*metav1.LabelSelector{}
	for _, hook := range filled.mutating.Webhooks {
		stored[hook.Name] = hook.NamespaceSelector
	}
	for _, hook := range filled.validating.Webhooks {
		stored[hook.Name] = hook.NamespaceSelector
	}
	keepPlatformTerms := func(name string, selector *metav1.LabelSelector) {
		if stored[name] != nil {
			selector.MatchExpressions = withPlatformTerms(selector.MatchExpressions, stored[name].MatchExpressions)
		}
	}
	filled.mutating.Webhooks, filled.validating.Webhooks = nil, nil
	for _, hook := range planned.mutating {
		hook = *hook.DeepCopy()
		keepPlatformTerms(hook.Name, hook.NamespaceSelector)
		filled.mutating.Webhooks = append(filled.mutating.Webhooks, hook)
	}
	for _, hook := range planned.validating {
		hook = *hook.DeepCopy()
		keepPlatformTerms(hook.Name, hook.NamespaceSelector)
		filled.validating.Webhooks = append(filled.validating.Webhooks, hook)
	}
	if isOff(s.mutating) {
		filled.mutating.Webhooks = nil
	}
	return filled
}

// withPlatformTerms keeps the exclusions that a managed control plane added, and would add again.
func withPlatformTerms(ours, stored []metav1.LabelSelectorRequirement) []metav1.LabelSelectorRequirement {
	var platform, rest []metav1.LabelSelectorRequirement
	for _, term := range stored {
		excludes := term.Operator == metav1.LabelSelectorOpNotIn || term.Operator == metav1.LabelSelectorOpDoesNotExist
		isOurs := slices.ContainsFunc(ours, func(own metav1.LabelSelectorRequirement) bool { return equality.Semantic.DeepEqual(own, term) })
		if excludes && !isOurs && slices.Contains(platformLabels, term.Key) {
			platform = append(platform, term)
		} else {
			rest = append(rest, term)
		}
	}
	if equality.Semantic.DeepEqual(rest, ours) {
		return stored // This keeps the platform's order.
	}
	return append(ours, platform...)
}
