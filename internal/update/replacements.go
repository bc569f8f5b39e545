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
	if !editsSomethingLong(r.Before, r.After) && same(shape, r.Before, r.After) {
		return all
	}
	if r.Before.Len() >= long && keepsPositions(r.Before, r.After, shape) {
		return appendByPosition(all, r, shape)
	}
	if r.After.Kind() == jsontree.Object && allAre(jsontree.Object, r.Before) && (r.Before != nil || r.After.Len() > 0) {
		before, after := fieldsOf(r.Before), fieldsOf(r.After)
		for _, key := range keysOf(r.After, r.Before) {
			all = appendMember(all, r, shape, key, before.get(key), after.get(key))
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
		all = appendItem(all, r, shape, kube.Step{Item: item, Index: i}, before[i], after[i])
	}
	return all
}

func appendMember(all []Replacement, parent Replacement, shape kube.Shape, key string, before, after *jsontree.Node) []Replacement {
	if before == after {
		return all
	}
	at := shape.Field(key)
	isWritten := !at.Drops(before) && !same(at, before, at.DefaultIn(parent.Before))
	return appendReplacements(all, Replacement{Path: parent.Path.With(key), Before: before, After: after, IsWritten: isWritten}, at)
}

func appendItem(all []Replacement, list Replacement, shape kube.Shape, step kube.Step, before, after *jsontree.Node) []Replacement {
	if before == after {
		return all
	}
	item := Replacement{Path: append(slices.Clip(list.Path), step), Before: before, After: after, IsWritten: before != nil}
	if before == nil {
		return append(all, item)
	}
	return appendReplacements(all, item, shape.Item())
}

// The rest of this file is a shortcut. Each template's overrides are compared on their own, and where
// many write to one map or list, each must not pay for an index of all that the others wrote.

// long is the length from which the shortcut pays.
const long = 48

// editsSomethingLong reports whether after is an edit of before that reaches into a long map or list.
// It is then quicker to look for the differences than to ask first whether there are any.
func editsSomethingLong(before, after *jsontree.Node) bool {
	if before == after || before.IsScalar() || before.Base() != after.Base() {
		return false
	}
	if before.Len() >= long {
		return true
	}
	for _, member := range before.Members() {
		if editsSomethingLong(member.Value, after.Get(member.Key)) {
			return true
		}
	}
	for i, item := range before.Items()[:min(len(before.Items()), len(after.Items()))] {
		if editsSomethingLong(item, after.Items()[i]) {
			return true
		}
	}
	return false
}

// keepsPositions reports whether after starts with all the keys of before, in their order.
func keepsPositions(before, after *jsontree.Node, shape kube.Shape) bool {
	if before.Kind() != after.Kind() || after.Len() < before.Len() {
		return false
	}
	if before.Kind() == jsontree.Object {
		return slices.EqualFunc(before.Members(), after.Members()[:before.Len()], func(a, b jsontree.Member) bool { return a.Key == b.Key })
	}
	rule := shape.List()
	return rule.Join != kube.Whole && slices.EqualFunc(before.Items(), after.Items()[:before.Len()], func(a, b *jsontree.Node) bool {
		return a == b || rule.KeyOf(a) == rule.KeyOf(b)
	})
}

// appendByPosition is appendReplacements for a map or list that keeps its positions.
func appendByPosition(all []Replacement, r Replacement, shape kube.Shape) []Replacement {
	members, items := r.Before.Members(), r.Before.Items()
	for i, member := range r.After.Members() {
		if i >= len(members) {
			all = appendMember(all, r, shape, member.Key, nil, member.Value)
		} else if members[i].Value != member.Value {
			all = appendMember(all, r, shape, member.Key, members[i].Value, member.Value)
		}
	}
	for i, item := range r.After.Items() {
		if i >= len(items) {
			all = appendItem(all, r, shape, kube.Step{Item: item, Index: i}, nil, item)
		} else if items[i] != item {
			all = appendItem(all, r, shape, kube.Step{Item: item, Index: i}, items[i], item)
		}
	}
	return all
}
