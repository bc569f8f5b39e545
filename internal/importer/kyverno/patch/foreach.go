package patch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// maxEdits bounds what constant lists inside each other can unroll to.
const maxEdits = 2000

// patchOf converts the patch of a mutate block or of a foreach. Kyverno takes the first that is there.
func (c *converter) patchOf(block *jsontree.Node, scope expr.Scope, where []string) ([]edit, error) {
	in := func(keys ...string) []string { return slices.Concat(where, keys) }
	if nested := block.Get("foreach"); nested.Len() > 0 {
		var edits []edit
		for i, inner := range nested.Items() {
			more, err := c.foreach(inner, scope, in("foreach", strconv.Itoa(i)))
			if err != nil {
				return nil, err
			}
			edits = append(edits, more...)
		}
		return edits, nil
	}
	if patch := block.Get("patchStrategicMerge"); !patch.IsNull() {
		return c.strategicMerge(patch, scope, in("patchStrategicMerge"))
	}
	if patch := block.Get("patchesJson6902"); !patch.IsNull() {
		return c.jsonPatch(patch, scope, in("patchesJson6902"))
	}
	return nil, &MalformedError{where, "it has no patch: add patchStrategicMerge, patchesJson6902 or foreach"}
}

func (c *converter) foreach(block *jsontree.Node, scope expr.Scope, where []string) ([]edit, error) {
	if block.Get("list").Kind() != jsontree.String || strings.TrimSpace(block.TextOf("list")) == "" {
		return nil, &MalformedError{where, "a foreach needs a list: add one, such as request.object.spec.containers"}
	}
	order := block.TextOf("order")
	if order != "" && order != "Ascending" && order != "Descending" {
		return nil, &MalformedError{append(slices.Clone(where), "order"), "the order of a foreach is Ascending or Descending"}
	}
	descends := order == "Descending" || order == "" && !block.Get("patchStrategicMerge").IsNull()
	list, err := scope.List(block.TextOf("list"))
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, r := range c.runsOf(list, block, descends) {
		more, err := c.run(r, block, scope, where)
		if err != nil {
			return nil, err
		}
		if edits = append(edits, more...); len(edits) > maxEdits {
			return nil, fmt.Errorf("its foreach makes over %d changes", maxEdits)
		}
	}
	return edits, nil
}

// run is a loop before its block is converted.
type run struct {
	loop    *loop
	element expr.Element
	// filter holds for the items of the list that are elements.
	filter expr.Condition
	// walk is nil unless the elements are the items of one of the object's lists.
	walk *expr.Walk
}

func (c *converter) runsOf(list expr.List, block *jsontree.Node, descends bool) []run {
	var runs []run
	if constant := list.Value.Constant(); constant != nil {
		elements := constant.Items()
		if constant.Kind() != jsontree.Array {
			elements = []*jsontree.Node{constant}
		}
		for i, element := range elements {
			if !element.IsNull() {
				runs = append(runs, run{loop: &loop{}, element: expr.ConstantElement(element, i)})
			}
		}
		if descends {
			slices.Reverse(runs)
		}
		return runs
	}

	var siblings [][]string
	for _, walk := range list.Walks {
		at, isFlat := c.pathOf(walk.Field)
		if !isFlat {
			runs = nil
			break
		}
		l := &loop{list: c.lookUp(at).or("[]"), parent: at[at.innermostItem()].cursor, sameIndexes: list.SameIndexes, descends: descends}
		l.cursor = &cursor{binding: c.bindingFor(at.last().key, block, list.SameIndexes), keys: append(at.keys(), kube.Star), isElement: true}
		element, filter := walk.Element(l.cursor.binding)
		runs, siblings = append(runs, run{l, element, filter, &walk}), append(siblings, l.cursor.keys)
	}
	for _, r := range runs {
		r.loop.siblings = siblings
	}
	if len(runs) > 0 {
		return runs
	}

	l := &loop{cursor: &cursor{binding: c.bindingFor("element", block, true)}, descends: descends}
	l.list.cel, l.list.celErr = list.Value.CEL()
	l.list.cel = "(" + l.list.cel + ")"
	l.list.code, l.list.goErr = list.Value.Go()
	l.list.reads = list.Value.Facts().Paths
	if readsElement(&list.Value) {
		l.list.item, l.list.readsElement = c.innermostCursor(), true
	}
	c.facts = append(c.facts, list.Value.Facts())
	return []run{{loop: l, element: list.Element(l.cursor.binding)}}
}

// pathOf returns the path of a list, unless it stands for the lists of many items.
func (c *converter) pathOf(list expr.Field) (path, bool) {
	at := c.root
	if list.Depth >= 0 {
		outer := c.loops[list.Depth].cursor
		if outer == nil || outer.keys == nil {
			return nil, false
		}
		for _, key := range outer.keys[:len(outer.keys)-1] {
			if key == kube.Star {
				at = at.item(step{kind: everyItem})
			} else {
				at = at.field(key)
			}
		}
		at = at.item(step{kind: everyItem, cursor: outer})
	}
	for _, key := range list.Path {
		index, err := strconv.Atoi(key)
		switch {
		case key == kube.Star, index < 0:
			return nil, false
		case err == nil:
			at = at.item(step{kind: atPosition, index: index})
		default:
			at = at.field(key)
		}
	}
	return at, true
}

// indexInPointer is an index that picks the element itself, for which the output needs no variable.
var indexInPointer = regexp.MustCompile(`/{{\s*elementIndex\d*\s*}}/`)

func (c *converter) bindingFor(list string, block *jsontree.Node, hasIndex bool) expr.Binding {
	switch {
	case c.asText:
		name := c.newName(list)
		binding := expr.Binding{Go: "$" + name}
		if hasIndex && strings.Contains(indexInPointer.ReplaceAllString(block.String(), ""), "elementIndex") {
			binding.GoIndex = binding.Go + "Index"
		}
		return binding
	case block.Get("foreach").Len() > 0:
		return expr.Binding{} // An override sees only the innermost item.
	}
	return expr.Item
}

// run converts a foreach's block for one loop.
func (c *converter) run(r run, block *jsontree.Node, scope expr.Scope, where []string) ([]edit, error) {
	l := r.loop
	c.loops = append(c.loops, l)
	defer func() { c.loops = c.loops[:len(c.loops)-1] }()

	outer := scope
	scope = scope.WithElement(r.element).WithContext(block.Get("context"))
	preconditions, err := scope.Preconditions(block.Get("preconditions"))
	if err != nil {
		return nil, err
	}
	l.guards = c.guardsOf(r.filter.And(preconditions), c.innermostCursor())
	if allOf(l.guards...).neverHolds() {
		return nil, nil
	}
	edits, err := c.patchOf(block, scope, where)
	if err != nil {
		return nil, err
	}
	if !c.onlyAsksForItems(r, block, outer, edits) {
		edits = guarded(edits, l.guards...)
	}
	for i := range edits {
		if l.cursor != nil && !edits[i].path.passes(l.cursor) {
			if err := c.repeat(&edits[i], l); err != nil {
				return nil, err
			}
		}
	}
	return edits, nil
}
