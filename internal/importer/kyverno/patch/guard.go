package patch

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
)

// guard is a condition in both of the output's languages, or the reasons why it cannot be in them.
// The zero guard always holds.
type guard struct {
	cel    string
	celErr error
	code   expr.Code
	goErr  error
	// item is the list item that the guard reads, if any.
	item *cursor
	// readsElement is set if that item is, or may be, the element of a foreach.
	readsElement bool
	// reads are the fields that can change the answer.
	reads [][]string
}

var never = guard{cel: "false", code: expr.Code{Pipeline: "false"}}

var errTwoItems = errors.New("a condition reads the items of two lists, and an override sees only the innermost")

func (g guard) alwaysHolds() bool { return g.cel == "" && g.celErr == nil }

func (g guard) neverHolds() bool { return g.cel == never.cel }

func (g guard) isSame(other guard) bool {
	return g.cel == other.cel && g.code == other.code && g.item == other.item
}

// guardsOf translates a condition that may read an element, and splits it at its outermost &&.
func (c *converter) guardsOf(condition expr.Condition, element *cursor) []guard {
	if holds, isConstant := condition.Constant(); isConstant && !holds {
		return []guard{never}
	}
	var guards []guard
	for _, part := range condition.Parts() {
		var g guard
		g.cel, g.celErr = part.CEL()
		g.code, g.goErr = part.Go()
		facts := part.Facts()
		c.facts = append(c.facts, facts)
		if facts.Element || facts.Index {
			g.item, g.readsElement = element, true
		}
		g.reads = readsOf(facts, cmp.Or(g.cel, g.code.Setup+g.code.Pipeline), element)
		guards = append(guards, g)
	}
	return guards
}

func allOf(guards ...guard) guard {
	if slices.ContainsFunc(guards, guard.neverHolds) {
		return never
	}
	return join(slices.DeleteFunc(slices.Clone(guards), guard.alwaysHolds), " && ", "and")
}

func anyOf(guards ...guard) guard {
	if slices.ContainsFunc(guards, guard.alwaysHolds) {
		return guard{}
	}
	if guards = slices.DeleteFunc(slices.Clone(guards), guard.neverHolds); len(guards) == 0 {
		return never
	}
	return join(guards, " || ", "or")
}

func join(all []guard, operator, function string) guard {
	var guards []guard
	for _, g := range all {
		if !slices.ContainsFunc(guards, g.isSame) {
			guards = append(guards, g)
		}
	}
	if len(guards) == 1 {
		return guards[0]
	}
	var joined guard
	var operands []string
	for _, g := range guards {
		operands = append(operands, g.cel)
		if outer := outermost(g.cel); strings.Contains(outer, " || ") && operator != " || " || strings.Contains(outer, " ? ") {
			operands[len(operands)-1] = "(" + g.cel + ")"
		}
		joined.code.Setup += g.code.Setup
		joined.code.Pipeline = cmp.Or(joined.code.Pipeline, function) + " " + argument(g.code.Pipeline)
		joined.celErr, joined.goErr = cmp.Or(joined.celErr, g.celErr), cmp.Or(joined.goErr, g.goErr)
		joined.reads = append(joined.reads, g.reads...)
		joined.item, joined.readsElement = cmp.Or(g.item, joined.item), joined.readsElement || g.readsElement
	}
	joined.cel = strings.Join(operands, operator)
	return joined
}

// plainComparison is a field on one side and a plain string on the other, whose opposite needs no parentheses.
var plainComparison = regexp.MustCompile(`^(\w[^ ]*) ([=!]=) ("[^"\\]*")$`)

func (g guard) not() guard {
	switch {
	case g.alwaysHolds():
		return never
	case g.neverHolds():
		return guard{}
	}
	switch parts := plainComparison.FindStringSubmatch(g.cel); {
	case parts != nil:
		g.cel = parts[1] + map[string]string{"==": " != ", "!=": " == "}[parts[2]] + parts[3]
	case strings.Contains(outermost(g.cel), " "):
		g.cel = "!(" + g.cel + ")"
	default:
		g.cel = strings.TrimPrefix("!"+g.cel, "!!")
	}
	if inner, isNegated := strings.CutPrefix(g.code.Pipeline, "not (kindIs "); isNegated {
		g.code.Pipeline = "kindIs " + strings.TrimSuffix(inner, ")")
	} else {
		g.code.Pipeline = "not " + argument(g.code.Pipeline)
	}
	return g
}

var (
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	bracketed  = regexp.MustCompile(`[(\[{][^()\[\]{}]*[)\]}]`)
)

// outermost returns CEL without its strings and without what stands in brackets, which leaves the
// operators that decide whether it needs parentheses.
func outermost(cel string) string {
	cel = quotedText.ReplaceAllString(cel, "_")
	for bracketed.MatchString(cel) {
		cel = bracketed.ReplaceAllString(cel, "_")
	}
	return cel
}

// argument makes a pipeline fit to be passed to a function.
func argument(pipeline string) string {
	if strings.Contains(pipeline, " ") {
		return "(" + pipeline + ")"
	}
	return pipeline
}

// some returns the guard that an item of a list passes a test, which reads the item through a cursor.
func (c *converter) some(list operand, item *cursor, test guard) guard {
	if test.neverHolds() {
		return never
	}
	found := "$" + c.newName("found")
	result := guard{
		cel:    list.cel + ".exists(" + item.binding.CEL + ", " + test.cel + ")",
		celErr: cmp.Or(list.celErr, test.celErr),
		code: expr.Code{Pipeline: found, Setup: list.code.Setup + "{{ " + found + " := false }}" + rangeAction(item, list.code) +
			test.code.Setup + "{{ if " + test.code.Pipeline + " }}{{ " + found + " = true }}{{ end }}{{ end }}"},
		goErr: cmp.Or(list.goErr, test.goErr),
		item:  list.item, readsElement: test.readsElement, reads: test.reads,
	}
	switch {
	case test.alwaysHolds():
		result.cel, result.code, result.reads = "size("+list.cel+") > 0", list.code, list.reads
	case !strings.HasPrefix(item.binding.Go, "$"):
		result.goErr = errTwoItems
	}
	return result
}

func rangeAction(item *cursor, list expr.Code) string {
	if item.binding.GoIndex != "" {
		return "{{ range " + item.binding.GoIndex + ", " + item.binding.Go + " := " + list.Pipeline + " }}"
	}
	return "{{ range " + item.binding.Go + " := " + list.Pipeline + " }}"
}
