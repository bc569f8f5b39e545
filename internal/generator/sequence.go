package generator

import (
	"cmp"
	"slices"
	"sort"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// sequence is parameter sets in order. Only a list holds its sets. The others keep the sequences that
// they were made from and make a set when it is asked for, so a matrix of two lists of 100 holds 200
// values and not 10,000 sets. Requests share a sequence, and no method writes to it.
type sequence interface {
	len() int
	// at makes the set at a position.
	at(i int) Set
	// get returns what at(i).Values has for a top-level key, without making the set.
	get(i int, key string) *jsontree.Node
	// width is how many top-level keys get may have to look at.
	width(i int) int
	// next returns the first position, from this one on, whose set may have what is sought, or len().
	// It skips no set that has it, and may stop at one that does not.
	next(from int, s *sought) int
	// eachList visits the lists that the sets are made from.
	eachList(visit func(*list))
}

// mostUnindexed is how many sets or parts one call of next looks at where no index can tell. A
// product asks its sides again for each row, so a longer search would take quadratic time.
const mostUnindexed = 16

// list holds its sets' values.
type list struct {
	values []*jsontree.Node
	// index is nil for a list that is small or made for one request.
	index *index
}

func (l *list) len() int                             { return len(l.values) }
func (l *list) at(i int) Set                         { return Set{Values: l.values[i]} }
func (l *list) get(i int, key string) *jsontree.Node { return l.values[i].Get(key) }
func (l *list) width(i int) int                      { return max(1, l.values[i].Len()) }
func (l *list) eachList(visit func(*list))           { visit(l) }

func (l *list) next(from int, s *sought) int {
	if l.index != nil && l.index.complete {
		return l.index.next(from, s, l.len())
	}
	end := min(l.len(), from+mostUnindexed)
	for from < end && !s.isIn(l.values[from]) {
		from++
	}
	return from
}

// product pairs every row with every column, row by row.
type product struct {
	rows, columns sequence
	// These are the lengths of the two, neither of which is zero.
	rowCount, columnCount int
}

func (p *product) len() int { return p.rowCount * p.columnCount }

func (p *product) at(i int) Set {
	return p.rows.at(i / p.columnCount).under(p.columns.at(i % p.columnCount))
}

func (p *product) get(i int, key string) *jsontree.Node {
	return overlayValue(p.rows.get(i/p.columnCount, key), p.columns.get(i%p.columnCount, key))
}

func (p *product) width(i int) int {
	return p.rows.width(i/p.columnCount) + p.columns.width(i%p.columnCount)
}

func (p *product) eachList(visit func(*list)) {
	p.rows.eachList(visit)
	p.columns.eachList(visit)
}

func (p *product) next(from int, s *sought) int {
	if from >= p.len() {
		return p.len()
	}
	row, column := from/p.columnCount, from%p.columnCount
	byRow := max(from, p.rows.next(row, s)*p.columnCount)
	if byRow == from {
		return from
	}
	byColumn := p.columns.next(column, s)
	if byColumn == p.columnCount {
		// The rest of this row does not have it, so the search goes on in the next.
		first := p.columns.next(0, s)
		if first == p.columnCount {
			return byRow
		}
		byColumn += first
	}
	return min(byRow, row*p.columnCount+byColumn)
}

// pairs gives each row columns of its own.
type pairs struct {
	rows sequence
	// columns are those of all rows, one after another, and ends says where each row's end.
	columns sequence
	ends    []int
}

func (p *pairs) len() int        { return p.columns.len() }
func (p *pairs) at(i int) Set    { return p.rows.at(partAt(p.ends, i)).under(p.columns.at(i)) }
func (p *pairs) width(i int) int { return p.rows.width(partAt(p.ends, i)) + p.columns.width(i) }

func (p *pairs) get(i int, key string) *jsontree.Node {
	return overlayValue(p.rows.get(partAt(p.ends, i), key), p.columns.get(i, key))
}

func (p *pairs) eachList(visit func(*list)) {
	p.rows.eachList(visit)
	p.columns.eachList(visit)
}

func (p *pairs) next(from int, s *sought) int {
	byRow := startOf(p.ends, p.rows.next(partAt(p.ends, from), s))
	return min(max(from, byRow), p.columns.next(from, s))
}

// partAt returns the part that a position lies in, given where each part ends.
func partAt(ends []int, i int) int { return sort.SearchInts(ends, i+1) }

func startOf(ends []int, part int) int {
	if part == 0 {
		return 0
	}
	return ends[part-1]
}

// chain is sequences one after another.
type chain struct {
	parts []sequence
	ends  []int
}

// chainOf takes over the slice.
func chainOf(parts []sequence) sequence {
	parts = slices.DeleteFunc(parts, func(part sequence) bool { return part.len() == 0 })
	switch len(parts) {
	case 0:
		return &list{}
	case 1:
		return parts[0]
	}
	c := &chain{parts: parts, ends: make([]int, len(parts))}
	for i, part := range parts {
		c.ends[i] = startOf(c.ends, i) + part.len()
	}
	return c
}

func (c *chain) find(i int) (sequence, int) {
	part := partAt(c.ends, i)
	return c.parts[part], i - startOf(c.ends, part)
}

func (c *chain) len() int { return c.ends[len(c.ends)-1] }

func (c *chain) at(i int) Set {
	part, i := c.find(i)
	return part.at(i)
}

func (c *chain) get(i int, key string) *jsontree.Node {
	part, i := c.find(i)
	return part.get(i, key)
}

func (c *chain) width(i int) int {
	part, i := c.find(i)
	return part.width(i)
}

func (c *chain) eachList(visit func(*list)) {
	for _, part := range c.parts {
		part.eachList(visit)
	}
}

func (c *chain) next(from int, s *sought) int {
	first := partAt(c.ends, from)
	for part := first; part < min(len(c.parts), first+mostUnindexed); part++ {
		start := startOf(c.ends, part)
		if from = start + c.parts[part].next(from-start, s); from < c.ends[part] {
			break
		}
	}
	return from
}

// subset is the sets at some positions of another sequence.
type subset struct {
	of        sequence
	positions []int32
}

func (u *subset) len() int                             { return len(u.positions) }
func (u *subset) at(i int) Set                         { return u.of.at(int(u.positions[i])) }
func (u *subset) get(i int, key string) *jsontree.Node { return u.of.get(int(u.positions[i]), key) }
func (u *subset) width(i int) int                      { return u.of.width(int(u.positions[i])) }
func (u *subset) eachList(visit func(*list))           { u.of.eachList(visit) }

func (u *subset) next(from int, s *sought) int {
	if from >= u.len() {
		return u.len()
	}
	at, _ := slices.BinarySearch(u.positions, int32(u.of.next(int(u.positions[from]), s)))
	return at
}

// marked gives each set of a sequence the number of a generator's own template.
type marked struct {
	sequence
	overlay int
}

func (m *marked) at(i int) Set {
	set := m.sequence.at(i)
	set.Overlays = append(slices.Clip(set.Overlays), m.overlay)
	return set
}

// under returns the set with another on top of it.
func (s Set) under(upper Set) Set {
	values, _ := overlay(s.Values, upper.Values, false, nil) // Only a strict overlay or a budget can fail.
	return Set{Values: values, Overlays: slices.Concat(s.Overlays, upper.Overlays)}
}

// overlayValue is what overlay gives for one key.
func overlayValue(lower, upper *jsontree.Node) *jsontree.Node {
	if lower.Kind() == jsontree.Object && upper.Kind() == jsontree.Object {
		return Set{Values: lower}.under(Set{Values: upper}).Values
	}
	return cmp.Or(upper, lower)
}
