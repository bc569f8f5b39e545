package registration

import (
	"regexp"
	"slices"
)

// The API server limits what one expression may cost, and the terms of an entry are one expression.
// This file keeps a costly condition from being run twice, or from sharing its limit.

// maxCostlyEntries bounds the entries that hold one costly term each. Every entry costs the API server time.
const maxCostlyEntries = 16

// loop matches the calls whose cost grows quickly with the object: macros, regular expressions and set
// operations. A match inside a string or a comment does no harm.
var loop = regexp.MustCompile(`\b(all|exists|exists_one|existsOne|map|filter|transform\w+|sort|sortBy|distinct|matches|find|findAll|sets\s*\.\s*\w+)\s*\(`)

func countLoops(expression string) int { return len(loop.FindAllStringIndex(expression, -1)) }

// separateCostly gives each costly term an entry of its own, while there is room.
func separateCostly(entries []entry, room budget) []entry {
	separated := slices.Clone(entries)
	most := min(len(entries)+maxCostlyEntries, room.entries)
	for i, e := range entries {
		var shared []term
		for j, t := range e.terms {
			isAlone := len(shared) == 0 && j == len(e.terms)-1
			if !t.isCostly || isAlone || len(separated) >= most {
				shared = append(shared, t)
				continue
			}
			own := e
			own.terms = []term{t}
			separated = append(separated, own)
		}
		separated[i].terms = shared
	}
	if !room.fits(separated) {
		return entries
	}
	return separated
}
