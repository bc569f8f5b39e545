package mutate

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// This file says which templates take part in an update, and what the applied annotation says afterwards.

func hasName(items []appliedItem, name string) bool {
	return slices.ContainsFunc(items, func(item appliedItem) bool { return item.name == name })
}

// has reports whether the stored object has the template, at any revision.
func (u *updating) has(entry *catalog.Entry) bool { return hasName(u.had, entry.Key.Name) }

// isSentForUpdates is false for a template with onUpdate Ignore, which must have no effect on a write.
func (u *updating) isSentForUpdates(item appliedItem) bool {
	entry := u.admission.catalog.Lookup(u.admission.namespace, item.name)
	return entry == nil || entry.OnUpdate != v1alpha1.OnUpdateIgnore
}

// takesPart reports whether a template that the write names or matches has a say in the update.
func (u *updating) takesPart(entry *catalog.Entry, isNamed bool) bool {
	switch {
	case u.takesAll, hasName(u.claimed, entry.Key.Name), entry.OnUpdate == v1alpha1.OnUpdateApply:
		return true
	case entry.OnUpdate == v1alpha1.OnUpdateIgnore:
		return false
	}
	return u.has(entry) || isNamed && u.isRenamed
}

// asksForCurrent reports whether the write goes through the templates again, whatever else it changes.
func (u *updating) asksForCurrent(inForce []*catalog.Entry) bool {
	appliesAlways := func(entry *catalog.Entry) bool { return entry.OnUpdate == v1alpha1.OnUpdateApply }
	return u.takesAll || u.isRenamed || len(u.claimed) > 0 || slices.ContainsFunc(inForce, appliesAlways)
}

// dropsMissingTemplate reports whether the write is a whole manifest, and so has nothing of a template
// that is deleted or not Ready. A stored value must not come back then, since it may need what is gone.
func (u *updating) dropsMissingTemplate() bool {
	a := u.admission
	return u.write.At(appliedPath...) == nil && slices.ContainsFunc(u.had, func(item appliedItem) bool {
		entry := a.catalog.Lookup(a.namespace, item.name)
		return entry == nil || !entry.Ready()
	})
}

// isOutdated reports whether the stored object got anything but these entries as they are today.
func (u *updating) isOutdated(inForce []*catalog.Entry) bool {
	return u.isRenamed || slices.ContainsFunc(inForce, func(entry *catalog.Entry) bool { return !slices.Contains(u.had, itemOf(entry)) })
}

// mayHoldOlderValues reports whether the stored object has a revision that the pass did not give again.
func (u *updating) mayHoldOlderValues(p *pass) bool {
	if p == nil || u.isRenamed {
		return true
	}
	inForce := p.entriesInForce()
	return slices.ContainsFunc(u.had, func(item appliedItem) bool {
		return !slices.ContainsFunc(inForce, func(entry *catalog.Entry) bool { return itemOf(entry) == item })
	})
}

// hadPolicies returns the policies for the object's kind that the stored object has.
func (u *updating) hadPolicies() []*catalog.Entry {
	a := u.admission
	var policies []*catalog.Entry
	for _, item := range u.had {
		for _, key := range []source.Key{{Name: item.name}, {Namespace: a.namespace, Name: item.name}} {
			for entry := a.catalog.Get(key); entry != nil; entry = entry.Beneath {
				if entry.IsPolicy && !entry.Template.Audit && entry.Template.Target == a.kind && !slices.Contains(policies, entry) {
					policies = append(policies, entry)
				}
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
	return slices.Contains(u.admission.request.Use, name) && !hasName(u.had, name)
}

// addedItems returns what the write's applied annotation has and the stored object's does not.
func (u *updating) addedItems() []appliedItem {
	return slices.DeleteFunc(parseApplied(u.write), func(item appliedItem) bool { return slices.Contains(u.had, item) })
}

// withRecords gives the result Undercoat's two annotations. What the write has in them counts for nothing.
func (u *updating) withRecords(result updated, shape kube.Shape) *jsontree.Node {
	var items []appliedItem
	var inForce []*catalog.Entry
	if result.pass != nil {
		inForce = result.pass.entriesInForce()
	}
	for _, entry := range inForce {
		for _, item := range u.itemsAfter(entry, result, shape) {
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
	}
	for _, item := range u.had {
		isInForce := slices.ContainsFunc(inForce, func(entry *catalog.Entry) bool { return entry.Key.Name == item.name })
		if isInForce {
			continue
		}
		if item, stays := u.itemWithoutPass(item, result, shape); stays && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}

	object, overridden := result.object.WithAt(appliedPath, u.spell(items)), u.stored.At(update.OverriddenPath...)
	if len(items) == 0 {
		overridden = nil
	}
	return object.WithAt(update.OverriddenPath, overridden)
}

// spell returns the annotation's text as one of the two versions has it, if that says the same.
func (u *updating) spell(items []appliedItem) *jsontree.Node {
	if len(items) == 0 {
		return nil
	}
	for _, object := range []*jsontree.Node{u.write, u.stored} {
		written := parseApplied(object)
		if len(written) == len(items) && !slices.ContainsFunc(items, func(item appliedItem) bool { return !slices.Contains(written, item) }) {
			return object.At(appliedPath...)
		}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return jsontree.NewString(strings.Join(texts, ", "))
}

// itemsAfter returns what the annotation says of a template that is in force for the write.
func (u *updating) itemsAfter(entry *catalog.Entry, result updated, shape kube.Shape) []appliedItem {
	current := itemOf(entry)
	before := slices.DeleteFunc(slices.Clone(u.had), func(item appliedItem) bool { return item.name != current.name })
	isHeldBack := slices.ContainsFunc(result.kept, func(kept update.Kept) bool {
		if kept.Origin == nil {
			// An earlier revision's value stands in place of the author's. The next write is accepted only
			// if the annotation still shows that there was such a revision.
			return len(before) > 0
		}
		// An edit can also make room for a value of a template that has not changed.
		return entry.Wrote(kept.Origin) || len(before) > 0 && u.isFromUnchangedTemplate(kept.Origin, result.pass)
	})
	switch {
	case slices.Contains(before, current), result.isCurrent && !isHeldBack:
		return []appliedItem{current}
	case len(before) > 0:
		return before
	case update.SameContent(u.stored, result.object, shape):
		// The object got nothing of the template.
		return nil
	}
	return []appliedItem{{name: current.name, revision: v1alpha1.PartialRevision}}
}

func (u *updating) isFromUnchangedTemplate(origin *jsontree.Origin, p *pass) bool {
	return slices.ContainsFunc(p.entriesInForce(), func(entry *catalog.Entry) bool {
		return entry.Wrote(origin) && slices.Contains(u.had, itemOf(entry))
	})
}

// itemWithoutPass decides on a template that the stored object has, and that had no part in the update.
func (u *updating) itemWithoutPass(item appliedItem, result updated, shape kube.Shape) (_ appliedItem, stays bool) {
	a := u.admission
	entry := a.catalog.Lookup(a.namespace, item.name)
	names, _ := a.namesIn(u.write)
	isNamed, wasNamed := slices.Contains(names, item.name), slices.Contains(u.namedBefore(), item.name)
	switch {
	case wasNamed && !isNamed:
		return item, false
	case entry != nil && entry.Ready() && entry.OnUpdate == v1alpha1.OnUpdateIgnore:
		return item, hasName(parseApplied(u.write), item.name)
	case isNamed, entry != nil && !entry.Ready(), entry != nil && result.pass == nil:
		// The template is gone or broken for now. The item stays, so that it holds again when it is back.
		if update.MayLose(u.stored, result.object, shape) {
			item.revision = v1alpha1.PartialRevision
		}
		return item, true
	case entry == nil:
		return item, !u.takesAll && !update.MayLose(u.stored, result.object, shape)
	}
	return item, !update.Loses(u.stored, result.object, shape) && u.mayMatchAgain(item)
}

// mayMatchAgain reports whether a policy that does not select the write has not stopped for all that.
// It may not match its own result, or its conditions may hold only for some requests.
func (u *updating) mayMatchAgain(item appliedItem) bool {
	return slices.ContainsFunc(u.hadPolicies(), func(policy *catalog.Entry) bool {
		objects := policy.Match.Objects
		if itemOf(policy) != item || objects.Matches(labelsOf(u.stored)) && !objects.Matches(labelsOf(u.write)) {
			return false
		}
		if policy.Match.Namespaces.Empty() || !u.admission.hasNamespace() {
			return true
		}
		namespaceLabels, err := u.admission.namespaceLabels()
		return err != nil || policy.Match.Namespaces.Matches(namespaceLabels)
	})
}
