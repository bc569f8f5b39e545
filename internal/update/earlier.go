package update

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// KeepEarlier returns the result of an update with the values that an earlier request gave, and that
// this one does not. Earlier is what the write would have become in that request. Where the stored
// object has just that, it has come from there.
func KeepEarlier(stored, result, earlier *jsontree.Node, shape kube.Shape) *jsontree.Node {
	return keepEarlier(outcomes{stored: stored, result: result, earlier: earlier}, shape, func(outcomes) bool { return true })
}

// KeepUnowned is KeepEarlier for a request that may never have been made. So it needs more proof, and
// only puts back values that the result lacks and that nobody owns.
func KeepUnowned(stored, result, earlier *jsontree.Node, shape kube.Shape) *jsontree.Node {
	owned := authorship.AsWritten(stored, shape)
	if owned == nil {
		return result
	}
	isLost := func(o outcomes) bool { return o.result == nil && o.owned == nil }
	return keepEarlier(outcomes{stored: stored, owned: owned, result: result, earlier: earlier}, shape, isLost)
}

// outcomes is one position in the versions that keepEarlier compares. Owned is the part of stored that has an owner.
type outcomes struct{ stored, owned, result, earlier *jsontree.Node }

func keepEarlier(o outcomes, shape kube.Shape, mayKeep func(outcomes) bool) *jsontree.Node {
	shape = seeing(shape, o.result, o.earlier)
	switch {
	case same(shape, o.earlier, o.result):
		return o.result
	case same(shape, o.earlier, o.stored) && mayKeep(o):
		return o.earlier
	case o.stored == nil:
		return o.result
	case allAre(jsontree.Object, o.stored, o.result, o.earlier) && !shape.Whole(o.stored):
		stored, owned, result, earlier := fieldsOf(o.stored), fieldsOf(o.owned), fieldsOf(o.result), fieldsOf(o.earlier)
		return combineMaps(o.result, o.earlier, func(key string) *jsontree.Node {
			beneath := outcomes{stored: stored.get(key), owned: owned.get(key), result: result.get(key), earlier: earlier.get(key)}
			return keepEarlier(beneath, shape.Field(key), mayKeep)
		})
	case allAre(jsontree.Array, o.stored, o.result, o.earlier) && shape.List().Join != kube.Whole:
		return keepEarlierItems(o, shape, mayKeep)
	}
	return o.result
}

func keepEarlierItems(o outcomes, shape kube.Shape, mayKeep func(outcomes) bool) *jsontree.Node {
	union := unionOf(shape, o.earlier, o.result)
	stored, owned := shape.Pair(union, o.stored), shape.Pair(union, o.owned)
	result, earlier := shape.Pair(union, o.result), shape.Pair(union, o.earlier)
	items, isChanged := make([]*jsontree.Node, union.Len()), false
	for i := range items {
		item := outcomes{stored: stored[i], owned: owned[i], result: result[i], earlier: earlier[i]}
		// An item comes and goes whole, or it could be left without its key.
		switch isInBoth := item.result != nil && item.earlier != nil; {
		case isInBoth:
			items[i] = keepEarlier(item, shape.Item(), mayKeep)
		case (item.earlier == nil) == (item.stored == nil) && mayKeep(item):
			items[i] = item.earlier
		default:
			items[i] = item.result
		}
		isChanged = isChanged || items[i] != item.result
	}
	if !isChanged {
		return o.result
	}
	return listOf(o.result, items)
}
