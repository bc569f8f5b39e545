package generator

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// index finds the sets of a list that have a key, or a key and a value, so that a choice among many
// sets costs as little as among few.
type index struct {
	// entries are sorted, and each is a hash above a position. Two pairs with one hash only make a
	// search look at a set that does not fit.
	entries []uint64
	// complete is false for a list with too many values, which has no entries.
	complete bool
	// topKeys are the keys at the top of any set.
	topKeys []string
	// width is the sum of the sets' widths.
	width int
}

var seed = maphash.MakeSeed()

// sought is a key with a value, or with any value.
type sought struct {
	Pair
	anyValue bool
	// hash fills the upper half only.
	hash uint64
}

func seek(pair Pair, anyValue bool) sought {
	hash := maphash.String(seed, pair.Key)
	if !anyValue {
		hash = hash*31 + maphash.String(seed, pair.Value)
	}
	return sought{Pair: pair, anyValue: anyValue, hash: hash << 32}
}

// isIn reports whether any reading of the key gives the value. A set that is made from these values may
// hide the reading that lookup prefers.
func (s *sought) isIn(values *jsontree.Node) bool {
	_, found := lookupWhere(values.Get, s.Key, func(value string) bool { return s.anyValue || value == s.Value })
	return found
}

func newIndex(values []*jsontree.Node) *index {
	const mostEntries = 100_000
	var entries []uint64
	topKeys, width, weight := map[string]bool{}, 0, 0
	for i, set := range values {
		for _, member := range set.Members() {
			topKeys[member.Key] = true
		}
		width += max(1, set.Len())
		if weight > mostEntries {
			continue
		}
		flatten("", set, func(key, value string) {
			entries = append(entries, seek(Pair{key, value}, false).hash|uint64(i), seek(Pair{Key: key}, true).hash|uint64(i))
			weight += 1 + (len(key)+len(value))/64
		})
	}
	made := &index{topKeys: slices.Collect(maps.Keys(topKeys)), width: width, complete: weight <= mostEntries}
	if made.complete {
		made.entries = slices.Clone(entries) // The copy has no spare room.
		slices.Sort(made.entries)
	}
	return made
}

func (x *index) next(from int, s *sought, end int) int {
	at, _ := slices.BinarySearch(x.entries, s.hash|uint64(from))
	if at == len(x.entries) || x.entries[at]>>32 != s.hash>>32 {
		return end
	}
	return int(uint32(x.entries[at]))
}

// addIndexes indexes the lists of a sequence that requests are going to share.
func addIndexes(sets sequence, size *size) error {
	const smallest = 16
	var err error
	sets.eachList(func(l *list) {
		if l.index == nil && l.len() >= smallest && err == nil {
			l.index = newIndex(l.values)
			err = size.add(len(l.index.entries)*bytesPerPointer + len(l.index.topKeys)*bytesPerMember)
		}
	})
	return err
}

// topKeysOf returns the keys at the top of any set, and how many it had to look at.
func topKeysOf(sets sequence) (keys map[string]bool, looked int) {
	keys, seen := map[string]bool{}, map[*list]bool{}
	sets.eachList(func(l *list) {
		if seen[l] {
			return
		}
		seen[l] = true
		if l.index != nil {
			for _, key := range l.index.topKeys {
				keys[key] = true
			}
			looked += len(l.index.topKeys)
			return
		}
		for _, set := range l.values {
			for _, member := range set.Members() {
				keys[member.Key] = true
			}
			looked += set.Len()
		}
	})
	return keys, looked
}
