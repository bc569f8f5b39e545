package expr

import "slices"

func and(parts ...*term) *term { return junction(opAnd, parts) }
func or(parts ...*term) *term  { return junction(opOr, parts) }

// operands returns the parts of an opAnd or an opOr, or else the term itself.
func operands(t *term, of op) []*term {
	if t.op == of {
		return t.args
	}
	return []*term{t}
}

// junction makes an opAnd or an opOr. Each part matters only where the others are neutral, and is
// simplified with that knowledge.
func junction(kind op, given []*term) *term {
	isAnd := kind == opAnd
	neutral, decisive := boolOf(isAnd), boolOf(!isAnd)
	var parts []*term
	for _, part := range given {
		for _, operand := range operands(part, kind) {
			if operand.is(decisive) {
				return decisive
			}
			if !operand.is(neutral) && !slices.ContainsFunc(parts, operand.is) {
				parts = append(parts, operand)
			}
		}
	}
	canFail := mapped(parts, needsGuard)
	for i, part := range slices.Backward(parts) {
		simpler := part
		for j, other := range parts {
			// A Go template runs the parts in order, so a later one cannot take over from the guard of one that can fail.
			if j < i || j > i && !slices.Contains(canFail[i:j], true) {
				simpler = assume(simpler, other, isAnd)
			}
		}
		if isSpareGuard(part, parts, isAnd) {
			simpler = neutral
		}
		if len(simpler.id) < len(part.id) {
			parts[i] = simpler
			return junction(kind, parts)
		}
	}
	switch len(parts) {
	case 0:
		return neutral
	case 1:
		return parts[0]
	}
	return build(term{op: kind, shape: shape{typ: Bool}, args: parts})
}

// isSpareGuard reports whether a part only tests for a key, and another part decides the same way without the key.
func isSpareGuard(guard *term, parts []*term, isAnd bool) bool {
	if !isAnd {
		guard = not(guard)
	}
	return guard.op == opHas && slices.ContainsFunc(parts, func(other *term) bool {
		return !other.is(guard) && !not(other).is(guard) && assume(other, guard, false).is(boolOf(!isAnd))
	})
}

func not(t *term) *term {
	switch {
	case t.op == opRefusal:
		return t
	case t.isConstant():
		return boolOf(!t.constant.IsTrue())
	case t.op == opNot:
		return t.args[0]
	case (t.op == opAnd || t.op == opOr) && !slices.ContainsFunc(t.args, func(part *term) bool { return part.op != opNot }):
		if t.op == opAnd {
			return or(mapped(t.args, not)...)
		}
		return and(mapped(t.args, not)...)
	}
	return build(term{op: opNot, shape: shape{typ: Bool}, args: []*term{t}})
}

// choose gives one of two values.
func choose(test, then, otherwise *term) *term {
	switch {
	case test.op == opRefusal:
		return test
	case test.is(always):
		return then
	case test.is(never):
		return otherwise
	case test.op == opNot:
		return choose(test.args[0], otherwise, then)
	}
	then, otherwise = assume(then, test, true), assume(otherwise, test, false)
	switch {
	case then.is(otherwise):
		return then
	case isTest(then) && isTest(otherwise):
		return chooseTest(test, then, otherwise)
	case otherwise.typ != Null && assume(then, test, false).is(otherwise):
		return then
	case then.op == opIf && then.args[2].is(otherwise):
		return choose(and(test, then.args[0]), then.args[1], otherwise)
	case then.op == opIf && then.args[1].is(otherwise):
		return choose(and(test, not(then.args[0])), then.args[2], otherwise)
	case otherwise.op == opIf && otherwise.args[1].is(then):
		return choose(or(test, otherwise.args[0]), then, otherwise.args[2])
	}
	return build(term{op: opIf, shape: then.or(otherwise.shape), args: []*term{test, then, otherwise}})
}

// isTest reports whether a term is true or false, and never null.
func isTest(t *term) bool { return t.typ == Bool && t.op != opIf || t.op == opRefusal }

func chooseTest(test, then, otherwise *term) *term {
	switch {
	case refusalAmong(then) != nil && refusalAmong(otherwise) != nil:
		return then
	case otherwise.is(never):
		return and(test, then)
	case otherwise.is(always):
		return or(not(test), then)
	case then.is(always):
		return or(test, otherwise)
	case then.is(never):
		return and(not(test), otherwise)
	case assume(then, test, false).is(otherwise):
		return then
	}
	return or(and(test, then), and(not(test), otherwise))
}

// leaves replaces each leaf of a tree of choices, other than a refusal.
func leaves(t *term, change func(leaf *term) *term) *term {
	switch t.op {
	case opRefusal:
		return t
	case opIf:
		return choose(t.args[0], leaves(t.args[1], change), leaves(t.args[2], change))
	}
	return change(t)
}

// values is leaves for a step that an error passes through.
func values(t *term, change func(leaf *term) *term) *term {
	return leaves(t, func(leaf *term) *term {
		if leaf.op == opMissing || leaf.op == opFailure {
			return leaf
		}
		return change(leaf)
	})
}

// orNull turns a missing key into null, as JMESPath does for an operand.
func orNull(t *term) *term {
	return leaves(t, func(leaf *term) *term {
		if leaf.op == opMissing {
			return null
		}
		return leaf
	})
}

// defined tests that a value is no error.
func defined(t *term) *term {
	return leaves(t, func(leaf *term) *term { return boolOf(leaf.op != opMissing && leaf.op != opFailure) })
}

// present tests that a value is neither an error nor null.
func present(t *term) *term {
	return leaves(t, func(leaf *term) *term { return boolOf(leaf.typ != Null) })
}

// whereDefined returns a value as it is where it is no error.
func whereDefined(t *term) *term {
	return prune(t, func(leaf *term) bool { return leaf.op == opMissing || leaf.op == opFailure })
}

// wherePresent returns a value as it is where it is neither an error nor null.
func wherePresent(t *term) *term { return prune(t, func(leaf *term) bool { return leaf.typ == Null }) }

// prune drops the choices that lead to some leaves. It returns null if no other leaf is left.
func prune(t *term, drops func(leaf *term) bool) *term {
	var walk func(*term) *term
	walk = func(t *term) *term {
		if t.op != opIf {
			if drops(t) {
				return nil
			}
			return t
		}
		then, otherwise := walk(t.args[1]), walk(t.args[2])
		switch {
		case then == nil:
			return otherwise
		case otherwise == nil:
			return then
		}
		return choose(t.args[0], then, otherwise)
	}
	if kept := walk(t); kept != nil {
		return kept
	}
	return null
}

// together makes one value of several, and is an error if any of them is.
func together(parts []*term, combine func(parts []*term) *term) *term {
	return choose(and(mapped(parts, defined)...), combine(mapped(parts, whereDefined)), failure)
}
