package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

var managedFieldsPath = []string{"metadata", "managedFields"}

// KeepManagers returns the result with the stored managedFields, if the templates have undone all that
// the write changed. The API server has made the writer the owner of those fields before admission,
// and that alone would give the object a new resourceVersion.
func KeepManagers(stored, write, result *jsontree.Node, shape kube.Shape) *jsontree.Node {
	before, after := stored.At(managedFieldsPath...), write.At(managedFieldsPath...)
	if result == write || before.Len() == 0 || after.Len() == 0 || !SameContent(stored, result, shape) {
		return result
	}
	for _, field := range []string{"finalizers", "ownerReferences"} {
		if !jsontree.Equal(stored.At("metadata", field), result.At("metadata", field)) {
			return result
		}
	}
	// A custom kind may have no subresource for its status, which a write can then change.
	if status := result.Get("status"); !shape.IsBuiltin() && status != nil && !jsontree.Equal(status, stored.Get("status")) {
		return result
	}
	// With server-side apply, a client says what it wants to own, and that is a real change.
	if !slices.EqualFunc(appliedSets(before), appliedSets(after), jsontree.Equal) {
		return result
	}
	return result.WithAt(managedFieldsPath, before)
}

// IsServerSideApply reports whether a write looks like a server-side apply that has this field: it changes
// the object, and no manager that sends plain updates has a new entry for it.
func IsServerSideApply(stored, write *jsontree.Node, field kube.Path, shape kube.Shape) bool {
	isNewUpdate := func(entry *jsontree.Node) bool {
		return entry.TextOf("operation") == "Update" &&
			!slices.ContainsFunc(stored.At(managedFieldsPath...).Items(), func(old *jsontree.Node) bool { return jsontree.Equal(old, entry) })
	}
	return authorship.IsServerSideApplied(write, field) &&
		!slices.ContainsFunc(write.At(managedFieldsPath...).Items(), isNewUpdate) && !SameContent(stored, write, shape)
}

// appliedSets returns the entries of server-side apply, without their times.
func appliedSets(managedFields *jsontree.Node) []*jsontree.Node {
	var sets []*jsontree.Node
	for _, entry := range managedFields.Items() {
		if entry.Get("operation").Text() == "Apply" {
			sets = append(sets, entry.With("time", nil))
		}
	}
	return sets
}
