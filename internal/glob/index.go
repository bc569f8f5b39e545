package glob

import (
	"slices"
	"strings"
)

// Index tests many lists at once, each known by its position. A name is held only against the globs
// that start or end as it does. A nil index has only empty lists.
type Index struct {
	// hasIncluded says of each list whether a name must match a glob to be selected.
	hasIncluded        []bool
	included, excluded table
}

// NewIndex returns nil if all lists are empty.
func NewIndex(lists []List) *Index {
	if !slices.ContainsFunc(lists, func(list List) bool { return !list.IsEmpty() }) {
		return nil
	}
	x := &Index{hasIncluded: make([]bool, len(lists))}
	for at, list := range lists {
		x.hasIncluded[at] = len(list.Included) > 0
		for _, glob := range list.Included {
			x.included.add(member{glob: glob, list: at})
		}
		for _, glob := range list.Excluded {
			x.excluded.add(member{glob: glob, list: at})
		}
	}
	return x
}

// CountUnmet adds one to the counter of each list that does not select the name.
func (x *Index) CountUnmet(counters []int32, name string) {
	if x == nil {
		return
	}
	name = shorten(name)
	// Up to this many lists, the answers stay on the stack.
	const usual = 1024
	isUnmet := append(make([]bool, 0, usual), x.hasIncluded...)
	x.included.mark(isUnmet, name, false)
	x.excluded.mark(isUnmet, name, true)
	for at, unmet := range isUnmet {
		if unmet {
			counters[at]++
		}
	}
}

// member is one glob, with the position of its list.
type member struct {
	glob string
	list int
}

// table files each glob under the plain text at its start or at its end, whichever is longer.
type table struct{ byStart, byEnd shelf }

type shelf struct {
	members map[string][]member
	// lengths are those of the keys, sorted, each once.
	lengths []int
}

func (t *table) add(m member) {
	start, end := m.glob, ""
	if first := strings.IndexAny(m.glob, wildcards); first >= 0 {
		start, end = m.glob[:first], m.glob[strings.LastIndexAny(m.glob, wildcards)+1:]
	}
	if len(start) >= len(end) {
		t.byStart.add(start, m)
	} else {
		t.byEnd.add(end, m)
	}
}

func (s *shelf) add(key string, m member) {
	if s.members == nil {
		s.members = map[string][]member{}
	}
	s.members[key] = append(s.members[key], m)
	if at, known := slices.BinarySearch(s.lengths, len(key)); !known {
		s.lengths = slices.Insert(s.lengths, at, len(key))
	}
}

// mark sets the answer of each list that has a glob which matches the name.
func (t *table) mark(answers []bool, name string, answer bool) {
	try := func(members []member) {
		for _, m := range members {
			if answers[m.list] != answer && matches(m.glob, name) {
				answers[m.list] = answer
			}
		}
	}
	for _, length := range t.byStart.lengths {
		if length <= len(name) {
			try(t.byStart.members[name[:length]])
		}
	}
	for _, length := range t.byEnd.lengths {
		if length <= len(name) {
			try(t.byEnd.members[name[len(name)-length:]])
		}
	}
}
