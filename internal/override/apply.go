// Package override applies manifests and patches on top of an object. The operations are RFC 6902's, made safe
// to repeat on objects of any shape.
package override

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Entry is a manifest and a list of operations, which run together or not at all.
type Entry struct {
	manifest       *Manifest // nil if there is none
	ops            []operation
	skipContainers []string
	// where is nil if the entry always runs.
	where *condition.Where
}

// Skipping returns the entry with more containers that * skips.
func (e Entry) Skipping(containers []string) Entry {
	if len(containers) > 0 {
		e.skipContainers = slices.Concat(e.skipContainers, containers)
	}
	return e
}

type operation struct {
	verb     string
	text     string // The path as messages show it.
	path     []token
	value    *jsontree.Node
	computed *compute.Partial // set when value holds expressions
	origin   *jsontree.Origin
	// where is nil if the operation always runs. Its item is the one that the token at itemStep picks.
	where    *condition.Where
	itemStep int
}

const (
	add     = "add"
	replace = "replace"
	remove  = "remove"
	test    = "test"
)

var errTestFailed = errors.New("the test failed")

// Compute works out a value for the object so far and the list item that the path has picked.
// Nil means that there is none.
type Compute func(value *compute.Partial, object, item *jsontree.Node, place string) *jsontree.Node

// Apply runs the entry. A failing test returns the object as it came. The bytes that it reaches and
// writes are subtracted from the session's room, and it stops when that is below zero.
func (e Entry) Apply(object *jsontree.Node, shape kube.Shape, compute Compute, session *Session) (*jsontree.Node, error) {
	if !session.holds(e.where, object) {
		return object, nil
	}
	if e.manifest != nil {
		return e.applyWithManifest(object, shape, compute, session)
	}
	result, _, err := e.patch(object, shape, compute, session)
	return result, err
}

// patch runs the entry's operations, and also reports whether no test has failed.
func (e Entry) patch(object *jsontree.Node, shape kube.Shape, compute Compute, session *Session) (*jsontree.Node, bool, error) {
	result := object
	for i := range e.ops {
		op := &e.ops[i]
		r := run{op: op, index: i, ops: e.ops, value: op.value, skipContainers: e.skipContainers, compute: compute, object: result, session: session}
		var err error
		result, err = r.apply(shape)
		switch {
		case op.verb == test && (err != nil || !r.tested):
			return object, false, nil
		case err != nil:
			return nil, true, fmt.Errorf("override of %s: %w", op.text, err)
		}
	}
	return result, true, nil
}

// run is one operation under way.
type run struct {
	op *operation
	// ops are all operations of the entry, and index is the position of op among them.
	ops            []operation
	index          int
	skipContainers []string
	session        *Session
	// value is the operation's value, or what it was last computed to be.
	value *jsontree.Node
	// tested is set once a test has reached a value.
	tested bool

	// A computed value sees the object so far and the innermost list item that the path has picked.
	compute Compute
	object  *jsontree.Node
	// picked holds the list items that the path has picked, outermost first. It is kept only for a
	// computed value, a where and a command line.
	picked []pickedItem
}

// pickedItem is a list item on the way to where an operation acts.
type pickedItem struct {
	// step is the position in the path of the token that picked the item.
	step  int
	index int
	item  *jsontree.Node
	list  kube.Shape
}

// at applies the operation at a path beneath node. It returns what node becomes, or nil if it is removed.
func (r *run) at(node *jsontree.Node, shape kube.Shape, path []token) (*jsontree.Node, error) {
	const visit = 8 // what reaching a node costs, so that a path which writes nothing is bounded too
	if r.session.Room -= visit + node.Len(); r.session.Room < 0 {
		return nil, jsontree.ErrTooLarge
	}
	if len(path) == 0 {
		return r.arrive(node, shape)
	}
	shape = shape.Seeing(node)
	switch {
	case node.Kind() == jsontree.Array, node.IsNull() && isList(shape, path[0]):
		return r.inList(node, shape, path[0], path[1:])
	case r.op.asksItemsAt(path[1:]):
		return node, nil // In a kind without a schema, what the path takes for a list may be none.
	case node.Kind() == jsontree.Object, node.IsNull():
		child, at := r.session.get(node, path[0].key), shape.Field(path[0].key)
		// Offline too, a test sees what the webhook would. A test for null still finds a field absent
		// if it was removed, or if its map is missing or new, since the API server has not filled that in.
		if r.op.verb == test && child.IsNull() && (!r.value.IsNull() || arrivedWithout(node, path[0].key)) {
			child = at.FilledIn(node)
		}
		result, err := r.at(child, at, path[1:])
		if err != nil || result == child {
			return node, err
		}
		return r.credit(node, r.session.with(node, path[0].key, result)), nil
	case r.op.verb == remove:
		return node, nil
	}
	return nil, fmt.Errorf("the object has %s where %q would be", node.Kind(), path[0].key)
}

// arrivedWithout reports whether a map is the object's own, and came without this key.
func arrivedWithout(node *jsontree.Node, key string) bool {
	return !node.IsNull() && node.IsOwn() && node.Base().Get(key).IsNull()
}

// isList reports whether an absent value would be a list, by the schema or else by the next token.
func isList(shape kube.Shape, next token) bool {
	if s := shape.Schema(); s != nil && s.Type != schema.Any {
		return s.Type == schema.Array
	}
	return next.listOnly()
}

// credit gives a parent that the operation had to make the provenance FromOverride.
func (r *run) credit(before, after *jsontree.Node) *jsontree.Node {
	if before.IsNull() {
		return after.WithOrigin(r.op.origin)
	}
	return after
}

// prepareValue computes the value if it holds expressions, and takes its size out of the room.
// It reports whether there is a value to use.
func (r *run) prepareValue() bool {
	r.value = r.valueOf(r.op)
	return r.value != nil && r.session.Room >= 0
}

// valueOf returns an operation's value for the picked items, and takes its size out of the room.
func (r *run) valueOf(op *operation) *jsontree.Node {
	value := op.value
	if op.computed != nil {
		// The positions of the picked items tell the evaluations apart.
		var item *jsontree.Node
		place := ""
		for _, picked := range r.picked {
			item, place = picked.item, place+"/"+strconv.Itoa(picked.index)
		}
		value = r.compute(op.computed, r.object, item, place)
	}
	r.session.Room -= value.Size()
	return value
}

// arrive applies the operation to the value at the end of its path.
func (r *run) arrive(node *jsontree.Node, shape kube.Shape) (*jsontree.Node, error) {
	if r.op.verb != remove && !r.prepareValue() {
		if r.op.verb == test {
			return nil, errTestFailed
		}
		return node, nil
	}
	switch r.op.verb {
	case remove:
		return nil, nil
	case test:
		r.tested = true
		if !shape.Same(node, r.value) {
			return nil, errTestFailed
		}
		return node, nil
	}
	if node != nil && jsontree.Equal(node, r.value) {
		return node, nil
	}
	return r.value, nil
}

// inList applies the operation to a list, in which t picks the items and rest is the path beneath them.
func (r *run) inList(list *jsontree.Node, shape kube.Shape, t token, rest []token) (*jsontree.Node, error) {
	writes := r.op.verb == add || r.op.verb == replace
	endsHere := len(rest) == 0
	if endsHere && r.op.isOnCommandLine() && shape.List().Join == kube.Whole {
		switch {
		case r.op.insertsWord():
			return r.insertWords(list, shape)
		case r.op.verb == remove && t.pick == byValue:
			return r.removeWords(list, shape, t), nil
		}
	}
	if endsHere && writes && t.pick == theEnd {
		return r.insert(list, shape, list.Len())
	}
	if endsHere && r.op.verb == add && t.pick == byPosition {
		return r.insert(list, shape, t.index)
	}

	// A path that can pick no item is an error in a write, and leaves nothing to remove or test.
	if t.pick == notAnItem || t.pick == theEnd {
		if writes {
			return nil, fmt.Errorf("the object has a list where %q would be: pick its items with a position, * or [key=value]", t.key)
		}
		return list, nil
	}
	if writes && t.pick == byPosition && t.index >= list.Len() {
		return nil, missingPosition(list, t.index)
	}
	return r.inPickedItems(list, shape, t, rest)
}

// inPickedItems applies the rest of the path to each item that t picks, and stops at the first error.
func (r *run) inPickedItems(list *jsontree.Node, shape kube.Shape, t token, rest []token) (*jsontree.Node, error) {
	itemShape := shape.Item()
	keepsPicked := r.op.computed != nil || r.op.asksItems() || r.op.isOnCommandLine()
	var extensions map[int]bool
	setsVariable := r.op.setsValue(t, rest) && shape.List().Env
	if setsVariable {
		r.session.payForReading(list)
		extensions = kube.Extensions(list)
	}
	var extension *jsontree.Node
	var err error
	edited := list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if err != nil || !t.picks(i, item, itemShape) || r.skips(t, item, shape) {
			return item
		}
		outer := r.picked
		if keepsPicked {
			r.picked = append(outer, pickedItem{step: len(r.op.path) - len(rest) - 1, index: i, item: item, list: shape})
		}
		var result *jsontree.Node
		if r.op.asksItemsAt(rest) {
			result, _, err = r.atIfWhereHolds(item, itemShape, rest)
		} else {
			result, err = r.at(item, itemShape, rest)
		}
		r.picked = outer
		switch {
		case result == item:
		case setsVariable && kube.RefersToItself(result) && result.TextOf("name") == item.TextOf("name"):
			// Written over the entry, the value would lose what it refers to.
			extension = cmp.Or(extension, result)
			return item
		case extensions[i]:
			return nil // The first entry of this name has the new value, as in insert.
		}
		return result
	})
	if extension != nil && err == nil {
		r.value = extension.With("valueFrom", nil).WithOrigin(r.op.origin)
		return r.extendVariable(list, shape, 0)
	}
	return edited, err
}

// skips reports whether the token is a * that leaves this container alone.
func (r *run) skips(t token, item *jsontree.Node, list kube.Shape) bool {
	return t.pick == every && len(r.skipContainers) > 0 && list.List().Containers && slices.Contains(r.skipContainers, item.TextOf("name"))
}

func missingPosition(list *jsontree.Node, index int) error {
	return fmt.Errorf("a list of %d has no position %d: pick items with * or [key=value]", list.Len(), index)
}

// insert adds the value unless it is there, or puts it in place of the items with its key.
func (r *run) insert(list *jsontree.Node, shape kube.Shape, at int) (*jsontree.Node, error) {
	if !r.prepareValue() {
		return list, nil
	}
	rule := shape.List()
	if r.cameOutEmpty(rule) {
		return list, nil
	}
	if rule.Env && kube.RefersToItself(r.value) {
		return r.extendVariable(list, shape, at)
	}
	if result, isPlain := r.insertInLongList(list, rule, at); isPlain {
		if !rule.Tolerations {
			r.session.Room += list.Len() // Reaching the list has paid for reading its items, and none was read.
		}
		return result, nil
	}
	r.session.payForReading(list)
	var extensions map[int]bool
	if rule.Env {
		extensions = kube.Extensions(list)
	}
	key, found := rule.KeyOf(r.value), false
	edited := list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		switch {
		case extensions[i] && rule.KeyOf(item) == key:
			// The entry that it extends gets the new value. A copy in its place would add up, since a
			// later override would extend the variable again on every pass.
			return nil
		case r.isOurs(item), len(rule.Keys) == 0 && shape.Item().Same(item, r.value), jsontree.Equal(item, r.value):
			found = true
		case len(rule.Keys) > 0 && rule.KeyOf(item) == key:
			found = true
			return r.value
		}
		return item
	})
	switch {
	case found, rule.Tolerations && at == list.Len() && kube.AlwaysTolerated(list, r.value):
		return edited, nil
	case at > list.Len():
		return nil, missingPosition(list, at)
	}
	return r.credit(list, list.WithItems(slices.Insert(slices.Clone(list.Items()), at, r.value))), nil
}

// insertInLongList is a shortcut for insert, which reads every item. It takes the two usual cases: the
// one item with the value's key is as it should be, or the value is new and goes at the end.
func (r *run) insertInLongList(list *jsontree.Node, rule kube.ListRule, at int) (result *jsontree.Node, isPlain bool) {
	index := r.session.indexOfList(list, rule)
	if index == nil {
		return nil, false
	}
	switch sameKey := index.byKey[rule.KeyOf(r.value)]; {
	case len(sameKey) == 1:
		return list, r.isOurs(sameKey[0]) || jsontree.Equal(sameKey[0], r.value)
	case len(sameKey) > 1, at != list.Len(), index.origins[r.op.origin]:
		return nil, false
	case rule.Tolerations && index.tolerations.AlwaysCovers(r.value):
		return list, true
	}
	return r.session.appendItem(list, r.value), true
}

// cameOutEmpty reports whether a computed item has lost its first key, or a variable its value. The
// value's own rules miss these: they do not know its list, nor a pod spec that has no schema.
func (r *run) cameOutEmpty(rule kube.ListRule) bool {
	if r.op.computed == nil || len(rule.Keys) == 0 {
		return false
	}
	if key := rule.Keys[0]; key.In(r.op.value) != nil && key.In(r.value) == nil {
		return true
	}
	return rule.Env && compute.HasLostItsValue(r.op.value, r.value)
}

// isOurs recognises an item that this operation added, and that a "*" has since filled in.
func (r *run) isOurs(item *jsontree.Node) bool {
	return item.Origin() == r.op.origin && (r.op.computed == nil || holds(item, r.value))
}

// holds reports whether whole has everything that part has.
func holds(whole, part *jsontree.Node) bool {
	if part.IsScalar() {
		return jsontree.Equal(whole, part)
	}
	return !slices.ContainsFunc(part.Members(), func(m jsontree.Member) bool { return !holds(whole.Get(m.Key), m.Value) }) &&
		!slices.ContainsFunc(part.Items(), func(wanted *jsontree.Node) bool {
			return !slices.ContainsFunc(whole.Items(), func(item *jsontree.Node) bool { return holds(item, wanted) })
		})
}
