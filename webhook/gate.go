package webhook

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// smallBytes is what an ordinary Pod's request stays under. It is read without waiting, so that
	// slow or large uploads hold up no ordinary Pod.
	smallBytes = 128 << 10
	// largeBytesInFlight lets one request of the largest size in at a time. At its peak a request
	// takes up to about twenty times its size.
	largeBytesInFlight = templates.MaxRequestBytes + 1<<20
)

// gate bounds the memory of the requests in flight. The others wait, unread.
type gate struct {
	large   *semaphore.Weighted
	working chan struct{}
}

func newGate() *gate {
	// Each one that works may spend a budget for computed values, or wait for a live read.
	return &gate{semaphore.NewWeighted(largeBytesInFlight), make(chan struct{}, min(16, 4*runtime.GOMAXPROCS(0)))}
}

// weight is what a body of this length, -1 if unknown, takes from the room for large ones.
func weight(length int64) int64 {
	switch {
	case length < 0:
		return templates.MaxRequestBytes
	case length <= smallBytes:
		return 0
	}
	return length
}

func (g *gate) startWork(ctx context.Context) bool {
	select {
	case g.working <- struct{}{}:
		return true
	default:
	}
	select {
	case g.working <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (g *gate) endWork() { <-g.working }

// leave collects a very large request's garbage before the next one comes in, so that two never add up.
func (g *gate) leave(room int64) {
	if room > largeBytesInFlight/4 {
		runtime.GC()
	}
	g.large.Release(room)
}
