package patch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// matches returns the guard that the object has a field, and that it fits the pattern of an anchor.
func (c *converter) matches(at path, pattern *value) (guard, error) {
	test, err := c.fits(at, pattern)
	// Absence reads as empty text, so a pattern that wants some text needs no test of its own for it.
	if text := pattern.text(); (at.schemaType() == schema.String || at.schemaType() == schema.Boolean) && !test.alwaysHolds() && strings.Trim(text, "* ") != "" && !strings.ContainsAny(text, "!|<>") {
		return test, err
	}
	return allOf(c.present(at), test), err
}

func (c *converter) fits(at path, pattern *value) (guard, error) {
	switch {
	case pattern.kind == jsontree.Object:
		return c.fitsMembers(at, pattern.members)
	case pattern.kind == jsontree.Array:
		return c.fitsItems(at, pattern)
	case pattern.kind == jsontree.Null:
		return guard{}, fmt.Errorf("the anchor at %s compares with null", at)
	case at.schemaType() == schema.Array:
		return c.everyItem(at, func(item path) (guard, error) { return c.fits(item, pattern) })
	case at.schemaType() == schema.Object:
		return never, nil
	case pattern.computed != nil:
		return c.equalsVariable(at, pattern.computed)
	}
	var alternatives []guard
	for alternative := range strings.SplitSeq(pattern.text(), "|") {
		var terms []guard
		for term := range strings.SplitSeq(alternative, "&") {
			g, err := c.fitsTerm(at, strings.Trim(term, " "))
			if err != nil {
				return guard{}, err
			}
			terms = append(terms, g)
		}
		alternatives = append(alternatives, allOf(terms...))
	}
	return anyOf(alternatives...), nil
}

func (c *converter) fitsMembers(at path, members []member) (guard, error) {
	var guards []guard
	for _, m := range members {
		if strings.ContainsAny(m.key, "*?") {
			return guard{}, fmt.Errorf("the anchor at %s has a wildcard in a key", at)
		}
		field := at.member(m)
		g, err := c.matches(field, m.value)
		switch {
		case m.anchor == forbidden:
			g, err = c.present(field).not(), nil
		case m.anchor == ifPresent:
			g = anyOf(c.present(field).not(), g)
		case m.anchor == someItem && len(m.value.items) == 1:
			g, err = c.someItem(field, func(item path) (guard, error) { return c.fits(item, m.value.items[0]) })
			g = anyOf(c.present(field).not(), g)
		case m.anchor == noAnchor && m.value.text() == "*":
			g = c.present(field)
		case m.anchor != noAnchor && m.anchor != conditional:
			err = fmt.Errorf("the anchor %s%s) inside another anchor cannot be converted", m.anchor, m.key)
		}
		if err != nil {
			return guard{}, err
		}
		guards = append(guards, g)
	}
	return allOf(guards...), nil
}

// fitsItems compares every item with the pattern's first. Conditional anchors there pick the items to
// compare, of which there must be one.
func (c *converter) fitsItems(list path, pattern *value) (guard, error) {
	if len(pattern.items) == 0 {
		return never, nil
	}
	first := pattern.items[0]
	picks := slices.DeleteFunc(slices.Clone(first.members), func(m member) bool { return m.anchor != conditional })
	rest := slices.DeleteFunc(slices.Clone(first.members), func(m member) bool { return m.anchor == conditional })
	if (&value{members: rest}).hasAnchor(conditional) {
		return guard{}, fmt.Errorf("the anchors inside the anchor at %s are nested too deeply to convert", list)
	}
	if len(picks) == 0 {
		return c.everyItem(list, func(item path) (guard, error) { return c.fits(item, first) })
	}
	some, someErr := c.someItem(list, func(item path) (guard, error) { return c.fitsMembers(item, picks) })
	every, err := c.everyItem(list, func(item path) (guard, error) {
		picked, _ := c.fitsMembers(item, picks) // The error is someErr.
		fits, err := c.fitsMembers(item, rest)
		return anyOf(picked.not(), fits), err
	})
	return allOf(some, every), cmp.Or(someErr, err)
}

var numberRange = regexp.MustCompile(`^([-+]?\d+(?:\.\d+)?[A-Za-z]*)(!?)-([-+]?\d+(?:\.\d+)?[A-Za-z]*)$`)

// fitsTerm translates a pattern that has no | and no &.
func (c *converter) fitsTerm(at path, term string) (guard, error) {
	if ends := numberRange.FindStringSubmatch(term); ends != nil {
		above, aboveErr := c.compares(at, ">=", ends[1])
		below, err := c.compares(at, "<=", ends[3])
		if ends[2] == "!" {
			above, _ = c.compares(at, "<", ends[1]) // The errors are those of the other two.
			below, _ = c.compares(at, ">", ends[3])
			return anyOf(above, below), cmp.Or(aboveErr, err)
		}
		return allOf(above, below), cmp.Or(aboveErr, err)
	}
	for _, operator := range []string{">=", "<=", ">", "<", "!"} {
		rest, found := strings.CutPrefix(term, operator)
		if !found || len(term) < 2 {
			continue
		}
		if rest = strings.TrimSpace(rest); operator != "!" {
			return c.compares(at, operator, rest)
		}
		equal, err := c.equals(at, rest)
		return equal.not(), err
	}
	return c.equals(at, term)
}

func (c *converter) equals(at path, text string) (guard, error) {
	_, err := resource.ParseQuantity(text)
	if kind := at.schemaType(); err == nil && kind != schema.String && kind != schema.Boolean {
		return c.compares(at, "==", text)
	}
	if at.schemaType() == schema.Boolean && (text == "true" || text == "false") {
		g := guard(c.asString(at))
		g.cel, g.code.Pipeline = c.lookUp(at).or(strconv.FormatBool(text == "false")).cel+" == "+text, "eq "+draft.Quote(text)+" "+g.code.Pipeline
		return g, nil
	}
	isName := at.isAlwaysThere() && (at.last().key == "name" || at.last().key == "image")
	if strings.Trim(text, "*") == "" && text != "" || isName && (text == "?*" || text == "*?") {
		return guard{}, nil
	}
	field := c.asString(at)
	g, inner := guard(field), strings.Trim(text, "*")
	call := func(method, function, literal string) {
		g.cel += "." + method + "(" + draft.Quote(literal) + ")"
		g.code.Pipeline = function + " " + draft.Quote(literal) + " " + field.code.Pipeline
	}
	switch starts, ends := !strings.HasPrefix(text, "*"), !strings.HasSuffix(text, "*"); {
	case inner == "?" && (!starts || !ends):
		g.cel, g.code.Pipeline = field.cel+` != ""`, `ne "" `+field.code.Pipeline
	case strings.ContainsAny(inner, "*?"):
		call("matches", "regexMatch", "(?s)^"+strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text))+"$")
	case starts && ends:
		g.cel, g.code.Pipeline = field.cel+" == "+draft.Quote(text), "eq "+draft.Quote(text)+" "+field.code.Pipeline
	case starts:
		call("startsWith", "hasPrefix", inner)
	case ends:
		call("endsWith", "hasSuffix", inner)
	default:
		call("contains", "contains", inner)
	}
	return g, nil
}

var goComparisons = map[string]string{"==": "eq", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

const quantityPattern = `^[-+]?[0-9.]+([eE][-+]?[0-9]+|[numkMGTPE]|[KMGTPE]i)?$`

// compares translates a comparison of numbers or quantities, which fails for a field that is neither.
func (c *converter) compares(at path, operator, limit string) (guard, error) {
	_, notQuantity := resource.ParseQuantity(limit)
	kind := at.schemaType()
	isNumeric := kind == schema.Integer || kind == schema.Number || kind == schema.Quantity
	if _, err := time.ParseDuration(limit); err == nil && limit != "0" && !isNumeric {
		return guard{}, fmt.Errorf("the anchor at %s compares durations", at)
	}
	if notQuantity != nil {
		return never, nil
	}
	field, quoted := c.asString(at), draft.Quote(limit)
	g := guard(field)
	g.cel = fmt.Sprintf("quantity(%s).compareTo(quantity(%s)) %s 0", field.cel, quoted, operator)
	g.code.Pipeline = fmt.Sprintf("%s (quantityCompare %s %s) 0", goComparisons[operator], field.code.Pipeline, quoted)
	if kind == schema.Integer && isIndex(limit) && !strings.HasPrefix(limit, "+") {
		g.cel = c.lookUp(at).or("0").cel + " " + operator + " " + limit
	}
	if isNumeric {
		return g, nil
	}
	isQuantity := guard(field)
	isQuantity.cel, isQuantity.code.Pipeline = "isQuantity("+field.cel+")", "regexMatch "+draft.Quote(quantityPattern)+" "+field.code.Pipeline
	return allOf(isQuantity, g), nil
}

func (c *converter) equalsVariable(at path, pattern *expr.Value) (guard, error) {
	for _, segment := range pattern.Segments() {
		if strings.ContainsAny(segment.Constant().Text(), "*?|&!<>") {
			return guard{}, fmt.Errorf("the anchor at %s mixes a variable with wildcards or operators", at)
		}
	}
	c.differ("The variable in the anchor at %s is compared as plain text, where Kyverno would also read wildcards and operators in its value.", at)
	c.facts = append(c.facts, pattern.Facts())
	g := guard(c.asString(at))
	wanted, celErr := pattern.CEL()
	code, goErr := pattern.Go()
	g.cel, g.celErr = g.cel+" == string("+wanted+")", errors.Join(g.celErr, celErr)
	g.code = expr.Code{Setup: g.code.Setup + code.Setup, Pipeline: "eq " + g.code.Pipeline + " (toString " + argument(code.Pipeline) + ")"}
	g.goErr = errors.Join(g.goErr, goErr)
	g.reads = append(g.reads, pattern.Facts().Paths...)
	if g.readsElement = readsElement(pattern); g.readsElement && !c.asText && g.item != c.innermostCursor() {
		g.celErr, g.goErr = errTwoItems, errTwoItems
	}
	return g, nil
}
