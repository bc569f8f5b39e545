package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// loop is a foreach on its way through one list. A foreach over several joined lists has a loop for each.
type loop struct {
	// cursor is nil for one element of a constant list, which needs no loop in the output.
	cursor *cursor
	// list gives the elements.
	list operand
	// parent is the cursor of the outer element that holds the list, if one does.
	parent *cursor
	// siblings are the places of the items of all lists that the foreach joins.
	siblings    [][]string
	sameIndexes bool
	descends    bool
	// guards are the preconditions.
	guards []guard
}

// visits reports whether the elements are the items of this list.
func (l *loop) visits(list path) bool {
	isFlat := l.cursor != nil && l.cursor.keys != nil && list[list.innermostItem()].cursor == l.parent
	return isFlat && slices.Equal(l.cursor.keys, append(list.keys(), kube.Star))
}

func (l *loop) hasSiblingThatVisits(list path) bool {
	return slices.ContainsFunc(l.siblings, func(keys []string) bool { return slices.Equal(keys, append(list.keys(), kube.Star)) })
}

// visitsOtherContainers reports whether the elements are containers from a list beside this one, whose
// names no item of this one can have.
func (l *loop) visitsOtherContainers(list path) bool {
	keys := list.keys()
	return list.shape().List().Containers && len(l.cursor.keys) == len(keys)+1 &&
		strings.HasSuffix(strings.ToLower(l.cursor.keys[len(keys)-1]), "containers")
}

func (c *converter) innermostCursor() *cursor {
	for _, l := range slices.Backward(c.loops) {
		if l.cursor != nil {
			return l.cursor
		}
	}
	return nil
}

func (c *converter) loopOf(item *cursor) *loop {
	if at := slices.IndexFunc(c.loops, func(l *loop) bool { return l.cursor == item }); at >= 0 {
		return c.loops[at]
	}
	return nil
}

// loopThatGives returns the loop whose element's field of the same key is the member's value, or nil.
func (c *converter) loopThatGives(m member) *loop {
	if m.value.computed == nil {
		return nil
	}
	field, isField := m.value.computed.Field()
	if !isField || field.Depth < 0 || field.Depth >= len(c.loops) || !slices.Equal(field.Path, []string{m.key}) || c.loops[field.Depth].cursor == nil {
		return nil
	}
	return c.loops[field.Depth]
}

// repeat adapts an edit that a loop makes for each element, but not to the element. If the edit is the
// same each time, it is enough that there is an element.
func (c *converter) repeat(e *edit, l *loop) error {
	if e.readsElement() || len(e.ranges) > 0 {
		if !c.asText {
			return errNeedsText
		}
		e.ranges = slices.Insert(e.ranges, 0, l)
		return nil
	}
	var onElement, others []guard
	for _, g := range e.guards {
		if g.readsElement && (g.item == l.cursor || g.item == nil || c.loopOf(g.item) == nil) {
			onElement = append(onElement, g)
		} else {
			others = append(others, g)
		}
	}
	some := c.some(l.list, l.cursor, allOf(onElement...))
	some.readsElement = l.list.item != nil
	if l.cursor.binding.CEL == "" && len(onElement) > 0 {
		some.celErr = cmp.Or(some.celErr, errTwoItems)
	}
	// The test of an element may also read an item that the edit's path picks.
	for _, g := range onElement {
		if g.item != l.cursor && g.item != nil {
			some.item, some.celErr = g.item, errTwoItems
		}
	}
	e.guards = append(others, some)
	return nil
}

var hasItems = regexp.MustCompile(`^(has\(item[\w.]*\)|size\(item[\w.?]*(\(\[\]\))?\) (> 0|>= 1|!= 0))$`)

// onlyAsksForItems reports whether the preconditions of an outer loop only ask that the element has
// items in the list whose items all the edits change. They then say nothing, and an override could not read them.
func (c *converter) onlyAsksForItems(r run, block *jsontree.Node, outer expr.Scope, edits []edit) bool {
	if c.asText || r.walk == nil || block.Get("foreach").Len() == 0 {
		return false
	}
	element, filter := r.walk.Element(expr.Item)
	preconditions, err := outer.WithElement(element).WithContext(block.Get("context")).Preconditions(block.Get("preconditions"))
	guards := c.guardsOf(filter.And(preconditions), &cursor{binding: expr.Item, keys: r.loop.cursor.keys})
	return err == nil && !slices.ContainsFunc(guards, func(g guard) bool {
		return !hasItems.MatchString(g.cel) || len(g.reads) != 1 || slices.ContainsFunc(edits, func(e edit) bool {
			at := len(g.reads[0]) + 1
			return !e.path.passes(r.loop.cursor) || len(e.path) <= at || e.path[at].kind != everyItem || !slices.Equal(e.path[:at].keys(), g.reads[0])
		})
	})
}
