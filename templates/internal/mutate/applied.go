package mutate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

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

// appliedList is the items of an applied annotation. The zero value has none.
type appliedList struct {
	items  []appliedItem
	byName map[string][]appliedItem
}

func newAppliedList(items []appliedItem) appliedList {
	list := appliedList{items: items, byName: make(map[string][]appliedItem, len(items))}
	for _, item := range items {
		list.byName[item.name] = append(list.byName[item.name], item)
	}
	return list
}

func (l appliedList) hasName(name string) bool { return l.byName[name] != nil }

func (l appliedList) has(item appliedItem) bool { return slices.Contains(l.byName[item.name], item) }

// missing returns those of the items that the list does not have.
func (l appliedList) missing(items []appliedItem) []appliedItem {
	return slices.DeleteFunc(slices.Clone(items), l.has)
}

func itemsOf(entries []*catalog.Entry) []appliedItem {
	items := make([]appliedItem, len(entries))
	for i, entry := range entries {
		items[i] = itemOf(entry)
	}
	return items
}

func parseApplied(object *jsontree.Node) appliedList {
	// This bounds the memory for a write, which has not been validated yet. It must not cut off an item
	// of ours, or that policy would not hold on updates, so it is as many as a stored object has room for.
	const most = validation.TotalAnnotationSizeLimitB / len("a@"+v1alpha1.PartialRevision+",")
	var items []appliedItem
	for text := range strings.SplitSeq(object.At(appliedPath...).Text(), ",") {
		if name, revision, _ := strings.Cut(strings.TrimSpace(text), "@"); name != "" && len(items) < most {
			items = append(items, appliedItem{name: name, revision: revision})
		}
	}
	return newAppliedList(items)
}

// markApplied writes the applied annotation of a new object. What it says already of current
// revisions stays, because a policy that matched on an earlier call may not match its own result.
func (a *admission) markApplied(object *jsontree.Node, inherited []appliedItem, applied []*catalog.Entry) *jsontree.Node {
	return a.withApplied(object, inherited, withoutRepeats(itemsOf(slices.Concat(a.appliedEarlier(), applied))))
}

// ownApplied returns the items of the applied annotation that the object has not inherited.
func ownApplied(object *jsontree.Node) appliedList {
	all, inherited := parseApplied(object), inheritedOf(object)
	if len(inherited) == 0 {
		return all
	}
	return newAppliedList(newAppliedList(inherited).missing(all.items))
}

func joinItems(items []appliedItem) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

// withoutRepeats keeps the first of equal values. It takes over the slice.
func withoutRepeats[T comparable](values []T) []T {
	if len(values) < 2 {
		return values
	}
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(value T) bool {
		isRepeat := seen[value]
		seen[value] = true
		return isRepeat
	})
}

// appliedEarlier returns the entries whose current revision the object's annotation names as its own.
func (a *admission) appliedEarlier() []*catalog.Entry {
	entries := a.catalog.AppliedIn(withoutInherited(a.object, inheritedOf(a.object)).At(appliedPath...).Text(), a.namespace)
	for i, entry := range entries {
		entries[i] = cmp.Or(entry.Variant(a.kind), entry.Variant(kube.Pod), entry)
	}
	return entries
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
