package patch

import (
	"fmt"
	"slices"
	"strings"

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
	if e.verb == put && e.path.shape().List().Env {
		c.guardExtendedVariable(e)
	}
	if e.verb != set || e.value.computed == nil {
		return
	}
	if prefix, suffix, isWrapped := c.wrapping(*e); isWrapped {
		e.guards = append(slices.Clone(e.guards), c.hasAffixes(e.path, prefix, suffix).not())
		c.differ("Where %s already has the text that the rule puts around it, it stays. Kyverno would add the text again.", e.path)
	}
}

// guardExtendedVariable guards an edit that computes an environment variable from its own old value and constant text.
func (c *converter) guardExtendedVariable(e *edit) {
	name, text := e.value.get("name"), e.value.get("value")
	if name.text() == "" || text == nil || text.computed == nil || !e.writesAny(e.valueReads()) || e.writesAny(allOf(e.guards...).reads) {
		return
	}
	code, _ := text.computed.Template() // Writing the edit reports the error.
	prefix, suffix, _ := affixesOf(text.computed)
	if prefix+suffix == "" || !strings.Contains(code, draft.Quote(name.text())) {
		return
	}
	isExtended, _ := c.someItem(e.path, func(item path) (guard, error) { // This test gives no error.
		return allOf(c.isEqual(item.field("name"), name), c.hasAffixes(item.field("value"), prefix, suffix)), nil
	})
	e.guards = append(slices.Clone(e.guards), isExtended.not())
	c.differ("Where %s already has the text that the rule puts around it, it stays. Kyverno would add the text again.", name.text())
}

// hasAffixes returns the guard that a field starts and ends with these texts.
func (c *converter) hasAffixes(at path, prefix, suffix string) guard {
	field := c.asString(at)
	starts, ends := guard(field), guard(field)
	starts.cel, starts.code.Pipeline = field.cel+".startsWith("+draft.Quote(prefix)+")", "hasPrefix "+draft.Quote(prefix)+" "+field.code.Pipeline
	ends.cel, ends.code.Pipeline = field.cel+".endsWith("+draft.Quote(suffix)+")", "hasSuffix "+draft.Quote(suffix)+" "+field.code.Pipeline
	if prefix == "" {
		starts = guard{}
	}
	if suffix == "" {
		ends = guard{}
	}
	return allOf(starts, ends)
}

// affixesOf splits a value into its variables, and the constant text before and after them.
func affixesOf(v *expr.Value) (prefix, suffix string, variables []expr.Value) {
	for _, segment := range v.Segments() {
		switch constant := segment.Constant(); {
		case constant == nil:
			variables, suffix = append(variables, segment), ""
		case len(variables) == 0:
			prefix += constant.Text()
		default:
			suffix += constant.Text()
		}
	}
	return prefix, suffix, variables
}

// wrapping reports whether a value is the field's own with constant text before or after it.
func (c *converter) wrapping(e edit) (prefix, suffix string, isWrapped bool) {
	prefix, suffix, variables := affixesOf(e.value.computed)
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
