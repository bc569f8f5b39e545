package cases

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

var appliedPath = []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}

// oldField is the field of spec that gives the stored object, or empty in a case that creates its input.
func (c *Case) oldField() string {
	for _, field := range []string{"old", "oldFile"} {
		if !c.spec.Get(field).IsNull() {
			return field
		}
	}
	return ""
}

// old returns the stored object that the input updates in this namespace, or nil if there is none.
func (c *Case) old(input *jsontree.Node, namespace string) (*jsontree.Node, error) {
	if c.oldField() == "" {
		return nil, nil
	}
	old, err := c.object("old")
	if err != nil {
		return nil, err
	}
	for _, part := range []struct{ name, inOld, inInput string }{
		{"apiVersion", old.Get("apiVersion").Text(), input.Get("apiVersion").Text()},
		{"kind", old.Get("kind").Text(), input.Get("kind").Text()},
		{"name", old.At("metadata", "name").Text(), input.At("metadata", "name").Text()},
		{"namespace", cmp.Or(old.At("metadata", "namespace").Text(), namespace), namespace},
	} {
		if part.inOld != part.inInput {
			return nil, c.fault(fmt.Sprintf("its %s is %q, and the input's %q: make them agree", part.name, part.inOld, part.inInput), "spec", c.oldField())
		}
	}
	return old, nil
}

// withCurrentRevisions gives today's revision to each item of the applied annotation that has none.
// Results are recorded without revisions, so this lets one case's result be another's stored object.
func withCurrentRevisions(object *jsontree.Node, catalog *templates.Catalog, namespace string) *jsontree.Node {
	annotation := object.At(appliedPath...).Text()
	if annotation == "" {
		return object
	}
	revisions := map[string]string{}
	for _, template := range catalog.Templates() {
		// A BaseTemplate hides a cluster's template of the same name.
		if template.Namespace == namespace || template.Namespace == "" && revisions[template.Name] == "" {
			revisions[template.Name] = template.Revision
		}
	}
	items := strings.Split(annotation, ",")
	for i, item := range items {
		if current := revisions[strings.TrimSpace(item)]; current != "" {
			items[i] = strings.TrimRight(item, " ") + "@" + current
		}
	}
	return object.WithAt(appliedPath, jsontree.NewString(strings.Join(items, ",")))
}
