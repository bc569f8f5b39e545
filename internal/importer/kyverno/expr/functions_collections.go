package expr

import "slices"

func collectionFunctions() map[string]function {
	return map[string]function{
		"keys":              direct(keys, []Type{Object}),
		"values":            pure(func(args []*term) *term { return valuesOf(args[0]) }, Object),
		"length":            pure(length, Unknown),
		"contains":          pure(containsFunction, Unknown, Unknown),
		"join":              pure(joinFunction, String, Array),
		"sort":              pure(sortFunction, Array),
		"reverse":           pure(reverse, Unknown),
		"to_array":          pure(toArray, Unknown),
		"type":              pure(typeName, Unknown),
		"lookup":            pure(lookup, Unknown, Unknown),
		"items":             pure(items, Object, String, String),
		"label_match":       pure(labelMatch, Object, Object),
		"object_from_lists": pure(objectFromLists, Array, Array),
		"not_null":          {takes: []Type{Unknown}, isVariadic: true, takesChoices: true, translate: notNull},
		"merge":             variadic(pure(merge, Object)),
	}
}

func variadic(f function) function {
	f.isVariadic = true
	return f
}

func length(args []*term) *term {
	switch value := args[0]; {
	case value.typ == String && (value.isConstant() || !isASCII(value)):
		return characterCount.of(value)
	case value.typ == String, value.typ.isStructure(), value.typ.isOpen():
		return size.of(value)
	}
	return failure
}

func containsFunction(args []*term) *term {
	sought := args[1]
	if haystack := args[0]; haystack.typ != String && haystack.typ != Array && !haystack.typ.isOpen() {
		return failure
	}
	return byType(args[0], func(haystack *term) *term {
		switch haystack.typ {
		case String:
			return guarded(isType(sought, String), func() *term { return contains.of(haystack, sought.as(String)) })
		case Array:
			return exists(haystack, func(item *term) *term { return both(item, sought, same) })
		}
		return never
	})
}

// onlyStrings is an error unless every item of a list is a string.
func onlyStrings(list, result *term) *term {
	areStrings := all(list, func(item *term) *term {
		return leaves(item, func(item *term) *term { return boolOf(item.as(String).typ == String) })
	})
	return choose(areStrings, result, failure)
}

func joinFunction(args []*term) *term {
	separator, list := args[0], args[1]
	if list.op != opList {
		return onlyStrings(list, joined.of(list, separator))
	}
	var parts []*term
	for _, item := range list.args {
		parts = append(parts, separator, asText(wherePresent(item)))
	}
	return onlyStrings(list, join(parts[1:]...))
}

func sortFunction(args []*term) *term {
	if typ := args[0].item().typ; typ != String && typ != Null {
		return refuse("sort() has a counterpart only for a list that is known to hold strings")
	}
	return onlyStrings(args[0], sorted.of(args[0]))
}

func reverse(args []*term) *term {
	switch value := args[0]; value.typ {
	case Array:
		return sameItems(reversed.of(value), value)
	case String:
		return joined.of(reversed.of(split.of(value, emptyText)), emptyText)
	case Unknown, Scalar:
		return refuse("reverse() has a counterpart only for a value whose type is known")
	}
	return failure
}

func toArray(args []*term) *term {
	return choose(isType(args[0], Array), args[0].as(Array), listOf(args[0]))
}

func typeName(args []*term) *term {
	names := map[Type]string{Null: "null", Bool: "boolean", Number: "number", String: "string", Array: "array", Object: "object"}
	if !args[0].typ.isOpen() {
		return textOf(names[args[0].typ])
	}
	name := textOf(names[Object])
	for _, typ := range []Type{Array, Bool, Number, String} {
		name = choose(isType(args[0], typ), textOf(names[typ]), name)
	}
	return name
}

func lookup(args []*term) *term {
	holder, key := args[0], args[1]
	if holder.typ == Array || key.typ == Number {
		holder, key = holder.as(Array), key.as(Number)
		if holder.typ != Array || key.typ != Number {
			return failure
		}
		return choose(atLeast.of(key, numberOf(0)), itemAt(holder, wholeNumber(key)), null)
	}
	if holder, key = holder.as(Object), key.as(String); holder.typ != Object || key.typ != String {
		return failure
	}
	return orNull(member(holder, key))
}

var toInteger = &primitive{name: "lookup()", result: aNumber, cel: "int(#0)", template: "int #0"}

func wholeNumber(t *term) *term {
	if t.op == opCall {
		return toInteger.of(t)
	}
	return t
}

func items(args []*term) *term {
	if !allConstant(args[1:]) {
		return refuse("items() has a counterpart only for fixed names")
	}
	return each(keys.of(args[0]), func(key *term) (keep, result *term) {
		return always, objectOf(args[1], key, args[2], valueAt(args[0], key))
	})
}

func labelMatch(args []*term) *term {
	return all(keys.of(args[0]), func(key *term) *term {
		return truthy.of(both(member(args[1], key), valueAt(args[0], key), same))
	})
}

func objectFromLists(args []*term) *term {
	names, isLiteral := literalItems(args[0])
	if !isLiteral || !allConstant(names) {
		return refuse("object_from_lists() has a counterpart only for fixed keys")
	}
	var pairs []*term
	for i, name := range names {
		pairs = append(pairs, asText(name), itemAt(args[1], numberOf(float64(i))))
	}
	return objectOf(pairs...)
}

func notNull(_ translator, args []*term) *term {
	result := null
	for _, arg := range slices.Backward(args) {
		result = choose(present(arg), wherePresent(arg), result)
	}
	return result
}

// merge lets later maps win, key by key.
func merge(args []*term) *term {
	result := args[0]
	for _, next := range args[1:] {
		result = mergeTwo(result, next)
	}
	return result
}

func mergeTwo(below, above *term) *term {
	names, isFixed := literalItems(keys.of(above))
	if !isFixed {
		if below.item().typ != String && below.item().typ != Null || above.item().typ != String {
			return refuse("merge() has a counterpart only for fixed keys, or for maps of strings")
		}
		return sameItems(merged.of(below, above), above)
	}
	if others, isFixed := literalItems(keys.of(below)); isFixed {
		var pairs []*term
		for _, name := range others {
			if !slices.ContainsFunc(names, name.is) {
				pairs = append(pairs, name, member(below, name))
			}
		}
		for _, name := range names {
			pairs = append(pairs, name, member(above, name))
		}
		return objectOf(pairs...)
	}
	element := below.item().or(above.item())
	for _, name := range names {
		below = sameItems(withKey.of(below, name, member(above, name)), &term{shape: shape{element: &element}})
	}
	return below
}
