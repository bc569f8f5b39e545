package authorship

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// AsWritten returns a stored object without what admission added, going by its managedFields, or
// nil if it has none. A list that is owned whole stays whole.
func AsWritten(object *jsontree.Node) *jsontree.Node {
	var sets []*jsontree.Node
	for _, entry := range object.At("metadata", "managedFields").Items() {
		sets = append(sets, entry.Get("fieldsV1"))
	}
	if len(sets) == 0 {
		return nil
	}
	written := managedPart(object, sets)
	for _, path := range [][]string{
		{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "managedFields"},
	} {
		written = written.WithAt(path, object.At(path...))
	}
	return written
}

func managedPart(node *jsontree.Node, sets []*jsontree.Node) *jsontree.Node {
	sets = slices.DeleteFunc(sets, func(set *jsontree.Node) bool { return set == nil })
	each := func(step func(*jsontree.Node) *jsontree.Node) []*jsontree.Node {
		beneath := make([]*jsontree.Node, len(sets))
		for i, set := range sets {
			beneath[i] = step(set)
		}
		return beneath
	}
	switch {
	case len(sets) == 0:
		return nil
	case !slices.ContainsFunc(sets, func(set *jsontree.Node) bool { return set.Len() > 0 }):
		return node
	case node.Kind() == jsontree.Array:
		return node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
			return managedPart(item, each(func(set *jsontree.Node) *jsontree.Node {
				if item.Kind() != jsontree.Object {
					return set.Get("v:" + item.String())
				}
				return managedItem(set, item)
			}))
		})
	}
	return node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		return managedPart(value, each(func(set *jsontree.Node) *jsontree.Node { return set.Get("f:" + key) }))
	})
}
