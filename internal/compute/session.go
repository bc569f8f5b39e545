package compute

import (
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
	constants map[*Partial]*jsontree.Node
}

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

// evaluate calls produce unless the slot's inputs are those of last time.
func (s *Session) evaluate(at slot, scope Scope, produce func([]input) (*jsontree.Node, error)) *remembered {
	inputs, err := at.expression.inputs(scope)
	if err == nil {
		err = s.Budget.Spend(1 + len(inputs))
	}
	if err != nil {
		return &remembered{err: err}
	}
	known := s.values[at]
	if known == nil {
		if s.values == nil {
			s.values = map[slot]*remembered{}
		}
		known = &remembered{}
		s.values[at] = known
	} else if sameInputs(known.inputs, inputs) {
		return known
	}
	value, err := produce(inputs)
	known.inputs, known.empty, known.err = inputs, value == nil, err
	if value != nil && !jsontree.Equal(value, known.value) {
		known.value, s.Changed = value, true
	}
	return known
}
