package mutate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// inheritedPartials returns what the object's inherited templates offer to it today, lowest first.
// A template that is gone or that fails offers nothing.
func (a *admission) inheritedPartials() []merge.Partial {
	var partials []merge.Partial
	for _, item := range a.fromPodTemplate() {
		if offered := a.offeredToPodTemplate(item.name); offered != nil {
			partials = append(partials, merge.Partial{Root: jsontree.NewObject().WithAt(a.podTemplateAt, asInherited(offered))})
		}
	}
	return partials
}

// fromPodTemplate returns the templates whose values came with the object's pod template. Those
// include one that a Pod also names itself, as each Pod of OpenSandbox's server does.
func (a *admission) fromPodTemplate() []appliedItem {
	items := inheritedOf(a.object)
	own := ownApplied(a.object)
	for _, item := range parseInherited(a.object.At(stampPath...).Text()) {
		if own.hasName(item.name) {
			items = append(items, item)
		}
	}
	return items
}

// offeredToPodTemplate names a template on a sandbox that holds the object's pod template, since the
// template may target a sandbox kind, and returns what it offers to that pod template.
func (a *admission) offeredToPodTemplate(name string) *jsontree.Node {
	entry := a.inheritedEntry(name)
	if entry == nil || !entry.Ready() {
		return nil
	}
	kind, version := entry.Template.Target, "v1"
	at := a.catalog.Settings().Sandboxes[kind]
	if at == nil {
		kind, at = kube.KindOf(a.object).GroupKind(), a.podTemplateAt
	}
	if known := a.catalog.KindOf(kind); known != nil && len(known.Versions) > 0 {
		version = known.Versions[0]
	}
	podTemplate := a.object.At(a.podTemplateAt...)
	holder := jsontree.FromStringMap(map[string]string{"apiVersion": kind.WithVersion(version).GroupVersion().String(), "kind": kind.Kind}).
		WithAt(slices.Concat(at, []string{"metadata"}), podTemplate.Get("metadata").With("managedFields", nil)).
		WithAt(slices.Concat(at, []string{"spec"}), podTemplate.Get("spec")).
		WithAt([]string{"metadata", "name"}, a.object.At("metadata", "name"))

	request := a.request
	request.Object, request.OldObject, request.Namespace = holder.AsArrived(), nil, a.namespace
	inner := a.engine.newAdmission(a.ctx, request, authorship.Applied, &Result{})
	placed := placedEntry{entry: entry}
	if entry.Template.ForPods {
		placed.at = at
	}
	inner.named, inner.onlyNamed = []placedEntry{placed}, true
	// The template was the sandbox's own, so the sandbox's parameters won over those of its pod template.
	inner.paramsPaths = [][]string{slices.Concat(at, sandboxParamsPath), slices.Concat(at, paramsPath)}
	offered, err := inner.newPass(inner.object, nil).offered(inner.object, nil)
	if err != nil {
		return nil
	}
	return offered.At(at...)
}

// inheritedEntry returns the variant of a template that the object's pod template most likely got: that
// for the object's owner, that for the object or for Pods, or else that for any sandbox.
func (a *admission) inheritedEntry(name string) *catalog.Entry {
	top, sandboxes := a.catalog.Lookup(a.namespace, name), a.catalog.Settings().Sandboxes
	if top == nil {
		return nil
	}
	if owner, _ := kube.ControllerOf(a.object); sandboxes[owner] != nil && top.For(owner).Template.Target == owner {
		return top.For(owner)
	}
	entry := top.For(a.kind)
	for _, variant := range slices.Concat([]*catalog.Entry{entry}, entry.Variants()) {
		if kind := variant.Template.Target; kind == kube.Pod || sandboxes[kind] != nil {
			return variant
		}
	}
	return entry
}

// asInherited returns a copy of an offer in which each value's origin says that it is inherited.
func asInherited(offered *jsontree.Node) *jsontree.Node {
	return jsontree.Stamp(offered, func(path []string) *jsontree.Origin {
		var nearest *jsontree.Origin
		node := offered
		for _, key := range path {
			if at, err := strconv.Atoi(key); err == nil && node.Kind() == jsontree.Array {
				node = node.Items()[at]
			} else {
				node = node.Get(key)
			}
			nearest = cmp.Or(node.Origin(), nearest)
		}
		if nearest == nil {
			return nil
		}
		inherited := *nearest
		inherited.Inherited = true
		return &inherited
	})
}
