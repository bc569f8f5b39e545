package conflict

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// scope is what a rule sees, and where it reports.
type scope struct {
	// self is the map that the rule is for, and shape is its position.
	self  ref
	shape kube.Shape
	// parent is the map that holds self, and metadata is the parent's.
	parent, metadata ref
	// containers holds a pod spec's containers. The first initCount are init containers, and the
	// ephemeral ones come last.
	containers []ref
	initCount  int

	resolver   *resolver
	key        string // the key of self in parent
	parentPath kube.Path

	// minRank is the lowest rank that may lose a value in this run of a rule.
	minRank int
	found   findings
}

// findings are the outcome of one run of one rule.
type findings struct {
	any bool
	// topRank is the highest rank that loses a value.
	topRank int
	// losers and lost hold the values that go, and are filled only in a run with paths.
	losers []kube.Path
	lost   map[string]bool
	// others holds the values that those conflict with, and ranks the rank of each reported conflict.
	others []kube.Path
	ranks  []int
}

const anyRank = math.MinInt

// nextRule returns the first rule under which a value of the highest rank loses, and that rank.
// It returns nil if there is no conflict. Working down from the highest rank means that no value
// gives way to one that goes too.
func (s *scope) nextRule(parent *jsontree.Node, rules []rule) (next rule, rank int) {
	s.read(ref{node: parent})
	for _, candidate := range rules {
		if found := s.run(candidate, anyRank); found.any && (next == nil || found.topRank > rank) {
			next, rank = candidate, found.topRank
		}
	}
	return next, rank
}

// enforce removes the values of at least this rank that lose under a rule, until the rule finds no
// more. It returns what is left of parent.
func (s *scope) enforce(parent *jsontree.Node, broken rule, minRank int) *jsontree.Node {
	for {
		s.read(ref{node: parent, path: kube.Path{}})
		if parent = without(parent, s.run(broken, minRank).losers); parent == nil {
			return nil
		}
		s.read(ref{node: parent})
		if !s.run(broken, minRank).any {
			return parent
		}
	}
}

// read points the scope at a version of the parent. Its values have paths if parent has one.
func (s *scope) read(parent ref) {
	s.parent, s.self, s.metadata = parent, parent.at(s.key), parent.at("metadata")
	inits, ordinary, ephemeral := s.self.at("initContainers"), s.self.at("containers"), s.self.at("ephemeralContainers")
	s.initCount = len(inits.node.Items())
	s.containers = slices.Grow(s.containers[:0], s.initCount+ordinary.node.Len()+ephemeral.node.Len())
	for _, list := range []ref{inits, ordinary, ephemeral} {
		s.containers = slices.AppendSeq(s.containers, list.items())
	}
}

func (s *scope) run(r rule, minRank int) *findings {
	s.minRank, s.found = minRank, findings{topRank: anyRank}
	r.check(s)
	return &s.found
}

// noWarning is the reason for leaving out a value that was only ever meant to fill in.
const noWarning = ""

// conflict reports values that cannot all stay. That of the lowest template goes, and of several
// from one template, the first. If none is a template's, nothing happens.
func (s *scope) conflict(reason string, values ...ref) {
	loser, rank := s.lowestRanked(values)
	if loser < 0 || rank < s.minRank {
		return
	}
	s.found.any, s.found.topRank = true, max(s.found.topRank, rank)

	gone := values[loser]
	if gone.path == nil {
		return
	}
	for i, value := range values {
		if i != loser && value.node.IsTouched() {
			s.found.others = append(s.found.others, value.path)
		}
	}
	// The conflict is settled already if one of its values has lost another in this run.
	if slices.ContainsFunc(values, func(value ref) bool { return s.found.lost[positionOf(value.path)] }) {
		return
	}
	if s.found.lost == nil {
		s.found.lost = map[string]bool{}
	}
	s.found.lost[positionOf(gone.path)] = true
	s.found.losers = append(s.found.losers, gone.path)

	if reason == noWarning {
		return
	}
	if stays := winner(values, loser); stays.node != nil {
		reason += " (" + describe(stays, gone.path) + ")"
	}
	s.found.ranks = append(s.found.ranks, rank)
	s.resolver.conflicts = append(s.resolver.conflicts, Conflict{
		Template: gone.node.Origin().Template,
		Path:     slices.Concat(s.parentPath, gone.path).String(),
		Reason:   reason,
	})
}

// lowestRanked returns the index and the rank of the lowest template's value. The index is -1 if
// no value is a template's.
func (s *scope) lowestRanked(values []ref) (index, lowest int) {
	index = -1
	for i, value := range values {
		if !value.node.IsFromTemplate() {
			continue
		}
		if rank := s.resolver.rank(value.node.Origin()); index < 0 || rank < lowest {
			index, lowest = i, rank
		}
	}
	return index, lowest
}

// unique reports each item that has the key of an earlier one. It skips the items whose key is "".
func (s *scope) unique(reason string, items iter.Seq[ref], keyOf func(ref) string) {
	seen := map[string]ref{}
	for item := range items {
		key := keyOf(item)
		if key == "" {
			continue
		}
		if first, taken := seen[key]; taken {
			s.conflict(reason, item, first)
		} else {
			seen[key] = item
		}
	}
}

// winner picks the value that the warning names as the cause, and prefers one of the object's.
func winner(values []ref, loser int) (picked ref) {
	for i, value := range values {
		if i == loser || value.node.IsNull() {
			continue
		}
		if picked.node == nil || picked.node.IsFromTemplate() && !value.node.IsFromTemplate() {
			picked = value
		}
	}
	return picked
}

// describe says where a value is and what it is. To keep the warning short, it leaves out the list
// item, such as a container, that the value shares with the path beside.
func describe(value ref, beside kube.Path) string {
	path := value.path
	for i, step := range path[:len(path)-1] {
		if i >= len(beside) || step.Key != beside[i].Key || step.Index != beside[i].Index {
			break
		}
		if step.Item != nil {
			path = value.path[i+1:]
		}
	}
	if !value.node.IsScalar() {
		return path.String() + " is set"
	}
	return path.String() + " is " + value.node.Text()
}

// positionOf returns text that differs for any two positions. Path.String does not, since two
// items may have one name.
func positionOf(path kube.Path) string {
	var text strings.Builder
	for _, step := range path {
		text.WriteString("/" + jsontree.EscapeKey(step.Key) + strconv.Itoa(step.Index))
	}
	return text.String()
}
