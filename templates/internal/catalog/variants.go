package catalog

import (
	"cmp"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/kube"
)

// A template with several targets has one entry for each, a variant, whose parts are all compiled for
// that kind. A group holds only the main variant. All have its name, revision and problems, and one
// whose CRD is missing has that problem too. A request picks a variant, and then sees an entry like any other.

// Variants returns the entry for each of the template's targets, in the order that they were written.
// The caller must not change the slice.
func (e *Entry) Variants() []*Entry {
	if e.variants == nil {
		return []*Entry{e}
	}
	return e.variants
}

// Variant returns the entry for one of the template's targets. It is nil for any other kind, and for a nil entry.
func (e *Entry) Variant(kind runtimeschema.GroupKind) *Entry {
	if e == nil || e.Template.Target == kind {
		return e
	}
	for _, variant := range e.variants {
		if variant.Template.Target == kind {
			return variant
		}
	}
	return nil
}

// For returns what an object of this kind gets when it names the entry, which may be nil. That is never
// more than one variant: the kind's own, or else the one for Pods, which a sandbox can take. If there is
// neither, the result is for another kind.
func (e *Entry) For(kind runtimeschema.GroupKind) *Entry {
	if own := e.Variant(kind); own != nil || e == nil {
		return own
	}
	// A tenant's layer may cover only some of the cluster template's kinds. The others keep that template.
	if e.Key.IsTenant() && e.Ready() && e.Beneath != nil && e.Beneath.variants != nil {
		return cmp.Or(e.Beneath.Variant(kind), e.Variant(kube.Pod), e.Beneath.Variant(kube.Pod), e)
	}
	return cmp.Or(e.Variant(kube.Pod), e)
}

// addVariants gives a new entry one variant for each of its template's.
func (e *Entry) addVariants() {
	templates := e.Template.Variants()
	if len(templates) == 1 {
		return
	}
	variants := make([]*Entry, len(templates))
	for i, t := range templates {
		if variants[i] = e; t != e.Template {
			variants[i] = &Entry{Key: e.Key, Template: t, Beneath: e.Beneath}
		}
		variants[i].variants = variants
	}
}

// takeStatusOf finishes the linking of a variant.
func (e *Entry) takeStatusOf(main *Entry) {
	e.Revision = main.Revision
	if e != main {
		if e.Problems = main.Problems; main.Ready() {
			e.Problems = e.Template.Problems
		}
	}
	if !e.Ready() {
		e.Merges, e.Overrides = nil, nil
	}
	e.linked = true
}

// covers reports whether the entry targets every kind that the other does.
func (e *Entry) covers(other *Entry) bool {
	return !slices.ContainsFunc(other.Variants(), func(variant *Entry) bool { return e.Variant(variant.Template.Target) == nil })
}

// SpellTargets lists the template's kinds for a message.
func (e *Entry) SpellTargets() string {
	var kinds []string
	for _, variant := range e.Variants() {
		kinds = append(kinds, variant.Template.Target.String())
	}
	return strings.Join(kinds, " and ")
}

// fixForTargets takes the advice for two templates of which one has several targets.
func (e *Entry) fixForTargets(other *Entry, forSeveral string) string {
	if e.variants == nil && other.variants == nil {
		return "give both one target"
	}
	return forSeveral
}
