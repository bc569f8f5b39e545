package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Kyverno replaces variables as text, innermost first, so one can stand inside another's expression.
// A value that is not known yet is replaced by a marker, and taken up again in the syntax tree.
// A marker is made of digits, since those may stand in a string, a quoted name, a literal and an index.
const (
	markerPrefix = "73402915"
	markerDigits = 3
	maxMarkers   = 999
	// nameMarker goes before a marker that is a bare name, which cannot start with a digit.
	nameMarker = "_marker"
)

// HasVariables reports whether Kyverno would replace or unescape anything in the text.
func HasVariables(text string) bool {
	return len(findVariables(text)) > 0 || strings.Contains(text, `\{{`)
}

// span is where a variable stands in a text, with its braces.
type span struct{ start, end int }

// findVariables returns the variables that hold no other.
func findVariables(text string) (found []span) {
	for start := 0; start < len(text); start++ {
		if !strings.HasPrefix(text[start:], "{{") || start > 0 && text[start-1] == '\\' {
			continue
		}
		if length := variableLength(text[start:]); length > 0 {
			found = append(found, span{start, start + length})
			start += length - 1
		}
	}
	return found
}

// variableLength returns the length of the variable that the text starts with, or 0. Inside it, braces
// come in pairs and do not nest.
func variableLength(text string) int {
	isInPair := false
	for i := len("{{"); i < len(text); i++ {
		switch {
		case text[i] == '{' && isInPair:
			return 0
		case text[i] == '{', text[i] == '}' && isInPair:
			isInPair = !isInPair
		case strings.HasPrefix(text[i:], "}}"):
			return i + len("}}")
		case text[i] == '}':
			return 0
		}
	}
	return 0
}

// substitute translates a string. The path is what {{ @ }} reads.
func (tr translator) substitute(text string, path []string) *term {
	tr.nested = nil
	return tr.expand(text, path, func(tr translator, text string) *term { return tr.withMarkers(text) })
}

// withNested replaces the variables in an expression that has no braces of its own, and translates it.
func (tr translator) withNested(expression string, translate func(tr translator, expression string) *term) *term {
	tr.nested = nil
	if found := findVariables(expression); len(found) == 1 && found[0] == (span{0, len(expression)}) {
		text, isFixed := tr.substitute(expression, nil).text()
		if !isFixed {
			return refuse("a whole jmesPath is computed at admission")
		}
		return translate(tr, text)
	}
	return tr.expand(expression, nil, translate)
}

// expand replaces variables until none is left, and hands the text to finish. If the text comes to be
// one variable, the result is that variable's value.
func (tr translator) expand(text string, path []string, finish func(tr translator, text string) *term) *term {
	const maxPasses = 20
	if strings.Contains(text, markerPrefix) && HasVariables(text) {
		return refuse("a text with variables holds the number %s, which the importer uses for itself", markerPrefix)
	}
	isDefined := always
	for pass, isShallow := 0, false; !isShallow; pass++ {
		found := findVariables(text)
		if len(found) == 0 {
			break
		}
		if pass == maxPasses || len(text) > maxTermBytes || len(tr.nested)+len(found) > maxMarkers {
			return tooLarge
		}
		var next strings.Builder
		written := 0
		for _, variable := range found {
			expression := strings.TrimSpace(text[variable.start+len("{{") : variable.end-len("}}")])
			expression, isShallow = strings.CutPrefix(expression, "-")
			value := tr.lookUp(strings.TrimSpace(expression), path)
			if variable == (span{0, len(text)}) {
				return choose(isDefined, value, failure)
			}
			isDefined = and(isDefined, defined(value))
			value = whereDefined(value)
			replacement, isFixed := asText(value).text()
			if !isFixed {
				replacement = fmt.Sprintf("%s%0*d", markerPrefix, markerDigits, len(tr.nested))
				tr.nested = append(slices.Clip(tr.nested), value)
			} else if isShallow {
				replacement = strings.ReplaceAll(replacement, "{{", `\{{`)
			}
			next.WriteString(text[written:variable.start] + replacement)
			written = variable.end
		}
		text = next.String() + text[written:]
	}
	return choose(isDefined, finish(tr, strings.ReplaceAll(text, `\{{`, "{{")), failure)
}

func (tr translator) lookUp(expression string, path []string) *term {
	if expression != "@" {
		return tr.search(expression, root)
	}
	if path == nil {
		return refuse("{{ @ }} stands where it has no field to read")
	}
	value := tr.object()
	for _, key := range path {
		if index, err := strconv.Atoi(key); err == nil {
			value = values(value, func(list *term) *term { return itemAt(list, numberOf(float64(index))) })
		} else {
			value = at(value, key)
		}
	}
	return value
}

// marked returns the value of the marker that a text starts with, and the rest of the text.
func (tr translator) marked(text string) (value *term, rest string) {
	digits, isMarker := strings.CutPrefix(text, markerPrefix)
	if !isMarker || len(digits) < markerDigits {
		return nil, text
	}
	position, err := strconv.ParseUint(digits[:markerDigits], 10, 16)
	if err != nil || int(position) >= len(tr.nested) {
		return nil, text
	}
	return tr.nested[position], digits[markerDigits:]
}

// withMarkers returns a string in which each marker is replaced by its value.
func (tr translator) withMarkers(text string) *term {
	text = strings.ReplaceAll(text, nameMarker+markerPrefix, markerPrefix)
	var parts []*term
	for {
		start := strings.Index(text, markerPrefix)
		if start < 0 {
			return join(append(parts, textOf(text))...)
		}
		value, rest := tr.marked(text[start:])
		if value == nil {
			value, rest = textOf(markerPrefix), text[start+len(markerPrefix):]
		}
		parts, text = append(parts, textOf(text[:start]), asText(value)), rest
	}
}

// literalWithMarkers returns a JSON literal in which each marker is replaced by its value.
func (tr translator) literalWithMarkers(literal *jsontree.Node) *term {
	if len(tr.nested) == 0 || !strings.Contains(literal.String(), markerPrefix) {
		return constant(literal)
	}
	switch literal.Kind() {
	case jsontree.String:
		return tr.withMarkers(literal.Text())
	case jsontree.Number:
		value, rest := tr.marked(literal.String())
		if value == nil || rest != "" {
			return refuse("a nested variable is part of a number")
		}
		return values(value, func(leaf *term) *term {
			if leaf.typ == String {
				return parseJSON(leaf)
			}
			if leaf.op == opIndex {
				return toInteger.of(leaf) // Written into a literal, it becomes a number like any other.
			}
			return leaf
		})
	}
	return structure(literal, tr.literalWithMarkers)
}

// document translates every key and string of a value, which may be nil.
func (tr translator) document(value *jsontree.Node) *term {
	switch value.Kind() {
	case jsontree.String:
		return tr.substitute(value.Text(), nil)
	case jsontree.Array, jsontree.Object:
		return structure(value, tr.document)
	}
	return constant(value)
}

// structure makes a list or a map from the translations of its parts.
func structure(value *jsontree.Node, translate func(*jsontree.Node) *term) *term {
	if value.Kind() == jsontree.Array {
		return together(mapped(value.Items(), translate), func(items []*term) *term { return listOf(items...) })
	}
	var pairs []*term
	for _, member := range value.Members() {
		key := translate(jsontree.NewString(member.Key))
		if _, isFixed := key.text(); !isFixed {
			return refuse("a key of a map is computed at admission")
		}
		pairs = append(pairs, key, translate(member.Value))
	}
	return together(pairs, func(pairs []*term) *term { return objectOf(pairs...) })
}
