package mutate

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// This file holds what an object knows of the pod template that it was made from.
//
// A stamp follows the pod template: agent-sandbox copies a newer one to Pods that still run the old
// spec. So a new object takes the stamp's items into its own applied annotation, where they stay. They
// come first there, and the inherited annotation repeats them, which lets both the engine and the API
// server's match conditions leave them out. They are only a record, and never make a template apply.

const (
	// maxInherited and maxRevisionLength keep a stamp from making the applied annotation too long for
	// the match conditions to look through.
	maxInherited      = 50
	maxRevisionLength = 32
)

var inheritedPath = []string{"metadata", "annotations", v1alpha1.InheritedAnnotation}

// parseInherited reads a stamp or an inherited annotation, and skips what cannot be an item of ours.
func parseInherited(text string) []appliedItem {
	var items []appliedItem
	for text := range strings.SplitSeq(text, ",") {
		name, revision, _ := strings.Cut(strings.TrimSpace(text), "@")
		isItem := name != "" && len(name) <= maxNameLength && revision != "" && len(revision) <= maxRevisionLength
		if isItem && len(items) < maxInherited {
			items = append(items, appliedItem{name: name, revision: revision})
		}
	}
	return withoutRepeats(items)
}

// inheritedOf returns the items that an object has inherited.
func inheritedOf(object *jsontree.Node) []appliedItem {
	return parseInherited(object.At(inheritedPath...).Text())
}

// toInherit returns the items that a new Pod or sandbox takes from its stamp.
func (a *admission) toInherit() []appliedItem {
	// A preview's Pod goes back into its pod template, which inherits nothing.
	if a.kind != kube.Pod && a.podTemplateAt == nil || a.arrival == authorship.FromWorkload {
		return nil
	}
	// An object that has been here before keeps what it took then.
	if inherited := inheritedOf(a.object); len(inherited) > 0 {
		return inherited
	}
	return parseInherited(a.stampOf(a.object).Text())
}

// stampOf returns the stamp of a Pod, or that of a sandbox's pod template.
func (a *admission) stampOf(object *jsontree.Node) *jsontree.Node {
	return object.At(a.podTemplateAt...).At(stampPath...)
}

// withApplied writes the applied and the inherited annotation. A template that the object got itself
// is never inherited, so no stamp can take it out of the object's updates.
func (a *admission) withApplied(object *jsontree.Node, inherited, own []appliedItem) *jsontree.Node {
	inherited = withoutNamesOf(inherited, own)
	object = withText(object, a.object, appliedPath, joinItems(slices.Concat(inherited, own)))
	return withText(object, a.object, inheritedPath, joinItems(inherited))
}

func withoutNamesOf(items, others []appliedItem) []appliedItem {
	if len(items) == 0 {
		return nil
	}
	list := newAppliedList(others)
	return slices.DeleteFunc(slices.Clone(items), func(item appliedItem) bool { return list.hasName(item.name) })
}

// withoutInherited returns an object as it would be if it had not inherited these items.
func withoutInherited(object *jsontree.Node, inherited []appliedItem) *jsontree.Node {
	if len(inherited) == 0 && object.At(inheritedPath...) == nil {
		return object
	}
	own := newAppliedList(inherited).missing(parseApplied(object).items)
	return withText(withText(object, nil, inheritedPath, ""), object, appliedPath, joinItems(own))
}

// withText sets an annotation, and uses the node of the object as it arrived if that has the same
// text. An empty text removes the annotation, and the annotations too if it was the last.
func withText(object, arrived *jsontree.Node, path []string, text string) *jsontree.Node {
	if text != "" {
		value := arrived.At(path...)
		if value.Text() != text {
			value = jsontree.NewString(text)
		}
		return object.WithAt(path, value)
	}
	if object.At(path...) == nil {
		return object
	}
	object = object.WithAt(path, nil)
	for _, parent := range [][]string{path[:len(path)-1], path[:len(path)-2]} {
		if object.At(parent...).Len() == 0 {
			object = object.WithAt(parent, nil)
		}
	}
	return object
}
