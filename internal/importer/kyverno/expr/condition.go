package expr

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Condition is a translated test. The zero value always holds.
type Condition struct{ translation }

// Preconditions translates any and all, or the old plain list. Nil always holds.
func (s Scope) Preconditions(conditions *jsontree.Node) (Condition, error) {
	tr := s.translator()
	var holds *term
	switch conditions.Kind() {
	case jsontree.Null:
		return Condition{}, nil
	case jsontree.Array:
		holds = tr.allOf(conditions)
	case jsontree.Object:
		holds = and(tr.anyOf(conditions.Get("any")), tr.allOf(conditions.Get("all")))
	default:
		return Condition{}, errors.New("preconditions must be a list, or have any or all")
	}
	finished, err := tr.finish(holds)
	return Condition{finished}, err
}

// outcomes translates a list of conditions. Each is true, false or an error.
func (tr translator) outcomes(conditions *jsontree.Node) []*term {
	if !conditions.IsNull() && conditions.Kind() != jsontree.Array {
		return []*term{refuse("any and all must be lists of conditions")}
	}
	return mapped(conditions.Items(), func(condition *jsontree.Node) *term {
		outcome := tr.condition(condition)
		if !defined(outcome).is(always) {
			tr.note(missingDifference)
		}
		return outcome
	})
}

func (tr translator) allOf(conditions *jsontree.Node) *term {
	return and(mapped(tr.outcomes(conditions), func(outcome *term) *term { return truthy.of(outcome) })...)
}

// anyOf holds if a condition does, and none before it is an error. An empty list does not hold, and an absent one does.
func (tr translator) anyOf(conditions *jsontree.Node) *term {
	holds := boolOf(conditions.IsNull())
	for _, outcome := range slices.Backward(tr.outcomes(conditions)) {
		holds = or(truthy.of(outcome), and(defined(outcome), holds))
	}
	return holds
}

func (c Condition) test() *term {
	if c.term == nil {
		return always
	}
	return c.term
}

// Constant reports whether the condition is the same for every request, and what it is then.
func (c Condition) Constant() (holds, isConstant bool) {
	return c.test().is(always), c.test().isConstant()
}

// And returns the condition that both hold.
func (c Condition) And(other Condition) Condition { return c.joined(other, and) }

// Or returns the condition that either holds.
func (c Condition) Or(other Condition) Condition { return c.joined(other, or) }

func (c Condition) joined(other Condition, join func(...*term) *term) Condition {
	differences := c.facts().Differences
	for _, difference := range other.facts().Differences {
		if !slices.Contains(differences, difference) {
			differences = append(differences, difference)
		}
	}
	return Condition{translation{term: join(c.test(), other.test()), inRange: c.inRange || other.inRange, differences: differences}}
}

// Not returns the opposite condition.
func (c Condition) Not() Condition { return Condition{c.with(not(c.test()))} }

// Parts splits the condition at its outermost &&, so that each part can go where its inputs are seen.
// One that always holds has none. A part that could fail without the others stays with them.
func (c Condition) Parts() []Condition {
	if c.test().is(always) {
		return nil
	}
	parts := operands(c.test(), opAnd)
	if slices.ContainsFunc(parts, needsGuard) {
		var free, tied []*term
		for _, part := range parts {
			if slices.ContainsFunc(parts, func(other *term) bool { return needsGuard(other) && shareField(part, other) }) {
				tied = append(tied, part)
			} else {
				free = append(free, part)
			}
		}
		parts = append(free, and(tied...))
	}
	return mapped(parts, func(part *term) Condition { return Condition{c.with(part)} })
}

// shareField reports whether two tests read the same field or input.
func shareField(a, b *term) bool {
	return a.is(b) || a.find(func(part *term) bool {
		if part.op == opHas {
			part = rawGet(part.args[0], part.args[1], shape{})
		}
		isLeaf := (part.op == opGet || part.op == opInput || part.op == opElement) && part.typ != Object
		return isLeaf && b.mentions(part)
	}) != nil
}

// CEL returns an expression for match.conditions or where.
func (c Condition) CEL() (string, error) {
	if err := refusalIn(c.test()); err != nil {
		return "", err
	}
	return writeCEL(c.test())
}

// Go returns the code for an if.
func (c Condition) Go() (Code, error) {
	if err := refusalIn(c.test()); err != nil {
		return Code{}, err
	}
	w := newGoWriter(c.test(), c.inRange)
	return w.code(w.test(c.test())), w.err
}

// Facts returns what the condition reads.
func (c Condition) Facts() Facts { return c.facts() }
