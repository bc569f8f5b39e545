// Package catalog is the third stage of the engine: it compiles all definitions, links each
// template to its parents and to its name in lower layers, and indexes the policies. The result is
// an immutable [Catalog], which requests only read.
package catalog

import (
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Catalog is every template at one moment. It never changes, and is safe for concurrent use.
type Catalog struct {
	settings *compile.Settings
	contents Contents
	cache    Cache

	crds map[runtimeschema.GroupKind]*schema.Kind
	// namespaces holds the metadata of the Namespace objects in files.
	namespaces map[string]*jsontree.Node

	// entries are in the order of their layers, and topByKey has the highest of each key.
	entries  []*Entry
	topByKey map[source.Key]*Entry
	policies map[scope]*PolicyIndex
	targeted map[runtimeschema.GroupKind]bool
}

// Settings returns what the templates were compiled with.
func (c *Catalog) Settings() *compile.Settings { return c.settings }

// Entries returns every template, lowest layer first. The caller must not change the slice.
func (c *Catalog) Entries() []*Entry { return c.entries }

// Get returns the highest layer's entry with exactly this key, or nil.
func (c *Catalog) Get(key source.Key) *Entry { return c.topByKey[key] }

// Lookup returns what a name means in a namespace, or nil.
func (c *Catalog) Lookup(namespace, name string) *Entry {
	if entry := c.Get(source.Key{Namespace: namespace, Name: name}); entry != nil {
		return entry
	}
	return c.Get(source.Key{Name: name})
}

// NamesIn returns the names that a namespace can use, sorted.
func (c *Catalog) NamesIn(namespace string) []string {
	var names []string
	for key := range c.topByKey {
		if !key.IsTenant() || key.Namespace == namespace {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Targets reports whether any template targets the kind.
func (c *Catalog) Targets(kind runtimeschema.GroupKind) bool { return c.targeted[kind] }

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
	for item := range strings.SplitSeq(annotation, ",") {
		name, revision, _ := strings.Cut(strings.TrimSpace(item), "@")
		for _, top := range []*Entry{c.Get(source.Key{Namespace: namespace, Name: name}), c.Get(source.Key{Name: name})} {
			for entry := top; entry != nil; entry = entry.Beneath {
				canApply := entry == top || entry.IsPolicy
				if canApply && entry.Revision == revision && !slices.Contains(applied, entry) {
					applied = append(applied, entry)
				}
			}
		}
	}
	return applied
}
