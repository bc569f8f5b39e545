package registration

import "slices"

// The API server limits what one expression may cost, and the terms of an entry are one expression.
// This file keeps a costly condition from sharing its limit.

// maxCostlyEntries bounds the entries that hold one costly term each. Every entry costs the API server time.
const maxCostlyEntries = 16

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
