package templates

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var appliedPath = []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}

// markApplied writes the applied annotation. Entries that name a current revision stay, because a
// template that matched on an earlier pass may not match its own result.
func (a *admission) markApplied(object *jsontree.Node, applied []*template) *jsontree.Node {
	written := a.object.At(appliedPath...)
	var entries []string
	add := func(t *template) {
		if entry := t.key.name + "@" + t.revision; !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	for _, t := range a.appliedEarlier() {
		add(t)
	}
	for _, t := range applied {
		add(t)
		if name := t.key.String(); !slices.Contains(a.result.Applied, name) {
			a.result.Applied = append(a.result.Applied, name)
		}
	}
	if text := strings.Join(entries, ", "); text != written.Text() {
		written = jsontree.NewString(text)
	}
	return object.WithAt(appliedPath, written)
}

// appliedEarlier returns the templates whose current revision the annotation names.
func (a *admission) appliedEarlier() []*template {
	return a.catalog.appliedIn(a.object.At(appliedPath...).Text(), a.namespace)
}

func (c *Catalog) appliedIn(annotation, namespace string) (earlier []*template) {
	for entry := range strings.SplitSeq(annotation, ",") {
		name, revision, _ := strings.Cut(strings.TrimSpace(entry), "@")
		for _, top := range []*template{c.byKey[key{namespace, name}], c.byKey[key{name: name}]} {
			for t := top; t != nil; t = t.beneath {
				if (t == top || t.inForce) && t.revision == revision && !slices.Contains(earlier, t) {
					earlier = append(earlier, t)
				}
			}
		}
	}
	return earlier
}
