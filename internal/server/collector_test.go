package server

import (
	"context"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func TestALargeHeapIsCollectedSoonerUntilItShrinks(t *testing.T) {
	t.Setenv("GOGC", "")
	go paceCollector(t.Context())
	await := func(want uint64) {
		t.Helper()
		runtime.GC()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			metrics.Read(percent)
			return percent[0].Value.Uint64() == want, nil
		})
		if err != nil {
			t.Fatalf("GOGC is %d, want %d", percent[0].Value.Uint64(), want)
		}
	}
	catalog := make([]byte, 64<<20)
	await(lowestPercent)
	runtime.KeepAlive(catalog)
	await(100)
}

func TestAGOGCInTheEnvironmentStays(t *testing.T) {
	t.Setenv("GOGC", "200")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if paceCollector(ctx); ctx.Err() != nil {
		t.Error("it went on pacing")
	}
}
