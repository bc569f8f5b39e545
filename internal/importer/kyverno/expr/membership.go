package expr

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// membership is one of the operators that look for a key in a list, by its name in lower case.
type membership struct {
	tr   translator
	name string
}

func (m membership) isNegated() bool { return strings.Contains(m.name, "not") }

// isOld reports whether the operator is In or NotIn, which know no ranges and want a string to be a JSON list.
func (m membership) isOld() bool { return m.name == "in" || m.name == "notin" }

// test is false for the operator and for its negation alike where an operand has the wrong type.
func (m membership) test(key, value *term) *term {
	if value.typ == Unknown {
		return byType(value, func(value *term) *term { return m.test(key, value) })
	}
	if key.typ == Unknown {
		isList := isType(key, Array)
		isScalar := and(not(isList), not(isType(key, Object)))
		return or(and(isScalar, m.one(key.as(Scalar), value)), and(isList, m.several(key.as(Array), value)))
	}
	switch key.typ {
	case Null, Object:
		return never
	case Array:
		return m.several(key, value)
	}
	return m.one(key, value)
}

// one looks for a scalar.
func (m membership) one(key, value *term) *term {
	isValid, isFound := never, never
	switch value = value.as(String); value.typ {
	case Array:
		isValid, isFound = always, exists(value, func(item *term) *term { return m.tr.alike(key, item) })
	case String:
		text := asText(key)
		if low, high, isRange := rangeOf(value); isRange && !m.isOld() {
			isValid, isFound = always, or(same(key, value), inRange(key, low, high))
			break
		}
		fitsWhole := m.tr.fits(value, text)
		isList, list := m.listIn(value)
		isFound = or(fitsWhole, and(isList, exists(list, func(item *term) *term { return equals.of(text, item) })))
		isValid = or(isList, m.isPlain(value))
	}
	if m.isNegated() {
		return and(isValid, not(isFound))
	}
	return isFound
}

// several looks for the items of a list.
func (m membership) several(keys, value *term) *term {
	among := func(list *term) *term {
		return m.quantify(keys, func(key *term) *term {
			return exists(list, func(item *term) *term {
				if m.isOld() {
					return both(key, item, same)
				}
				return m.tr.alike(key, item)
			})
		})
	}
	switch value = value.as(String); value.typ {
	case Array:
		if m.isOld() {
			return truthy.of(onlyStrings(value, among(value)))
		}
		return among(value)
	case Number, Bool:
		if strings.HasPrefix(m.name, "any") {
			return among(listOf(value))
		}
	case String:
		if low, high, isRange := rangeOf(value); isRange && !m.isOld() {
			return m.inRange(keys, low, high)
		}
		isList, list := m.listIn(value)
		if m.isOld() {
			// Kyverno finds a list of just that string both In and NotIn.
			isOnly := and(equals.of(size.of(keys), numberOf(1)), exists(keys, func(key *term) *term { return both(key, value, same) }))
			return or(and(isList, among(list)), guarded(not(isList), func() *term { return isOnly }))
		}
		// A string that is JSON but no list of strings is found only as the one item of the key.
		isOnly := guarded(and(not(isList), not(m.isPlain(value)), boolOf(!m.isNegated())), func() *term {
			return and(equals.of(size.of(keys), numberOf(1)), exists(keys, func(key *term) *term { return equals.of(asText(key), value) }))
		})
		return or(guarded(isList, func() *term { return among(list) }), guarded(m.isPlain(value), func() *term { return among(listOf(value)) }), isOnly)
	}
	return never
}

func (m membership) quantify(keys *term, isFound func(key *term) *term) *term {
	switch m.name {
	case "anyin":
		return exists(keys, isFound)
	case "allnotin":
		return not(exists(keys, isFound))
	case "allin", "in":
		return all(keys, isFound)
	}
	return not(all(keys, isFound))
}

func (m membership) inRange(keys, low, high *term) *term {
	if m.name == "anynotin" {
		return exists(keys, func(key *term) *term {
			return values(key, func(key *term) *term { return or(beyond(below, key, low), beyond(above, key, high)) })
		})
	}
	return m.quantify(keys, func(key *term) *term { return values(key, func(key *term) *term { return inRange(key, low, high) }) })
}

// listIn tests whether a string is a JSON list, as the values of a ConfigMap often are, and returns the list.
func (m membership) listIn(value *term) (isList, list *term) {
	if text, isFixed := value.text(); isFixed {
		var items []string
		err := json.Unmarshal([]byte(text), &items)
		return boolOf(err == nil), listOf(mapped(items, textOf)...)
	}
	if value.alphabet != anyText {
		return never, emptyList
	}
	parsed := parsedJSON.of(value)
	return isType(parsed, Array), sameItems(parsed.as(Array), &term{shape: shape{element: &aString, fromPolicy: value.fromPolicy}})
}

// isPlain tests whether the operator takes a string for a list of just that string. It must not be JSON.
func (m membership) isPlain(value *term) *term {
	text, isFixed := value.text()
	switch {
	case m.isOld():
		return never
	case isFixed:
		return boolOf(!json.Valid([]byte(text)))
	case value.alphabet == labelText || value.alphabet == quantityText:
		return not(matches.of(value, textOf(`^(true|false|[0-9]+(\.[0-9]+)?)$`)))
	case value.alphabet != anyText:
		return always
	}
	return isType(parsedJSON.of(value), Null)
}

// alike tests whether either of two values, as text, fits the other as a pattern.
func (tr translator) alike(a, b *term) *term {
	return both(a, b, func(a, b *term) *term {
		if a.isConstant() {
			a, b = b, a
		}
		switch {
		case a.typ == Null || b.typ == Null:
			return or(boolOf(a.typ == b.typ), boolOf(a.is(textOf("*")) || b.is(textOf("*"))))
		case a.typ.isStructure() || b.typ.isStructure():
			return refuse("a map or a list is looked for in a list, which Kyverno does by its printed form")
		}
		if text, isFixed := asText(b).text(); isFixed && a.typ != String && !isPattern(textOf(text)) {
			return printsAs(a, text)
		}
		x, y := asText(a), asText(b)
		if !isPattern(x) && !isPattern(y) {
			tr.noteWildcards(x)
			return tr.fits(y, x)
		}
		return or(guarded(boolOf(isPattern(y)), func() *term { return tr.fits(y, x) }), guarded(boolOf(isPattern(x)), func() *term { return tr.fits(x, y) }))
	})
}

// printsAs tests whether a scalar is written as this text.
func printsAs(value *term, text string) *term {
	test := equals.of(value, textOf(text))
	if number, err := strconv.ParseFloat(text, 64); err == nil && asText(numberOf(number)).is(textOf(text)) {
		return or(test, equals.of(value, numberOf(number)))
	}
	if text == "true" || text == "false" {
		return or(test, equals.of(value, boolOf(text == "true")))
	}
	return test
}

var rangePattern = regexp.MustCompile(`^([-+]?\d+(?:\.\d+)?[A-Za-z]*)-([-+]?\d+(?:\.\d+)?[A-Za-z]*)$`)

// rangeOf returns the ends of a constant such as 1-10 or 128Mi-1Gi.
func rangeOf(value *term) (low, high *term, isRange bool) {
	ends := rangePattern.FindStringSubmatch(value.constant.Text())
	if ends == nil {
		return nil, nil, false
	}
	return textOf(ends[1]), textOf(ends[2]), true
}

func inRange(key, low, high *term) *term {
	return and(beyond(atLeast, key, low), beyond(atMost, key, high))
}

// beyond compares a key with one end of a range, as durations or else as quantities.
func beyond(comparison *primitive, key, end *term) *term {
	if key.typ == Null || key.typ.isStructure() {
		return never
	}
	if key.typ == Number && isNumeral(end).is(always) {
		return comparison.of(key, toNumber.of(end))
	}
	text := asText(key)
	asQuantities := guarded(and(isQuantity.of(text), isQuantity.of(end)), func() *term {
		return comparison.of(quantityOrder.of(text, end), numberOf(0))
	})
	if key.alphabet == quantityText {
		return asQuantities
	}
	return or(asQuantities, compareAs(comparison, text, end, isAnyDuration, seconds))
}
