package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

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
