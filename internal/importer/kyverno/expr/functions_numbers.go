package expr

const productDifference = "The product of a quantity is rounded up to a whole byte or to a thousandth. Kyverno keeps more digits."

// bareIndex is for elementIndex as an operand. Kyverno keeps it in a type that its JMESPath takes for no number.
var bareIndex = refuse("elementIndex is no number to Kyverno's JMESPath: write `{{ elementIndex }}` to compute with it")

func numberFunctions() map[string]function {
	return map[string]function{
		"ceil":      direct(ceiling, []Type{Number}),
		"floor":     direct(floor, []Type{Number}),
		"round":     direct(rounded, []Type{Number, Number}),
		"to_number": pure(toNumberFunction, Unknown),
		"sum":       pure(sum, Array),
		"max":       pure(func(args []*term) *term { return extreme(args[0], above) }, Array),
		"min":       pure(func(args []*term) *term { return extreme(args[0], below) }, Array),
		"abs": pure(func(args []*term) *term {
			return choose(below.of(args[0], numberOf(0)), minus.of(numberOf(0), args[0]), args[0])
		}, Number),
		"add":      pure(func(args []*term) *term { return addition(plus, quantityPlus, args[0], args[1]) }, Unknown, Unknown),
		"subtract": pure(func(args []*term) *term { return addition(minus, quantityMinus, args[0], args[1]) }, Unknown, Unknown),
		"multiply": {takes: []Type{Unknown, Unknown}, translate: multiply},
		"divide":   pure(func(args []*term) *term { return division(dividedBy, args[0], args[1]) }, Unknown, Unknown),
		"modulo":   pure(func(args []*term) *term { return division(remainder, args[0], args[1]) }, Unknown, Unknown),
	}
}

// numberOrString makes a value from a leaf as each of the two types that arithmetic takes.
func numberOrString(t *term, translate func(typed *term) *term) *term {
	switch {
	case t.typ.isOpen():
		return choose(isType(t, String), translate(t.as(String)), translate(t.as(Number)))
	case t.typ == Number, t.typ == String:
		return translate(t)
	}
	return failure
}

// arithmetic checks the operands. A string must be a quantity, since templates have no arithmetic on durations.
func arithmetic(a, b *term, translate func(a, b *term) *term) *term {
	if a.op == opIndex || b.op == opIndex {
		return bareIndex
	}
	return numberOrString(a, func(a *term) *term {
		return numberOrString(b, func(b *term) *term {
			areValid := always
			for _, operand := range []*term{a, b} {
				if operand.typ != String {
					continue
				}
				if isQuantity.of(operand).is(never) && isDuration(operand).is(always) {
					return refuse("arithmetic on durations has no counterpart")
				}
				areValid = and(areValid, isQuantity.of(operand))
			}
			return choose(areValid, translate(a, b), failure)
		})
	})
}

func addition(ofNumbers, ofQuantities *primitive, a, b *term) *term {
	return arithmetic(a, b, func(a, b *term) *term {
		switch {
		case a.typ != b.typ:
			return failure
		case a.typ == Number:
			return ofNumbers.of(a, b)
		}
		return ofQuantities.of(a, b)
	})
}

func multiply(tr translator, args []*term) *term {
	return arithmetic(args[0], args[1], func(a, b *term) *term {
		if a.typ == Number {
			a, b = b, a
		}
		switch {
		case b.typ != Number:
			return failure
		case a.typ == Number:
			return times.of(b, a)
		}
		if _, isWhole := b.constant.Int(); !isWhole {
			tr.note(productDifference)
		}
		return quantityTimes.of(a, b)
	})
}

func division(p *primitive, a, b *term) *term {
	return arithmetic(a, b, func(a, b *term) *term {
		if a.typ != Number || b.typ != Number {
			return refuse("%s has a counterpart only for numbers: Kyverno rounds a quantity by the way it is written", p.name)
		}
		return choose(equals.of(b, numberOf(0)), failure, p.of(a, b))
	})
}

func toNumberFunction(args []*term) *term {
	if typ := args[0].typ; typ != Number && typ != String && !typ.isOpen() {
		return null
	}
	return numberOrString(args[0], func(value *term) *term {
		if value.typ == Number {
			return value
		}
		return choose(isNumeral(value), toNumber.of(value), null)
	})
}

var (
	sumOfNumbers    = &primitive{name: "sum()", result: aNumber, cel: "#0.map(n, double(n)).sum()"}
	sumOfQuantities = &primitive{name: "sum() of quantities", result: quantityPlus.result}
)

func sum(args []*term) *term {
	list := args[0]
	if literal, isLiteral := literalItems(list); isLiteral && len(literal) > 0 {
		total := literal[0]
		for _, item := range literal[1:] {
			total = both(total, item, func(a, b *term) *term { return addition(plus, quantityPlus, a, b) })
		}
		return total
	}
	switch item := list.item(); {
	case item.typ == Null:
		return failure
	case item.typ == Number:
		return choose(truthy.of(list), sumOfNumbers.of(list), failure)
	case item.alphabet == quantityText:
		return choose(truthy.of(list), sumOfQuantities.of(list), failure)
	}
	return refuse("sum() has a counterpart only for a list that is known to hold numbers or quantities")
}

// extreme returns the item that no other one beats.
func extreme(list *term, beats *primitive) *term {
	if typ := list.item().typ; typ != Number && typ != Null {
		return refuse("min() and max() have a counterpart only for a list that is known to hold numbers")
	}
	if literal, isLiteral := literalItems(list); isLiteral && len(literal) > 0 {
		best := literal[0]
		for _, item := range literal[1:] {
			best = both(best, item, func(a, b *term) *term {
				if a.typ != Number || b.typ != Number {
					return failure
				}
				return choose(beats.of(b, a), b, a)
			})
		}
		return best
	}
	return itemAt(each(list, func(item *term) (keep, result *term) {
		return not(exists(list, func(other *term) *term { return beats.of(other, item) })), item
	}), numberOf(0))
}
