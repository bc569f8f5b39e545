package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets a heap double between collections. That suits a small one, but a large catalog would
// then take its size again in garbage.
const (
	ampleGarbage  = 20 << 20
	lowestPercent = 60
	pacingPeriod  = 250 * time.Millisecond
)

// paceCollector lowers GOGC as the live heap grows, until ctx ends. A GOGC in the environment stays.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(100)
	ticker := time.NewTicker(pacingPeriod)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := 100; ; {
		metrics.Read(live)
		// Setting it stops the world, hence the steps of ten.
		if percent := percentFor(live[0].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func percentFor(liveBytes uint64) int {
	return max(lowestPercent, int(10*ampleGarbage/max(liveBytes, ampleGarbage))*10)
}
