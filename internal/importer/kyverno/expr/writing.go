package expr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file holds what the two writers share.

// placeholder marks where an argument goes in the code of a primitive.
var placeholder = regexp.MustCompile(`#[0-9]`)

func pick(test bool, ifTrue, ifFalse string) string {
	if test {
		return ifTrue
	}
	return ifFalse
}

// names gives the variables of loops their names in the output.
type names struct {
	taken map[string]bool
	// loops maps the id of a variable to its loop, and given to its name.
	loops map[string]*term
	given map[string]string
}

// newNames keeps clear of the names that the elements in a term are bound to.
func newNames(t *term, nameOf func(Binding) string) names {
	n := names{taken: map[string]bool{}, loops: map[string]*term{}, given: map[string]string{}}
	t.visit(func(part *term) {
		first, _, _ := strings.Cut(nameOf(part.binding), ".")
		n.taken[first], n.taken[part.binding.GoIndex] = true, true
	})
	return n
}

// unused returns the name, with a number if it is taken, and takes it.
func (n names) unused(name string) string {
	free := name
	for i := 2; n.taken[free]; i++ {
		free = name + strconv.Itoa(i)
	}
	n.taken[free] = true
	return free
}

// declare names the variable of a loop after its list, until release is called.
func (n names) declare(loop *term, spell func(word string) string) (name string, release func()) {
	word, list := "each", loop.args[0]
	if list.op == opConcat {
		list = list.args[len(list.args)-1]
	}
	if list.primitive == keys {
		word = "key"
	} else if list.op == opGet && identifier.MatchString(list.args[1].constant.Text()) {
		word = singular(list.args[1].constant.Text())
	}
	name = n.unused(spell(word))
	id := loop.variable.id
	outer, outerName := n.loops[id], n.given[id]
	n.loops[id], n.given[id] = loop, name
	return name, func() {
		n.loops[id], n.given[id] = outer, outerName
		delete(n.taken, name)
	}
}

func singular(word string) string {
	if len(word) < 2 {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

func (n names) nameOf(variable *term) string { return n.given[variable.id] }

// isKeyOf reports whether a key is the variable of a loop over this map's keys.
func (n names) isKeyOf(key, holder *term) bool {
	loop := n.loops[key.id]
	return loop != nil && loop.args[0].primitive == keys && loop.args[0].args[0].is(holder)
}

// isKnown reports whether a test follows from some facts.
func isKnown(facts []*term, test *term) bool {
	return slices.ContainsFunc(facts, func(fact *term) bool { return assume(test, fact, true).is(always) })
}

// isPresenceOf reports whether a test is just that this field is there.
func isPresenceOf(test, field *term) bool { return field.op == opGet && test.is(isThere(field)) }

// alternatives is one part of a junction, or several that compare one subject with constant strings.
type alternatives struct {
	test, subject *term
	constants     []*term
}

// groupAlternatives gathers a == "x" || a == "y", or a != "x" && a != "y", to be written as one test.
func groupAlternatives(junction *term) (groups []alternatives) {
	for _, part := range junction.args {
		comparison := part
		if junction.op == opAnd {
			comparison = not(part)
		}
		group := alternatives{test: part}
		if comparison.primitive == equals && comparison.args[1].isConstant() && comparison.args[1].typ == String && !comparison.args[1].isZero() {
			group.subject, group.constants = comparison.args[0], []*term{comparison.args[1]}
			if i := slices.IndexFunc(groups, func(g alternatives) bool { return g.subject != nil && g.subject.is(group.subject) }); i >= 0 {
				groups[i].constants = append(groups[i].constants, group.constants...)
				continue
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// needsGuard reports whether a term fails on some values, which a test before it must keep away.
func needsGuard(t *term) bool {
	partial := []*primitive{quantityOrder, quantityPlus, quantityMinus, quantityTimes, versionOrder, seconds, toNumber, dividedBy, remainder}
	return t.find(func(part *term) bool {
		return part.isRetyped && part.typ != String || slices.Contains(partial, part.primitive)
	}) != nil
}
