package mutate

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// This file says what the applied annotation holds after an update.

// outcome is what an update did, as far as the applied annotation depends on it. It is worked out once
// for all items, and the functions, which read the whole object, only if an item asks.
type outcome struct {
	updated
	inForce []*catalog.Entry
	// written is the write's applied annotation. names are those that the write names.
	written            appliedList
	names, namedBefore []string
	// heldBack holds the IDs of the templates with a value that an immutable field did not take.
	heldBack sets.Set[uint64]
	// keepsOlderRevisions says that such a field holds back every template that the object had.
	keepsOlderRevisions bool

	isSameContent, loses, mayLose func() bool
	// unmet gives the IDs of the templates in whose place an atomic list may have kept an older value.
	unmet func() sets.Set[uint64]
}

func (u *updating) outcomeOf(result updated, shape kube.Shape) *outcome {
	o := &outcome{
		updated:       result,
		written:       parseApplied(u.write),
		namedBefore:   u.namedBefore(),
		heldBack:      sets.Set[uint64]{},
		isSameContent: sync.OnceValue(func() bool { return update.SameContent(u.stored, result.object, shape) }),
		loses:         sync.OnceValue(func() bool { return update.Loses(u.stored, result.object, shape) }),
		mayLose:       sync.OnceValue(func() bool { return update.MayLose(u.stored, result.object, shape) }),
		unmet:         sync.OnceValue(func() sets.Set[uint64] { return u.unmetTemplates(result.pass) }),
	}
	o.names, _ = u.admission.namesIn(u.write)
	if result.pass != nil {
		o.inForce = result.pass.entriesInForce()
	}
	unchanged := templateIDsOf(slices.DeleteFunc(slices.Clone(o.inForce), func(entry *catalog.Entry) bool { return !u.had.has(itemOf(entry)) })...)
	for _, kept := range result.kept {
		// Without an origin, an earlier revision's value stands in place of the author's. The next write is
		// accepted only if the annotation still shows that there was such a revision. An edit can also make
		// room for a value of a template that has not changed.
		o.keepsOlderRevisions = o.keepsOlderRevisions || kept.Origin == nil || unchanged.Has(kept.Origin.TemplateID)
		if kept.Origin != nil {
			o.heldBack.Insert(kept.Origin.TemplateID)
		}
	}
	return o
}

// withRecords gives the result Undercoat's two annotations. What the write has in them counts for nothing.
func (u *updating) withRecords(result updated, shape kube.Shape) *jsontree.Node {
	var items []appliedItem
	o := u.outcomeOf(result, shape)
	for _, entry := range o.inForce {
		items = append(items, u.itemsAfter(entry, o)...)
	}
	inForce := newAppliedList(itemsOf(o.inForce))
	for _, item := range u.had.items {
		if inForce.hasName(item.name) {
			continue
		}
		if item, stays := u.itemWithoutPass(item, o); stays {
			items = append(items, item)
		}
	}
	items = withoutRepeats(items)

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
		if len(written.items) == len(items) && len(written.missing(items)) == 0 {
			return object.At(appliedPath...)
		}
	}
	return jsontree.NewString(joinItems(items))
}

// itemsAfter returns what the annotation says of a template that is in force for the write.
func (u *updating) itemsAfter(entry *catalog.Entry, o *outcome) []appliedItem {
	current, before := itemOf(entry), u.had.byName[entry.Key.Name]
	isHeldBack := len(before) > 0 && o.keepsOlderRevisions || o.heldBack.Intersection(templateIDsOf(entry)).Len() > 0
	partial := []appliedItem{{name: current.name, revision: v1alpha1.PartialRevision}}
	switch {
	case slices.Contains(before, current):
		return []appliedItem{current}
	case o.isCurrent && !isHeldBack && !u.mayKeepOlderValue(entry, o):
		return []appliedItem{current}
	case o.isCurrent && !isHeldBack && !o.isSameContent():
		return partial
	case len(before) > 0:
		return before
	case o.isSameContent():
		// The object got nothing of the template.
		return nil
	}
	return partial
}

// mayKeepOlderValue reports whether an atomic list may still hold what an older revision of the entry gave.
// On the API server's second call the write no longer shows that it sent the list again, so the first call's item stands.
func (u *updating) mayKeepOlderValue(entry *catalog.Entry, o *outcome) bool {
	return u.has(entry) && !u.claimed.has(itemOf(entry)) && o.unmet().Intersection(templateIDsOf(entry)).Len() > 0
}

// itemWithoutPass decides on a template that the stored object has, and that had no part in the update.
func (u *updating) itemWithoutPass(item appliedItem, o *outcome) (_ appliedItem, stays bool) {
	a := u.admission
	entry := a.lookup(item.name)
	isNamed, wasNamed := slices.Contains(o.names, item.name), slices.Contains(o.namedBefore, item.name)
	switch {
	case wasNamed && !isNamed:
		return item, false
	case entry != nil && entry.Ready() && entry.OnUpdate == v1alpha1.OnUpdateIgnore:
		return item, o.written.hasName(item.name)
	case isNamed, entry != nil && !entry.Ready(), entry != nil && (o.pass == nil || u.leavesOut(entry)):
		// The template is gone or broken for now. The item stays, so that it holds again when it is back.
		if o.mayLose() {
			item.revision = v1alpha1.PartialRevision
		}
		return item, true
	case entry == nil:
		return item, !u.takesAll && !o.mayLose()
	}
	return item, !o.loses() && u.mayMatchAgain(item)
}

// mayMatchAgain reports whether a policy that does not select the write has not stopped for all that.
// It may not match its own result, or its conditions may hold only for some requests.
func (u *updating) mayMatchAgain(item appliedItem) bool {
	return slices.ContainsFunc(u.policiesNamed(item.name), func(policy *catalog.Entry) bool {
		objects := policy.Match.Objects
		if itemOf(policy) != item || !u.admission.isSelectedByName(policy) || objects.Matches(labelsOf(u.stored)) && !objects.Matches(labelsOf(u.write)) {
			return false
		}
		if policy.Match.Namespaces.Empty() || !u.admission.hasNamespace() {
			return true
		}
		namespaceLabels, err := u.admission.namespaceLabels()
		return err != nil || policy.Match.Namespaces.Matches(namespaceLabels)
	})
}
