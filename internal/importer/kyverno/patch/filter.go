package patch

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
)

// replacement returns the edits that replace a field with a value. A list that is replaced with some of
// its own items, as in tolerations[?key != 'spot'], loses the others.
func (c *converter) replacement(at path, v *value) []edit {
	whole := []edit{{verb: set, path: at, value: v}}
	if v.computed == nil || c.asText {
		return whole
	}
	walks := v.computed.Walks(len(c.loops))
	if len(walks) != 1 {
		return whole
	}
	if source, isFlat := c.pathOf(walks[0].Field); !isFlat || !source.isSame(at) {
		return whole
	}
	// An override sees only the innermost item, so the filter must not read the element around it.
	_, filter := walks[0].Element(expr.Binding{CEL: "kept"})
	if code, err := filter.CEL(); err != nil || strings.Contains(code, expr.Item.CEL+".") || strings.Contains(code, expr.Item.CEL+"[") {
		return whole
	}
	item := c.newCursor(at, false)
	_, filter = walks[0].Element(item.binding)
	removal := edit{verb: remove, path: at.item(step{kind: everyItem, cursor: item})}
	return guarded([]edit{removal}, allOf(c.guardsOf(filter, item)...).not())
}

// isSame reports whether two paths lead to the same field of the same item.
func (p path) isSame(other path) bool {
	sameStep := func(a, b step) bool {
		return a.kind == b.kind && a.key == b.key && a.index == b.index && a.computedKey == b.computedKey && a.name == b.name
	}
	return slices.EqualFunc(p, other, sameStep) && p[p.innermostItem()].cursor == other[p.innermostItem()].cursor
}
