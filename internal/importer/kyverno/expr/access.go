package expr

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// member reads a key of a map as JMESPath does: a key that is not there is missing, and a key of
// anything but a map is null.
func member(holder, key *term) *term {
	if holder.op == opImages {
		return imagesMember(holder, key)
	}
	if holder = holder.as(Object); holder.typ != Object {
		return null
	}
	name, isFixed := key.text()
	switch {
	case holder.op == opObject && isFixed:
		return literalMember(holder, name)
	case !isFixed:
		return choose(has(holder, key), get(holder, key, holder.item()), missing)
	}
	described, canExist := holder.field(name)
	if !canExist {
		return missing
	}
	if holder.validHas(name) {
		return choose(isThere(holder), get(holder, key, described), missing)
	}
	return choose(has(holder, key), get(holder, key, described), missing)
}

// isThere tests that a value is not just the zero that stands for an absent one.
func isThere(t *term) *term {
	switch {
	case t.op == opInput && t.name == oldObjectInput:
		return not(isType(t.untyped(), Null))
	case t.op != opGet:
		return always
	}
	if name, isFixed := t.args[1].text(); isFixed && t.args[0].validHas(name) {
		return isThere(t.args[0])
	}
	return has(t.args[0], t.args[1])
}

func (t *term) untyped() *term {
	copied := *t
	copied.typ = Unknown
	return &copied
}

func literalMember(object *term, name string) *term {
	for pair := range slices.Chunk(object.args, 2) {
		if key, _ := pair[0].text(); key == name {
			return pair[1]
		}
	}
	return missing
}

// itemAt reads an index of a list, which is null if there is no such item. A negative one counts from the end.
func itemAt(list, index *term) *term {
	if list = list.as(Array); list.typ != Array {
		return null
	}
	if index.primitive == toInteger && index.args[0].op == opIndex {
		index = index.args[0]
	}
	if index.indexed != nil && index.indexed.itemOf[0].is(list) {
		return index.indexed
	}
	at, isFixed := index.number()
	if items, isLiteral := literalItems(list); isLiteral && isFixed {
		if at < 0 {
			at += float64(len(items))
		}
		if at < 0 || at >= float64(len(items)) {
			return null
		}
		return items[int(at)]
	}
	if isFixed && (at == 0 || at == -1) && isNeverEmpty(list) {
		if at < 0 {
			index = fromEnd.of(list, numberOf(1))
		}
		return choose(isThere(list), get(list, index, list.item()), null)
	}
	if isFixed && at < 0 {
		return choose(atLeast.of(size.of(list), numberOf(-at)), get(list, fromEnd.of(list, numberOf(-at)), list.item()), null)
	}
	return choose(has(list, index), get(list, index, list.item()), null)
}

// isNeverEmpty reports whether a list has an item in every object that the API server accepts.
func isNeverEmpty(list *term) bool {
	isContainers := list.op == opGet && list.args[1].is(textOf("containers")) && list.item().isContainer()
	return isContainers || list.primitive == split && list.args[1].isConstant() && !list.args[1].isZero()
}

// constantAt returns a member or an item of a constant, or nil.
func constantAt(holder, key *term) *jsontree.Node {
	if name, isText := key.text(); isText {
		return holder.constant.Get(name)
	}
	if at, isNumber := key.number(); isNumber && at >= 0 && at < float64(len(holder.constant.Items())) {
		return holder.constant.Items()[int(at)]
	}
	return nil
}

// get reads a key or an index, and gives the zero of the type if there is nothing.
func get(holder, key *term, described shape) *term {
	if refusal := refusalAmong(holder, key); refusal != nil {
		return refusal
	}
	if holder.isConstant() && (key.isConstant() || holder.constant.Len() == 0) {
		if found := constantAt(holder, key); found != nil {
			return constant(found)
		}
		return zero(described.typ)
	}
	if described.typ == Null {
		described = shape{}
	}
	return rawGet(holder, key, described)
}

func rawGet(holder, key *term, described shape) *term {
	return build(term{op: opGet, shape: described, args: []*term{holder, key}})
}

// has tests for a key or an index.
func has(holder, key *term) *term {
	if refusal := refusalAmong(holder, key); refusal != nil {
		return refusal
	}
	if holder.isConstant() && (key.isConstant() || holder.constant.Len() == 0) {
		return boolOf(constantAt(holder, key) != nil)
	}
	if name, isFixed := key.text(); isFixed {
		if _, canExist := holder.field(name); !canExist {
			return never
		}
		if holder.op == opObject {
			return defined(literalMember(holder, name))
		}
	}
	if key.is(numberOf(0)) {
		return truthy.of(holder)
	}
	return rawHas(holder, key)
}

func rawHas(holder, key *term) *term {
	return build(term{op: opHas, shape: shape{typ: Bool}, args: []*term{holder, key}})
}

// objectOf makes a map of keys and values in turn. The keys are constant strings.
func objectOf(pairs ...*term) *term {
	folded, fields, element := jsontree.NewObject(), map[string]shape{}, shape{typ: Null}
	for pair := range slices.Chunk(pairs, 2) {
		key, _ := pair[0].text()
		folded, fields[key], element = folded.With(key, pair[1].constant), pair[1].shape, element.or(pair[1].shape)
	}
	if allConstant(pairs) {
		return constant(folded)
	}
	return build(term{op: opObject, shape: shape{typ: Object, fields: fields, element: &element}, args: pairs})
}

func allConstant(terms []*term) bool {
	return !slices.ContainsFunc(terms, func(t *term) bool { return !t.isConstant() })
}

// valuesOf returns the values of a map, in the order of its keys.
func valuesOf(holder *term) *term {
	if holder.op == opImages {
		return imagesValues(holder)
	}
	return each(keys.of(holder), func(key *term) (keep, result *term) { return always, valueAt(holder, key) })
}

// valueAt reads a key that the map is known to have.
func valueAt(holder, key *term) *term {
	if key.isConstant() {
		return wherePresent(member(holder, key))
	}
	return get(holder, key, holder.item())
}

// pathOf returns the start of a chain of opGet, and its keys. A key that is computed is "*".
func pathOf(t *term) (root *term, path []string, isFixed bool) {
	if t.op != opGet {
		return t, nil, true
	}
	root, path, isFixed = pathOf(t.args[0])
	key := t.args[1]
	switch {
	case !key.isConstant():
		return root, append(path, "*"), false
	case key.typ == Number:
		return root, append(path, key.constant.String()), isFixed
	}
	return root, append(path, key.constant.Text()), isFixed && key.constant.Text() != "*"
}
