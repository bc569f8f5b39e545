package generator

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// selecting keeps the sets that a label selector picks. Unlike Kubernetes' own selectors, this one
// takes any text as a key or a value, so that URLs work.
func selecting(generate generator, selector value) generator {
	return func(r run) (sequence, error) {
		sets, err := generate(r)
		computed, selectorErr := selector.in(r)
		if err = errors.Join(err, selectorErr); err != nil {
			return nil, err
		}
		steps := 1 + computed.Get("matchLabels").Len()
		for _, term := range computed.Get("matchExpressions").Items() {
			steps += 1 + term.Get("values").Len()
		}
		if err := r.budget.Spend(sets.len() * steps / 8); err != nil {
			return nil, err
		}
		var selected []int32
		terms := termsOf(selector.node, computed)
		for i := range sets.len() {
			if terms.hold(lookupIn(sets, i)) {
				selected = append(selected, int32(i))
			}
		}
		if len(selected) == sets.len() {
			return sets, nil
		}
		return &subset{of: sets, positions: slices.Clone(selected)}, r.size.add(bytesPerSequence + len(selected)*bytesPerPosition)
	}
}

func isValidTerm(term *jsontree.Node) bool {
	switch metav1.LabelSelectorOperator(term.Get("operator").Text()) {
	case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
		return term.Get("values").Len() > 0
	case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
		return term.Get("values").Len() == 0
	default:
		return false
	}
}

// terms are a selector's requirements, which must all hold.
type terms []metav1.LabelSelectorRequirement

// termsOf takes the keys from the selector as written, since a computed value that is empty is left out.
func termsOf(written, computed *jsontree.Node) (all terms) {
	for _, member := range written.Get("matchLabels").Members() {
		all = append(all, metav1.LabelSelectorRequirement{
			Key: member.Key, Operator: metav1.LabelSelectorOpIn, Values: []string{computed.At("matchLabels", member.Key).Text()},
		})
	}
	for _, expression := range computed.Get("matchExpressions").Items() {
		term := metav1.LabelSelectorRequirement{Key: expression.Get("key").Text(), Operator: metav1.LabelSelectorOperator(expression.Get("operator").Text())}
		for _, value := range expression.Get("values").Items() {
			term.Values = append(term.Values, value.Text())
		}
		all = append(all, term)
	}
	return all
}

func (all terms) hold(get func(key string) (string, bool)) bool {
	for _, term := range all {
		value, found := get(term.Key)
		listed := found && slices.Contains(term.Values, value)
		var holds bool
		switch term.Operator {
		case metav1.LabelSelectorOpIn:
			holds = listed
		case metav1.LabelSelectorOpNotIn:
			holds = !listed
		case metav1.LabelSelectorOpExists:
			holds = found
		case metav1.LabelSelectorOpDoesNotExist:
			holds = !found
		}
		if !holds {
			return false
		}
	}
	return true
}
