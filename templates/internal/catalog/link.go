package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

const maxTemplatesInNamespace = 100

// linker fills in the entries of a catalog that is being built. It is the only code that writes to
// an entry's parts.
type linker struct {
	catalog *Catalog
	linked  map[*Entry]bool
	// waiting holds the entries whose linking has begun, outermost first. To meet one again is a cycle.
	waiting []*Entry
}

// link makes an entry for each template. The templates are in the order of their layers.
func (c *Catalog) link(templates []*compile.Template) {
	c.topByKey = make(map[source.Key]*Entry, len(templates))
	c.targeted = map[runtimeschema.GroupKind]bool{}
	inNamespace := map[string]int{}
	for _, t := range templates {
		// Clipping makes an append copy the problems, which the template shares with other catalogs.
		entry := &Entry{Key: t.Key, Template: t, Beneath: c.Lookup(t.Key.Namespace, t.Key.Name), Problems: slices.Clip(t.Problems)}
		inNamespace[t.Key.Namespace]++
		if t.Key.IsTenant() && inNamespace[t.Key.Namespace] > maxTemplatesInNamespace {
			entry.reject(source.Invalid, nil, "its namespace is over the limit of %d BaseTemplates: delete one", maxTemplatesInNamespace)
		}
		c.entries = append(c.entries, entry)
		c.topByKey[t.Key] = entry
		c.targeted[t.Target] = true
	}
	l := linker{catalog: c, linked: make(map[*Entry]bool, len(templates))}
	for _, entry := range c.entries {
		l.link(entry)
	}
}

// link gives the entry its parts, lowest first: the lower layer's, the parents', and then its own.
// If the entry is part of a cycle, it is still unlinked when this returns.
func (l *linker) link(e *Entry) {
	if l.linked[e] {
		return
	}
	if start := slices.Index(l.waiting, e); start >= 0 {
		rejectCycle(l.waiting[start:])
		return
	}
	l.waiting = append(l.waiting, e)

	t := e.Template
	e.Match, e.OnUpdate = t.Match, cmp.Or(t.OnUpdate, v1alpha1.OnUpdateKeep)
	if t.UsableIn != nil {
		e.UsableIn = []UsableIn{{Owner: t, Namespaces: t.UsableIn}}
	}
	if e.Beneath != nil {
		l.link(e.Beneath)
	}
	if l.checkLayer(e) {
		e.takeFromLowerLayer()
	}
	for i, name := range t.Definition.Extends() {
		l.addParent(e, []string{"spec", "extends", strconv.Itoa(i)}, name)
	}
	own := Part{Template: t, Audit: t.Audit}
	e.Merges, e.Overrides = append(e.Merges, own), append(e.Overrides, own)
	e.keepClusterOverridesLast()

	e.Revision = e.revision()
	if !e.Ready() {
		e.Merges, e.Overrides = nil, nil
	}
	l.waiting = l.waiting[:len(l.waiting)-1]
	l.linked[e] = true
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
	cause := other.Problems[0]
	rootCause := cmp.Or(cause.RootCause, cause.Error())
	problem := e.Template.Definition.Problem(path, "%q, beneath it, is not Ready: %s", other.Key.Name, rootCause)
	problem.Reason, problem.Pending = source.ParentNotReady, true
	problem.MissingTemplate, problem.RootCause = cause.MissingTemplate, rootCause
	e.Problems = append(e.Problems, problem)
}
