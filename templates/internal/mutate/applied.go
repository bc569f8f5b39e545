package mutate

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

var (
	annotationsPath = []string{"metadata", "annotations"}
	appliedPath     = []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}
)

// appliedItem is one name@revision of the applied annotation.
type appliedItem struct{ name, revision string }

func itemOf(entry *catalog.Entry) appliedItem {
	return appliedItem{name: entry.Key.Name, revision: entry.Revision}
}

func (item appliedItem) String() string { return item.name + "@" + item.revision }

func parseApplied(object *jsontree.Node) []appliedItem {
	// An annotation can hold tens of thousands of items, and no object gets as many templates.
	const most = 2000
	var items []appliedItem
	for text := range strings.SplitSeq(object.At(appliedPath...).Text(), ",") {
		if name, revision, _ := strings.Cut(strings.TrimSpace(text), "@"); name != "" && len(items) < most {
			items = append(items, appliedItem{name: name, revision: revision})
		}
	}
	return items
}

// markApplied writes the applied annotation of a new object. What it says already of current
// revisions stays, because a policy that matched on an earlier call may not match its own result.
func (a *admission) markApplied(object *jsontree.Node, applied []*catalog.Entry) *jsontree.Node {
	var items []string
	for _, entry := range slices.Concat(a.appliedEarlier(), applied) {
		if item := itemOf(entry).String(); !slices.Contains(items, item) {
			items = append(items, item)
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

// recordOverridden adds the overridden annotation, to an object whose manifest may be sent again and
// that has no other record of it. A controller does not send its objects again, kubectl apply keeps its
// own record, and a dry run stores nothing.
func (p *pass) recordOverridden(result *jsontree.Node) *jsontree.Node {
	a := p.admission
	if !p.hasOverridden || a.arrival != authorship.Admitted || a.request.AdmissionRequest == nil {
		return result
	}
	_, hasController := kube.ControllerOf(a.object)
	if hasController || a.object.At("metadata", "annotations", kube.LastAppliedAnnotation) != nil {
		return result
	}
	recorded := update.RecordOverridden(a.object, result, p.shape())
	if recorded != result && a.admissionRequest().Get("dryRun").IsTrue() {
		return result
	}
	return recorded
}
