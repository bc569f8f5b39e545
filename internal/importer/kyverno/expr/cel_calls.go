package expr

import "strings"

func (w *celWriter) call(t *term) celCode {
	switch t.primitive {
	case openText:
		if value := t.args[0]; value.op != opGet || isKnown(w.known, isThere(value)) {
			return celOf(celPrimary, "string(", w.value(value).text, ")")
		}
	case scalarText:
		if value := t.args[0]; value.op == opCall && value.typ == Number && !isCount(value) {
			return w.lacks("writing a computed number as JSON does")
		}
	case truthy:
		return w.truth(t.args[0], true)
	case equals:
		return w.equality(t, " == ")
	case hasType:
		return w.hasType(t.args[0], testedType(t.args))
	case size:
		defer func(anyOrder bool) { w.anyOrder = anyOrder }(w.anyOrder)
		w.anyOrder = true
		if counted := t.args[0]; counted.op == opFlatten {
			return celOf(celPrimary, w.value(each(counted.args[0], func(list *term) (keep, result *term) { return always, size.of(list) })).operand(), ".sum()")
		}
	}
	format := t.primitive.cel
	if format == "" {
		return w.lacks(t.name)
	}
	var text strings.Builder
	written := 0
	for _, at := range placeholder.FindAllStringIndex(format, -1) {
		arg := t.args[format[at[0]+1]-'0']
		code := w.value(arg)
		if t.primitive == quantityOrder && arg.alphabet == quantityText {
			code = celOf(celPrimary, "string(", code.text, ")") // A manifest may give a quantity as a number.
		}
		if rest := format[at[1]:]; strings.HasPrefix(rest, ")") || strings.HasPrefix(rest, ",") {
			code.precedence = celPrimary
		}
		text.WriteString(format[written:at[0]] + code.operand())
		written = at[1]
	}
	text.WriteString(format[written:])
	switch {
	case !t.primitive.loose:
		return celCode{text.String(), celPrimary}
	case t.typ == Bool:
		return celCode{text.String(), celRelation}
	}
	return celCode{text.String(), celChoice}
}

func (w *celWriter) equality(t *term, operator string) celCode {
	a, b := t.args[0], t.args[1]
	left := w.value(a).operand()
	// The compiler refuses to compare two types that it knows to differ, even int and double.
	_, isInt := b.constant.Int()
	isWhole := isInt && (isCount(a) || a.primitive == quantityOrder)
	if a.typ == Number && a.op != opGet && !isWhole || a.typ.isStructure() && a.op != opGet {
		left = "dyn(" + w.value(a).text + ")"
	}
	return celOf(celRelation, left, operator, w.value(b).operand())
}

func (w *celWriter) truth(value *term, holds bool) celCode {
	switch code := w.value(value); {
	case value.typ == String:
		return celOf(celRelation, code.operand(), pick(holds, " != ", " == "), `""`)
	case value.typ.isStructure():
		return celOf(celRelation, "size(", code.text, ")", pick(holds, " > 0", " == 0"))
	default:
		return celOf(celRelation, pick(holds, "!(", ""), code.operand(), ` in [dyn(null), dyn(false), dyn(""), dyn([]), dyn({})]`, pick(holds, ")", ""))
	}
}

func (w *celWriter) hasType(value *term, typ Type) celCode {
	of := "type(" + w.value(value).text + ") == "
	switch typ {
	case Null:
		return celOf(celRelation, w.value(value).operand(), " == null")
	case Number:
		return celOf(celOr, of, "int || ", of, "double")
	}
	return celOf(celRelation, of, map[Type]string{Bool: "bool", String: "string", Array: "list", Object: "map"}[typ])
}
