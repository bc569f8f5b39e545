package expr

import "slices"

// assume simplifies a term for the case that a fact is true, or false.
func assume(t, fact *term, holds bool) *term {
	switch {
	case t.isConstant() || fact.isConstant() || fact.op == opRefusal:
		return t
	case fact.op == opNot:
		return assume(t, fact.args[0], !holds)
	case fact.op == opAnd && holds, fact.op == opOr && !holds:
		for _, part := range fact.args {
			t = assume(t, part, holds)
		}
		return t
	}
	t = replace(t, fact, func(part *term) *term {
		if part.typ != Bool {
			return part
		}
		return boolOf(holds)
	})
	switch {
	case fact.op == opHas && !holds:
		return replace(t, rawGet(fact.args[0], fact.args[1], shape{}), func(part *term) *term { return zero(part.typ) })
	case fact.op == opHas:
		return assumePresent(t, fact.args[0])
	case fact.primitive == truthy && holds:
		return assumePresent(t, fact.args[0])
	case fact.primitive == truthy && !fact.args[0].typ.isOpen():
		value := fact.args[0]
		return replace(t, value, func(part *term) *term {
			if part.typ != value.typ {
				return part
			}
			return zero(part.typ)
		})
	case fact.primitive == equals && holds && fact.args[1].isConstant() && !fact.args[1].isZero():
		return replace(assumePresent(t, fact.args[0]), fact.args[0], func(*term) *term { return fact.args[1] })
	}
	return t
}

// assumePresent simplifies a term for the case that a field is there, and so the fields above it too.
func assumePresent(t, field *term) *term {
	if field.op != opGet {
		return t
	}
	return assume(t, rawHas(field.args[0], field.args[1]), true)
}

// replace changes each occurrence of a part, and simplifies what holds it.
func replace(t, part *term, change func(occurrence *term) *term) *term {
	switch {
	case t.is(part):
		return change(t)
	case len(t.args) == 0 || !t.mentions(part):
		return t
	}
	args := mapped(t.args, func(arg *term) *term { return replace(arg, part, change) })
	if slices.Equal(args, t.args) {
		return t
	}
	return rebuild(t, args)
}

// bind puts an item in the place of a loop's variable.
func bind(t, variable, item *term) *term {
	return replace(t, variable, func(occurrence *term) *term { return item.as(occurrence.typ) })
}

// rebuild makes a term again with other arguments.
func rebuild(t *term, args []*term) *term {
	switch t.op {
	case opGet:
		return get(args[0], args[1], t.shape)
	case opHas:
		return has(args[0], args[1])
	case opAnd, opOr:
		return junction(t.op, args)
	case opNot:
		return not(args[0])
	case opIf:
		return choose(args[0], args[1], args[2])
	case opList:
		return listOf(args...)
	case opObject:
		return objectOf(args...)
	case opJoin:
		return join(args...)
	case opConcat:
		return concat(args...)
	case opFlatten:
		return flatten(args[0])
	case opEach:
		return each(args[0], func(item *term) (keep, result *term) {
			return bind(args[1], t.variable, item), bind(args[2], t.variable, item)
		})
	case opExists:
		return exists(args[0], func(item *term) *term { return bind(args[1], t.variable, item) })
	case opCall:
		return t.primitive.of(args...).as(t.typ)
	}
	copied := *t
	copied.args = args
	return build(copied)
}
