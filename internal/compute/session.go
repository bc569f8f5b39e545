package compute

import (
	"cmp"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Session is what one object's rounds share: the budget, and a memory of every computed value. A
// value stays until a later round computes another, and is computed again only if its inputs have
// changed. All that a request writes while it computes is here or in an Evaluation, and both belong
// to one goroutine.
type Session struct {
	Budget *Budget
	// Changed is set whenever a value differs from the one before it. The caller clears it.
	Changed bool

	// results holds what each expression last gave at each place.
	results map[slot]*result
	// latest holds the result that each expression gave most recently, at any place. The items under
	// a "*" often have equal inputs, and then share it.
	latest map[*Expression]*result
	// constants holds the parts that read neither .object nor .item, which no round can change.
	constants map[*Partial]*jsontree.Node
}

// usualSlots is large enough that the maps do not grow for most objects.
const usualSlots = 28

// slot is one expression at one place. Under a "*", each item is a place of its own.
type slot struct {
	expression *Expression
	place      string
}

// result is what a session remembers of one slot.
type result struct {
	// inputs are those of the latest evaluation.
	inputs []input
	// value is the latest value that was not empty.
	value *jsontree.Node
	// empty reports that the latest evaluation gave no value, and err is its error.
	empty bool
	err   error
}

// evaluate brings a slot's result up to date. It calls produce, which runs the expression, only if
// no remembered result has the same inputs. That is safe because an expression depends on nothing
// but its inputs.
func (s *Session) evaluate(at slot, scope Scope, produce func([]input) (*jsontree.Node, error)) *result {
	inputs, err := at.expression.appendInputs(make([]input, 0, 8), scope, s.Budget)
	if err != nil {
		return &result{err: err}
	}
	own, evaluatedBefore := s.resultAt(at)
	latest := s.latest[at.expression]
	s.latest[at.expression] = own

	// The expression's latest result is compared first. Its inputs are usually the very same nodes
	// as these, which is quick to see.
	canShare := latest != nil && latest != own && sameInputs(latest.inputs, inputs)
	upToDate := !canShare && evaluatedBefore && sameInputs(own.inputs, inputs)
	own.inputs = append(own.inputs[:0], inputs...)
	if upToDate {
		return own
	}

	var value *jsontree.Node
	if canShare {
		value, err = s.share(latest, own)
	} else {
		value, err = produce(own.inputs)
	}
	own.empty, own.err = value == nil, err
	if value != nil && !jsontree.Equal(value, own.value) {
		own.value = value
		s.Changed = true
	}
	return own
}

// resultAt returns the slot's result, and makes a blank one if it finds none.
func (s *Session) resultAt(at slot) (r *result, found bool) {
	if s.results == nil {
		s.results = make(map[slot]*result, usualSlots)
		s.latest = make(map[*Expression]*result, usualSlots/2)
	}
	r, found = s.results[at]
	if !found {
		r = &result{}
		s.results[at] = r
	}
	return r, found
}

// share returns what the expression gave at another place, for use in own. A value that is new to
// own counts toward the budget of text, because the object grows by it as if it had been printed.
func (s *Session) share(other, own *result) (*jsontree.Node, error) {
	if other.empty {
		return nil, other.err
	}
	if jsontree.Equal(other.value, own.value) {
		return own.value, other.err
	}
	overBudget := s.Budget.print(len(other.value.Text()))
	return other.value, cmp.Or(other.err, overBudget)
}

// ForgetConstants is for when an input other than .object and .item may have changed.
func (s *Session) ForgetConstants() { clear(s.constants) }

func (s *Session) rememberConstant(p *Partial, value *jsontree.Node) {
	if s.constants == nil {
		s.constants = make(map[*Partial]*jsontree.Node, 8)
	}
	s.constants[p] = value
}
