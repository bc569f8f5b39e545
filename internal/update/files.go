package update

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// WithOwners gives the two versions of an update that come from files the managedFields that the API
// server would send with them, as far as the files show who owns what.
func WithOwners(stored, write *jsontree.Node, shape kube.Shape) (_, _ *jsontree.Node) {
	// kubectl get hides managedFields. After kubectl apply, the last-applied annotation can stand in:
	// of all that its manager owns, only what the annotation has counts as written.
	if stored.At(managedFieldsPath...).Len() == 0 && authorship.OwnershipOf(stored).LastApplied != nil {
		stored = stored.WithAt(managedFieldsPath, jsontree.NewArray(managerOf(changedFields(nil, stored, shape)))).AsArrived()
	}

	// All of a manifest is its author's. An edited copy of the stored object also holds what admission
	// gave it, and there the writer gains only the fields that differ.
	managers := write.At(managedFieldsPath...)
	if managers.Len() == 0 && (write.At(appliedPath...) != nil || IsFromCluster(write)) {
		managers = stored.At(managedFieldsPath...)
	}
	if managers.Len() == 0 {
		return stored, write
	}
	entries := append([]*jsontree.Node{}, managers.Items()...)
	// The last-applied annotation is left out, or the writer would pass for kubectl apply.
	edited := write.WithAt([]string{"metadata", "annotations", kube.LastAppliedAnnotation}, nil).WithAt(managedFieldsPath, nil)
	if changed := changedFields(stored, edited, shape); changed != nil {
		entries = append(entries, managerOf(changed))
	}
	return stored, write.WithAt(managedFieldsPath, jsontree.NewArray(entries...)).AsArrived()
}

// IsFromCluster reports whether an object was read from an API server, and so has that server's defaults.
func IsFromCluster(object *jsontree.Node) bool { return object.At("metadata", "uid").Text() != "" }

// WithOwnersOf undoes [WithOwners] in a result: it has the managedFields of the write as it was given.
func WithOwnersOf(write, result *jsontree.Node) *jsontree.Node {
	result = result.WithAt(managedFieldsPath, write.At(managedFieldsPath...))
	if jsontree.Equal(write, result) {
		return write
	}
	return result
}

func managerOf(fields *jsontree.Node) *jsontree.Node {
	return jsontree.NewObject().With("operation", jsontree.NewString("Update")).With("fieldsV1", fields)
}

// changedFields returns the values that the write adds or changes, in the form of fieldsV1, or nil for none.
func changedFields(stored, write *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if write.IsNull() || jsontree.Equal(stored, write) {
		return nil
	}
	var members []jsontree.Member
	add := func(key string, fields *jsontree.Node) {
		if fields != nil {
			members = append(members, jsontree.Member{Key: key, Value: fields})
		}
	}
	served := shape.Served()
	switch {
	case write.Kind() == jsontree.Object && (served == nil || !served.Atomic):
		inStored := fieldsOf(stored)
		for _, member := range write.Members() {
			add("f:"+member.Key, changedFields(inStored.get(member.Key), member.Value, shape.Field(member.Key)))
		}
	case write.Kind() == jsontree.Array && served != nil && (served.ListType == "map" || served.ListType == "set"):
		inStored := shape.Pair(write, stored)
		for i, item := range write.Items() {
			add(itemName(item, served.ListKeys), changedFields(inStored[i], item, shape.Item()))
		}
	default:
		// The value is owned as one piece.
		return jsontree.NewObject()
	}
	if len(members) == 0 && !stored.IsNull() {
		return nil
	}
	return jsontree.NewObject(members...)
}

// itemName returns what fieldsV1 calls an item: by its keys, or in a set by its value.
func itemName(item *jsontree.Node, keys []string) string {
	if len(keys) == 0 {
		return "v:" + item.String()
	}
	identity := jsontree.NewObject()
	for _, key := range keys {
		identity = identity.With(key, item.Get(key))
	}
	return "k:" + identity.String()
}
