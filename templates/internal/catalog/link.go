package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

const maxTemplatesInNamespace = 100

// linker fills in the entries of a group that is being built. It is the only code that writes to
// an entry's parts.
type linker struct {
	builder *builder
	group   *group
	// waiting holds the entries whose linking has begun, outermost first. To meet one again is a cycle.
	waiting []*Entry
}

func (b *builder) newLinker(size int) *linker {
	return &linker{builder: b, group: &group{entries: make([]*Entry, 0, size), topByName: make(map[string]*Entry, size)}}
}

// linkCluster makes the cluster's group from templates in the order of their layers. It takes over
// the unchanged entries, which are given by name, lowest first.
func (b *builder) linkCluster(templates []*compile.Template, unchanged map[string][]*Entry) *group {
	l := b.newLinker(len(templates))
	for _, t := range templates {
		if layers := unchanged[t.Key.Name]; len(layers) > 0 {
			l.group.add(layers[0])
			unchanged[t.Key.Name] = layers[1:]
		} else {
			l.addEntry(t)
		}
	}
	return l.linkAll()
}

// linkTenant makes one namespace's group over the cluster's, or returns nil if it has no templates.
func (b *builder) linkTenant(templates []*compile.Template) *group {
	if len(templates) == 0 {
		return nil
	}
	l := b.newLinker(len(templates))
	for i, t := range templates {
		entry := l.addEntry(t)
		if i >= maxTemplatesInNamespace {
			entry.reject(source.Invalid, nil, "its namespace is over the limit of %d BaseTemplates: delete one", maxTemplatesInNamespace)
		}
	}
	return l.linkAll()
}

func (l *linker) addEntry(t *compile.Template) *Entry {
	// Clipping makes an append copy the problems, which the template shares with other catalogs.
	entry := &Entry{Key: t.Key, Template: t, Beneath: l.lookup(t.Key.Name), Problems: slices.Clip(t.Problems)}
	entry.addVariants()
	l.group.add(entry)
	return entry
}

// lookup returns what a name means in the group. While the cluster's is being built, the catalog has none.
func (l *linker) lookup(name string) *Entry {
	return cmp.Or(l.group.get(name), l.builder.catalog.cluster.get(name))
}

func (l *linker) linkAll() *group {
	for _, entry := range l.group.entries {
		l.link(entry)
	}
	l.group.indexPolicies()
	return l.group
}

// link gives each of the entry's variants its parts, lowest first: the lower layer's, the parents', and then its own.
// If the entry is part of a cycle, it is still unlinked when this returns.
func (l *linker) link(e *Entry) {
	if e.linked {
		return
	}
	if start := slices.Index(l.waiting, e); start >= 0 {
		rejectCycle(l.waiting[start:])
		return
	}
	l.waiting = append(l.waiting, e)

	t := e.Template
	for _, variant := range e.Variants() {
		variant.takeOwnSettings()
	}
	if e.Beneath != nil {
		l.link(e.Beneath)
	}
	if l.checkLayer(e) {
		for _, variant := range e.Variants() {
			variant.takeFromLowerLayer()
		}
	}
	for i, name := range t.Definition.Extends() {
		l.addParent(e, []string{"spec", "extends", strconv.Itoa(i)}, name)
	}
	for _, variant := range e.Variants() {
		variant.addOwnPart()
	}

	e.Revision = e.revision()
	for _, variant := range e.Variants() {
		variant.takeStatusOf(e)
	}
	l.waiting = l.waiting[:len(l.waiting)-1]
}

func (e *Entry) takeOwnSettings() {
	t := e.Template
	e.Match, e.OnUpdate = t.Match, cmp.Or(t.OnUpdate, v1alpha1.OnUpdateKeep)
	if t.UsableIn != nil {
		e.UsableIn = []UsableIn{{Owner: t, Namespaces: t.UsableIn}}
	}
}

func (e *Entry) addOwnPart() {
	own := Part{Template: e.Template, Audit: e.Template.Audit}
	e.Merges, e.Overrides = append(e.Merges, own), append(e.Overrides, own)
	e.keepClusterOverridesLast()
	e.HasExemptions = slices.ContainsFunc(e.Merges, Part.hasExemptions) || slices.ContainsFunc(e.Overrides, Part.hasExemptions)
}

func rejectCycle(cycle []*Entry) {
	const most = 8
	var names []string
	for _, entry := range cycle[:min(most, len(cycle))] {
		names = append(names, entry.Key.Name)
	}
	for _, entry := range cycle {
		if !entry.isInCycle() {
			entry.reject(source.Cycle, []string{"spec", "extends"}, "is a cycle, %s -> %s: take one step out", strings.Join(names, " -> "), names[0])
		}
	}
}

func (e *Entry) isInCycle() bool {
	return slices.ContainsFunc(e.Problems, func(p source.Problem) bool { return p.Reason == source.Cycle })
}

// reject records a problem that only a change to this template can fix.
func (e *Entry) reject(reason source.Reason, path []string, format string, args ...any) {
	problem := e.Template.Definition.Problem(path, format, args...)
	problem.Reason = reason
	e.Problems = append(e.Problems, problem)
}

// waitForMissing records that the entry needs a template of this name, which may yet arrive.
func (e *Entry) waitForMissing(name string, reason source.Reason, path []string, format string, args ...any) {
	problem := e.Template.Definition.Problem(path, format, args...)
	problem.Reason, problem.Pending, problem.MissingTemplate = reason, true, name
	e.Problems = append(e.Problems, problem)
}

// waitForBroken records that an entry beneath this one is not Ready. The message quotes the first
// cause in the chain, so that it does not grow with each level.
func (e *Entry) waitForBroken(other *Entry, path []string) {
	const longestCause = 1000
	cause := other.Problems[0]
	rootCause := cmp.Or(cause.RootCause, excerpt.Of(cause.Error(), longestCause))
	problem := e.Template.Definition.Problem(path, "%q, beneath it, is not Ready: %s", other.Key.Name, rootCause)
	problem.Reason, problem.Pending = source.ParentNotReady, true
	problem.MissingTemplate, problem.RootCause = cause.MissingTemplate, rootCause
	e.Problems = append(e.Problems, problem)
}
