package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Loses reports whether a new version drops or changes a value of the stored object that may have
// come from a template. It needs no template, so it also works for a revision that is gone.
func Loses(stored, next *jsontree.Node, shape kube.Shape) bool {
	return lossFinder{}.inObject(stored, next, shape)
}

// MayLose is Loses, and also true for a change to a value that an override may have written. Its
// writer owns such a value, and only kubectl apply keeps a record that tells it from the writer's own.
func MayLose(stored, next *jsontree.Node, shape kube.Shape) bool {
	return lossFinder{countsDoubtful: true}.inObject(stored, next, shape)
}

type lossFinder struct{ countsDoubtful bool }

var lastAppliedPath = []string{"metadata", "annotations", kube.LastAppliedAnnotation}

func (f lossFinder) inObject(stored, next *jsontree.Node, shape kube.Shape) bool {
	// The record that kubectl apply keeps does not list itself, so it would pass for a template's value.
	before, after := content(stored.WithAt(lastAppliedPath, nil)), content(next.WithAt(lastAppliedPath, nil))
	return f.loses(before, after, shape, authorship.OwnershipOf(stored))
}

// isAdmissions reports whether a stored value counts as one that admission wrote.
func (f lossFinder) isAdmissions(stored *jsontree.Node, shape kube.Shape, owner authorship.Ownership) bool {
	if owner.IsOnlyApplied() {
		return !same(shape, stored, owner.LastApplied)
	}
	return !owner.IsOwned() || f.countsDoubtful
}

// content returns the part of an object that templates keep up: all but its status, its identity,
// its finalizers and Undercoat's own records.
func content(object *jsontree.Node) *jsontree.Node {
	metadata := object.Get("metadata")
	annotations := metadata.Get("annotations").With(v1alpha1.AppliedAnnotation, nil).With(v1alpha1.OverriddenAnnotation, nil)
	if annotations.Len() == 0 {
		annotations = nil
	}
	return object.With("status", nil).With("metadata", jsontree.NewObject().With("labels", metadata.Get("labels")).With("annotations", annotations))
}

// SameContent reports whether two versions are equal in all that templates keep up.
func SameContent(a, b *jsontree.Node, shape kube.Shape) bool {
	return same(shape, content(a), content(b))
}

func (f lossFinder) loses(stored, next *jsontree.Node, shape kube.Shape, owner authorship.Ownership) bool {
	shape = shape.Seeing(stored)
	switch {
	case same(shape, stored, next):
		return false
	case next.IsNull() && (owner.IsWhole() || !owner.IsOwned()):
		return true
	case stored.Kind() == jsontree.Object:
		inStored, inNext := fieldsOf(stored), fieldsOf(next)
		undoesRemoval := slices.ContainsFunc(next.Members(), func(member jsontree.Member) bool {
			at := shape.Field(member.Key)
			return inStored.get(member.Key) == nil && !at.Drops(member.Value) && owner.Field(member.Key, at, member.Value).IsOnlyApplied()
		})
		return undoesRemoval || slices.ContainsFunc(stored.Members(), func(member jsontree.Member) bool {
			at := shape.Field(member.Key)
			isDefault := same(at, member.Value, at.DefaultIn(stored)) && member.Value.IsScalar()
			return !isDefault && f.loses(member.Value, inNext.get(member.Key), at, owner.Field(member.Key, at, member.Value))
		})
	case stored.Kind() == jsontree.Array:
		if shape.List().Join == kube.Whole && next.Len() > stored.Len() {
			return f.isAdmissions(stored, shape, owner)
		}
		inNext, ownerOf := shape.Pair(stored, next), owner.Items(shape, stored)
		for i, item := range stored.Items() {
			if f.loses(item.Scratch(), inNext[i].Scratch(), shape.Item(), ownerOf(i)) {
				return true
			}
		}
		return bringsItemBack(stored, next, shape, owner)
	}
	return f.isAdmissions(stored, shape, owner)
}

// bringsItemBack reports whether the next list has an item that kubectl apply sent before, and that an
// override must have removed from the stored one.
func bringsItemBack(stored, next *jsontree.Node, shape kube.Shape, owner authorship.Ownership) bool {
	if owner.LastApplied == nil {
		return false
	}
	inStored := shape.Pair(next, stored)
	for i, applied := range shape.Pair(next, owner.LastApplied) {
		if applied != nil && inStored[i] == nil {
			return true
		}
	}
	return false
}
