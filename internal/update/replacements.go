package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Replacement is a value that differs between two versions of an object. Either side may be absent.
type Replacement struct {
	Path          kube.Path
	Before, After *jsontree.Node
	// IsWritten says that Before is there, and is not the API server's default.
	IsWritten bool
}

// Replacements lists the differences between two versions, field by field and item by item.
func Replacements(before, after *jsontree.Node, shape kube.Shape) []Replacement {
	return appendReplacements(nil, Replacement{Before: before, After: after, IsWritten: true}, shape)
}

func appendReplacements(all []Replacement, r Replacement, shape kube.Shape) []Replacement {
	shape = seeing(shape, r.Before, r.After)
	if same(shape, r.Before, r.After) {
		return all
	}
	if r.After.Kind() == jsontree.Object && allAre(jsontree.Object, r.Before) && (r.Before != nil || r.After.Len() > 0) {
		before, after := fieldsOf(r.Before), fieldsOf(r.After)
		for _, key := range keysOf(r.After, r.Before) {
			at, value := shape.Field(key), before.get(key)
			isWritten := !at.Drops(value) && !same(at, value, at.DefaultIn(r.Before))
			all = appendReplacements(all, Replacement{Path: r.Path.With(key), Before: value, After: after.get(key), IsWritten: isWritten}, at)
		}
		return all
	}
	hasPairedItems := shape.List().Join != kube.Whole || r.Before.Len() == r.After.Len()
	if r.After.Kind() != jsontree.Array || !allAre(jsontree.Array, r.Before) || !hasPairedItems {
		return append(all, r)
	}
	union := unionOf(shape, r.After, r.Before)
	before, after := shape.Pair(union, r.Before), shape.Pair(union, r.After)
	for i, item := range union.Items() {
		beneath := Replacement{Path: append(slices.Clip(r.Path), kube.Step{Item: item, Index: i}), Before: before[i], After: after[i], IsWritten: before[i] != nil}
		if before[i] == nil {
			all = append(all, beneath)
		} else {
			all = appendReplacements(all, beneath, shape.Item())
		}
	}
	return all
}
