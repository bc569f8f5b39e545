package authorship

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// IsSyncedAgain reports whether a write has a field from the object's manifest, and no controller has
// taken that field over: the tool that sends the manifest owns it both before and after the write.
func IsSyncedAgain(stored, write *jsontree.Node, keys ...string) bool {
	var path kube.Path
	for _, key := range keys {
		path = path.With(key)
	}
	before, after := manifestEntry(stored), manifestEntry(write)
	owns := func(entry *jsontree.Node) bool { return manages([]*jsontree.Node{entry.Get("fieldsV1")}, path) }
	return owns(before) && owns(after) && before.Get("manager").Text() == after.Get("manager").Text()
}

// manifestEntry returns the managedFields entry of the tool that sends the object's manifest, or nil.
// Controllers use server-side apply too, so only the manager with the most fields can be that tool, and
// an object that a controller made has none.
func manifestEntry(object *jsontree.Node) *jsontree.Node {
	if _, hasController := kube.ControllerOf(object); hasController {
		return nil
	}
	var largest *jsontree.Node
	mostBytes := 0
	for _, entry := range object.At("metadata", "managedFields").Items() {
		if size := len(entry.Get("fieldsV1").String()); size > mostBytes && entry.Get("subresource") == nil {
			largest, mostBytes = entry, size
		}
	}
	isKubectlApply := manages([]*jsontree.Node{largest.Get("fieldsV1")}, lastAppliedPath)
	if isKubectlApply || largest.Get("operation").Text() == "Apply" || largest.Get("manager").Text() == "helm" {
		return largest
	}
	return nil
}
