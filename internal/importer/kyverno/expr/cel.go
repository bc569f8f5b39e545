package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// precedence says how tightly a piece of CEL binds.
type precedence uint8

const (
	celChoice precedence = iota
	celOr
	celAnd
	celRelation
	celPrimary
)

type celCode struct {
	text       string
	precedence precedence
}

func (c celCode) atLeast(p precedence) string {
	if c.precedence < p {
		return "(" + c.text + ")"
	}
	return c.text
}

func (c celCode) operand() string { return c.atLeast(celPrimary) }

func celOf(p precedence, pieces ...string) celCode { return celCode{strings.Join(pieces, ""), p} }

// celWriter writes terms as CEL. It uses no function that is newer than the oldest API server that
// Undercoat supports, since match.conditions run there.
type celWriter struct {
	names
	// known holds the tests that are true where the code being written runs.
	known []*term
	// anyOrder is set where the order of a list does not matter.
	anyOrder bool
	err      error
}

// writeCEL returns a term as an expression.
func writeCEL(t *term) (string, error) {
	w := &celWriter{names: newNames(t, func(b Binding) string { return b.CEL })}
	if t.typ == Bool {
		return w.test(t).text, w.err
	}
	return w.value(t).text, w.err
}

func (w *celWriter) lacks(what string) celCode {
	w.err = cmp.Or(w.err, fmt.Errorf("CEL has nothing for %s", what))
	return celCode{}
}

// test is value for a place where the compiler must see that the result is a boolean.
func (w *celWriter) test(t *term) celCode {
	if t.op == opGet || t.op == opElement || t.op == opVariable {
		return celOf(celRelation, w.value(t).operand(), " == true")
	}
	return w.value(t)
}

func (w *celWriter) value(t *term) celCode {
	switch t.op {
	case opConstant:
		return w.constant(t)
	case opInput, opElement, opIndex, opVariable:
		return w.root(t)
	case opGet:
		return w.get(t)
	case opHas:
		return w.has(t)
	case opAnd, opOr:
		return w.junction(t)
	case opNot:
		return w.not(t.args[0])
	case opIf:
		return w.choice(t)
	case opList:
		return celOf(celPrimary, "[", strings.Join(w.alike(t.args), ", "), "]")
	case opObject:
		return w.object(t.args)
	case opJoin, opConcat:
		return w.sum(t)
	case opEach:
		return w.each(t)
	case opExists:
		return w.exists(t)
	case opCall:
		return w.call(t)
	case opFlatten:
		return w.lacks("a flattened list")
	}
	return w.lacks("this value")
}

func (w *celWriter) constant(t *term) celCode {
	switch t.typ {
	case String:
		return celOf(celPrimary, draft.Quote(t.constant.Text()))
	case Array:
		return celOf(celPrimary, "[", strings.Join(w.alike(mapped(t.constant.Items(), constant)), ", "), "]")
	case Object:
		return w.object(constantPairs(t.constant))
	case Number:
		if _, isInt := t.constant.Int(); !isInt {
			number, _ := t.number()
			if number == math.Trunc(number) {
				return celOf(celPrimary, strconv.FormatFloat(number, 'f', 1, 64))
			}
		}
	}
	return celOf(celPrimary, t.constant.String())
}

func constantPairs(object *jsontree.Node) (pairs []*term) {
	for _, member := range object.Members() {
		pairs = append(pairs, textOf(member.Key), constant(member.Value))
	}
	return pairs
}

func (w *celWriter) object(pairs []*term) celCode {
	var members []*term
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, pair[1])
	}
	entries := w.alike(members)
	for i := range entries {
		entries[i] = w.value(pairs[2*i]).text + ": " + entries[i]
	}
	return celOf(celPrimary, "{", strings.Join(entries, ", "), "}")
}

// alike writes the items of a literal, which Kubernetes wants to be of one type.
func (w *celWriter) alike(items []*term) []string {
	isPlain := len(items) == 1 && items[0].typ != Null || !slices.ContainsFunc(items, func(item *term) bool {
		_, isInt := item.constant.Int()
		return !item.isConstant() || item.typ != items[0].typ || item.typ != String && !isInt
	})
	return mapped(items, func(item *term) string {
		if isPlain {
			return w.value(item).text
		}
		return "dyn(" + w.value(item).text + ")"
	})
}

// sum writes strings or lists one after the other. The compiler refuses to add lists whose types it knows to differ.
func (w *celWriter) sum(t *term) celCode {
	parts := mapped(t.args, func(part *term) string {
		if t.op == opConcat && part.op != opGet && t.item().typ != String {
			return "dyn(" + w.value(part).text + ")"
		}
		return w.value(part).operand()
	})
	return celOf(celRelation, strings.Join(parts, " + "))
}

func (w *celWriter) junction(t *term) celCode {
	defer func(known []*term) { w.known = known }(w.known)
	separator, level := " && ", celAnd
	if t.op == opOr {
		separator, level = " || ", celOr
	}
	var parts []celCode
	for _, group := range groupAlternatives(t) {
		if len(group.constants) > 1 {
			in := celOf(celRelation, w.value(group.subject).operand(), " in ", w.value(listOf(group.constants...)).text)
			if t.op == opAnd {
				in = celOf(celRelation, "!", in.operand())
			}
			parts = append(parts, in)
			continue
		}
		parts = append(parts, w.value(group.test))
		if t.op == opAnd {
			w.known = append(w.known, group.test)
		} else {
			w.known = append(w.known, not(group.test))
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return celOf(level, strings.Join(mapped(parts, func(part celCode) string { return part.atLeast(celRelation) }), separator))
}

func (w *celWriter) not(t *term) celCode {
	if t.is(isCreate()) {
		return w.value(equals.of(t.args[0], textOf("UPDATE")))
	}
	if t.op == opExists && t.args[1].op == opNot {
		return w.loop(t, "all", not(t.args[1]))
	}
	switch t.primitive {
	case equals:
		return w.equality(t, " != ")
	case truthy:
		return w.truth(t.args[0], false)
	}
	return celOf(celRelation, "!", w.value(t).operand())
}

func (w *celWriter) choice(t *term) celCode {
	test, then, otherwise := t.args[0], t.args[1], t.args[2]
	if isPresenceOf(test, then) {
		if optional, isOptional := w.path(then); isOptional {
			return celOf(celPrimary, optional, ".orValue(", w.value(otherwise).text, ")")
		}
	}
	branch := func(value, fact *term) string {
		defer func(known []*term) { w.known = known }(w.known)
		w.known = append(w.known, fact)
		if then.typ == String && otherwise.typ == String {
			return w.value(value).atLeast(celRelation)
		}
		return "dyn(" + w.value(value).text + ")"
	}
	return celOf(celChoice, w.value(test).atLeast(celOr), " ? ", branch(then, test), " : ", branch(otherwise, not(test)))
}

// loop writes a macro over a list, or over the keys of a map.
func (w *celWriter) loop(t *term, macro string, bodies ...*term) celCode {
	list := t.args[0]
	if list.primitive == keys && (w.anyOrder || t.op == opExists) {
		list = list.args[0]
	}
	over := w.value(list).operand()
	defer func(anyOrder bool) { w.anyOrder = anyOrder }(w.anyOrder)
	w.anyOrder = false
	name, release := w.declare(t, func(word string) string { return word[:1] })
	defer release()
	written := mapped(bodies, func(body *term) string { return w.value(body).text })
	return celOf(celPrimary, over, ".", macro, "(", name, ", ", strings.Join(written, ", "), ")")
}

func (w *celWriter) each(t *term) celCode {
	switch keep, result := t.args[1], t.args[2]; {
	case result.is(t.variable):
		return w.loop(t, "filter", keep)
	case keep.is(always):
		return w.loop(t, "map", result)
	default:
		return w.loop(t, "map", keep, result)
	}
}

func (w *celWriter) exists(t *term) celCode {
	if sought := soughtBy(t.args[1], t.variable); sought != nil {
		return celOf(celRelation, w.value(sought).operand(), " in ", w.value(t.args[0]).operand())
	}
	return w.loop(t, "exists", t.args[1])
}
