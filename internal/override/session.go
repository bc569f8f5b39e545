package override

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Session is what the entries that run on one object share. It belongs to one goroutine.
//
// Many templates may each add to the same map or list. So that each does not read and copy what all
// the others have added, the session keeps an index of a long one, and hands it on to the next version.
// An index appends to its own slice, of which each version holds the part that there was in its time.
type Session struct {
	// Room is how many bytes the entries may still reach and write.
	Room int
	// IsMetered is set while a BaseTemplate's entries run, which pay more for reading a list.
	IsMetered bool
	// Request is needed only by a manifest that computes values or replaces lists.
	Request Request
	// Decide is needed only for entries that have a where.
	Decide Decide

	maps  map[*jsontree.Node]*mapIndex
	lists map[*jsontree.Node]*listIndex
	// visits counts how often each long map or list has been reached without an index, in any version.
	visits map[*jsontree.Node]int
}

// longFrom is the length from which a map or list is worth an index. A pod spec has fewer keys.
const longFrom = 48

type mapIndex struct {
	members   []jsontree.Member
	positions map[string]int
}

type listIndex struct {
	rule        kube.ListRule
	items       []*jsontree.Node
	byKey       map[string][]*jsontree.Node
	origins     map[*jsontree.Origin]bool
	tolerations kube.TolerationIndex
}

// payForReading charges a metered entry for looking inside each item of a list, so that what it pays
// follows the time. Others pay only the byte for each item that reaching the list costs.
func (s *Session) payForReading(list *jsontree.Node) {
	const perItem, bytesReadForOne = 8, 4
	if s.IsMetered {
		s.Room -= perItem*list.Len() + list.Size()/bytesReadForOne
	}
}

// needsIndex reports whether a map or list that has no index should get one. Making an index costs as
// much as several searches, and any edit but an addition loses it, so only every so many visits make one.
func (s *Session) needsIndex(node *jsontree.Node) bool {
	const visitsForAnIndex = 8
	if node.Len() < longFrom {
		return false
	}
	if s.visits == nil {
		s.visits, s.maps, s.lists = map[*jsontree.Node]int{}, map[*jsontree.Node]*mapIndex{}, map[*jsontree.Node]*listIndex{}
	}
	s.visits[node.Base()]++
	return s.visits[node.Base()]%visitsForAnIndex == 0
}

// get is Node.Get.
func (s *Session) get(node *jsontree.Node, key string) *jsontree.Node {
	index := s.indexOfMap(node)
	if index == nil {
		return node.Get(key)
	}
	if at, found := index.positions[key]; found {
		return index.members[at].Value
	}
	return nil
}

// with is Node.With.
func (s *Session) with(node *jsontree.Node, key string, value *jsontree.Node) *jsontree.Node {
	index := s.maps[node]
	if index == nil || value == nil {
		return node.With(key, value)
	}
	if at, found := index.positions[key]; found {
		// Earlier versions share the slice, and must keep their value.
		index.members = slices.Clone(index.members)
		index.members[at].Value = value
	} else {
		index.positions[key] = len(index.members)
		index.members = append(index.members, jsontree.Member{Key: key, Value: value})
	}
	next := node.WithMembers(slices.Clip(index.members))
	delete(s.maps, node)
	s.maps[next] = index
	return next
}

// indexOfMap returns nil for a map that needs no index.
func (s *Session) indexOfMap(node *jsontree.Node) *mapIndex {
	if index := s.maps[node]; index != nil || !s.needsIndex(node) {
		return index
	}
	index := &mapIndex{members: slices.Clip(node.Members()), positions: make(map[string]int, node.Len())}
	for at, member := range slices.Backward(node.Members()) {
		index.positions[member.Key] = at
	}
	s.maps[node] = index
	return index
}

// indexOfList returns nil for a list that needs no index, or whose items have no key.
func (s *Session) indexOfList(list *jsontree.Node, rule kube.ListRule) *listIndex {
	// An operation can write one value at two places, where the keys may differ.
	if index := s.lists[list]; index != nil && slices.Equal(index.rule.Keys, rule.Keys) {
		return index
	}
	if len(rule.Keys) == 0 || !s.needsIndex(list) {
		return nil
	}
	index := &listIndex{rule: rule, byKey: map[string][]*jsontree.Node{}, origins: map[*jsontree.Origin]bool{}}
	for _, item := range list.Items() {
		index.add(item)
	}
	s.lists[list] = index
	return index
}

// appendItem returns the next version of a list that has an index.
func (s *Session) appendItem(list, item *jsontree.Node) *jsontree.Node {
	index := s.lists[list]
	index.add(item)
	next := list.WithItems(slices.Clip(index.items))
	delete(s.lists, list)
	s.lists[next] = index
	return next
}

func (x *listIndex) add(item *jsontree.Node) {
	key := x.rule.KeyOf(item)
	x.items, x.byKey[key], x.origins[item.Origin()] = append(x.items, item), append(x.byKey[key], item), true
	if x.rule.Tolerations {
		x.tolerations.Extend(x.items)
	}
}
