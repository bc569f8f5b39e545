package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/suggest"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

const maxExtendsDepth = 16

// addParent puts the parts of one name in spec.extends beneath the entry.
func (l *linker) addParent(e *Entry, at []string, name string) {
	parent := l.lookup(name)
	if parent == nil {
		e.waitForMissing(name, source.MissingParent, at, "the parent %q does not exist: %s", name, l.suggestParent(e, name))
		return
	}
	l.link(parent)
	if !parent.linked || e.isInCycle() {
		// The cycle has been reported.
		return
	}
	if !parent.Ready() {
		e.waitForBroken(parent, at)
		return
	}

	if parent.Template.Definition.Kindless {
		for _, child := range e.Template.Variants() {
			if problems := parent.Template.CheckAgainst(child.Shape("")); len(problems) > 0 {
				e.reject(source.Invalid, at, "the parent %q does not fit a %s: %s", name, child.Target.Kind, source.Summarize(problems))
				return
			}
		}
	} else if !parent.covers(e) {
		e.reject(source.Invalid, at, "the parent %q targets %s, and this template %s: %s",
			name, parent.SpellTargets(), e.SpellTargets(), e.fixForTargets(parent, "give the parent each of this template's kinds"))
		return
	}
	if parent.extendsDepth >= maxExtendsDepth {
		e.reject(source.Invalid, at, "is over the limit of %d levels of extends: flatten the chain", maxExtendsDepth)
		return
	}

	for _, variant := range e.Variants() {
		// A kindless parent serves every kind.
		if !variant.takeFromParent(cmp.Or(parent.Variant(variant.Template.Target), parent)) {
			e.rejectExemptions()
			return
		}
	}
}

// takeFromParent reports false if that would exempt too many containers.
func (e *Entry) takeFromParent(parent *Entry) bool {
	merges, mergesFit := e.exemptFrom(parent.Merges)
	overrides, overridesFit := e.exemptFrom(parent.Overrides)
	if !mergesFit || !overridesFit {
		return false
	}
	e.extendsDepth = max(e.extendsDepth, parent.extendsDepth+1)
	e.Merges = inherit(e.Merges, merges, e.Template.Audit)
	e.Overrides = inherit(e.Overrides, overrides, e.Template.Audit)
	// A tenant must not get around a template's usableIn by extending it.
	if e.Key.IsTenant() {
		e.addUsableIn(parent.UsableIn)
	}
	return true
}

func (l *linker) suggestParent(e *Entry, name string) string {
	// Comparing with every name is costly, so a template with many faults gets suggestions for the first few.
	const mostSuggestions = 10
	if len(e.Problems) < mostSuggestions {
		others := append(l.group.names(), l.builder.nearestInCluster(name, e.Key.Name)...)
		others = slices.DeleteFunc(others, func(other string) bool { return other == e.Key.Name })
		if nearest := suggest.Nearest(name, others); len(nearest) > 0 {
			return "did you mean " + strings.Join(nearest, " or ") + "?"
		}
	}
	return "create it"
}

// nearestInCluster returns the names of the cluster's that look most like a missing one, the child's own
// aside. When a common parent is deleted, every tenant asks the same.
func (b *builder) nearestInCluster(missing, child string) []string {
	cluster := b.catalog.cluster
	if cluster == nil {
		return nil // The child is one of the cluster's, so its own group has these names.
	}
	nearest, known := b.nearest[missing]
	if !known {
		nearest = suggest.Nearest(missing, cluster.names())
		b.nearest[missing] = nearest
	}
	if slices.Contains(nearest, child) {
		return suggest.Nearest(missing, slices.DeleteFunc(cluster.names(), func(other string) bool { return other == child }))
	}
	return nearest
}

// inherit adds a parent's parts to those that a child has. A part that is there already stays where
// it is, beneath both, unless it is one that must run again at the end.
func inherit(have, parents []Part, audit bool) []Part {
	for _, part := range parents {
		part.Audit = part.Audit || audit
		at := slices.IndexFunc(have, part.hasRoleOf)
		if at < 0 {
			have = append(have, part)
			continue
		}
		part.Exempt = ExemptInBoth(have[at].Exempt, part.Exempt)
		if have[at] = part; part.RunsAgain {
			have = append(slices.Delete(have, at, at+1), part)
		}
	}
	return have
}
