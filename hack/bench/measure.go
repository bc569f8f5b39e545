package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// tick is the unit of CPU time in /proc, which Linux fixes for user space.
const tick = 10 * time.Millisecond

// inTurns measures the candidates one after another, again and again, so that a machine's drift
// reaches them alike. It leaves out a first turn that warms up.
func inTurns(turns, candidates int, measure func(candidate int) (float64, error)) ([]series, error) {
	samples := make([]series, candidates)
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

// series is one candidate's samples, by turn. Candidates are compared turn by turn, since the
// machine drifts less within one than between them.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (s series) minus(base series) series {
	return s.combine(base, func(a, b float64) float64 { return a - b })
}

// over is the median ratio.
func (s series) over(base series) float64 {
	return s.combine(base, func(a, b float64) float64 { return a / b }).median()
}

func (s series) combine(other series, op func(a, b float64) float64) series {
	combined := make(series, len(s))
	for turn := range s {
		combined[turn] = op(s[turn], other[turn])
	}
	return combined
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func cpuTime(pid int) (time.Duration, error) {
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

func residentMiB(pid int) (float64, error) { return statusMiB(pid, "VmRSS:") }

// peakMiB is the most that the process has had resident since it started.
func peakMiB(pid int) (float64, error) { return statusMiB(pid, "VmHWM:") }

func statusMiB(pid int, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), field)
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err
}

func waitFor(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|---%s|\n", strings.Join(columns, " | "), strings.Repeat("|--:", len(columns)-1))
}

func row(format string, values ...any) { fmt.Printf("| "+format+" |\n", values...) }

func atMost(value, limit float64) string {
	if value <= limit {
		return fmt.Sprintf("≤ %.4g: met", limit)
	}
	return fmt.Sprintf("≤ %.4g: **missed**", limit)
}
