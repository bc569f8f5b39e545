package registration

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selector is a label selector in one spelling, so that equal selectors print alike.
type selector []metav1.LabelSelectorRequirement

func newSelector(written *metav1.LabelSelector) selector {
	if written == nil {
		return nil
	}
	var s selector
	for key, value := range written.MatchLabels {
		s = append(s, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	for _, requirement := range written.MatchExpressions {
		requirement.Values = sortedSet(requirement.Values)
		s = append(s, requirement)
	}
	slices.SortFunc(s, func(a, b metav1.LabelSelectorRequirement) int {
		return strings.Compare(selector{a}.String(), selector{b}.String())
	})
	return s
}

func (s selector) String() string {
	var text strings.Builder
	for _, requirement := range s {
		fmt.Fprintf(&text, "%s %s %q;", requirement.Key, requirement.Operator, requirement.Values)
	}
	return text.String()
}

func isNegative(requirement metav1.LabelSelectorRequirement) bool {
	return requirement.Operator == metav1.LabelSelectorOpNotIn || requirement.Operator == metav1.LabelSelectorOpDoesNotExist
}

// mergeSelectors returns selectors that together select the same: those that differ only in the values of
// one In requirement become one, of at most maxValues values.
func mergeSelectors(selectors []selector, maxValues int) []selector {
	distinct, longest := map[string]selector{}, 0
	for _, s := range selectors {
		if len(s) == 0 {
			return []selector{nil}
		}
		distinct[s.String()], longest = s, max(longest, len(s))
	}
	var merged []selector
	for _, key := range slices.Sorted(maps.Keys(distinct)) {
		merged = append(merged, slices.Clone(distinct[key]))
	}
	for position := range longest {
		merged = mergeSelectorsAt(merged, position, maxValues)
	}
	return merged
}

func mergeSelectorsAt(selectors []selector, position, maxValues int) []selector {
	var merged []selector
	mergeInto := map[string]*metav1.LabelSelectorRequirement{}
	for _, s := range selectors {
		if position < len(s) && s[position].Operator == metav1.LabelSelectorOpIn {
			requirement := &s[position]
			rest := s[:position].String() + requirement.Key + "|" + s[position+1:].String()
			if target := mergeInto[rest]; target != nil && len(target.Values)+len(requirement.Values) <= maxValues {
				target.Values = append(target.Values, requirement.Values...)
				continue
			}
			requirement.Values, mergeInto[rest] = slices.Clone(requirement.Values), requirement
		}
		merged = append(merged, s)
	}
	for _, s := range merged {
		if position < len(s) {
			s[position].Values = sortedSet(s[position].Values)
		}
	}
	return merged
}
