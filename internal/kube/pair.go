package kube

import "github.com/undercoat-dev/undercoat/internal/jsontree"

// Pair returns, for each item of a list at this position, its counterpart in another version of the
// list, or nil. Items pair by key, and the second of one key with the second. In a list that is taken
// whole they pair by position, and only if both versions have the same length.
func (s Shape) Pair(list, other *jsontree.Node) []*jsontree.Node {
	paired := make([]*jsontree.Node, len(list.Items()))
	rule := s.List()
	if rule.Join == Whole {
		if len(other.Items()) == len(paired) {
			copy(paired, other.Items())
		}
		return paired
	}
	if len(paired) == 0 {
		return nil
	}
	byKey := make(map[string][]*jsontree.Node, len(other.Items()))
	for _, item := range other.Items() {
		key := rule.KeyOf(item)
		byKey[key] = append(byKey[key], item)
	}
	for i, item := range list.Items() {
		key := rule.KeyOf(item)
		if candidates := byKey[key]; len(candidates) > 0 {
			paired[i], byKey[key] = candidates[0], candidates[1:]
		}
	}
	return paired
}
