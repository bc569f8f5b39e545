// Package catalog is the third stage of the engine: it compiles all definitions, links each
// template to its parents and to its name in lower layers, and indexes the policies. The result is
// an immutable [Catalog], which requests only read.
//
// A catalog is one group of entries for the cluster, and one for each namespace that has templates.
// The next catalog shares every group, and every entry of the cluster's, that a change does not reach.
package catalog

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Catalog is every template at one moment. It never changes, and is safe for concurrent use.
type Catalog struct {
	settings *compile.Settings
	// contents lacks the namespaces' stored BaseTemplates, and inFiles has those of its sources.
	contents          Contents
	inFiles           map[string][]*source.Definition
	configMapsHash    [sha256.Size]byte
	missingConfigMaps []types.NamespacedName

	crds map[runtimeschema.GroupKind]*schema.Kind
	// namespaces holds the metadata of the Namespace objects in files.
	namespaces map[string]*jsontree.Node

	cluster *group
	tenants tenants
	// targeted counts the templates of each target.
	targeted map[runtimeschema.GroupKind]int
}

// Settings returns what the templates were compiled with.
func (c *Catalog) Settings() *compile.Settings { return c.settings }

// groupOf returns a namespace's group, or the cluster's if the namespace is empty.
func (c *Catalog) groupOf(namespace string) *group {
	if namespace == "" {
		return c.cluster
	}
	return c.tenants.get(namespace)
}

// EntriesIn returns a namespace's own templates, or the cluster's if the namespace is empty, lowest
// layer first. The caller must not change the slice.
func (c *Catalog) EntriesIn(namespace string) []*Entry { return c.groupOf(namespace).all() }

// Entries returns every template, lowest layer first: the cluster's, the BaseTemplates of files as they
// were written, and the stored ones by age. It sorts all tenants' templates, so no request may call it.
func (c *Catalog) Entries() []*Entry {
	inFiles := map[string][]*Entry{}
	var stored []*Entry
	tenants := maps.Collect(c.tenants.all())
	for _, namespace := range slices.Sorted(maps.Keys(tenants)) {
		for _, entry := range tenants[namespace].entries {
			if entry.Template.Definition.Stored {
				stored = append(stored, entry)
			} else {
				inFiles[namespace] = append(inFiles[namespace], entry)
			}
		}
	}
	slices.SortStableFunc(stored, func(a, b *Entry) int { return byAge(a.Template.Definition, b.Template.Definition) })
	entries := slices.Clone(c.cluster.all())
	for _, layer := range c.contents.Sources {
		for _, definition := range layer.Definitions {
			if key := definition.Key; key.IsTenant() {
				entries, inFiles[key.Namespace] = append(entries, inFiles[key.Namespace][0]), inFiles[key.Namespace][1:]
			}
		}
	}
	return append(entries, stored...)
}

// ChangedSince returns, sorted, the namespaces whose entries are not shared with the earlier catalog,
// which may be nil. The empty name stands for the cluster's.
func (c *Catalog) ChangedSince(earlier *Catalog) []string {
	earlier = cmp.Or(earlier, &Catalog{})
	changed := c.tenants.differenceFrom(&earlier.tenants)
	if c.cluster != earlier.cluster {
		changed = append(changed, "")
	}
	slices.Sort(changed)
	return changed
}

// Get returns the highest layer's entry with exactly this key, or nil.
func (c *Catalog) Get(key source.Key) *Entry { return c.groupOf(key.Namespace).get(key.Name) }

// Lookup returns what a name means in a namespace, or nil.
func (c *Catalog) Lookup(namespace, name string) *Entry {
	if entry := c.Get(source.Key{Namespace: namespace, Name: name}); entry != nil {
		return entry
	}
	return c.Get(source.Key{Name: name})
}

// NamesIn returns the names that a namespace can use, sorted.
func (c *Catalog) NamesIn(namespace string) []string {
	names := slices.Concat(c.cluster.names(), c.tenants.get(namespace).names())
	slices.Sort(names)
	return slices.Compact(names)
}

// NamespacesThatCreate returns, sorted, the namespaces whose lowest own layer of this name has behavior
// Create, and so needs the cluster to have no template of that name. It asks each namespace's index of
// names, which is too slow for the admission of an object.
func (c *Catalog) NamespacesThatCreate(name string) []string {
	var namespaces []string
	for namespace, g := range c.tenants.all() {
		lowest := g.get(name)
		if lowest == nil {
			continue
		}
		for lowest.Beneath != nil && lowest.Beneath.Key.IsTenant() {
			lowest = lowest.Beneath
		}
		if lowest.Template.Definition.Behavior() == v1alpha1.BehaviorCreate {
			namespaces = append(namespaces, namespace)
		}
	}
	slices.Sort(namespaces)
	return namespaces
}

// Targets reports whether any template targets the kind.
func (c *Catalog) Targets(kind runtimeschema.GroupKind) bool { return c.targeted[kind] > 0 }

// KindOf returns the schema of a built-in kind or of a CRD, or nil.
func (c *Catalog) KindOf(kind runtimeschema.GroupKind) *schema.Kind {
	if builtin := c.settings.Server.Builtin(kind.Group, kind.Kind); builtin != nil {
		return builtin
	}
	return c.crds[kind]
}

// NamespaceFromFiles returns the metadata of a Namespace object that a source holds, or nil.
func (c *Catalog) NamespaceFromFiles(name string) *jsontree.Node { return c.namespaces[name] }

// AppliedIn returns the entries whose current revision an applied annotation names.
func (c *Catalog) AppliedIn(annotation, namespace string) []*Entry {
	var applied []*Entry
	seen := map[*Entry]bool{}
	for item := range strings.SplitSeq(annotation, ",") {
		name, revision, _ := strings.Cut(strings.TrimSpace(item), "@")
		for _, top := range []*Entry{c.Get(source.Key{Namespace: namespace, Name: name}), c.Get(source.Key{Name: name})} {
			for entry := top; entry != nil; entry = entry.Beneath {
				canApply := entry == top || entry.IsPolicy
				if canApply && entry.Revision == revision && !seen[entry] {
					applied, seen[entry] = append(applied, entry), true
				}
			}
		}
	}
	return applied
}
