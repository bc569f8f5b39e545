package expr

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Value is a translated string. The zero value is null.
type Value struct{ translation }

// Substitute translates a key or a string value. If it is one variable and nothing else, the value has
// that variable's type. The path is where the string stands in the object, without anchors, and is
// what {{ @ }} reads. It is nil where there is no such place. Call [ResolveReferences] first.
func (s Scope) Substitute(text string, path []string) (Value, error) {
	tr := s.translator()
	return tr.finishValue(tr.substitute(text, path))
}

func (tr translator) finishValue(t *term) (Value, error) {
	if isDefined := defined(t); isDefined.is(never) {
		return Value{}, errors.New("a variable is missing in every object, or has the wrong type for its function, so Kyverno reports an error")
	} else if !isDefined.is(always) {
		tr.note(missingDifference)
	}
	finished, err := tr.finish(t)
	return Value{finished}, err
}

func (v Value) value() *term {
	if v.term == nil {
		return null
	}
	return v.term
}

// Constant returns the value if it is the same for every request, or else nil. Its strings are plain text.
func (v Value) Constant() *jsontree.Node { return v.value().constant }

// Type returns what the value is known to be, where it is neither missing nor null. Only a scalar can be printed.
func (v Value) Type() Type { return v.value().typ }

// Template returns a computed string, such as mirror/{{ .item.image }}. Its result is empty if a
// variable is missing, or if the value is null.
func (v Value) Template() (string, error) { return v.print(draft.Literal) }

// Action is Template for templateText: nothing stands outside {{ }}, so no text meets the YAML parser.
func (v Value) Action() (string, error) {
	text, err := v.print(quotedAction)
	if text == "" {
		text = action(`""`)
	}
	return text, err
}

func (v Value) print(literal func(string) string) (string, error) {
	if !leaves(v.value(), func(leaf *term) *term { return boolOf(leaf.typ.isStructure()) }).is(never) {
		return "", errors.New("a variable gives a map or a list, and a computed value is one scalar")
	}
	w := newGoWriter(v.value(), v.inRange)
	return w.print(v.value(), literal), w.err
}

// Go returns the code that gives the value, also if it is structure. A missing one is nothing, or the
// empty value of its type.
func (v Value) Go() (Code, error) {
	w := newGoWriter(v.value(), v.inRange)
	return w.code(w.value(withoutNulls(v.value()))), w.err
}

// CEL returns the value as an expression. A missing one is the empty value of its type.
func (v Value) CEL() (string, error) { return writeCEL(withoutNulls(v.value())) }

// Defined returns the condition that no variable in the value is missing. Where it does not hold,
// Kyverno applies nothing of the rule.
func (v Value) Defined() Condition { return Condition{v.with(defined(v.value()))} }

// Present returns the condition that the value is defined and not null. In Kyverno, a || b is null
// and no error if both are missing.
func (v Value) Present() Condition { return Condition{v.with(present(v.value()))} }

// Empty returns the condition that the value is the empty string, which Kyverno writes and a computed value leaves out.
func (v Value) Empty() Condition {
	return Condition{v.with(leaves(v.value(), func(leaf *term) *term { return same(leaf, emptyText) }))}
}

// Field is a place in the object or in an element.
type Field struct {
	// Depth is that of the foreach whose element the path starts at, from 0, or -1 for the object.
	Depth int
	// Path has keys and decimal indexes. In a [Walk], "*" stands for every item of a list.
	Path []string
}

// Field reports whether the value is a plain copy of a field, and which.
func (v Value) Field() (Field, bool) {
	copied := wherePresent(v.value())
	if isPresent := present(v.value()); !isPresent.is(always) && !isPresent.is(isThere(copied)) {
		return Field{}, false
	}
	return fieldOf(copied)
}

func fieldOf(t *term) (Field, bool) {
	start, path, isFixed := pathOf(t)
	switch {
	case isFixed && start.op == opElement:
		return Field{Depth: start.depth, Path: path}, true
	case isFixed && start.op == opInput && start.name == objectInput:
		return Field{Depth: -1, Path: path}, true
	}
	return Field{}, false
}

// Facts returns what the value reads.
func (v Value) Facts() Facts { return v.facts() }

// IndexOf reports whether the value is just elementIndex, and of the foreach at which depth.
func (v Value) IndexOf() (depth int, isIndex bool) {
	t := v.value()
	if t.primitive == scalarText {
		t = t.args[0]
	}
	return t.depth, t.op == opIndex
}

// Segments splits a string into its constant texts and its variables, as for the path of a JSON patch.
// A segment that is computed is empty unless the whole value is defined.
func (v Value) Segments() []Value {
	text := whereDefined(v.value())
	if text.op != opJoin {
		return []Value{v}
	}
	isDefined := defined(v.value())
	return mapped(slices.Clone(text.args), func(part *term) Value {
		if !part.isConstant() && part.find(func(t *term) bool { return t.op == opIndex }) == nil {
			part = choose(isDefined, part, failure)
		}
		return Value{v.with(part)}
	})
}
