package authorship

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// unrecorded are the fields that no manager is ever listed for, and what says who wrote the rest.
var unrecorded = [][]string{
	{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "managedFields"},
	{"metadata", "annotations", kube.LastAppliedAnnotation},
}

// AsWritten returns a stored object without what admission added, going by its [Ownership], or nil
// if it has no managedFields. A list that is owned whole stays whole.
func AsWritten(object *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if object.At("metadata", "managedFields").Len() == 0 {
		return nil
	}
	written := ownedPart(object, shape, OwnershipOf(object))
	for _, path := range unrecorded {
		written = written.WithAt(path, object.At(path...))
	}
	return written
}

func ownedPart(node *jsontree.Node, shape kube.Shape, owner Ownership) *jsontree.Node {
	if !owner.IsOwned() {
		return nil
	}
	if owner.IsWhole() {
		return node
	}
	shape = shape.Seeing(node)
	if node.Kind() == jsontree.Array {
		ownerOf := owner.Items(shape, node)
		return node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			return shape.List().WithKeyOf(item, ownedPart(item, shape.Item(), ownerOf(i)))
		})
	}
	return node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		at := shape.Field(key)
		return ownedPart(value, at, owner.Field(key, at, value))
	})
}
