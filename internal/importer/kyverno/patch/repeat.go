package patch

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
)

// makeRepeatable guards an edit whose value is computed from the field that it sets. Kyverno runs a rule
// once, and Undercoat until nothing changes.
func (c *converter) makeRepeatable(e *edit) error {
	if e.verb != set || e.value.computed == nil {
		return nil
	}
	prefix, suffix, isWrapped := c.wrapping(*e)
	if isWrapped {
		field := c.asString(e.path)
		starts, ends := guard(field), guard(field)
		starts.cel, starts.code.Pipeline = field.cel+".startsWith("+draft.Quote(prefix)+")", "hasPrefix "+draft.Quote(prefix)+" "+field.code.Pipeline
		ends.cel, ends.code.Pipeline = field.cel+".endsWith("+draft.Quote(suffix)+")", "hasSuffix "+draft.Quote(suffix)+" "+field.code.Pipeline
		if prefix == "" {
			starts = guard{}
		}
		if suffix == "" {
			ends = guard{}
		}
		e.guards = append(slices.Clone(e.guards), allOf(starts, ends).not())
		c.differ("Where %s already has the text that the rule puts around it, it stays. Kyverno would add the text again.", e.path)
		return nil
	}
	if !e.writesAny(e.valueReads()) {
		return nil
	}
	// The rule's preconditions may be what stops it, and a match is not tested again between rounds.
	preconditions, err := c.Scope.Preconditions(c.Rule.Get("preconditions"))
	for _, g := range c.guardsOf(preconditions, nil) {
		if e.writesAny(g.reads) {
			e.guards = append(slices.Clone(e.guards), g)
		}
	}
	return err
}

// wrapping reports whether a value is the field's own with constant text before or after it.
func (c *converter) wrapping(e edit) (prefix, suffix string, isWrapped bool) {
	var variables []expr.Value
	for _, segment := range e.value.computed.Segments() {
		switch constant := segment.Constant(); {
		case constant == nil:
			variables, suffix = append(variables, segment), ""
		case len(variables) == 0:
			prefix += constant.Text()
		default:
			suffix += constant.Text()
		}
	}
	if len(variables) != 1 && !c.guardsAffixes || prefix+suffix == "" {
		return "", "", false
	}
	if c.guardsAffixes {
		return prefix, suffix, e.writesAny(e.valueReads())
	}
	field, isField := variables[0].Field()
	keys := e.path.keys()
	if field.Depth >= 0 {
		at := e.path.innermostItem()
		keys, isField = keys[at:], isField && e.path[at].cursor != nil && e.path[at].cursor.isElement
	}
	return prefix, suffix, isField && slices.Equal(field.Path, keys)
}
