package authorship

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// KeepStored undoes the changes that the API server would undo, such as an override's value that
// differs from the object's only by defaults. Without it, every later pass would patch again.
// It also undoes the adding of an ephemeral container, which the API server would never store.
func (a *Author) KeepStored(edited *jsontree.Node, shape kube.Shape) *jsontree.Node {
	edited = withoutNewDebugContainers(edited, shape)
	if a.arrival != Admitted {
		return edited
	}
	return a.keepStored(a.object, edited, shape)
}

func (a *Author) keepStored(before, after *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if before == after || before == nil {
		return after
	}
	stored := before
	if shape.TypeName() == "core/v1.Container" && !after.IsOwn() {
		stored = a.withoutAdded(shape, nil, before, "volumeMounts")
		if shape.Same(stored, kube.WithRequestsFromLimits(after)) {
			return before
		}
	}
	if shape.Same(stored, after) {
		return before
	}
	if after.Kind() != jsontree.Array {
		return after.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			return a.keepStored(before.Get(key), value, shape.Field(key))
		})
	}
	rule := shape.List()
	return after.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
		if item.IsOwn() {
			return a.keepStored(item.Base(), item, shape.Item())
		}
		key := rule.KeyOf(item)
		if at := slices.IndexFunc(before.Items(), func(old *jsontree.Node) bool { return rule.KeyOf(old) == key }); at >= 0 {
			return a.keepStored(before.Items()[at], item, shape.Item())
		}
		return item
	})
}

// withoutNewDebugContainers leaves each pod spec only the ephemeral containers that it arrived with.
func withoutNewDebugContainers(node *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if !node.IsEdited() {
		return node
	}
	if shape = shape.Seeing(node); !shape.IsPodSpec() {
		node = node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return withoutNewDebugContainers(item, shape.Item()) })
		return node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			return withoutNewDebugContainers(value, shape.Field(key))
		})
	}
	const key = "ephemeralContainers"
	list, arrived := node.Get(key), node.Base().Get(key)
	switch {
	case list == nil:
		return node
	case arrived.Len() == 0:
		return node.With(key, arrived)
	}
	inArrived := shape.Field(key).Pair(list, arrived)
	return node.With(key, list.MapItems(func(i int, container *jsontree.Node) *jsontree.Node {
		if inArrived[i] == nil {
			return nil
		}
		return container
	}))
}
