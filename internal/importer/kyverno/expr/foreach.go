package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// List is the translated list of a foreach. A missing list is an empty one.
type List struct {
	// Value is the whole list. Use its Constant, or its Go for a range.
	Value Value
	// Defined is the condition that Kyverno finds the list. Where it does not hold, as for
	// request.object.spec.volumes without [] in a Pod that has none, nothing of the rule applies.
	Defined Condition
	// Walks is set if the elements are the items of lists in the object, in this order.
	Walks []Walk
	// SameIndexes is set if there is one walk of one list and no filter, so that elementIndex is the
	// item's index in the object.
	SameIndexes bool

	depth int
}

// Walk is one list of the object whose items a foreach visits.
type Walk struct {
	// Field is the list, such as spec, containers or spec, containers, *, env.
	Field Field

	// list is the innermost list, and keeps returns the filter for one of its items.
	list        *term
	keeps       func(item *term) *term
	depth       int
	isWholeList bool
	translation
}

// List translates the list of a foreach, which is JMESPath without braces.
func (s Scope) List(expression string) (List, error) {
	tr := s.translator()
	found := tr.search(expression, root)
	whole, err := tr.finishValue(leaves(found, func(leaf *term) *term {
		// Kyverno takes anything but a list for a list of one, and skips an element that is null.
		switch leaf = leaf.as(Array); {
		case leaf.is(null):
			return emptyList
		case leaf.typ == Null || leaf.typ == Array:
			return leaf
		}
		return listOf(leaf)
	}))
	if err != nil {
		return List{}, err
	}
	elements := withoutNulls(whole.term)
	list := List{Value: Value{whole.with(elements)}, Defined: whole.Defined(), depth: len(s.elements)}
	list.Walks = walksOf(elements, func(*term) *term { return always })
	list.SameIndexes = len(list.Walks) == 1 && list.Walks[0].list.is(elements)
	for i := range list.Walks {
		list.Walks[i].isWholeList = list.SameIndexes
		list.Walks[i].depth, list.Walks[i].translation = list.depth, whole.translation
	}
	return list, nil
}

// Walks returns the lists of the object whose items make up the value, or nil if it is anything else.
// The depth is the number of loops around it.
func (v Value) Walks(depth int) []Walk {
	walks := walksOf(withoutNulls(leaves(v.value(), func(leaf *term) *term {
		if leaf.is(null) {
			return emptyList
		}
		return leaf
	})), func(*term) *term { return always })
	for i := range walks {
		walks[i].depth, walks[i].translation = depth, v.translation
	}
	return walks
}

// walksOf returns nil unless every element is an item of a list in the object.
func walksOf(list *term, keeps func(item *term) *term) []Walk {
	switch list.op {
	case opGet, opElement:
		if field, isField := fieldOf(list); isField {
			return []Walk{{Field: field, list: list, keeps: keeps}}
		}
	case opConcat:
		var walks []Walk
		for _, part := range list.args {
			ofPart := walksOf(part, keeps)
			if ofPart == nil {
				return nil
			}
			walks = append(walks, ofPart...)
		}
		return walks
	case opEach:
		if list.args[2].is(list.variable) {
			return walksOf(list.args[0], func(item *term) *term { return and(bind(list.args[1], list.variable, item), keeps(item)) })
		}
	case opFlatten:
		return nestedWalks(list.args[0], keeps)
	}
	return nil
}

// nestedWalks is walksOf for the lists that the items of other lists hold, as in containers[].env[].
func nestedWalks(lists *term, keeps func(item *term) *term) []Walk {
	if lists.op != opEach {
		return nil
	}
	inner, filter := lists.args[2], lists.args[1]
	start, path, isFixed := pathOf(inner)
	if !isFixed || !start.is(lists.variable) || !filter.is(always) && !isPresenceOf(filter, inner) {
		return nil
	}
	walks := walksOf(lists.args[0], func(*term) *term { return always })
	for i, outer := range walks {
		if !outer.keeps(newVariable(outer.list)).is(always) {
			return nil
		}
		walks[i] = Walk{Field: Field{outer.Field.Depth, slices.Concat(outer.Field.Path, []string{"*"}, path)}, list: inner, keeps: keeps}
	}
	return walks
}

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
type Element struct {
	value, index *term
	inRange      bool
}

// boundElement returns any item of a list. isWholeList says that the foreach has this list and nothing else.
func boundElement(list *term, depth int, binding Binding, isWholeList bool) Element {
	name := strconv.Itoa(depth) + " " + binding.CEL + " " + binding.Go
	value := build(term{op: opElement, shape: list.item(), name: name, depth: depth, binding: binding, itemOf: operands(list, opConcat)})
	index := term{op: opIndex, shape: aNumber, name: name, depth: depth, binding: binding}
	if isWholeList && len(value.itemOf) == 1 {
		index.indexed = value
	}
	return Element{value: value, index: build(index), inRange: strings.HasPrefix(binding.Go, "$")}
}

// Element returns any element of the list, as for a range over its Value.
func (l List) Element(binding Binding) Element {
	return boundElement(l.Value.value(), l.depth, binding, true)
}

// Element returns any item of the walked list, and the condition that the foreach visits it.
func (w Walk) Element(binding Binding) (Element, Condition) {
	element := boundElement(w.list, w.depth, binding, w.isWholeList)
	visits := w.with(w.keeps(element.value))
	visits.inRange = visits.inRange || element.inRange
	return element, Condition{visits}
}

// ConstantElement returns one element of a constant list.
func ConstantElement(value *jsontree.Node, index int) Element {
	return Element{value: constant(value), index: numberOf(float64(index))}
}
