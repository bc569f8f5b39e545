package update

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
)

// KeepDependents holds back the templates' values that are valid only beside one which KeepImmutable
// has held back, such as the mount of a claim that a StatefulSet cannot get. Each keeps its stored value:
// merely to leave it out would also take away the mount of the claim that the StatefulSet does have.
func KeepDependents(stored, result *jsontree.Node, shape kube.Shape, options conflict.Options) (*jsontree.Node, []conflict.Conflict) {
	resolved, conflicts := conflict.Resolve(result, shape, options)
	return storedWhereResolved(stored, result, resolved, shape), conflicts
}

// storedWhereResolved returns the result with the stored value wherever the resolved one differs from it.
func storedWhereResolved(stored, result, resolved *jsontree.Node, shape kube.Shape) *jsontree.Node {
	shape = seeing(shape, stored, result)
	switch {
	case jsontree.Equal(result, resolved):
		return result
	case result.Kind() == jsontree.Object && resolved != nil:
		inStored, inResolved := fieldsOf(stored), fieldsOf(resolved)
		return result.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			at, left := shape.Field(key), inResolved.get(key)
			if left == nil && inStored.get(key).Kind() == jsontree.Object && mergesKeyByKey(value, at) {
				// Only the keys that the templates wanted get their stored values. The author may have removed others.
				left = jsontree.NewObject()
			}
			return storedWhereResolved(inStored.get(key), value, left, at)
		})
	case result.Kind() == jsontree.Array && shape.List().Join != kube.Whole:
		inStored, inResolved := shape.Pair(result, stored), shape.Pair(result, resolved)
		items := make([]*jsontree.Node, result.Len())
		for i, item := range result.Items() {
			items[i] = storedWhereResolved(inStored[i], item, inResolved[i], shape.Item())
		}
		return listOf(result, items)
	}
	return stored
}

func mergesKeyByKey(value *jsontree.Node, shape kube.Shape) bool {
	return value.Kind() == jsontree.Object && !shape.Whole(value) && len(shape.Alternatives()) == 0
}
