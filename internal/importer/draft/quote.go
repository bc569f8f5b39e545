package draft

import (
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Quote returns text as a string literal that means the same in CEL and in a Go template's action.
func Quote(text string) string {
	// Both languages read Go's escapes alike, except \x above 7f, which only invalid UTF-8 would need.
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
}

// Literal returns a Go template that prints exactly this text, also when an action follows it.
func Literal(text string) string {
	escaped := strings.ReplaceAll(text, "{{", `{{ "{{" }}`)
	if before, endsInBrace := strings.CutSuffix(escaped, "{"); endsInBrace {
		return before + `{{ "{" }}`
	}
	return escaped
}

// Literals applies [Literal] to every string in a value, for a template that has goTemplate.
func Literals(value *jsontree.Node) *jsontree.Node {
	switch value.Kind() {
	case jsontree.String:
		return jsontree.NewString(Literal(value.Text()))
	case jsontree.Array:
		return value.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return Literals(item) })
	case jsontree.Object:
		return value.MapMembers(func(_ string, member *jsontree.Node) *jsontree.Node { return Literals(member) })
	}
	return value
}
