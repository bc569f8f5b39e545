package mutate

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

var (
	annotationsPath = []string{"metadata", "annotations"}
	appliedPath     = []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}
)

// markApplied writes the applied annotation. What it says already of current revisions stays,
// because a policy that matched on an earlier call may not match its own result.
func (a *admission) markApplied(object *jsontree.Node, applied []*catalog.Entry) *jsontree.Node {
	var items []string
	for _, entry := range slices.Concat(a.appliedEarlier(), applied) {
		if item := entry.Key.Name + "@" + entry.Revision; !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	for _, entry := range applied {
		if key := entry.Key.String(); !slices.Contains(a.result.Applied, key) {
			a.result.Applied = append(a.result.Applied, key)
		}
	}
	annotation := a.object.At(appliedPath...)
	if text := strings.Join(items, ", "); text != annotation.Text() {
		annotation = jsontree.NewString(text)
	}
	return object.WithAt(appliedPath, annotation)
}

// appliedEarlier returns the entries whose current revision the object's annotation names.
func (a *admission) appliedEarlier() []*catalog.Entry {
	return a.catalog.AppliedIn(a.object.At(appliedPath...).Text(), a.namespace)
}
