package conflict

import (
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// The operators of node selectors. Label selectors have the first four.
const (
	opIn           = "In"
	opNotIn        = "NotIn"
	opExists       = "Exists"
	opDoesNotExist = "DoesNotExist"
	opGt           = "Gt"
	opLt           = "Lt"
)

// requirement is one test of one label. Kubernetes' libraries can hold it against given labels, but
// the rules must know whether any labels could pass several at once.
type requirement struct {
	operator string
	values   []string
}

func requirementOf(expression *jsontree.Node) requirement {
	r := requirement{operator: expression.TextOf("operator")}
	for _, value := range expression.Get("values").Items() {
		r.values = append(r.values, value.Text())
	}
	return r
}

func equalTo(value string) requirement { return requirement{opIn, []string{value}} }

// needsLabel reports whether the requirement fails where its label is absent.
func (r requirement) needsLabel() bool { return r.operator != opNotIn && r.operator != opDoesNotExist }

// holdsFor reports whether a label, which may be absent, passes.
func (r requirement) holdsFor(label *jsontree.Node) bool {
	if label.IsNull() {
		return !r.needsLabel()
	}
	return canAllHold([]requirement{r, equalTo(label.Text())})
}

var opposites = map[string]string{opIn: opNotIn, opNotIn: opIn, opExists: opDoesNotExist, opDoesNotExist: opExists}

// canAllHold reports whether one label has a value that passes every requirement, or passes by being absent.
func canAllHold(all []requirement) bool {
	if !slices.ContainsFunc(all, requirement.needsLabel) {
		return true
	}
	// allowed is nil while any value will do. No label can hold a negative number.
	var allowed sets.Set[string]
	excluded, isNumber, above, below := sets.New[string](), false, int64(-1), int64(math.MaxInt64)
	for _, r := range all {
		switch r.operator {
		case opDoesNotExist:
			return false
		case opNotIn:
			excluded.Insert(r.values...)
		case opIn:
			if allowed == nil {
				allowed = sets.New(r.values...)
			} else {
				allowed = allowed.Intersection(sets.New(r.values...))
			}
		case opGt, opLt:
			if len(r.values) != 1 {
				return false
			}
			bound, err := strconv.ParseInt(r.values[0], 10, 64)
			if err != nil {
				return false // The scheduler lets no node pass a term that it cannot read.
			}
			if isNumber = true; r.operator == opGt {
				above = max(above, bound)
			} else {
				below = min(below, bound)
			}
		}
	}
	switch {
	case allowed != nil:
		return slices.ContainsFunc(allowed.Difference(excluded).UnsortedList(), func(value string) bool {
			number, err := strconv.ParseInt(value, 10, 64)
			return !isNumber || err == nil && above < number && number < below
		})
	case isNumber:
		// This ends at the first number that is not excluded, however wide the range is.
		for number := max(below, 0) - 1; number > above; number-- {
			if !excluded.Has(strconv.FormatInt(number, 10)) {
				return true
			}
		}
		return false
	}
	return true
}

// selector holds requirements that must all pass, by the key of their label.
type selector map[string][]requirement

func (s selector) add(key string, r requirement) { s[key] = append(s[key], r) }

// agreesWith reports whether the labels that s reads can pass both s and the others.
func (s selector) agreesWith(others ...selector) bool {
	for key, all := range s {
		for _, other := range others {
			all = append(slices.Clip(all), other[key]...)
		}
		if !canAllHold(all) {
			return false
		}
	}
	return true
}

// implies reports whether all labels that pass s also pass other. Both must be label selectors.
func (s selector) implies(other selector) bool {
	for key, all := range other {
		for _, r := range all {
			if canAllHold(append(slices.Clip(s[key]), requirement{opposites[r.operator], r.values})) {
				return false
			}
		}
	}
	return true
}

// selects reports whether a map of labels passes.
func (s selector) selects(labels *jsontree.Node) bool {
	for key, all := range s {
		if slices.ContainsFunc(all, func(r requirement) bool { return !r.holdsFor(labels.Get(key)) }) {
			return false
		}
	}
	return true
}
