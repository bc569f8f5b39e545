package override

import (
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// A where that does not read item is asked once, and decides on the whole entry or operation. One that
// does is asked for each item that the path picks, and narrows that choice.

// Decide reports whether a where holds for the object so far and for an item inside it. A where that
// fails does not hold, and the failure is the function's to report.
type Decide func(where *condition.Where, object *jsontree.Node, item Item) bool

// Item is the innermost list item that a path has picked. It is the zero value if the where reads none.
type Item struct {
	Node *jsontree.Node
	// path leads to the item, by the positions in picked wherever it passes a list.
	path   []token
	picked []pickedItem
}

// In returns the item at the same place in another form of the object, such as one with defaults.
func (i Item) In(object *jsontree.Node) *jsontree.Node {
	picked := i.picked
	for step, t := range i.path {
		switch {
		case picked[0].step != step:
			object = object.Get(t.key)
		case picked[0].index < len(object.Items()):
			object, picked = object.Items()[picked[0].index], picked[1:]
		default:
			return i.Node
		}
	}
	return object
}

// holds reports whether a where that reads no item lets its entry or operation run. Nil does.
func (s *Session) holds(where *condition.Where, object *jsontree.Node) bool {
	return where == nil || s.Decide(where, object, Item{})
}

// asksItems reports whether the operation's where decides on each item by itself.
func (op *operation) asksItems() bool { return op.where != nil && op.where.ReadsItem }

// asksItemsAt reports whether the token before rest picks the items on which the where decides.
func (op *operation) asksItemsAt(rest []token) bool {
	return op.asksItems() && op.itemStep == len(op.path)-len(rest)-1
}

// holdsFor reports whether an operation's where holds for the items that the run has picked. The
// operation is the run's own, or another that reaches the same list.
func (r *run) holdsFor(op *operation) bool {
	if !op.asksItems() {
		return r.session.holds(op.where, r.object)
	}
	at := slices.IndexFunc(r.picked, func(p pickedItem) bool { return p.step == op.itemStep })
	if at < 0 {
		return false
	}
	return r.session.Decide(op.where, r.object, Item{Node: r.picked[at].item, path: op.path[:op.itemStep+1], picked: r.picked})
}

// holdsForWord is holdsFor at an item of the command line that the path ends at.
func (r *run) holdsForWord(index int, word *jsontree.Node, list kube.Shape) bool {
	if !r.op.asksItems() {
		return true
	}
	outer := r.picked
	r.picked = append(outer, pickedItem{step: len(r.op.path) - 1, index: index, item: word, list: list})
	holds := r.holdsFor(r.op)
	r.picked = outer
	return holds
}

// apply applies the operation to the whole object.
func (r *run) apply(shape kube.Shape) (*jsontree.Node, error) {
	if r.op.where == nil || r.op.asksItems() {
		return r.at(r.object, shape, r.op.path)
	}
	result, isSkipped, err := r.atIfWhereHolds(r.object, shape, r.op.path)
	r.tested = r.tested || isSkipped // A test that is skipped does not stop its entry.
	return result, err
}

// atIfWhereHolds is at, unless the where is false. A remove asks only if there is something to remove,
// so that its where may read that value and still work on the result.
func (r *run) atIfWhereHolds(node *jsontree.Node, shape kube.Shape, path []token) (result *jsontree.Node, isSkipped bool, err error) {
	if r.op.verb != remove && !r.holdsFor(r.op) {
		return node, true, nil
	}
	result, err = r.at(node, shape, path)
	if r.op.verb == remove && err == nil && result != node && !r.holdsFor(r.op) {
		return node, true, nil
	}
	return result, false, err
}

// entryWhere compiles the where of the entry at this position. It returns nil if there is none.
func (c *Compiler) entryWhere(entry, text string) *condition.Where {
	at := []string{entry, "where"}
	where := c.where(at, "spec.overrides["+entry+"].where", text, schema.Position{})
	if where != nil && where.ReadsItem {
		c.report(at, "reads item, and an entry picks none: move it to an operation whose path has * or [key=value]")
	}
	return where
}

// addWhere compiles the where of the operation that was written at this path.
func (c *Compiler) addWhere(op *operation, entry string, index int, text string) {
	if text == "" {
		return
	}
	end, position := c.endOf(*op), strconv.Itoa(index)
	at := []string{entry, "patch", position, "where"}
	op.where = c.where(at, "spec.overrides["+entry+"].patch["+position+"].where", text, end.schemas.Item)
	op.itemStep = end.itemStep
	if op.asksItems() && !end.schemas.HasItem {
		c.report(at, "reads item, and %s picks none: put * or [key=value] in the path, or read object", op.text)
	}
}

func (c *Compiler) where(at []string, field, text string, item schema.Position) *condition.Where {
	if text == "" {
		return nil
	}
	where, err := condition.CompileWhere(field, text, c.ForTenant)
	if err != nil {
		c.report(at, "%v", err)
		return nil
	}
	for _, fault := range condition.UnknownFieldsWithItem(text, c.Object, item) {
		c.warn(at, "%s", fault)
	}
	return where
}
