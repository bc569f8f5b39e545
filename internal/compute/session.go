package compute

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Session is one object's way through the rounds. It remembers each computed value, which stays
// until a later round computes another, and computes it again only if its inputs have changed.
type Session struct {
	Budget *Budget
	// Changed is set whenever a value differs from the one before it. The caller clears it.
	Changed bool

	values    map[slot]*remembered
	latest    map[*Expression]*remembered // which the items under a "*" can often share
	constants map[*Partial]*jsontree.Node
}

// usualSlots spares the maps from growing.
const usualSlots = 28

// slot is one expression at one place: under a "*", there is one for each item.
type slot struct {
	expression *Expression
	place      string
}

type remembered struct {
	inputs []input
	value  *jsontree.Node // the last one that was not empty
	empty  bool           // the latest result was
	err    error
}

// Fault is an expression's failure, with where it was written.
type Fault struct {
	Field string
	Err   error
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %v", f.Field, f.Err) }

func (f *Fault) Unwrap() error { return f.Err }

// IsFinal reports whether no later round can mend the error.
func IsFinal(err error) bool {
	_, final := errors.AsType[*LimitError](err)
	return final
}

// evaluate calls produce unless the inputs are those of last time, in this slot or in the expression's latest.
func (s *Session) evaluate(at slot, scope Scope, produce func([]input) (*jsontree.Node, error)) *remembered {
	inputs, err := at.expression.appendInputs(make([]input, 0, 8), scope, s.Budget)
	if err != nil {
		return &remembered{err: err}
	}
	if s.values == nil {
		s.values, s.latest = make(map[slot]*remembered, usualSlots), make(map[*Expression]*remembered, usualSlots/2)
	}
	known, latest := s.values[at], s.latest[at.expression]
	// The latest is tried first: its inputs are mostly the very same nodes, which is quick to see.
	shares := latest != nil && latest != known && sameInputs(latest.inputs, inputs)
	repeats := !shares && known != nil && sameInputs(known.inputs, inputs)
	if known == nil {
		known = &remembered{}
		s.values[at] = known
	}
	known.inputs, s.latest[at.expression] = append(known.inputs[:0], inputs...), known
	var value *jsontree.Node
	switch {
	case repeats:
		return known
	case !shares:
		value, err = produce(known.inputs)
	case latest.empty:
		err = latest.err
	case !jsontree.Equal(latest.value, known.value): // each item's text counts
		value, err = latest.value, cmp.Or(latest.err, s.Budget.print(len(latest.value.Text())))
	default:
		value, err = known.value, latest.err
	}
	known.empty, known.err = value == nil, err
	if value != nil && !jsontree.Equal(value, known.value) {
		known.value, s.Changed = value, true
	}
	return known
}
