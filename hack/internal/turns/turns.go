// Package turns measures programs against each other on a machine whose speed drifts.
package turns

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// tick is the unit of CPU time in /proc, which Linux fixes for user space.
const tick = 10 * time.Millisecond

// Measure measures the candidates one after another, again and again, so that a machine's drift
// reaches them alike. It leaves out a first turn that warms up.
func Measure(turns, candidates int, measure func(candidate int) (float64, error)) ([]Series, error) {
	samples := make([]Series, candidates)
	for turn := range turns + 1 {
		for place := range candidates {
			candidate := (turn + place) % candidates
			sample, err := measure(candidate)
			if err != nil {
				return nil, err
			}
			if turn > 0 {
				samples[candidate] = append(samples[candidate], sample)
			}
		}
	}
	return samples, nil
}

// Series is one candidate's samples, by turn. Candidates are compared turn by turn, since the
// machine drifts less within one than between them.
type Series []float64

// Median returns the middle sample.
func (s Series) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Minus returns the difference in each turn.
func (s Series) Minus(base Series) Series {
	return s.combine(base, func(a, b float64) float64 { return a - b })
}

// Over is the median ratio.
func (s Series) Over(base Series) float64 {
	return s.combine(base, func(a, b float64) float64 { return a / b }).Median()
}

func (s Series) combine(other Series, op func(a, b float64) float64) Series {
	combined := make(Series, len(s))
	for turn := range s {
		combined[turn] = op(s[turn], other[turn])
	}
	return combined
}

// CPUTime returns what a process has used so far. It needs Linux.
func CPUTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// The program's name, in brackets, may hold spaces. utime is the twelfth field after it.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system int64
	_, err = fmt.Sscan(strings.Join(fields[11:], " "), &user, &system)
	return time.Duration(user+system) * tick, err
}
