package expr

import (
	"strconv"
	"strings"
	"time"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const (
	wildcardDifference = "Kyverno takes a * or ? in the object's own value for a wildcard. Here it is plain text."
	textDifference     = "Two computed texts are compared as they are written. Kyverno also takes 1Gi and 1024Mi, or 1h and 60m, for equal."
	numeralDifference  = "A value that reads as a number, such as 123, is compared like any other text. Kyverno finds it neither equal nor unequal to a word."
)

// orderings holds the operators that compare sizes, in the only spelling for which Kyverno runs them.
var orderings = map[string]*primitive{"GreaterThan": above, "GreaterThanOrEquals": atLeast, "LessThan": below, "LessThanOrEquals": atMost}

// condition translates a key, an operator and a value. The result is true, false or an error.
func (tr translator) condition(condition *jsontree.Node) *term {
	name := condition.TextOf("operator")
	var operator func(key, value *term) *term
	switch lowered := strings.ToLower(name); lowered {
	case "equal", "equals":
		operator = tr.equal
	case "notequal", "notequals":
		operator = tr.notEqual
	case "in", "notin", "anyin", "anynotin", "allin", "allnotin":
		operator = membership{tr, lowered}.test
	default:
		plain, isDuration := strings.CutPrefix(name, "Duration")
		comparison := orderings[plain]
		if comparison == nil {
			return refuse("Kyverno has no operator %q", name)
		}
		operator = func(key, value *term) *term { return ordered(comparison, key, value, isDuration) }
	}
	return both(tr.document(condition.Get("key")), tr.document(condition.Get("value")), operator)
}

// byType makes a test of a leaf with each type that it may have.
func byType(t *term, test func(typed *term) *term) *term {
	if !t.typ.isOpen() || t.op == opRefusal {
		return test(t)
	}
	return or(mapped([]Type{String, Number, Bool, Array, Object}, func(typ Type) *term {
		if isType(t, typ).is(never) {
			return never
		}
		return and(isType(t, typ), test(t.as(typ)))
	})...)
}

func byTypes(a, b *term, test func(a, b *term) *term) *term {
	return byType(a, func(a *term) *term { return byType(b, func(b *term) *term { return test(a, b) }) })
}

// guarded makes a test that is built only if its guard can hold.
func guarded(guard *term, test func() *term) *term {
	if guard.is(never) {
		return never
	}
	return and(guard, test())
}

// isDuration tests whether Kyverno reads a leaf as a duration.
func isDuration(t *term) *term {
	if text, isFixed := t.text(); isFixed {
		_, err := time.ParseDuration(text)
		return boolOf(err == nil && text != "0")
	}
	if t.typ != String || t.alphabet == wordText {
		return never
	}
	return matches.of(t, textOf(durationPattern))
}

// isNumeral tests whether a string is a number.
func isNumeral(t *term) *term {
	if text, isFixed := t.text(); isFixed {
		_, err := strconv.ParseFloat(text, 64)
		return boolOf(err == nil)
	}
	if t.alphabet == wordText {
		return never
	}
	return matches.of(t, textOf(numberPattern))
}

func (tr translator) equal(key, value *term) *term {
	if key.typ.isOpen() && value.typ.isOpen() {
		tr.note(textDifference)
		return equals.of(key, value)
	}
	return byTypes(key, value, func(key, value *term) *term {
		switch {
		case key.typ == Null:
			return never
		case key.typ == String && value.typ == String:
			return tr.equalTexts(key, value)
		case key.typ == String && value.typ == Number:
			return guarded(isDuration(key), func() *term { return equals.of(seconds.of(key), value) })
		case key.typ == Number && value.typ == String:
			return guarded(isNumeral(value), func() *term { return equals.of(key, toNumber.of(value)) })
		}
		return same(key, value)
	})
}

// equalTexts compares two strings as durations, or else as quantities, or else with wildcards in the value.
func (tr translator) equalTexts(key, value *term) *term {
	areQuantities := key.alphabet == quantityText && value.alphabet == quantityText
	if !key.isConstant() && !value.isConstant() && !areQuantities {
		if key.alphabet != wordText && key.alphabet != nameText {
			tr.note(textDifference)
		}
		return tr.fits(value, key)
	}
	asDurations := and(isDuration(key), isDuration(value))
	if key.alphabet == quantityText || value.alphabet == quantityText {
		asDurations = never
	}
	sameDuration := guarded(asDurations, func() *term { return equals.of(seconds.of(key), seconds.of(value)) })
	sameQuantity := guarded(and(isQuantity.of(key), isQuantity.of(value)), func() *term {
		return equals.of(quantityOrder.of(key, value), numberOf(0))
	})
	switch fixed := firstConstant(key, value); {
	case areQuantities, isQuantity.of(fixed).is(always):
		return or(sameDuration, sameQuantity)
	case isDuration(fixed).is(always):
		return sameDuration
	case !isPattern(value) || !mayFitQuantity(value):
		return tr.fits(value, key)
	}
	return and(tr.fits(value, key), not(tr.readsAsQuantity(key)))
}

func firstConstant(a, b *term) *term {
	if a.isConstant() {
		return a
	}
	return b
}

// mayFitQuantity reports whether a pattern has only characters that a quantity can have.
func mayFitQuantity(pattern *term) bool {
	return strings.Trim(pattern.constant.Text(), "*?0123456789.+-eEinumkKMGTP") == ""
}

// readsAsQuantity tests for the keys that Kyverno compares only with other quantities.
func (tr translator) readsAsQuantity(key *term) *term {
	if key.alphabet == nameText {
		tr.note(numeralDifference)
		return never
	}
	return isQuantity.of(key)
}

// fits tests a string against another, in which the policy's author may have put wildcards.
func (tr translator) fits(pattern, text *term) *term {
	if isPattern(pattern) {
		return glob(pattern, text)
	}
	tr.noteWildcards(pattern)
	return equals.of(text, pattern)
}

func (tr translator) noteWildcards(pattern *term) {
	if !pattern.isConstant() && pattern.alphabet == anyText {
		tr.note(wildcardDifference)
	}
}

// notEqual is the opposite of equal, except that null, and a quantity beside another text, are neither.
func (tr translator) notEqual(key, value *term) *term {
	if key.typ == Null {
		return never
	}
	differs := not(tr.equal(key, value))
	if value.typ != String || value.is(emptyText) {
		return differs
	}
	if !key.isConstant() && !value.isConstant() {
		if key.alphabet != wordText && value.alphabet != quantityText {
			tr.note(numeralDifference)
		}
		return differs
	}
	isNeither := guarded(and(isType(key, String), not(isQuantity.of(value))), func() *term {
		text := key.as(String)
		return and(tr.readsAsQuantity(text), truthy.of(value), not(and(isDuration(text), isDuration(value))))
	})
	return and(differs, not(isNeither))
}
