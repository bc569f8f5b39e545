// Package suggest finds the names that someone probably meant to type.
package suggest

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxSuggestions = 3
	// maxLength is a little over the longest Kubernetes name. Longer text is no typing mistake.
	maxLength = 320
	// maxEdits bounds the cost of one comparison to a narrow band of the edit table.
	maxEdits = 3
	// minPart is the shortest text that suggests the names it is a part of.
	minPart = 3
)

// Nearest returns up to three of the known names that are close to name, the
// closest first. The order of known does not matter, and the work is linear in
// its size.
func Nearest(name string, known []string) []string {
	if name == "" || len(name) > maxLength {
		return nil
	}
	type candidate struct {
		name  string
		score int
	}
	var best []candidate
	folded := strings.ToLower(name)
	for _, other := range known {
		if other == name || other == "" || len(other) > maxLength {
			continue
		}
		score, near := nearness(folded, strings.ToLower(other))
		if !near || slices.Contains(best, candidate{other, score}) {
			continue
		}
		best = append(best, candidate{other, score})
		slices.SortFunc(best, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.name, b.name))
		})
		best = best[:min(len(best), maxSuggestions)]
	}
	var names []string
	for _, c := range best {
		names = append(names, c.name)
	}
	return names
}

// nearness ranks typing mistakes before names of which one is a part of the other.
func nearness(name, other string) (score int, near bool) {
	limit := min(maxEdits, 1+len(name)/5)
	if edits := distance(name, other, limit); edits <= limit {
		return edits, true
	}
	short, long := name, other
	if len(short) > len(long) {
		short, long = long, short
	}
	return maxEdits + 1 + len(long) - len(short), len(short) >= minPart && strings.Contains(long, short)
}

// distance counts insertions, deletions, changes and swaps of neighbours. Any
// result above limit means only "too many".
func distance(a, b string, limit int) int {
	tooMany := limit + 1
	if len(a)-len(b) > limit || len(b)-len(a) > limit {
		return tooMany
	}
	var rows [3][maxLength + 2]int16
	if len(b) > maxLength {
		return tooMany // lower case can be longer than upper case
	}
	older, above, row := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		above[j] = int16(j)
	}
	for i := 1; i <= len(a); i++ {
		first, last := max(1, i-limit), min(len(b), i+limit)
		row[first-1], row[last+1] = int16(min(i, tooMany)), int16(tooMany)
		for j := first; j <= last; j++ {
			change := above[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, above[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, above, row = above, row, older
	}
	return int(above[len(b)])
}
