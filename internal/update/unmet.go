package update

import (
	"cmp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Unmet is a template's value in whose place the object has another.
type Unmet struct {
	Path   kube.Path
	Origin *jsontree.Origin
}

// FindUnmet compares what templates offer at a path with what the result has there. A value that the
// result merely lacks was left out for a reason, and an override's is never kept out, so neither counts.
func FindUnmet(path kube.Path, offered, result *jsontree.Node, shape kube.Shape) []Unmet {
	return appendUnmet(nil, Unmet{Path: path}, offered, result, shape)
}

func appendUnmet(all []Unmet, here Unmet, offered, result *jsontree.Node, shape kube.Shape) []Unmet {
	shape, here.Origin = seeing(shape, result, offered), cmp.Or(offered.Origin(), here.Origin)
	if offered.IsNull() || result.IsNull() || same(shape, offered, result) {
		return all
	}
	hasOtherChoice := slices.ContainsFunc(shape.Alternatives(), func(key string) bool { return offered.Get(key) != nil && result.Get(key) == nil })
	switch {
	case allAre(jsontree.Object, offered, result) && !hasOtherChoice:
		inResult := fieldsOf(result)
		for _, member := range offered.Members() {
			all = appendUnmet(all, Unmet{here.Path.With(member.Key), here.Origin}, member.Value, inResult.get(member.Key), shape.Field(member.Key))
		}
	case allAre(jsontree.Array, offered, result) && shape.List().Join != kube.Whole:
		for i, item := range shape.Pair(result, offered) {
			step := kube.Step{Item: result.Items()[i], Index: i}
			all = appendUnmet(all, Unmet{append(slices.Clip(here.Path), step), here.Origin}, item, step.Item, shape.Item())
		}
	case here.Origin != nil && !here.Origin.Override:
		all = append(all, here)
	}
	return all
}

// GivesAgain reports whether a template has filled in a value of the result at a place where the stored
// object has one, so that the write must have lacked it.
func GivesAgain(stored, result *jsontree.Node, shape kube.Shape) bool {
	if stored.IsNull() || !result.IsTouched() {
		return false
	}
	if origin := result.Origin(); origin != nil {
		return !origin.Override
	}
	shape = seeing(shape, stored, result)
	if result.Kind() == jsontree.Array {
		for i, item := range shape.Pair(result, stored) {
			if GivesAgain(item, result.Items()[i], shape.Item()) {
				return true
			}
		}
		return false
	}
	inStored := fieldsOf(stored)
	return slices.ContainsFunc(result.Members(), func(member jsontree.Member) bool {
		return GivesAgain(inStored.get(member.Key), member.Value, shape.Field(member.Key))
	})
}
