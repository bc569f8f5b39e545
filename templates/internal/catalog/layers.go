package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// This file says what a template takes from the template of its name in a lower layer. It holds the
// boundary between tenants and the cluster. A tenant may adapt a cluster template for its own
// namespace, and whatever its behavior or mode:
//
//   - the cluster template's usableIn still holds, beside the tenant's own;
//   - the cluster template's overrides still run, after the tenant's;
//   - the cluster template's match stays with the cluster template, which remains a policy of its own;
//   - it adds no kind to the targets, so that those overrides keep their meaning.
//
// A cluster template is trusted, and may change all of these.

const libraryPrefix = "builtin."

// checkLayer reports whether the entry has a lower layer that it can build on. Where its behavior
// does not fit what lies beneath, it records the problem.
func (l *linker) checkLayer(e *Entry) bool {
	definition, lower := e.Template.Definition, e.Beneath
	behavior, behaviorPath, namePath := definition.Behavior(), []string{"spec", "behavior"}, []string{"metadata", "name"}
	if lower == nil {
		if behavior != v1alpha1.BehaviorCreate {
			e.waitForMissing(e.Key.Name, source.NothingBeneath, behaviorPath,
				"is %s, and no lower layer has this name: add that template, or use behavior Create", behavior)
		} else if strings.HasPrefix(e.Key.Name, libraryPrefix) && !definition.Builtin {
			e.reject(source.NameTaken, namePath, "starts with %s, which is kept for the library: choose another", libraryPrefix)
		}
		return false
	}

	switch {
	case e.Key.IsTenant() && lower.Key == e.Key:
		e.reject(source.NameTaken, namePath, "is defined twice in its namespace's layer, also in %s: keep one", lower.Template.Definition.Location())
	case behavior == v1alpha1.BehaviorCreate && (definition.ConfigMap != nil || lower.Template.Definition.ConfigMap != nil):
		e.reject(source.NameTaken, behaviorPath, "is already defined at %s: a ConfigMap that no generator names is a plain manifest, which is "+
			"named after its file, so give each its own file", lower.Template.Definition.Location())
	case behavior == v1alpha1.BehaviorCreate:
		e.reject(source.NameTaken, behaviorPath,
			"is Create, and %s has this name: set behavior to Merge or Replace, or choose another name", lower.Template.Definition.Location())
	case !lower.linked:
		// Both are in a cycle, which has been reported.
		return false
	case !lower.Ready():
		e.waitForBroken(lower, behaviorPath)
	case !e.hasTargetsThatFit(lower):
		e.reject(source.Invalid, definition.TargetsPath(),
			"is %s, and the template beneath targets %s: %s", e.SpellTargets(), lower.SpellTargets(), e.fixForTargets(lower, "give both the same kinds"))
	default:
		return true
	}
	return false
}

// hasTargetsThatFit reports whether a layer's kinds are allowed over those of the template beneath it.
func (e *Entry) hasTargetsThatFit(lower *Entry) bool {
	switch {
	case lower.Template.Definition.Kindless:
		return true
	case e.Key.IsTenant():
		return lower.covers(e)
	case e.Template.Definition.Behavior() == v1alpha1.BehaviorMerge, e.Template.Audit && (e.variants != nil || lower.variants != nil):
		// Everything of the lower layer is to stay, so none of its kinds may go.
		return lower.covers(e) && e.covers(lower)
	}
	return true
}

// lowerLayer returns the variant of Beneath that the entry builds on. Where a layer replaces one for
// other kinds, any will do, since only labels and annotations stay.
func (e *Entry) lowerLayer() *Entry {
	return cmp.Or(e.Beneath.Variant(e.Template.Target), e.Beneath)
}

func (e *Entry) takeFromLowerLayer() {
	merges := e.Template.Definition.Behavior() == v1alpha1.BehaviorMerge
	// A layer in Audit mode changes nothing, and that includes which updates are sent.
	if merges && e.Template.OnUpdate == "" || e.Template.Audit {
		e.OnUpdate = e.Beneath.OnUpdate
	}
	if merges {
		e.mergeOver(e.lowerLayer())
	} else {
		e.replace(e.lowerLayer())
	}
}

// mergeOver is behavior Merge: everything of the lower layer stays, beneath the entry.
func (e *Entry) mergeOver(lower *Entry) {
	e.Merges, e.extendsDepth = slices.Clone(lower.Merges), lower.extendsDepth
	if e.Key.IsTenant() {
		// The lower layer's overrides are added by keepClusterOverridesLast.
		e.UsableIn = append(e.UsableIn, lower.UsableIn...)
		return
	}
	e.Overrides = slices.Clone(lower.Overrides)
	e.Match = cmp.Or(e.Match, lower.Match)
	// A layer in Audit mode changes nothing, and that includes where the name can be used.
	if len(e.UsableIn) == 0 || e.Template.Audit {
		e.UsableIn = lower.UsableIn
	}
}

// replace is behavior Replace: only the lower layer's labels and annotations stay.
func (e *Entry) replace(lower *Entry) {
	// A layer in Audit mode changes nothing, so what it would replace still applies.
	if e.Template.Audit {
		e.Merges, e.UsableIn = markReplaced(lower.Merges), slices.Clip(lower.UsableIn)
		if !e.Key.IsTenant() {
			e.Overrides = markReplaced(lower.Overrides)
		}
	}
	for _, part := range lower.Merges {
		// The lower layer's parents go whole.
		if part.Template.Key.Name == e.Key.Name {
			e.Merges = append(e.Merges, Part{Template: part.Template.CutToMetadata(), Audit: part.Audit || e.Template.Audit})
		}
	}
	if e.Key.IsTenant() {
		e.addUsableIn(lower.UsableIn)
	}
}

// keepClusterOverridesLast runs the overrides of a cluster template after those of a tenant's layer
// over it, so that the tenant can neither drop nor undo them.
func (e *Entry) keepClusterOverridesLast() {
	if !e.Key.IsTenant() || e.Beneath == nil {
		return
	}
	for _, part := range e.lowerLayer().Overrides {
		part.RunsAgain = true
		e.Overrides = append(e.Overrides, part)
	}
}

func markReplaced(parts []Part) []Part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Replaced = true
	}
	return parts
}

func (e *Entry) addUsableIn(more []UsableIn) {
	for _, usableIn := range more {
		if !slices.ContainsFunc(e.UsableIn, func(have UsableIn) bool { return have.Owner == usableIn.Owner }) {
			e.UsableIn = append(e.UsableIn, usableIn)
		}
	}
}
