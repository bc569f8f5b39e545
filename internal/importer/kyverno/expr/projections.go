package expr

import (
	"strconv"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"
)

// onList applies a step to a list. Anything else gives null.
func onList(t *term, step func(list *term) *term) *term {
	return values(t, func(list *term) *term {
		if list = list.as(Array); list.typ != Array {
			return null
		}
		return step(list)
	})
}

func (tr translator) projection(node jmespath.ASTNode, left *term) *term {
	step := func(item *term) *term { return tr.evaluate(node.Children[1], item) }
	switch node.NodeType {
	case jmespath.ASTFilterProjection:
		return onList(orNullAlways(left), func(list *term) *term {
			return project(list, func(item *term) *term {
				test := orNull(tr.evaluate(node.Children[2], item))
				return choose(defined(test), choose(truthy.of(whereDefined(test)), step(item), null), failure)
			})
		})
	case jmespath.ASTValueProjection:
		return values(orNullAlways(left), func(holder *term) *term {
			if holder = holder.as(Object); holder.typ != Object {
				return null
			}
			return project(valuesOf(holder), step)
		})
	}
	return onList(orNull(left), func(list *term) *term { return project(list, step) })
}

// flattenOnce is [], which always has a projection after it. That drops nulls, so they go here already.
func flattenOnce(list *term) *term {
	if _, isLiteral := literalItems(list); !isLiteral && list.op != opConcat && list.op != opEach && list.item().typ != Array {
		// Kubernetes has next to no lists of lists, so the items of a list without a schema are taken for no lists.
		return list
	}
	if list.op == opEach && list.item().typ != Array && list.item().typ != Unknown {
		return list
	}
	isLists := list.op == opEach && list.item().typ == Unknown
	return flatten(each(list, func(item *term) (keep, result *term) {
		return always, leaves(item, func(item *term) *term {
			switch {
			case item.typ == Null:
				return emptyList
			case item.typ == Array:
				return project(item, func(inner *term) *term { return inner })
			case item.typ == Unknown && (isLists || item.op == opGet):
				return choose(isType(item, Array), item.as(Array), listOf(item))
			}
			return listOf(item)
		})
	}))
}

// slice is [start:stop:step].
func slice(current *term, bounds []*int) *term {
	for _, bound := range bounds {
		if bound != nil && strings.Contains(strconv.Itoa(*bound), markerPrefix) {
			return refuse("the bounds of a slice are computed at admission")
		}
	}
	return onList(current, func(list *term) *term {
		start, stop, step := bounds[0], bounds[1], bounds[2]
		if step != nil && *step == -1 && start == nil && stop == nil {
			return sameItems(reversed.of(list), list)
		}
		if step != nil && *step != 1 {
			return refuse("a slice with a step has no counterpart")
		}
		if start == nil && stop == nil {
			return list
		}
		return sameItems(sliced.of(list, sliceBound(list, start, numberOf(0)), sliceBound(list, stop, size.of(list))), list)
	})
}

var (
	greater = &primitive{name: "max()", result: aNumber, template: "max #0 #1"}
	lesser  = &primitive{name: "min()", result: aNumber, template: "min #0 #1"}
)

func sliceBound(list *term, bound *int, fallback *term) *term {
	switch {
	case bound == nil:
		return fallback
	case *bound < 0:
		return greater.of(numberOf(0), fromEnd.of(list, numberOf(float64(-*bound))))
	}
	return lesser.of(numberOf(float64(*bound)), size.of(list))
}

// sameItems says that the items of a list or the values of a map are like those of another.
func sameItems(t, like *term) *term {
	if t.op != opCall {
		return t
	}
	typed := *t
	typed.element = new(like.item())
	return &typed
}
