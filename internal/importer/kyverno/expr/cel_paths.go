package expr

import (
	"regexp"
	"slices"
)

var identifier = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// celField returns a key that CEL takes after a dot.
func celField(key *term) (string, bool) {
	name, isText := key.text()
	return name, isText && identifier.MatchString(name) && !slices.Contains([]string{"true", "false", "null", "in"}, name)
}

func (w *celWriter) root(t *term) celCode {
	switch t.op {
	case opVariable:
		return celOf(celPrimary, w.nameOf(t))
	case opIndex:
		return w.lacks("elementIndex")
	case opElement:
		if t.binding.CEL == "" {
			return w.lacks("the element of this foreach")
		}
		return celOf(celPrimary, t.binding.CEL)
	}
	if t.configMap != nil {
		return w.lacks("a ConfigMap")
	}
	return celOf(celPrimary, inputs[t.name].cel)
}

// path writes a chain of fields. From the first one that may be absent, the result is an optional.
func (w *celWriter) path(t *term) (code string, isOptional bool) {
	if t.op != opGet {
		return w.value(t).operand(), false
	}
	holder, key := t.args[0], t.args[1]
	code, isOptional = w.path(holder)
	isOptional = isOptional || !w.isSure(holder, key)
	mark := pick(isOptional, "?", "")
	if name, isField := celField(key); isField {
		return code + "." + mark + name, isOptional
	}
	return code + "[" + mark + w.value(key).text + "]", isOptional
}

// isSure reports whether reading a key cannot fail.
func (w *celWriter) isSure(holder, key *term) bool {
	name, _ := key.text()
	if holder.alwaysHas(name) && holder.name != oldObjectInput || w.isKeyOf(key, holder) {
		return true
	}
	return isKnown(w.known, rawHas(holder, key))
}

func (w *celWriter) get(t *term) celCode {
	code, isOptional := w.path(t)
	if !isOptional {
		return celOf(celPrimary, code)
	}
	fallback := w.value(zero(t.typ)).text
	if _, isField := celField(t.args[1]); !isField && (t.typ.isOpen() || t.typ == Number) {
		// After an index, the compiler would take the fallback's type for that of the value.
		fallback = "dyn(" + fallback + ")"
	}
	return celOf(celPrimary, code, ".orValue(", fallback, ")")
}

func (w *celWriter) has(t *term) celCode {
	holder, key := t.args[0], t.args[1]
	if holder.typ == Array {
		return celOf(celRelation, "size(", w.value(holder).text, ") > ", w.value(key).operand())
	}
	code, isOptional := w.path(holder)
	name, isField := celField(key)
	switch {
	case isField && isOptional, isField && holder.name == oldObjectInput:
		return celOf(celPrimary, code, ".?", name, ".hasValue()")
	case isField:
		return celOf(celPrimary, "has(", code, ".", name, ")")
	}
	return celOf(celRelation, w.value(key).operand(), " in ", w.value(holder).operand())
}
