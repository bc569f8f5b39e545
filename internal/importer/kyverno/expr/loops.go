package expr

import (
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// variables numbers the variables of loops, so that none hides another. The numbers reach no output.
var variables atomic.Int64

func newVariable(list *term) *term {
	return build(term{op: opVariable, shape: list.item(), name: strconv.FormatInt(variables.Add(1), 10)})
}

func listOf(items ...*term) *term {
	if allConstant(items) {
		return constant(jsontree.NewArray(mapped(items, func(item *term) *jsontree.Node { return item.constant })...))
	}
	element := shape{typ: Null}
	for _, item := range items {
		element = element.or(item.shape)
	}
	return build(term{op: opList, shape: listShape(element), args: items})
}

// literalItems returns the items of a list that is written out.
func literalItems(list *term) ([]*term, bool) {
	if list.isConstant() {
		return mapped(list.constant.Items(), constant), true
	}
	return list.args, list.op == opList
}

func concat(lists ...*term) *term {
	if refusal := refusalAmong(lists...); refusal != nil {
		return refusal
	}
	var parts []*term
	element := shape{typ: Null}
	for _, list := range lists {
		for _, part := range operands(list, opConcat) {
			element = element.or(part.item())
			items, isLiteral := literalItems(part)
			if isLiteral && len(items) == 0 {
				continue
			}
			if last := len(parts) - 1; isLiteral && last >= 0 {
				if before, isLiteral := literalItems(parts[last]); isLiteral {
					parts[last] = listOf(slices.Concat(before, items)...)
					continue
				}
			}
			parts = append(parts, part)
		}
	}
	switch len(parts) {
	case 0:
		return emptyList
	case 1:
		return parts[0]
	}
	return build(term{op: opConcat, shape: listShape(element), args: parts})
}

// isUniform reports whether one loop can serve all parts of an opConcat.
func isUniform(list *term) bool {
	return !list.item().typ.isOpen() && !slices.ContainsFunc(list.args, func(part *term) bool { return part.op != opGet })
}

// each makes a list with a result for each item that is kept.
func each(list *term, step func(item *term) (keep, result *term)) *term {
	over := func(list *term) *term { return each(list, step) }
	if items, isLiteral := literalItems(list); isLiteral {
		return concat(mapped(items, func(item *term) *term {
			keep, result := step(item)
			return choose(keep, listOf(result), emptyList)
		})...)
	}
	switch {
	case list.op == opIf || list.op == opRefusal:
		return leaves(list, over)
	case list.op == opConcat && !isUniform(list):
		return concat(mapped(list.args, over)...)
	case list.op == opEach:
		return each(list.args[0], func(item *term) (keep, result *term) {
			keep, result = step(bind(list.args[2], list.variable, item))
			return and(bind(list.args[1], list.variable, item), keep), result
		})
	}
	variable := newVariable(list)
	keep, result := step(variable)
	switch {
	case keep.op == opRefusal:
		return keep
	case keep.is(never):
		return emptyList
	case keep.is(always) && result.is(variable):
		return list
	}
	return build(term{op: opEach, shape: listShape(result.shape), variable: variable, args: []*term{list, keep, result}})
}

// flatten joins the items of a list, which are lists themselves.
func flatten(lists *term) *term {
	if items, isLiteral := literalItems(lists); isLiteral {
		return concat(items...)
	}
	switch lists.op {
	case opIf, opRefusal:
		return leaves(lists, flatten)
	case opConcat:
		return concat(mapped(lists.args, flatten)...)
	}
	return build(term{op: opFlatten, shape: listShape(lists.item().item()), args: []*term{lists}})
}

// exists tests whether any item passes.
func exists(list *term, test func(item *term) *term) *term {
	within := func(list *term) *term { return exists(list, test) }
	if items, isLiteral := literalItems(list); isLiteral {
		return or(mapped(items, test)...)
	}
	switch {
	case list.op == opIf || list.op == opRefusal:
		return leaves(list, within)
	case list.op == opConcat && !isUniform(list):
		return or(mapped(list.args, within)...)
	case list.op == opFlatten:
		return exists(list.args[0], within)
	case list.op == opEach:
		return exists(list.args[0], func(item *term) *term {
			return and(bind(list.args[1], list.variable, item), test(bind(list.args[2], list.variable, item)))
		})
	}
	variable := newVariable(list)
	body := test(variable)
	if body.is(never) || body.op == opRefusal {
		return body
	}
	if !body.mentions(variable) {
		return and(truthy.of(list), body)
	}
	if list.primitive == keys {
		// A search among the keys of a map is a lookup.
		sought := mapped(operands(body, opOr), func(part *term) *term { return soughtBy(part, variable) })
		if !slices.Contains(sought, nil) {
			return or(mapped(sought, func(key *term) *term { return has(list.args[0], key) })...)
		}
	}
	return build(term{op: opExists, shape: shape{typ: Bool}, variable: variable, args: []*term{list, body}})
}

// soughtBy returns the string that a test compares a loop's variable with, or nil if it does more.
func soughtBy(test, variable *term) *term {
	if test.primitive != equals {
		return nil
	}
	for i, side := range test.args {
		if other := test.args[1-i]; side.is(variable) && !other.mentions(variable) && other.typ == String {
			return other
		}
	}
	return nil
}

// all tests whether every item passes.
func all(list *term, test func(item *term) *term) *term {
	return not(exists(list, func(item *term) *term { return not(test(item)) }))
}

// project is JMESPath's projection: it drops the results that are null, and fails if any does.
func project(list *term, step func(item *term) *term) *term {
	results := each(list, func(item *term) (keep, result *term) {
		result = orNull(step(item))
		return present(result), wherePresent(result)
	})
	return choose(all(list, func(item *term) *term { return defined(orNull(step(item))) }), results, failure)
}
