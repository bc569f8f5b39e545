package expr

// ordered compares by size. Kyverno tries durations, quantities, numbers and versions, in this order.
func ordered(comparison *primitive, key, value *term, onlyDurations bool) *term {
	return byTypes(key, value, func(key, value *term) *term {
		if key.typ != String && key.typ != Number || value.typ != String && value.typ != Number {
			return never
		}
		if key.typ == Number && value.typ == Number {
			return comparison.of(key, value)
		}
		if onlyDurations {
			return compareAs(comparison, key, value, isAnyDuration, seconds)
		}
		if key.typ == Number || value.typ == Number {
			return or(compareAs(comparison, key, value, isNumeral, toNumber), compareAs(comparison, key, value, isDuration, seconds))
		}
		return orderedTexts(comparison, key, value)
	})
}

func isAnyDuration(t *term) *term { return or(isDuration(t), boolOf(t.is(textOf("0")))) }

// compareAs compares two leaves, of which each is a number or a string that converts to one.
func compareAs(comparison *primitive, key, value *term, converts func(*term) *term, convert *primitive) *term {
	guard, sides := always, []*term{key, value}
	for i, side := range sides {
		if side.typ == String {
			guard, sides[i] = and(guard, converts(side)), convert.of(side)
		}
	}
	return guarded(guard, func() *term { return comparison.of(sides[0], sides[1]) })
}

func orderedTexts(comparison *primitive, key, value *term) *term {
	byOrder := func(guard *term, order *primitive) *term {
		return guarded(guard, func() *term { return comparison.of(order.of(key, value), numberOf(0)) })
	}
	areQuantities := and(isQuantity.of(key), isQuantity.of(value))
	asQuantities := byOrder(areQuantities, quantityOrder)
	if key.alphabet == quantityText && (!value.isConstant() || isQuantity.of(value).is(always)) || value.alphabet == quantityText && !key.isConstant() {
		return asQuantities
	}
	// A text such as 5m is both a duration and a quantity, and two of those have the same order either way.
	asDurations := compareAs(comparison, key, value, isDuration, seconds)
	asSeconds := guarded(and(not(isQuantity.of(value)), isDuration(value), isNumeral(key)), func() *term {
		return comparison.of(toNumber.of(key), seconds.of(value))
	})
	return or(asQuantities, asDurations, asSeconds, byOrder(and(isVersion(key), isVersion(value)), versionOrder))
}

func isVersion(t *term) *term { return matches.of(t, textOf(versionPattern)) }
