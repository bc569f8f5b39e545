package expr

import (
	"cmp"
	"slices"
	"time"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// The functions are attached here, because they refer to the primitives that hold them.
func init() {
	truthy.simplify = simplifyTruthy
	equals.simplify = simplifyEquals
	hasType.simplify = simplifyHasType
	size.simplify = simplifySize
	keys.simplify = simplifyKeys
	isQuantity.simplify = simplifyIsQuantity
	quantityOrder.simplify = simplifyQuantityOrder
	seconds.simplify = simplifySeconds
	for _, comparison := range []*primitive{above, atLeast, below, atMost} {
		comparison.simplify = func(args []*term) *term { return simplifyComparison(comparison, args[0], args[1]) }
	}
}

func simplifyTruthy(args []*term) *term {
	value := args[0]
	switch {
	case value.op == opIf:
		return leaves(value, func(leaf *term) *term { return truthy.of(leaf) })
	case value.typ == Null:
		return never
	case value.typ == Bool:
		return value
	case value.typ == Number, value.op == opList, value.op == opObject:
		return always
	case value.isConstant():
		return boolOf(!value.isZero())
	case value.op == opImages:
		return truthy.of(imagesValues(value))
	case value.op == opEach, value.op == opFlatten:
		return exists(value, func(*term) *term { return always })
	case value.op == opConcat, value.op == opJoin:
		return or(mapped(value.args, func(part *term) *term { return truthy.of(part) })...)
	case value.primitive == keys:
		return truthy.of(value.args[0])
	case value.typ == Object && value.schema != nil && len(value.schema.Required) > 0 && value.op == opGet:
		return has(value.args[0], value.args[1])
	}
	return nil
}

func simplifyEquals(args []*term) *term {
	a, b := args[0], args[1]
	switch {
	case a.isConstant() && b.isConstant():
		return boolOf(jsontree.Equal(a.constant, b.constant))
	case a.isConstant():
		return equals.of(b, a)
	case a.op == opIf:
		return leaves(a, func(leaf *term) *term { return equals.of(leaf, b) })
	case a.is(b):
		return always
	case a.typ.isOpen() || b.typ.isOpen():
		return nil
	case a.typ != b.typ:
		return never
	case b.is(always):
		return a
	case b.isZero() && a.typ != Number:
		return not(truthy.of(a))
	case b.isZero() && isCount(a):
		return not(truthy.of(a.args[0]))
	}
	return nil
}

func isCount(t *term) bool { return t.primitive == size || t.primitive == characterCount }

func isType(value *term, typ Type) *term { return hasType.of(value, numberOf(float64(typ))) }

// testedType returns the type that a call of hasType asks about.
func testedType(args []*term) Type {
	number, _ := args[1].number()
	return Type(number)
}

func simplifyHasType(args []*term) *term {
	value, typ := args[0], testedType(args)
	if value.typ == Unknown || value.typ == Scalar && !typ.isStructure() {
		return nil
	}
	return boolOf(value.typ == typ)
}

func simplifySize(args []*term) *term {
	switch value := args[0]; {
	case value.isConstant() && value.typ.isStructure():
		return numberOf(float64(value.constant.Len()))
	case value.op == opList:
		return numberOf(float64(len(value.args)))
	case value.op == opImages:
		return size.of(imagesValues(value))
	case value.primitive == keys:
		return size.of(value.args[0])
	case value.op == opEach && !value.args[2].is(value.variable):
		return size.of(each(value.args[0], func(item *term) (keep, result *term) { return bind(value.args[1], value.variable, item), item }))
	}
	return nil
}

func simplifyKeys(args []*term) *term {
	var names []string
	switch holder := args[0]; holder.op {
	case opImages:
		return imagesKeys(holder)
	case opConstant:
		names = mapped(holder.constant.Members(), func(member jsontree.Member) string { return member.Key })
	case opObject:
		for name := range holder.fields {
			names = append(names, name)
		}
	default:
		return nil
	}
	slices.Sort(names)
	return listOf(mapped(names, textOf)...)
}

func simplifyComparison(comparison *primitive, a, b *term) *term {
	holds := func(x, y float64) bool {
		order := cmp.Compare(x, y)
		return map[*primitive]bool{above: order > 0, atLeast: order >= 0, below: order < 0, atMost: order <= 0}[comparison]
	}
	bound, isFixed := b.number()
	if !isFixed {
		return nil
	}
	if number, isNumber := a.number(); isNumber {
		return boolOf(holds(number, bound))
	}
	if isCount(a) && bound <= 1 && holds(1, bound) == holds(2, bound) {
		// The comparison only tells an empty list from any other.
		return choose(truthy.of(a.args[0]), boolOf(holds(1, bound)), boolOf(holds(0, bound)))
	}
	return nil
}

func simplifyIsQuantity(args []*term) *term {
	value := args[0]
	switch {
	case value.isConstant():
		_, isValid := kube.ParseQuantity(value.constant.Text())
		return boolOf(isValid)
	case value.op == opIf:
		return leaves(value, func(leaf *term) *term { return isQuantity.of(leaf) })
	case value.alphabet == wordText:
		return never
	case value.alphabet == quantityText:
		return isThere(value)
	}
	return nil
}

func simplifyQuantityOrder(args []*term) *term {
	a, isValidA := kube.ParseQuantity(args[0].constant.Text())
	b, isValidB := kube.ParseQuantity(args[1].constant.Text())
	if !isValidA || !isValidB {
		return nil
	}
	return numberOf(float64(a.Cmp(b)))
}

func simplifySeconds(args []*term) *term {
	duration, err := time.ParseDuration(args[0].constant.Text())
	if err != nil {
		return nil
	}
	return numberOf(duration.Seconds())
}
