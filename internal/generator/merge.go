package generator

import (
	"encoding/binary"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// merge gives the first generator's sets, each overlaid by the later sets that have the same values
// for the keys.
func merge(keys []string, generators []generator) generator {
	return func(r run) (sequence, error) {
		all, err := each(generators, r)
		if err != nil {
			return nil, err
		}
		m := &merged{base: all[0], later: chainOf(all[1:])}
		if err := r.budget.Spend((m.base.len() + m.later.len()) * len(keys) / 4); err != nil {
			return nil, err
		}
		m.findGroups(keys, r.budget)
		if err := r.size.add(bytesPerSequence + len(m.groups)*bytesPerSequence + 3*(m.len()+m.later.len())*bytesPerPosition); err != nil {
			return nil, err
		}
		for i := range m.len() {
			if err := m.payFor(i, r); err != nil {
				return nil, err
			}
		}
		return m, r.budget.Spend(0) // This fails if appendMergeKey used up the budget.
	}
}

// merged is a sequence in which some sets lie under sets of another.
type merged struct {
	base, later sequence
	// groupOf has the group of each set of the base, and groupOfLater of each later one. The first group
	// is empty, and stands for none.
	groups                []group
	groupOf, groupOfLater []int32
	// made holds the sets that lie under so many others that making them again would be slow.
	made map[int]Set
}

func (m *merged) len() int { return len(m.groupOf) }

func (m *merged) at(i int) Set {
	if set, found := m.made[i]; found {
		return set
	}
	set := m.base.at(i)
	for _, over := range m.groups[m.groupOf[i]].later {
		set = set.under(m.later.at(int(over)))
	}
	return set
}

func (m *merged) get(i int, key string) *jsontree.Node {
	if set, found := m.made[i]; found {
		return set.Values.Get(key)
	}
	value := m.base.get(i, key)
	for _, over := range m.groups[m.groupOf[i]].later {
		value = overlayValue(value, m.later.get(int(over), key))
	}
	return value
}

func (m *merged) width(i int) int {
	if set, found := m.made[i]; found {
		return set.Values.Len()
	}
	width := m.base.width(i)
	for _, over := range m.groups[m.groupOf[i]].later {
		width += m.later.width(int(over))
	}
	return width
}

func (m *merged) eachList(visit func(*list)) {
	m.base.eachList(visit)
	m.later.eachList(visit)
}

func (m *merged) next(from int, s *sought) int {
	// A set can also have it from a later set that goes over it.
	first := m.base.next(from, s)
	for over, looked := 0, 0; first > from; over, looked = over+1, looked+1 {
		if over = m.later.next(over, s); over == m.later.len() {
			break
		}
		if looked == mostUnindexed {
			return from // So many later sets have it that one of the next few is likely to fit.
		}
		under := m.groups[m.groupOfLater[over]].base
		if at, _ := slices.BinarySearch(under, int32(from)); at < len(under) {
			first = min(first, int(under[at]))
		}
	}
	return first
}

// group is the positions of the sets that have one merge key.
type group struct{ base, later []int32 }

// findGroups finds the later sets that go over each set of the base.
func (m *merged) findGroups(keys []string, budget *compute.Budget) {
	m.groups, m.groupOf, m.groupOfLater = []group{{}}, make([]int32, m.base.len()), make([]int32, m.later.len())
	groupByKey := map[string]int32{}
	var key []byte
	var ok bool
	for i := range m.groupOfLater {
		if key, ok = appendMergeKey(key[:0], keys, lookupIn(m.later, i), budget); !ok {
			continue
		}
		at := groupByKey[string(key)]
		if at == 0 {
			at = int32(len(m.groups))
			groupByKey[string(key)], m.groups = at, append(m.groups, group{})
		}
		m.groupOfLater[i], m.groups[at].later = at, append(m.groups[at].later, int32(i))
	}
	for i := range m.groupOf {
		// A set that lacks a merge key gets an empty key, which no group has.
		key, _ = appendMergeKey(key[:0], keys, lookupIn(m.base, i), budget)
		if at := groupByKey[string(key)]; at > 0 {
			m.groupOf[i], m.groups[at].base = at, append(m.groups[at].base, int32(i))
		}
	}
}

// payFor makes one set under the budget, which bounds the time to make it again when it is asked for.
// It keeps the set only if its parts are much wider than the set itself.
func (m *merged) payFor(i int, r run) (err error) {
	later := m.groups[m.groupOf[i]].later
	if len(later) == 0 {
		return nil
	}
	const overlaysPerStep = 16
	set, left := m.base.at(i), r.budget.Left()
	set.Overlays = slices.Clone(set.Overlays)
	if err := r.budget.Spend(len(set.Overlays) / overlaysPerStep); err != nil {
		return err
	}
	for _, over := range later {
		upper := m.later.at(int(over))
		if set.Values, err = overlay(set.Values, upper.Values, false, r.budget); err != nil {
			return err
		}
		if err := r.budget.Spend(len(upper.Overlays) / overlaysPerStep); err != nil {
			return err
		}
		set.Overlays = append(set.Overlays, upper.Overlays...)
	}
	const slack = 8
	if m.width(i) <= 2*set.Values.Len()+slack {
		return nil
	}
	if m.made == nil {
		m.made = map[int]Set{}
	}
	m.made[i] = set
	// Each step of an overlay may have made a nested map, or four members of one.
	steps := left - r.budget.Left()
	return r.size.add(bytesPerSequence + len(set.Overlays)*bytesPerPointer + set.Values.Len()*bytesPerMember + steps*bytesPerNode)
}

// appendMergeKey appends bytes that are equal for sets with equal values for the names. It returns
// no bytes and false if the set lacks one of them, or if the budget runs out.
func appendMergeKey(key []byte, names []string, lookup func(string) (string, bool), budget *compute.Budget) ([]byte, bool) {
	for _, name := range names {
		value, found := lookup(name)
		if !found || budget.Spend(len(value)/32) != nil {
			return key[:0], false
		}
		key = append(binary.AppendUvarint(key, uint64(len(value))), value...)
	}
	return key, true
}
