package patch

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// operand is code that gives a value. Its fields mean what those of a guard do.
type operand guard

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

var celKeywords = strings.Fields("true false null in as break const continue else for function if import let loop package namespace return var void while")

// lookup is the code for a field, counted from the innermost item that has a cursor or else from the object.
type lookup struct {
	operand
	// isOptional says that the CEL gives an optional value.
	isOptional bool
}

func (c *converter) lookUp(p path) lookup {
	start := 0
	l := lookup{operand: operand{cel: "object", code: expr.Code{Pipeline: ".object"}, reads: [][]string{p.keys()}}}
	if c.asText || slices.ContainsFunc(p, func(s step) bool { return s.cursor != nil && s.cursor.binding != expr.Item }) {
		l.code.Pipeline = "$.object"
	}
	for at, s := range p {
		if s.cursor != nil {
			start, l.item, l.cel, l.code.Pipeline = at, s.cursor, s.cursor.binding.CEL, s.cursor.binding.Go
		}
	}
	if l.cel == "" {
		l.celErr = errTwoItems
	}
	if l.code.Pipeline == "" {
		l.goErr = errTwoItems
	}
	for at := start + 1; at < len(p); at++ {
		l.isOptional = l.isOptional || !p[:at+1].isAlwaysThere()
		l.descend(p[at])
	}
	return l
}

func (l *lookup) descend(s step) {
	mark := ""
	if l.isOptional {
		mark = "?"
	}
	parent := l.code.Pipeline
	switch {
	case s.kind == atPosition:
		index := strconv.Itoa(s.index)
		l.cel += "[" + mark + index + "]"
		l.code.Pipeline = "(first (slice (concat " + parent + " (list nil)) " + index + "))"
	case s.kind == namedItem:
		err := errors.New("a condition inside a named item cannot be converted")
		l.celErr, l.goErr = err, err
	case s.computedKey != nil:
		key, err := s.computedKey.Go()
		l.celErr, l.goErr = errors.New("a key has a variable"), errors.Join(l.goErr, err)
		l.code = expr.Code{Setup: l.code.Setup + key.Setup, Pipeline: "(dig (toString " + argument(key.Pipeline) + ") nil " + parent + ")"}
		l.readsElement = l.readsElement || readsElement(s.computedKey)
	case !identifier.MatchString(s.key):
		l.cel += "[" + mark + draft.Quote(s.key) + "]"
		l.code.Pipeline = "(dig " + draft.Quote(s.key) + " nil " + parent + ")"
	case slices.Contains(celKeywords, s.key):
		l.cel, l.code.Pipeline = l.cel+"["+mark+draft.Quote(s.key)+"]", parent+"."+s.key
	default:
		l.cel, l.code.Pipeline = l.cel+"."+mark+s.key, parent+"."+s.key
	}
}

// or returns the field, with a CEL literal in its place where it is absent.
func (l lookup) or(fallback string) operand {
	if l.isOptional {
		l.cel += ".orValue(" + fallback + ")"
	}
	return l.operand
}

// present returns the guard that the object has a field.
func (c *converter) present(p path) guard {
	l := c.lookUp(p)
	if !l.isOptional {
		return guard{}
	}
	g := guard(l.operand)
	g.cel += ".hasValue()"
	if parent, key, _ := strings.Cut(l.cel, ".?"); identifier.MatchString(key) && !strings.Contains(parent, "?") {
		g.cel = "has(" + parent + "." + key + ")"
	}
	g.code.Pipeline = `not (kindIs "invalid" ` + l.code.Pipeline + ")"
	return g
}

// someItem returns the guard that a list has an item which passes a test.
func (c *converter) someItem(list path, test func(item path) (guard, error)) (guard, error) {
	item := c.newCursor(list, true)
	inner, err := test(list.item(step{kind: everyItem, cursor: item}))
	return c.some(c.lookUp(list).or("[]"), item, inner), err
}

// everyItem returns the guard that no item of a list fails a test.
func (c *converter) everyItem(list path, test func(item path) (guard, error)) (guard, error) {
	fails, err := c.someItem(list, func(item path) (guard, error) {
		passes, err := test(item)
		return passes.not(), err
	})
	return fails.not(), err
}

// newCursor returns a cursor for a list's items. One with a variable of its own is for a loop that the
// output spells out. Any other is the item that an override picks.
func (c *converter) newCursor(list path, hasVariable bool) *cursor {
	item := &cursor{binding: expr.Item, keys: list.item(step{kind: everyItem}).keys()}
	if hasVariable {
		name := c.newName(list.last().key)
		item.binding = expr.Binding{CEL: name, Go: "$" + name}
	}
	return item
}

// newName returns a variable's name that is not taken, after the list whose items it holds.
func (c *converter) newName(list string) string {
	name := strings.TrimSuffix(list, "s")
	if !identifier.MatchString(name) || slices.Contains(celKeywords, name) || slices.Contains([]string{"item", "object", "request"}, name) {
		name = "entry"
	}
	if c.names[name]++; c.names[name] > 1 {
		name += strconv.Itoa(c.names[name])
	}
	return name
}

// asString returns a field of any scalar type as text, which is empty where the field is absent.
func (c *converter) asString(p path) operand {
	o := c.lookUp(p).or(`""`)
	if p.schemaType() == schema.String {
		if c.lookUp(p).isOptional {
			o.code.Pipeline = `(default "" ` + o.code.Pipeline + ")"
		}
		return o
	}
	o.cel, o.code.Pipeline = "string("+o.cel+")", "(toString "+o.code.Pipeline+")"
	return o
}
