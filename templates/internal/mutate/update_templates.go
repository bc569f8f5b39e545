package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// This file says which templates take part in an update.

// has reports whether the stored object has the template, at any revision.
func (u *updating) has(entry *catalog.Entry) bool { return u.had.hasName(entry.Key.Name) }

// isSentForUpdates is false for a template with onUpdate Ignore, which must have no effect on a write.
func (u *updating) isSentForUpdates(item appliedItem) bool {
	entry := u.admission.lookup(item.name)
	return entry == nil || entry.OnUpdate != v1alpha1.OnUpdateIgnore
}

// takesPart reports whether a template that the write names or matches has a say in the update.
func (u *updating) takesPart(entry *catalog.Entry, isNamed bool) bool {
	switch {
	case u.takesAll, u.claimed.hasName(entry.Key.Name), entry.OnUpdate == v1alpha1.OnUpdateApply:
		return true
	case entry.OnUpdate == v1alpha1.OnUpdateIgnore:
		return false
	}
	return u.has(entry) || isNamed && u.isRenamed
}

// leavesOut reports whether the entry is a BaseTemplate, and the update is being tried without those.
func (u *updating) leavesOut(entry *catalog.Entry) bool {
	return u.withoutTenants && entry.Key.IsTenant()
}

// mayIncludeTenants reports whether a failure could go away if the update is tried without BaseTemplates.
func (u *updating) mayIncludeTenants() bool {
	a := u.admission
	return !u.withoutTenants && a.namespace != "" && len(a.catalog.EntriesIn(a.namespace)) > 0
}

// asksForCurrent reports whether the write goes through the templates again, whatever else it changes.
func (u *updating) asksForCurrent(inForce []*catalog.Entry) bool {
	appliesAlways := func(entry *catalog.Entry) bool { return entry.OnUpdate == v1alpha1.OnUpdateApply }
	return u.takesAll || u.isRenamed || len(u.claimed.items) > 0 || slices.ContainsFunc(inForce, appliesAlways)
}

// dropsMissingTemplate reports whether the write is a whole manifest, and so has nothing of a template
// that is deleted or not Ready. A stored value must not come back then, since it may need what is gone.
func (u *updating) dropsMissingTemplate() bool {
	a := u.admission
	return u.write.At(appliedPath...) == nil && slices.ContainsFunc(u.had.items, func(item appliedItem) bool {
		entry := a.lookup(item.name)
		return entry == nil || !entry.Ready()
	})
}

// isOutdated reports whether the stored object got anything but these entries as they are today.
func (u *updating) isOutdated(inForce []*catalog.Entry) bool {
	return u.isRenamed || len(u.had.missing(itemsOf(inForce))) > 0
}

// mayHoldOlderValues reports whether the stored object has a revision that the pass did not give again.
func (u *updating) mayHoldOlderValues(p *pass) bool {
	if p == nil || u.isRenamed {
		return true
	}
	return len(newAppliedList(itemsOf(p.entriesInForce())).missing(u.had.items)) > 0
}

// hadPolicies returns the policies for the object's kind that the stored object has.
func (u *updating) hadPolicies() []*catalog.Entry {
	var policies []*catalog.Entry
	for _, item := range u.had.items {
		policies = append(policies, u.policiesNamed(item.name)...)
	}
	return withoutRepeats(policies)
}

// policiesNamed returns the policies for the object's kind that have this name, in any layer.
func (u *updating) policiesNamed(name string) []*catalog.Entry {
	a := u.admission
	var policies []*catalog.Entry
	for _, key := range []source.Key{{Name: name}, {Namespace: a.namespace, Name: name}} {
		for entry := a.catalog.Get(key); entry != nil; entry = entry.Beneath {
			if policy := entry.Variant(a.kind); policy != nil && policy.IsPolicy && !policy.Template.Audit && !u.leavesOut(policy) {
				policies = append(policies, policy)
			}
		}
	}
	return policies
}

// namedBefore returns the names in the stored object's annotations.
func (u *updating) namedBefore() []string {
	// Annotations that could not be read named nothing.
	names, _ := u.admission.namesIn(u.stored)
	return slices.DeleteFunc(names, u.isNewlyUsed)
}

// isNewlyUsed reports whether Request.Use names a template that the stored object does not have.
func (u *updating) isNewlyUsed(name string) bool {
	return slices.Contains(u.admission.request.Use, name) && !u.had.hasName(name)
}

// addedItems returns what the write's applied annotation has and the stored object's does not.
func (u *updating) addedItems() appliedList {
	return newAppliedList(u.had.missing(parseApplied(u.write).items))
}
