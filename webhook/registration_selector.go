package webhook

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
	for _, need := range written.MatchExpressions {
		need.Values = sortedSet(need.Values)
		s = append(s, need)
	}
	slices.SortFunc(s, func(a, b metav1.LabelSelectorRequirement) int {
		return strings.Compare(selector{a}.String(), selector{b}.String())
	})
	return s
}

func (s selector) String() string {
	var text strings.Builder
	for _, need := range s {
		fmt.Fprintf(&text, "%s %s %q;", need.Key, need.Operator, need.Values)
	}
	return text.String()
}

func isNegative(need metav1.LabelSelectorRequirement) bool {
	return need.Operator == metav1.LabelSelectorOpNotIn || need.Operator == metav1.LabelSelectorOpDoesNotExist
}

// unite returns selectors that together select the same: those that differ only in the values of
// one In requirement become one, of at most maxValues values.
func unite(selectors []selector, maxValues int) []selector {
	distinct, longest := map[string]selector{}, 0
	for _, s := range selectors {
		if len(s) == 0 {
			return []selector{nil}
		}
		distinct[s.String()], longest = s, max(longest, len(s))
	}
	var united []selector
	for _, key := range slices.Sorted(maps.Keys(distinct)) {
		united = append(united, slices.Clone(distinct[key]))
	}
	for position := range longest {
		united = uniteAt(united, position, maxValues)
	}
	return united
}

func uniteAt(selectors []selector, position, maxValues int) []selector {
	var united []selector
	open := map[string]*metav1.LabelSelectorRequirement{}
	for _, s := range selectors {
		if position < len(s) && s[position].Operator == metav1.LabelSelectorOpIn {
			need := &s[position]
			rest := s[:position].String() + need.Key + "|" + s[position+1:].String()
			if into := open[rest]; into != nil && len(into.Values)+len(need.Values) <= maxValues {
				into.Values = append(into.Values, need.Values...)
				continue
			}
			need.Values, open[rest] = slices.Clone(need.Values), need
		}
		united = append(united, s)
	}
	for _, s := range united {
		if position < len(s) {
			s[position].Values = sortedSet(s[position].Values)
		}
	}
	return united
}
