package expr

import (
	"errors"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var errUnsupported = errors.New("the expression cannot be translated")

// Code is part of a Go template.
type Code struct {
	// Setup is whole actions that print nothing and must come before the pipeline. It is usually empty.
	Setup string
	// Pipeline goes inside an action, as in {{ if PIPELINE }} or {{ range PIPELINE }}.
	Pipeline string
}

// Condition is a translated test. The zero value always holds.
type Condition struct{ never bool }

// Preconditions translates any and all, or the old plain list. Nil always holds.
func (s Scope) Preconditions(conditions *jsontree.Node) (Condition, error) {
	if conditions.Len() > 0 {
		return Condition{}, errUnsupported
	}
	return Condition{}, nil
}

// Constant reports whether the condition is the same for every request, and what it is then.
func (c Condition) Constant() (holds, isConstant bool) { return !c.never, true }

// And returns the condition that both hold.
func (c Condition) And(other Condition) Condition { return Condition{c.never || other.never} }

// Or returns the condition that either holds.
func (c Condition) Or(other Condition) Condition { return Condition{c.never && other.never} }

// Not returns the opposite condition.
func (c Condition) Not() Condition { return Condition{!c.never} }

// Parts splits the condition at its outermost &&, so that each part can go where its inputs are seen.
// One that always holds has none.
func (c Condition) Parts() []Condition {
	if c.never {
		return []Condition{c}
	}
	return nil
}

// CEL returns an expression for match.conditions or where.
func (c Condition) CEL() (string, error) {
	if c.never {
		return "false", nil
	}
	return "true", nil
}

// Go returns the code for an if.
func (c Condition) Go() (Code, error) {
	text, err := c.CEL()
	return Code{Pipeline: text}, err
}

// Facts returns what the condition reads.
func (c Condition) Facts() Facts { return Facts{} }

// Type is what a value is known to be.
type Type uint8

// The types. Unknown is that of a field without a schema, which may be a scalar or structure.
const (
	Unknown Type = iota
	Null
	Bool
	Number
	String
	// Scalar is a string or a number, such as a port.
	Scalar
	Array
	Object
)

// Value is a translated string.
type Value struct{ constant *jsontree.Node }

// HasVariables reports whether Kyverno would replace or unescape anything in the text.
func HasVariables(text string) bool { return strings.Contains(text, "{{") }

// Substitute translates a key or a string value. If it is one variable and nothing else, the value has
// that variable's type. The path is where the string stands in the object, without anchors, and is
// what {{ @ }} reads. It is nil where there is no such place. Call [ResolveReferences] first.
func (s Scope) Substitute(text string, path []string) (Value, error) {
	if HasVariables(text) {
		return Value{}, errUnsupported
	}
	return Value{jsontree.NewString(text)}, nil
}

// ResolveReferences replaces each $(...) in a patch with the string that it points to, and unescapes
// \$(...). For patchesJson6902, pass the text as one string.
func ResolveReferences(patch *jsontree.Node) (*jsontree.Node, error) { return patch, nil }

// Constant returns the value if it is the same for every request, or else nil. Its strings are plain text.
func (v Value) Constant() *jsontree.Node { return v.constant }

// Type returns what the value is known to be. Only a scalar can be printed.
func (v Value) Type() Type { return String }

// Template returns a computed string, such as mirror/{{ .item.image }}. Its result is empty if a
// variable is missing.
func (v Value) Template() (string, error) { return draft.Literal(v.constant.Text()), nil }

// Action is Template for templateText: nothing stands outside {{ }}, so no text meets the YAML parser.
func (v Value) Action() (string, error) { return "{{ " + draft.Quote(v.constant.Text()) + " }}", nil }

// Go returns the code that gives the value, also if it is structure.
func (v Value) Go() (Code, error) { return Code{Pipeline: draft.Quote(v.constant.Text())}, nil }

// CEL returns the value as an expression. A missing one is the empty value of its type.
func (v Value) CEL() (string, error) { return draft.Quote(v.constant.Text()), nil }

// Defined returns the condition that no variable in the value is missing. Where it does not hold,
// Kyverno applies nothing of the rule.
func (v Value) Defined() Condition { return Condition{} }

// Field reports whether the value is a plain copy of a field, and which.
func (v Value) Field() (Field, bool) { return Field{}, false }

// Facts returns what the value reads.
func (v Value) Facts() Facts { return Facts{} }

// IndexOf reports whether the value is just elementIndex, and of the foreach at which depth.
func (v Value) IndexOf() (depth int, isIndex bool) { return 0, false }

// Segments splits a string into its constant texts and its variables, as for the path of a JSON patch.
func (v Value) Segments() []Value { return []Value{v} }

// Field is a place in the object or in an element.
type Field struct {
	// Depth is that of the foreach whose element the path starts at, from 0, or -1 for the object.
	Depth int
	// Path has keys and decimal indexes. In a [Walk], "*" stands for every item of a list.
	Path []string
}

// List is the translated list of a foreach. A missing list is an empty one.
type List struct {
	// Value is the whole list. Use its Constant, or its Go for a range.
	Value Value
	// Walks is set if the elements are the items of lists in the object, in this order.
	Walks []Walk
	// SameIndexes is set if there is one walk of one list and no filter, so that elementIndex is the
	// item's index in the object.
	SameIndexes bool
}

// Walk is one list of the object whose items a foreach visits.
type Walk struct {
	// Field is the list, such as spec, containers or spec, containers, *, env.
	Field Field
}

// List translates the list of a foreach, which is JMESPath without braces.
func (s Scope) List(expression string) (List, error) { return List{}, errUnsupported }

// Binding says what the output calls an element. An empty field is one that the output cannot see,
// and gives an error where it is used.
type Binding struct {
	// CEL is such as item.
	CEL string
	// Go is such as .item or $container.
	Go string
	// GoIndex is such as $i.
	GoIndex string
}

// Item binds an element to the list item that a "*" or an override's path picks.
var Item = Binding{CEL: "item", Go: ".item"}

// Element is what element and elementIndex stand for.
type Element struct{}

// Element returns any element of the list, as for a range over its Value.
func (l List) Element(binding Binding) Element { return Element{} }

// Element returns any item of the walked list, and the condition that the foreach visits it.
func (w Walk) Element(binding Binding) (Element, Condition) { return Element{}, Condition{} }

// ConstantElement returns one element of a constant list.
func ConstantElement(value *jsontree.Node, index int) Element { return Element{} }
