package drift

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// The API server makes a writer the owner of all that it changes, and takes those fields from their
// earlier owners. After a fix, the template's values would pass for an author's, so that no later
// revision replaced them, and a server-side apply of an overridden field would conflict. No request
// can opt out of that, so a second write undoes it.

// fieldManager is the name under which a fix is recorded until its second write.
const fieldManager = "undercoat-drift"

var managedFieldsPath = []string{"metadata", "managedFields"}

func managersOf(object *jsontree.Node) []*jsontree.Node {
	return object.At(managedFieldsPath...).Items()
}

func isOurs(entry *jsontree.Node) bool { return entry.Get("manager").Text() == fieldManager }

// withoutOurs returns the object without the entry that an interrupted fix has left.
func withoutOurs(object *jsontree.Node) *jsontree.Node {
	entries := managersOf(object)
	if !slices.ContainsFunc(entries, isOurs) {
		return object
	}
	return object.WithAt(managedFieldsPath, jsontree.NewArray(slices.DeleteFunc(slices.Clone(entries), isOurs)...))
}

// restoredManagers returns the current entries without the effect of the patch that led from before
// to patched. An entry that its manager has written since then stays as it is.
func restoredManagers(before, patched, current []*jsontree.Node) []*jsontree.Node {
	var restored []*jsontree.Node
	for _, entry := range before {
		if jsontree.Equal(entryLike(entry, patched), entryLike(entry, current)) {
			restored = append(restored, entry)
		}
	}
	for _, entry := range current {
		if entryLike(entry, restored) == nil {
			restored = append(restored, entry)
		}
	}
	return slices.DeleteFunc(restored, isOurs)
}

// entryLike finds the entry that the API server counts as the same manager's, or returns nil.
func entryLike(entry *jsontree.Node, entries []*jsontree.Node) *jsontree.Node {
	keys := []string{"manager", "operation", "subresource"}
	if entry.Get("operation").Text() == "Update" {
		keys = append(keys, "apiVersion")
	}
	for _, other := range entries {
		if !slices.ContainsFunc(keys, func(key string) bool { return entry.Get(key).Text() != other.Get(key).Text() }) {
			return other
		}
	}
	return nil
}

// sameManagers compares two lists of entries in any order.
func sameManagers(a, b []*jsontree.Node) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(entry *jsontree.Node) bool { return !jsontree.Equal(entry, entryLike(entry, b)) })
}
