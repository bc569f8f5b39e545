// Package override applies patches on top of an object. The operations are RFC 6902's, made safe
// to repeat on objects of any shape.
package override

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Entry is a list of operations that run together or not at all.
type Entry struct {
	ops            []operation
	skipContainers []string
}

type operation struct {
	verb     string
	text     string
	path     []token
	value    *jsontree.Node
	computed *compute.Partial // set when value holds expressions
	origin   *jsontree.Origin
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

// Apply runs the entry. A failing test returns the object as it came. What it reaches and
// writes comes out of room, in bytes, and it stops when that is below zero.
func (e Entry) Apply(object *jsontree.Node, shape kube.Shape, compute Compute, room *int) (*jsontree.Node, error) {
	result := object
	for i := range e.ops {
		r := run{operation: e.ops[i], skipContainers: e.skipContainers, compute: compute, object: result, room: room}
		var err error
		result, err = r.at(result, shape, r.path)
		switch {
		case r.verb == test && (err != nil || !r.tested):
			return object, nil
		case err != nil:
			return nil, fmt.Errorf("override of %s: %w", r.text, err)
		}
	}
	return result, nil
}

// run is one operation under way.
type run struct {
	operation
	room           *int
	compute        Compute
	object, item   *jsontree.Node
	place          string // the positions picked so far
	skipContainers []string
	tested         bool
}

// at returns what node becomes, nil for nothing.
func (r *run) at(node *jsontree.Node, shape kube.Shape, path []token) (*jsontree.Node, error) {
	const visit = 8
	if *r.room -= visit + node.Len(); *r.room < 0 {
		return nil, jsontree.ErrTooLarge
	}
	if len(path) == 0 {
		return r.arrive(node, shape)
	}
	shape = shape.Seeing(node)
	switch {
	case node.Kind() == jsontree.Array, node.IsNull() && isList(shape, path[0]):
		return r.inList(node, shape, path[0], path[1:])
	case node.Kind() == jsontree.Object, node.IsNull():
		child, at := node.Get(path[0].key), shape.Field(path[0].key)
		if r.verb == test && child.IsNull() && !r.value.IsNull() {
			child = at.DefaultIn(node) // as the webhook would see it
		}
		result, err := r.at(child, at, path[1:])
		if err != nil || result == child {
			return node, err
		}
		return r.credit(node, node.With(path[0].key, result)), nil
	case r.verb == remove:
		return node, nil
	}
	return nil, fmt.Errorf("the object has %s where %q would be", node.Kind(), path[0].key)
}

func isList(shape kube.Shape, next token) bool {
	if s := shape.Schema(); s != nil && s.Type != schema.Any {
		return s.Type == schema.Array
	}
	return next.listOnly()
}

// credit marks a parent that the operation had to make.
func (r *run) credit(before, after *jsontree.Node) *jsontree.Node {
	if before.IsNull() {
		return after.WithOrigin(r.origin)
	}
	return after
}

// hasValue computes the value, if it is to be.
func (r *run) hasValue() bool {
	if r.computed != nil {
		r.value = r.compute(r.computed, r.object, r.item, r.place)
	}
	*r.room -= r.value.Size()
	return r.value != nil && *r.room >= 0
}

func (r *run) arrive(node *jsontree.Node, shape kube.Shape) (*jsontree.Node, error) {
	if r.verb != remove && !r.hasValue() {
		if r.verb == test {
			return nil, errTestFailed
		}
		return node, nil
	}
	switch r.verb {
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

func (r *run) inList(list *jsontree.Node, shape kube.Shape, t token, rest []token) (*jsontree.Node, error) {
	writes := r.verb == add || r.verb == replace
	switch {
	case len(rest) == 0 && writes && t.pick == theEnd:
		return r.insert(list, shape, list.Len())
	case len(rest) == 0 && r.verb == add && t.pick == byPosition:
		return r.insert(list, shape, t.index)
	case !writes && (t.pick == notAnItem || t.pick == theEnd):
		return list, nil
	case t.pick == notAnItem, t.pick == theEnd:
		return nil, fmt.Errorf("the object has a list where %q would be: pick its items with a position, * or [key=value]", t.key)
	case writes && t.pick == byPosition && t.index >= list.Len():
		return nil, missingPosition(list, t.index)
	}
	var skipped []string
	if t.pick == every && shape.List().Containers {
		skipped = r.skipContainers
	}
	var failure error
	edited := list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if failure != nil || t.pick == byPosition && i != t.index || t.pick != byPosition && !t.selects(item, shape.Item()) {
			return item
		}
		if len(skipped) > 0 && slices.Contains(skipped, item.TextOf("name")) {
			return item
		}
		outer, place := r.item, r.place
		if r.computed != nil {
			r.item, r.place = item, place+"/"+strconv.Itoa(i)
		}
		var result *jsontree.Node
		result, failure = r.at(item, shape.Item(), rest)
		r.item, r.place = outer, place
		return result
	})
	return edited, failure
}

func missingPosition(list *jsontree.Node, index int) error {
	return fmt.Errorf("a list of %d has no position %d: pick items with * or [key=value]", list.Len(), index)
}

// insert adds the value unless it is there, or puts it in place of the items with its key.
func (r *run) insert(list *jsontree.Node, shape kube.Shape, at int) (*jsontree.Node, error) {
	if !r.hasValue() {
		return list, nil
	}
	rule := shape.List()
	key, found := rule.KeyOf(r.value), false
	edited := list.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
		switch {
		case r.isOurs(item), len(rule.Keys) == 0 && shape.Item().Same(item, r.value), jsontree.Equal(item, r.value):
			found = true
		case len(rule.Keys) > 0 && rule.KeyOf(item) == key:
			found = true
			return r.value
		}
		return item
	})
	switch {
	case found:
		return edited, nil
	case at > list.Len():
		return nil, missingPosition(list, at)
	}
	return r.credit(list, list.WithItems(slices.Insert(slices.Clone(list.Items()), at, r.value))), nil
}

// isOurs recognises an item that this operation added, and that a "*" has since filled in.
func (r *run) isOurs(item *jsontree.Node) bool {
	return item.Origin() == r.origin && (r.computed == nil || holds(item, r.value))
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
