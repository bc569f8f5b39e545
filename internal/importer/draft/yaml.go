package draft

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// specOrder puts first which objects a template is for, then its settings, and last what it does.
var specOrder = []string{"target", "targets", "match", "onUpdate", "", "generators", "template", "templateText", "overrides"}

// YAML returns the template as a manifest, without comments.
func (t Template) YAML() ([]byte, error) {
	data, err := json.Marshal(t.Spec)
	if err != nil {
		return nil, fmt.Errorf("writing template %q: %w", t.Name, err)
	}
	spec, err := jsontree.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("writing template %q: %w", t.Name, err)
	}
	fields := slices.SortedStableFunc(slices.Values(spec.Members()), func(a, b jsontree.Member) int {
		return cmp.Compare(rank(a.Key), rank(b.Key))
	})
	kind, metadata := "ClusterBaseTemplate", jsontree.NewObject().With("name", jsontree.NewString(t.Name))
	if t.Namespace != "" {
		kind, metadata = "BaseTemplate", metadata.With("namespace", jsontree.NewString(t.Namespace))
	}
	return manifest.ToYAML(jsontree.NewObject(
		jsontree.Member{Key: "apiVersion", Value: jsontree.NewString(v1alpha1.GroupVersion.String())},
		jsontree.Member{Key: "kind", Value: jsontree.NewString(kind)},
		jsontree.Member{Key: "metadata", Value: metadata},
		jsontree.Member{Key: "spec", Value: jsontree.NewObject(fields...)},
	)), nil
}

// rank gives every field that specOrder does not name the place of its empty entry.
func rank(field string) int {
	if at := slices.Index(specOrder, field); at >= 0 {
		return at
	}
	return slices.Index(specOrder, "")
}
