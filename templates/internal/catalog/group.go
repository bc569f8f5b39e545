package catalog

import (
	"hash/maphash"
	"iter"
	"maps"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// group is the entries of one namespace, or those of the cluster. It never changes once it has been
// linked, so catalogs share it. A nil group has no entries.
type group struct {
	// entries are in the order of their layers, and topByName has the highest of each name.
	entries   []*Entry
	topByName map[string]*Entry
	policies  map[runtimeschema.GroupKind]*PolicyIndex
}

func (g *group) add(entry *Entry) {
	g.entries = append(g.entries, entry)
	g.topByName[entry.Key.Name] = entry
}

func (g *group) all() []*Entry {
	if g == nil {
		return nil
	}
	return g.entries
}

func (g *group) get(name string) *Entry {
	if g == nil {
		return nil
	}
	return g.topByName[name]
}

// names are in no order.
func (g *group) names() []string {
	if g == nil {
		return nil
	}
	return slices.Collect(maps.Keys(g.topByName))
}

// storedDefinitions returns the templates that came from the cluster, oldest first, in a new slice.
func (g *group) storedDefinitions() []*source.Definition {
	var definitions []*source.Definition
	for _, entry := range g.all() {
		if definition := entry.Template.Definition.Whole(); definition.Stored {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}

// tenants is an immutable map from a namespace to its group. It is split into shards, so that an
// edit copies one small map and shares the rest.
type tenants [shardCount]*shard

const shardCount = 128

type shard struct{ groups map[string]*group }

var shardSeed = maphash.MakeSeed()

func shardOf(namespace string) uint64 { return maphash.String(shardSeed, namespace) % shardCount }

func (s *shard) all() map[string]*group {
	if s == nil {
		return nil
	}
	return s.groups
}

func (t *tenants) get(namespace string) *group { return t[shardOf(namespace)].all()[namespace] }

// all yields the namespaces in no order.
func (t *tenants) all() iter.Seq2[string, *group] {
	return func(yield func(string, *group) bool) {
		for _, s := range t {
			for namespace, g := range s.all() {
				if !yield(namespace, g) {
					return
				}
			}
		}
	}
}

// with returns a copy in which these groups take the place of their namespaces'. A nil group removes one.
func (t *tenants) with(groups map[string]*group) tenants {
	next := *t
	for namespace, g := range groups {
		at := shardOf(namespace)
		if next[at] == t[at] {
			next[at] = &shard{groups: map[string]*group{}}
			maps.Copy(next[at].groups, t[at].all())
		}
		if g == nil {
			delete(next[at].groups, namespace)
		} else {
			next[at].groups[namespace] = g
		}
	}
	return next
}

// differenceFrom returns the namespaces whose groups are not shared, in no order.
func (t *tenants) differenceFrom(other *tenants) []string {
	var namespaces []string
	for at := range t {
		if t[at] == other[at] {
			continue
		}
		ours, theirs := t[at].all(), other[at].all()
		for namespace, g := range ours {
			if theirs[namespace] != g {
				namespaces = append(namespaces, namespace)
			}
		}
		for namespace := range theirs {
			if ours[namespace] == nil {
				namespaces = append(namespaces, namespace)
			}
		}
	}
	return namespaces
}
