package kube

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Pair returns, for each item of a list at this position, its counterpart in another version of the
// list, or nil. Items pair by key, and the second of one key with the second. In a list that is taken
// whole they pair by position, and only if both versions have the same length.
func (s Shape) Pair(list, other *jsontree.Node) []*jsontree.Node {
	items, others := list.Items(), other.Items()
	paired := make([]*jsontree.Node, len(items))
	rule := s.List()
	if rule.Join == Whole || list == other {
		if len(others) == len(items) {
			copy(paired, others)
		}
		return paired
	}
	// Two versions mostly start with the same keys, and an edit shares the items after its last change.
	start := 0
	for ; start < min(len(items), len(others)) && rule.KeyOf(items[start]) == rule.KeyOf(others[start]); start++ {
		paired[start] = others[start]
	}
	items, others = items[start:], others[start:]
	for len(items) > 0 && len(others) > 0 && items[len(items)-1] == others[len(others)-1] {
		paired[start+len(items)-1] = others[len(others)-1]
		items, others = items[:len(items)-1], others[:len(others)-1]
	}
	pairByKey(paired[start:], items, others, rule)
	return paired
}

func pairByKey(paired, items, others []*jsontree.Node, rule ListRule) {
	if len(items) == 0 || len(others) == 0 {
		return
	}
	// firstOf holds the first unpaired position of each key, and next links it to the following one.
	// Lists can have 100,000 items, for which a slice for each key would take several times the memory.
	const none = -1
	firstOf, next := make(map[string]int32, len(others)), make([]int32, len(others))
	for at, item := range slices.Backward(others) {
		key := rule.KeyOf(item)
		next[at] = none
		if later, found := firstOf[key]; found {
			next[at] = later
		}
		firstOf[key] = int32(at)
	}
	for i, item := range items {
		key := rule.KeyOf(item)
		if at, found := firstOf[key]; found && at != none {
			paired[i], firstOf[key] = others[at], next[at]
		}
	}
}
