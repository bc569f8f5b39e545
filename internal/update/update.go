// Package update holds the steps that an update takes around the engine's ordinary pass. None of them
// merges or overrides: they only prepare a write so that it can be treated like a new object, and
// then fit that result to what is stored. templates/internal/mutate/update.go puts them in order.
//
// The stored object is the one that the API server has, and the write is what a client wants it to become.
package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// same is Shape.Same, and quick where both versions have the same text, as most of an object has.
func same(shape kube.Shape, a, b *jsontree.Node) bool {
	return jsontree.Equal(a, b) || shape.Same(a, b)
}

// allAre reports whether each value is of the kind or absent.
func allAre(kind jsontree.Kind, values ...*jsontree.Node) bool {
	return !slices.ContainsFunc(values, func(value *jsontree.Node) bool { return !value.IsNull() && value.Kind() != kind })
}

// seeing refines a shape by every version of a value.
func seeing(shape kube.Shape, values ...*jsontree.Node) kube.Shape {
	for _, value := range values {
		shape = shape.Seeing(value)
	}
	return shape
}

// fields looks keys up in a map, in constant time even if the map is large.
type fields struct {
	members []jsontree.Member
	index   jsontree.Index
}

func fieldsOf(node *jsontree.Node) fields {
	return fields{members: node.Members(), index: jsontree.IndexOf(node.Members())}
}

func (f fields) get(key string) *jsontree.Node {
	if at := f.index.Find(f.members, key); at >= 0 {
		return f.members[at].Value
	}
	return nil
}

// keysOf returns the keys of the first map, and then those that only the second has.
func keysOf(first, second *jsontree.Node) []string {
	keys, inFirst := make([]string, 0, first.Len()), fieldsOf(first)
	for _, member := range first.Members() {
		keys = append(keys, member.Key)
	}
	for _, member := range second.Members() {
		if inFirst.get(member.Key) == nil {
			keys = append(keys, member.Key)
		}
	}
	return keys
}

// unionOf returns the items of the first list, and then those that only the second has.
func unionOf(shape kube.Shape, first, second *jsontree.Node) *jsontree.Node {
	items := slices.Clone(first.Items())
	for i, counterpart := range shape.Pair(second, first) {
		if counterpart == nil {
			items = append(items, second.Items()[i])
		}
	}
	return jsontree.NewArray(items...)
}

// combineMaps builds an edit of the first map from the keys of both, leaving out those for which
// valueOf gives nil. The map is absent if nothing is left of one that had keys.
func combineMaps(first, second *jsontree.Node, valueOf func(key string) *jsontree.Node) *jsontree.Node {
	var members []jsontree.Member
	for _, key := range keysOf(first, second) {
		if value := valueOf(key); value != nil {
			members = append(members, jsontree.Member{Key: key, Value: value})
		}
	}
	if len(members) == 0 && (first == nil || first.Len() > 0) {
		return nil
	}
	if first != nil && slices.Equal(members, first.Members()) {
		return first
	}
	return first.WithMembers(members)
}

// listOf returns the items that are not nil as an edit of a list, or nil if there are none.
func listOf(list *jsontree.Node, items []*jsontree.Node) *jsontree.Node {
	items = slices.DeleteFunc(items, func(item *jsontree.Node) bool { return item == nil })
	if len(items) == 0 {
		return nil
	}
	return list.WithItems(items)
}

// keepsOrder reports whether the items that the write shares with the stored list are in the stored order.
func keepsOrder(shape kube.Shape, stored, write *jsontree.Node) bool {
	position := make(map[*jsontree.Node]int, stored.Len())
	for i, item := range stored.Items() {
		position[item] = i
	}
	last := -1
	for _, counterpart := range shape.Pair(write, stored) {
		if counterpart == nil {
			continue
		}
		if position[counterpart] < last {
			return false
		}
		last = position[counterpart]
	}
	return true
}

// AsEditOf returns the result as an edit of the write. It keeps the write's own value wherever the
// API server would store the same, so that the patch holds only real changes.
func AsEditOf(write, result *jsontree.Node, shape kube.Shape) *jsontree.Node {
	shape = seeing(shape, write, result)
	switch {
	case same(shape, write, result):
		return write
	case write.Kind() == jsontree.Object && result.Kind() == jsontree.Object:
		inWrite := fieldsOf(write)
		return write.WithMembers(result.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			return AsEditOf(inWrite.get(key), value, shape.Field(key))
		}).Members())
	case write.Kind() == jsontree.Array && result.Kind() == jsontree.Array:
		inWrite := shape.Pair(result, write)
		return write.WithItems(result.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if inWrite[i] == nil {
				return item
			}
			return AsEditOf(inWrite[i], item, shape.Item())
		}).Items())
	}
	return result
}
