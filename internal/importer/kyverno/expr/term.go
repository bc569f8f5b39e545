package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// op is what a term does.
type op uint8

const (
	opConstant op = iota
	opMissing     // a key that is not there: an error at the top of an expression, and null in most places inside
	opFailure     // any other error in Kyverno, such as an argument of the wrong type
	opRefusal     // what cannot be translated; name is the reason
	opRoot        // all of Kyverno's variables
	opImages      // images, or with a name one group of it, whose containers are the argument
	opInput       // what the request brings; name says which
	opElement     // the element of a foreach
	opIndex       // its index
	opVariable    // the variable of a loop
	opGet         // map or list, key: the value, or the zero of its type if there is none
	opHas         // map or list, key
	opAnd
	opOr
	opNot
	opIf      // test, then, else
	opList    // the items
	opObject  // keys and values in turn
	opJoin    // strings, one after the other
	opConcat  // lists, one after the other
	opEach    // list, filter, result
	opFlatten // a list of lists
	opExists  // list, test
	opCall    // the arguments of a primitive
)

// term is an expression in a small language between JMESPath and the output. It is immutable, and
// is made only by functions that simplify it on the way.
//
// Whatever JMESPath decides at run time (whether a value is null, or which of two operands || gives)
// is a tree of opIf. Each leaf of that tree has one type and is not null, or else is null, missing or a
// failure for certain. So a function is translated leaf by leaf, and no output ever handles a null.
type term struct {
	shape
	op       op
	args     []*term
	name     string
	constant *jsontree.Node
	// primitive is set for opCall.
	primitive *primitive
	// variable is what opEach and opExists bind.
	variable *term
	// depth and binding are set for opElement and opIndex.
	depth   int
	binding Binding
	// itemOf holds the lists of the object that an opElement is an item of, if that is known.
	itemOf []*term
	// indexed is set for an opIndex that counts the items of just one list, and is the element there.
	indexed *term
	// configMap is set for the input that is a ConfigMap's data.
	configMap *ConfigMap

	// id is the same for terms that give the same value, whatever type they are taken for.
	id string
	// loops is how deep loops nest in the term.
	loops int
}

// maxTermBytes stops expressions that multiply, such as variables that each use the last one twice.
const maxTermBytes = 64 << 10

// build gives a term its id.
func build(t term) *term {
	var id strings.Builder
	fmt.Fprintf(&id, "(%d %q", t.op, t.name)
	for _, arg := range t.args {
		id.WriteString(arg.typedID())
		t.loops = max(t.loops, arg.loops)
	}
	t.id = id.String() + ")"
	if t.variable != nil {
		// Two loops that differ only in their variable are the same.
		t.loops++
		t.id = strings.ReplaceAll(t.id, t.variable.id, "(bound "+strconv.Itoa(t.loops)+")")
	}
	if t.op == opGet || t.op == opCall || t.op == opEach || t.op == opFlatten || t.op == opConcat || t.op == opList {
		t.fromPolicy = t.fromPolicy || slices.ContainsFunc(t.args, func(arg *term) bool { return arg.fromPolicy })
	}
	if len(t.id) > maxTermBytes {
		return tooLarge
	}
	return &t
}

var (
	always    = constant(jsontree.NewBool(true))
	never     = constant(jsontree.NewBool(false))
	null      = constant(jsontree.NewNull())
	emptyText = textOf("")
	emptyList = constant(jsontree.NewArray())
	missing   = &term{op: opMissing, shape: shape{typ: Null}, id: "(missing)"}
	failure   = &term{op: opFailure, shape: shape{typ: Null}, id: "(failure)"}
	tooLarge  = refuse("the expression is too large to translate")
)

// refuse returns what stands for a part that cannot be translated. It is an error only if it is still
// there after simplifying.
func refuse(format string, args ...any) *term {
	reason := fmt.Sprintf(format, args...)
	return &term{op: opRefusal, name: reason, id: "(refusal " + strconv.Quote(reason) + ")"}
}

func constant(value *jsontree.Node) *term {
	if value == nil {
		value = jsontree.NewNull()
	}
	t := &term{op: opConstant, constant: value, id: "(= " + value.String() + ")"}
	t.typ = map[jsontree.Kind]Type{
		jsontree.Null: Null, jsontree.Bool: Bool, jsontree.Number: Number,
		jsontree.String: String, jsontree.Array: Array, jsontree.Object: Object,
	}[value.Kind()]
	if t.typ.isStructure() {
		element := shape{typ: Null}
		for _, item := range value.Items() {
			element = element.or(constant(item).shape)
		}
		for _, member := range value.Members() {
			element = element.or(constant(member.Value).shape)
		}
		t.element, t.fromPolicy = &element, strings.ContainsAny(t.id, "*?")
	}
	return t
}

func textOf(text string) *term { return constant(jsontree.NewString(text)) }

func numberOf(number float64) *term {
	parsed, err := jsontree.Parse(strconv.AppendFloat(nil, number, 'f', -1, 64))
	if err != nil {
		return failure
	}
	return constant(parsed)
}

func boolOf(b bool) *term {
	if b {
		return always
	}
	return never
}

// zero returns what stands for an absent value of a type.
func zero(typ Type) *term {
	switch typ {
	case Bool:
		return never
	case Number:
		return numberOf(0)
	case String:
		return emptyText
	case Array:
		return emptyList
	case Object:
		return constant(jsontree.NewObject())
	}
	return null
}

func (t *term) typedID() string     { return t.id + string('a'+rune(t.typ)) }
func (t *term) is(other *term) bool { return t.id == other.id }
func (t *term) isConstant() bool    { return t.op == opConstant }
func (t *term) isZero() bool        { return t.is(zero(t.typ)) }

// text returns the text of a constant string, and reports whether the term is one.
func (t *term) text() (string, bool) { return t.constant.Text(), t.isConstant() && t.typ == String }

// number returns a constant number, and reports whether the term is one.
func (t *term) number() (float64, bool) {
	if !t.isConstant() || t.typ != Number {
		return 0, false
	}
	number, err := strconv.ParseFloat(t.constant.String(), 64)
	return number, err == nil
}

// as takes a value whose type is not known for one of this type.
func (t *term) as(typ Type) *term {
	if !t.typ.isOpen() || t.typ == typ || t.op == opRefusal {
		return t
	}
	typed := *t
	typed.typ, typed.isRetyped = typ, true
	return &typed
}

// find returns the first part of the term that passes a test, or nil.
func (t *term) find(test func(*term) bool) *term {
	if test(t) {
		return t
	}
	for _, arg := range t.args {
		if found := arg.find(test); found != nil {
			return found
		}
	}
	return nil
}

// visit calls a function on every part of the term.
func (t *term) visit(see func(*term)) {
	t.find(func(part *term) bool {
		see(part)
		return false
	})
}

func (t *term) mentions(part *term) bool { return strings.Contains(t.id, part.id) }

// refusalAmong returns the first of the terms that is a refusal, or nil.
func refusalAmong(terms ...*term) *term {
	if i := slices.IndexFunc(terms, func(t *term) bool { return t.op == opRefusal }); i >= 0 {
		return terms[i]
	}
	return nil
}

func mapped[From, To any](all []From, change func(From) To) []To {
	result := make([]To, len(all))
	for i, one := range all {
		result[i] = change(one)
	}
	return result
}
