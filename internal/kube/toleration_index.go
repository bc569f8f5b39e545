package kube

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// TolerationIndex finds the tolerations of a list that cover another, without a look at each. The
// zero value is that of an empty list.
type TolerationIndex struct {
	entries []*jsontree.Node
	// positions is nil while the list is short.
	positions map[tolerated][]int
}

// tolerated is the taints that a toleration can match, whatever their effect.
type tolerated struct {
	key, value string
	anyValue   bool
}

// fewTolerations is how many are quicker to look through than to index.
const fewTolerations = 8

// IndexTolerations returns the index of a list's entries.
func IndexTolerations(entries []*jsontree.Node) TolerationIndex {
	var x TolerationIndex
	x.Extend(entries)
	return x
}

// Extend takes the whole list again, after entries have been appended to it.
func (x *TolerationIndex) Extend(entries []*jsontree.Node) {
	indexed := len(x.entries)
	if x.entries = entries; len(entries) <= fewTolerations {
		return
	}
	if x.positions == nil {
		x.positions, indexed = map[tolerated][]int{}, 0
	}
	for at := indexed; at < len(entries); at++ {
		taints := tolerated{key: entries[at].TextOf("key"), anyValue: entries[at].TextOf("operator") == "Exists"}
		if !taints.anyValue {
			taints.value = entries[at].TextOf("value")
		}
		x.positions[taints] = append(x.positions[taints], at)
	}
}

// AlwaysCovers is [AlwaysTolerated] for the indexed list.
func (x *TolerationIndex) AlwaysCovers(narrow *jsontree.Node) bool {
	return x.Covers(narrow, func(at int) bool { return x.entries[at].Get("tolerationSeconds").IsNull() })
}

// Covers reports whether an entry at a position that counts covers narrow, by [TolerationCovers].
func (x *TolerationIndex) Covers(narrow *jsontree.Node, counts func(at int) bool) bool {
	covers := func(at int) bool { return TolerationCovers(x.entries[at], narrow) && counts(at) }
	if x.positions == nil {
		for at := range x.entries {
			if covers(at) {
				return true
			}
		}
		return false
	}
	key := narrow.TextOf("key")
	candidates := []tolerated{{key: key, value: narrow.TextOf("value")}, {key: key, anyValue: true}, {anyValue: true}}
	return slices.ContainsFunc(candidates, func(taints tolerated) bool { return slices.ContainsFunc(x.positions[taints], covers) })
}
