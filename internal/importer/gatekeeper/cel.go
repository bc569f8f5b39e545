package gatekeeper

import (
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var (
	identifier  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
	celReserved = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
)

// isPlainField reports whether a field can follow a dot, in CEL and in a Go template.
func isPlainField(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(celReserved, name)
}

// split returns the variable for the innermost item of a path, or for the object, and the fields beneath it.
func (l location) split() (variable string, fields location) {
	if at := l.afterLastItem(); at > 0 {
		return "item", l[at:]
	}
	return "object", l
}

// optional returns CEL for the value at fields beneath a variable, which may be absent.
func optional(variable string, fields location) string {
	var code strings.Builder
	code.WriteString(variable)
	for _, s := range fields {
		if isPlainField(s.name) {
			code.WriteString(".?" + s.name)
		} else {
			code.WriteString("[?" + draft.Quote(s.name) + "]")
		}
	}
	return code.String()
}

func has(variable string, fields location) string {
	if len(fields) == 1 && isPlainField(fields[0].name) {
		return "has(" + variable + "." + fields[0].name + ")"
	}
	return optional(variable, fields) + ".hasValue()"
}

// isPresent returns a where expression that holds if the field at the end of the path exists.
func isPresent(path location) string { return has(path.split()) }

// lacksItem returns a where expression that holds if the list has no item with the step's key.
func lacksItem(list location, item step) string {
	key := "x." + item.name
	if !isPlainField(item.name) {
		key = "x[" + draft.Quote(item.name) + "]"
	}
	return "!" + optional(list.split()) + ".orValue([]).exists(x, " + has("x", location{item}) + " && " + key + " == " + celValue(item.value) + ")"
}

// celValue returns a JSON value as a CEL literal. Kubernetes wants one type in a list or a map, hence dyn.
func celValue(value *jsontree.Node) string {
	var parts []string
	switch value.Kind() {
	case jsontree.String:
		return draft.Quote(value.Text())
	case jsontree.Array:
		for _, item := range value.Items() {
			parts = append(parts, "dyn("+celValue(item)+")")
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case jsontree.Object:
		allText := !slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool { return m.Value.Kind() != jsontree.String })
		for _, member := range value.Members() {
			code := celValue(member.Value)
			if !allText {
				code = "dyn(" + code + ")"
			}
			parts = append(parts, draft.Quote(member.Key)+": "+code)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return value.String()
}
