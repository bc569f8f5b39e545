package conflict

import (
	"cmp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// firstShortcut is the turn at which enforceAllAtOnce is first tried. Each rank with a conflict takes a
// turn that reads the whole map, so turns alone would cost the square of the templates.
const firstShortcut = 8

// enforceAllAtOnce removes every value that loses under any rule, and returns what is left of parent.
// That is what the turns would come to if no conflict bears on another, and none follows from a
// removal. Otherwise it reports nothing and returns nil.
func (s *scope) enforceAllAtOnce(parent *jsontree.Node, rules []rule) *jsontree.Node {
	earlier := len(s.resolver.conflicts)
	s.read(ref{node: parent, path: kube.Path{}})
	found := *s.run(ruleFunc(func(s *scope) {
		for _, r := range rules {
			r.check(s)
		}
	}), anyRank)
	reported := slices.Clone(s.resolver.conflicts[earlier:])
	s.resolver.conflicts = s.resolver.conflicts[:earlier]
	if !found.areIndependent() {
		return nil
	}
	resolved := without(parent, found.losers)
	if resolved == nil {
		return nil
	}
	if next, _ := s.nextRule(resolved, rules); next != nil {
		return nil
	}

	// The turns report the highest rank first.
	order := make([]int, len(reported))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(found.ranks[b], found.ranks[a]) })
	for _, i := range order {
		s.resolver.conflicts = append(s.resolver.conflicts, reported[i])
	}
	return resolved
}

// areIndependent reports whether each value that goes lies apart from the others that go, and from all
// that any of them conflicts with.
func (f *findings) areIndependent() bool {
	holdsLoser := map[string]bool{}
	for _, path := range f.losers {
		for length := range len(path) {
			around := positionOf(path[:length])
			if holdsLoser[around] = true; f.lost[around] {
				return false
			}
		}
	}
	for _, path := range f.others {
		for length := range len(path) + 1 {
			if f.lost[positionOf(path[:length])] {
				return false
			}
		}
		if holdsLoser[positionOf(path)] {
			return false
		}
	}
	return true
}
