package catalog

import (
	"reflect"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// This file says what a catalog may take over from an earlier one. The result must be what a build
// from nothing gives. Whoever makes compiling or linking depend on something more must add it here.

// compiledEarlier returns a template that was compiled from the same definition, settings, schema
// and ConfigMaps, or nil.
func (b *builder) compiledEarlier(definition *source.Definition) *compile.Template {
	for _, earlier := range b.earlier {
		if earlier.configMapsHash != b.catalog.configMapsHash && compile.ReadsConfigMaps(definition) {
			continue
		}
		for entry := earlier.Get(definition.Key); entry != nil && entry.Key == definition.Key; entry = entry.Beneath {
			if t := entry.Template; t.Definition.Same(definition) && !slices.ContainsFunc(t.Variants(), b.hasOtherKind) {
				return t
			}
		}
	}
	return nil
}

func (b *builder) hasOtherKind(t *compile.Template) bool { return !b.hasSameKind(t.Target, t.Kind) }

// hasSameKind reports whether an earlier schema of the target equals this catalog's. All of an API
// server's schemas are parsed again when a template first targets a kind, so pointers do not tell.
func (b *builder) hasSameKind(target runtimeschema.GroupKind, earlier *schema.Kind) bool {
	now := b.catalog.KindOf(target)
	if earlier == now || earlier == nil {
		return earlier == now
	}
	same, known := b.sameKinds[earlier]
	if !known {
		same = reflect.DeepEqual(earlier, now)
		b.sameKinds[earlier] = same
	}
	return same
}

// keepsAllCompiled reports whether the last catalog's BaseTemplates all compile as they did. They read no ConfigMaps.
func (b *builder) keepsAllCompiled() bool {
	if !slices.Contains(b.earlier, b.last) {
		return false
	}
	for target := range b.last.targeted {
		if !b.hasSameKind(target, b.last.KindOf(target)) {
			return false
		}
	}
	return true
}

// holds reports whether the group is made of exactly these templates.
func (g *group) holds(templates []*compile.Template) bool {
	return slices.EqualFunc(g.all(), templates, func(e *Entry, t *compile.Template) bool { return e.Template == t })
}

// unchangedBy returns the entries of the cluster's group that linking these templates would give
// again, by name and lowest first. Those are the names that have the same layers as before, are Ready,
// and extend only such names. The problems of the others can depend on any name: a suggestion does.
func (g *group) unchangedBy(templates []*compile.Template) map[string][]*Entry {
	before, after := map[string][]*Entry{}, map[string][]*compile.Template{}
	for _, entry := range g.all() {
		before[entry.Key.Name] = append(before[entry.Key.Name], entry)
	}
	for _, t := range templates {
		after[t.Key.Name] = append(after[t.Key.Name], t)
	}
	unchanged, visited := map[string][]*Entry{}, sets.New[string]()
	// A Ready entry has only Ready entries beneath it, and is in no cycle.
	var isChanged func(name string) bool
	isChanged = func(name string) bool {
		if !visited.Has(name) {
			visited.Insert(name)
			layers := &group{entries: before[name]}
			hasChangedParent := func(e *Entry) bool { return slices.ContainsFunc(e.Template.Definition.Extends(), isChanged) }
			if layers.holds(after[name]) && g.get(name).Ready() && !slices.ContainsFunc(layers.entries, hasChangedParent) {
				unchanged[name] = layers.entries
			}
		}
		return unchanged[name] == nil
	}
	for name := range before {
		isChanged(name)
	}
	return unchanged
}

// clusterChanges is how the cluster's group differs from the last catalog's.
type clusterChanges struct {
	// names have another entry than before, and addsOrRemoves says that one of them is new or gone.
	names         sets.Set[string]
	addsOrRemoves bool
}

func changesBetween(before, after *group) clusterChanges {
	changes := clusterChanges{names: sets.New[string]()}
	if before == after {
		return changes
	}
	for _, entry := range slices.Concat(before.all(), after.all()) {
		name := entry.Key.Name
		if was, is := before.get(name), after.get(name); was != is {
			changes.names.Insert(name)
			changes.addsOrRemoves = changes.addsOrRemoves || was == nil || is == nil
		}
	}
	return changes
}

// dependsOn reports whether a tenant's group must be linked again: it lies over a changed name,
// extends one, or has a missing parent for which another name may now be suggested.
func (g *group) dependsOn(changes clusterChanges) bool {
	return slices.ContainsFunc(g.all(), func(e *Entry) bool {
		return changes.names.Has(e.Key.Name) || changes.names.HasAny(e.Template.Definition.Extends()...) ||
			changes.addsOrRemoves && slices.ContainsFunc(e.Problems, func(p source.Problem) bool { return p.Reason == source.MissingParent })
	})
}
