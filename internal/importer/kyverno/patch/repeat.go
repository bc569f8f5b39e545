package patch

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
)

// stoppingPreconditions returns those of the rule's preconditions that its edits can make false. They may
// be what stops the rule, and a template that has matched is not matched again between rounds.
func (c *converter) stoppingPreconditions(edits []edit) ([]guard, error) {
	if !c.needsStopping || c.Mutate.Get("foreach").Len() > 1 {
		return nil, nil
	}
	preconditions, err := c.Scope.Preconditions(c.Rule.Get("preconditions"))
	return slices.DeleteFunc(c.guardsOf(preconditions, nil), func(g guard) bool {
		return !slices.ContainsFunc(edits, func(e edit) bool { return e.writesAny(g.reads) })
	}), err
}

// guardAffixes guards an edit that puts constant text around a field's own value. Kyverno runs a rule
// once, and Undercoat until nothing changes.
func (c *converter) guardAffixes(e *edit) {
	if e.verb != set || e.value.computed == nil {
		return
	}
	if prefix, suffix, isWrapped := c.wrapping(*e); isWrapped {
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
	}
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
	if len(variables) != 1 && !c.needsStopping || prefix+suffix == "" {
		return "", "", false
	}
	if c.needsStopping {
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

// spareNewItems keeps the edits for every item of a list off the items that the same patch adds. Kyverno
// has picked the items before it adds any, where a second pass would find the new ones too.
func (c *converter) spareNewItems(edits []edit) error {
	for _, added := range edits {
		if !added.addsItem() || added.startsList() {
			continue
		}
		items := added.target().keys()
		for i, e := range edits {
			if slices.ContainsFunc(e.ranges, func(l *loop) bool { return slices.Equal(l.cursor.keys, items) }) {
				return fmt.Errorf("it adds items to %s in a foreach over that list, which a second pass would visit too", added.path)
			}
			if len(e.path) <= len(items) || e.path[len(items)].kind != everyItem || !slices.Equal(e.path[:len(items)+1].keys(), items) {
				continue
			}
			name := added.value.get("name")
			if name.text() == "" {
				return fmt.Errorf("it both adds an item to %s and changes the others, and a second pass would change the new one too", added.path)
			}
			isNew := c.isEqual(e.path[:len(items)+1].field("name"), name)
			isNew.reads = nil // No edit renames an item.
			edits[i].guards = append(slices.Clone(e.guards), isNew.not())
			c.differ("The changes to each item of %s skip the one that the rule adds, also if the object came with it.", added.path)
		}
	}
	return nil
}
