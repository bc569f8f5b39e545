package kyverno

import (
	"reflect"
	"slices"
)

// selection is a boolean formula that says which objects of one kind a rule applies to. It is kept simplified,
// with negation only on single tests, so that each outermost part can go to the plainest field of a match.
type selection struct {
	form    form
	negated bool
	// parts are the operands of allForm and anyForm.
	parts []selection
	// key is the label of labelForm and namespaceLabelForm, or the name of the condition of expressionForm.
	key string
	// values are globs for a name or a namespace, and values for a label. A label with none only has to exist.
	values []string
	// text is the CEL of expressionForm, or the reason of unknownForm.
	text string
}

type form int

const (
	allForm form = iota
	anyForm
	nameForm
	namespaceForm
	labelForm
	namespaceLabelForm
	expressionForm
	// unknownForm is a test that no template can make. It declines the rule, unless it is simplified away.
	unknownForm
)

var (
	always = selection{form: allForm}
	never  = selection{form: anyForm}
)

func constant(holds bool) selection {
	if holds {
		return always
	}
	return never
}

func expression(name, cel string) selection {
	return selection{form: expressionForm, key: name, text: cel}
}

func (s selection) equals(other selection) bool { return reflect.DeepEqual(s, other) }

func (s selection) isCompound() bool { return s.form == allForm || s.form == anyForm }

// operands returns what s joins with this operator, which is s alone if it is of another form.
func (s selection) operands(operator form) []selection {
	if s.form == operator {
		return s.parts
	}
	return []selection{s}
}

// conjuncts returns the parts that must all hold.
func (s selection) conjuncts() []selection { return s.operands(allForm) }

func (s selection) requires(part selection) bool {
	return slices.ContainsFunc(s.conjuncts(), part.equals)
}

// filter returns the conjuncts that are wanted, and the rest.
func (s selection) filter(wanted func(selection) bool) (kept, rest selection) {
	kept, rest = always, always
	for _, part := range s.conjuncts() {
		if wanted(part) {
			kept = allOf(kept, part)
		} else {
			rest = allOf(rest, part)
		}
	}
	return kept, rest
}

// tests returns the single tests, at any depth.
func (s selection) tests() []selection {
	if !s.isCompound() {
		return []selection{s}
	}
	var tests []selection
	for _, part := range s.parts {
		tests = append(tests, part.tests()...)
	}
	return tests
}

func (s selection) find(wanted form) (selection, bool) {
	for _, test := range s.tests() {
		if test.form == wanted {
			return test, true
		}
	}
	return selection{}, false
}

func not(s selection) selection {
	switch s.form {
	case allForm:
		return anyOf(mapped(s.parts, not)...)
	case anyForm:
		return allOf(mapped(s.parts, not)...)
	}
	s.negated = !s.negated
	return s
}

func allOf(parts ...selection) selection { return join(allForm, parts) }

// anyOf takes out what all alternatives require, so that `Pods in a, or Pods in b` has a plain list of namespaces.
func anyOf(parts ...selection) selection {
	joined := join(anyForm, parts)
	if joined.form != anyForm || len(joined.parts) == 0 {
		return joined
	}
	common := commonTo(joined.parts)
	if common.equals(always) {
		return joined
	}
	return allOf(common, anyOf(mapped(joined.parts, func(part selection) selection {
		_, rest := part.filter(common.requires)
		return rest
	})...))
}

// commonTo returns the conjuncts that all of the selections have.
func commonTo(selections []selection) selection {
	common := selections[0]
	for _, other := range selections[1:] {
		common, _ = common.filter(other.requires)
	}
	return common
}

func join(operator form, parts []selection) selection {
	decisive := constant(operator == anyForm)
	var kept []selection
	for _, outer := range parts {
		for _, part := range outer.operands(operator) {
			if part.equals(decisive) || !part.isCompound() && slices.ContainsFunc(kept, not(part).equals) {
				return decisive
			}
			// `In a or in b` is one list, and so is `not in a and not in b`.
			isList := len(part.values) > 0 && part.negated == (operator == allForm)
			at := slices.IndexFunc(kept, func(other selection) bool { return part.testsTheSameAs(other) && other.negated == part.negated })
			if isList && at >= 0 {
				kept[at].values = appendNew(kept[at].values, part.values...)
			} else if !slices.ContainsFunc(kept, part.equals) {
				kept = append(kept, part)
			}
		}
	}
	if len(kept) == 1 {
		return kept[0]
	}
	return selection{form: operator, parts: kept}
}

// testsTheSameAs reports whether both hold one name or label against lists of values.
func (s selection) testsTheSameAs(other selection) bool {
	return s.form == other.form && s.key == other.key && len(s.values) > 0 && len(other.values) > 0
}

// excludes reports whether it is certain that no object is in both selections.
func (s selection) excludes(other selection) bool {
	for _, a := range s.conjuncts() {
		for _, b := range other.conjuncts() {
			if a.equals(not(b)) || a.valuesExclude(b) || b.valuesExclude(a) {
				return true
			}
		}
	}
	return false
}

// valuesExclude reports whether s allows only exact values, none of which passes the other test.
func (s selection) valuesExclude(other selection) bool {
	return s.testsTheSameAs(other) && !s.negated && !slices.ContainsFunc(s.values, func(value string) bool {
		return hasWildcard(value) || matchesAny(other.values, value) != other.negated
	})
}

// assuming returns what is left of s where a test holds.
func (s selection) assuming(test selection) selection {
	assume := func(part selection) selection { return part.assuming(test) }
	switch {
	case s.form == allForm:
		return allOf(mapped(s.parts, assume)...)
	case s.form == anyForm:
		return anyOf(mapped(s.parts, assume)...)
	case s.equals(test):
		return always
	case s.equals(not(test)):
		return never
	}
	return s
}

func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
