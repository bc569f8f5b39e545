package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Versions is one position in the four versions of an object that an update compares.
type Versions struct {
	Stored, Write *jsontree.Node
	// FromStored and FromWrite are what the templates make of each of those today.
	FromStored, FromWrite *jsontree.Node
}

// Reconciler decides which of the templates' changes an update gets.
//
// A change is pending if the templates would make it to the stored object as well. It does not follow
// from the write, but from a newer revision, a relabelled namespace or another requester.
type Reconciler struct {
	// TakePending brings the pending changes in. Otherwise those fields keep their stored values.
	TakePending bool
	// Outdated says that the stored object got other revisions or parameters than those of today.
	Outdated bool
}

// Reconcile returns what the write becomes.
func (r Reconciler) Reconcile(v Versions, shape kube.Shape) *jsontree.Node {
	return r.value(v, shape, false)
}

// value's inAddedItem is set inside a list item that a template adds, such as a sidecar.
func (r Reconciler) value(v Versions, shape kube.Shape, inAddedItem bool) *jsontree.Node {
	shape = seeing(shape, v.Write, v.FromWrite)
	if same(shape, v.FromWrite, v.Write) {
		return v.Write
	}
	// Strip takes an added item out whole, and with it what other webhooks have put inside. That comes
	// back here, unless it may be a leftover of an older revision.
	isForeign := inAddedItem && v.FromWrite == nil && v.FromStored == nil && (v.Stored == nil || !r.Outdated)
	if isForeign {
		return v.Write
	}
	isPending := !r.TakePending && same(shape, v.FromWrite, v.FromStored)
	if v.Write == nil || v.FromWrite == nil {
		if isPending {
			return v.Stored
		}
		return v.FromWrite
	}
	switch {
	case allAre(jsontree.Object, v.Stored, v.Write, v.FromWrite) && !shape.Whole(v.FromWrite):
		return r.members(v, shape, inAddedItem)
	case allAre(jsontree.Array, v.Stored, v.Write, v.FromWrite) && shape.List().Join != kube.Whole:
		return r.items(v, shape, inAddedItem)
	case isPending:
		return v.Stored
	}
	return v.FromWrite
}

func (r Reconciler) members(v Versions, shape kube.Shape, inAddedItem bool) *jsontree.Node {
	stored, write, fromStored, fromWrite := fieldsOf(v.Stored), fieldsOf(v.Write), fieldsOf(v.FromStored), fieldsOf(v.FromWrite)
	result := combineMaps(v.FromWrite, v.Write, func(key string) *jsontree.Node {
		beneath := Versions{Stored: stored.get(key), Write: write.get(key), FromStored: fromStored.get(key), FromWrite: fromWrite.get(key)}
		return r.value(beneath, shape.Field(key), inAddedItem)
	})
	if result == nil && v.Write.Len() == 0 {
		return v.Write
	}
	// The API server copies the account's name to its older spelling after admission. Without the copy,
	// an unchanged object would look changed.
	if name := result.Get(accountField); name != nil && shape.IsPodSpec() && shape.IsBuiltin() && stored.get(oldAccountField) != nil {
		result = result.With(oldAccountField, name)
	}
	return result
}

func (r Reconciler) items(v Versions, shape kube.Shape, inAddedItem bool) *jsontree.Node {
	// The items that the templates have removed come last, since a pending removal leaves them in.
	union := unionOf(shape, v.FromWrite, v.Write)
	stored, write := shape.Pair(union, v.Stored), shape.Pair(union, v.Write)
	fromStored, fromWrite := shape.Pair(union, v.FromStored), shape.Pair(union, v.FromWrite)
	items := make([]*jsontree.Node, union.Len())
	for i := range items {
		item := Versions{Stored: stored[i], Write: write[i], FromStored: fromStored[i], FromWrite: fromWrite[i]}
		items[i] = r.value(item, shape.Item(), inAddedItem || item.FromWrite.IsFromTemplate() && shape.List().Join == kube.ByField)
	}
	result := listOf(v.FromWrite, items)

	// With the same items as before, a pending order would only start a rollout for nothing. An order
	// follows from the write where its author has taken over an item of a template, or given one up.
	ordered := shape.Pair(v.Stored, result)
	hasStoredItems := result.Len() == v.Stored.Len() && !slices.Contains(ordered, nil)
	takesNewOrder := r.TakePending && r.Outdated || !r.Outdated && !keepsOrder(shape, v.FromStored, v.FromWrite)
	if hasStoredItems && !takesNewOrder && keepsOrder(shape, v.Stored, v.Write) {
		return listOf(result, ordered)
	}
	return result
}
