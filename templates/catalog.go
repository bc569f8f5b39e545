package templates

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
)

// Catalog is a set of compiled templates. It never changes, and is safe for concurrent use.
type Catalog struct{ engine mutate.Engine }

func newCatalog(engine mutate.Engine, built *catalog.Catalog) *Catalog {
	engine.Catalog = built
	return &Catalog{engine: engine}
}

// Info describes one template of a catalog.
type Info struct {
	// Namespace is empty for all but BaseTemplates.
	Name, Namespace string
	// File and Line are set for a template from a file, UID and Generation for one from the cluster.
	File       string
	Line       int
	UID        types.UID
	Generation int64

	// Targets are the kinds that the template is for, in the order that they were written. There is at least one.
	Targets []Target
	// Target and Resource repeat one of Targets: the first whose kind exists, or else the first.
	Target   runtimeschema.GroupKind
	Resource string
	Revision string
	// Size is the bytes that a BaseTemplate counts toward its namespace's budget. It is 0 for one that is
	// over the budget, and for any other kind of template.
	Size     int
	Problems []Problem
	// Warnings tell of parts that cannot do what they seem to. They leave the template Ready.
	Warnings []Problem

	// Extends names the template's parents, and Behavior says how it meets its name in a lower layer.
	// Both are as written, also while the template is not Ready. Behavior is never empty.
	Extends  []string
	Behavior v1alpha1.Behavior
	// Match is the match in force: nil while the template is not Ready, or lies under a higher layer.
	Match *v1alpha1.Match
	// OnUpdate is the setting in force, which is never empty.
	OnUpdate v1alpha1.OnUpdate
	// Audit is set for a template that changes nothing, and Builtin for one of the library.
	Audit, Builtin bool
}

// Target is one of the kinds that a template is for.
type Target struct {
	Kind runtimeschema.GroupKind
	// Resource is the kind's plural, or empty while its CRD is missing.
	Resource string
}

// Ready reports whether the template can be used.
func (i Info) Ready() bool { return len(i.Problems) == 0 }

// Templates lists every template, lowest layer first.
func (c *Catalog) Templates() []Info { return convertAll(c.engine.Catalog.Entries(), infoOf) }

// TemplatesIn lists one namespace's BaseTemplates, or all other templates if the namespace is empty,
// lowest layer first. Its cost does not grow with the other namespaces.
func (c *Catalog) TemplatesIn(namespace string) []Info {
	return convertAll(c.engine.Catalog.EntriesIn(namespace), infoOf)
}

// TemplatesNamed lists the layers of one name that a namespace sees, highest first.
func (c *Catalog) TemplatesNamed(namespace, name string) []Info {
	var layers []Info
	for entry := c.engine.Catalog.Lookup(namespace, name); entry != nil; entry = entry.Beneath {
		layers = append(layers, infoOf(entry))
	}
	return layers
}

// NamespacesThatCreate returns, sorted, the namespaces that have a BaseTemplate of this name with behavior
// Create. A cluster template of that name makes those not Ready. It costs one lookup for each namespace
// that has templates, however many they have.
func (c *Catalog) NamespacesThatCreate(name string) []string {
	return c.engine.Catalog.NamespacesThatCreate(name)
}

// ChangedSince returns, sorted, the namespaces for which [Catalog.TemplatesIn] may answer differently
// from an earlier catalog, the empty one among them. For nil it returns all that have templates.
// Catalogs of one [Compiler] share what did not change, so it compares no templates.
func (c *Catalog) ChangedSince(earlier *Catalog) []string {
	if earlier == nil {
		return c.engine.Catalog.ChangedSince(nil)
	}
	return c.engine.Catalog.ChangedSince(earlier.engine.Catalog)
}

func infoOf(entry *catalog.Entry) Info {
	t, definition := entry.Template, entry.Template.Definition
	info := Info{
		Name:       entry.Key.Name,
		Namespace:  entry.Key.Namespace,
		File:       definition.File,
		Line:       definition.LineOf(),
		UID:        definition.UID,
		Generation: definition.Generation,
		Targets:    convertAll(t.Variants(), targetOf),
		Target:     t.Target,
		Resource:   targetOf(t).Resource,
		Revision:   entry.Revision,
		Problems:   convertAll(entry.Problems, problemOf),
		Warnings:   convertAll(t.Warnings, problemOf),
		Extends:    slices.Clone(definition.Extends()),
		Behavior:   definition.Behavior(),
		OnUpdate:   entry.OnUpdate,
		Audit:      entry.Ready() && !entry.Changes(),
		Builtin:    definition.Builtin,
	}
	if !t.Omitted {
		info.Size = t.Size.Total()
	}
	if entry.IsPolicy {
		info.Match = entry.Match.Written.DeepCopy()
		if t.Audit {
			info.Match.FailurePolicy = v1alpha1.FailurePolicyIgnore
		}
	}
	return info
}

func targetOf(t *compile.Template) Target {
	target := Target{Kind: t.Target}
	if t.Kind != nil {
		target.Resource = t.Kind.Resource
	}
	return target
}

// AnnotationKeys returns every annotation that names templates.
func (c *Catalog) AnnotationKeys() []string {
	return convertAll(c.engine.Annotations, func(annotation mutate.Annotation) string { return annotation.Key })
}

// SandboxKinds returns every kind on which a Pod template may be named, sorted.
func (c *Catalog) SandboxKinds() []runtimeschema.GroupKind {
	return slices.SortedFunc(maps.Keys(c.engine.Catalog.Settings().Sandboxes), func(a, b runtimeschema.GroupKind) int {
		return cmp.Compare(a.String(), b.String())
	})
}

// PodTemplatePath returns the keys that lead to the pod template in one of the [Catalog.SandboxKinds], or nil.
func (c *Catalog) PodTemplatePath(sandbox runtimeschema.GroupKind) []string {
	return slices.Clone(c.engine.Catalog.Settings().Sandboxes[sandbox])
}

// ExcludedNamespaces returns the namespaces in which no match applies, Undercoat's own among them.
func (c *Catalog) ExcludedNamespaces() []string { return slices.Clone(c.engine.ExcludedNamespaces) }

// HasRevisions reports whether the catalog has every name@revision of an undercoat.dev/applied
// annotation, as an object in the namespace sees them. It is false for an empty annotation.
func (c *Catalog) HasRevisions(namespace, applied string) bool {
	for item := range strings.SplitSeq(applied, ",") {
		if len(c.engine.Catalog.AppliedIn(item, namespace)) == 0 {
			return false
		}
	}
	return true
}

// MissingConfigMaps returns those that a configMap generator names and the contents lack. The templates
// that name them are not Ready.
func (c *Catalog) MissingConfigMaps() []types.NamespacedName {
	return c.engine.Catalog.MissingConfigMaps()
}
