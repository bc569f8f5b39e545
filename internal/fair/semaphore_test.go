package fair

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnotherNamespaceWaitsForOneHolderAtMost(t *testing.T) {
	for name, test := range map[string]struct {
		amount int64
		wait   time.Duration
	}{
		"small amounts leave room":         {1, 0},
		"the whole room is taken in turns": {8, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := NewSemaphore(8, 2)
				// Half of the queue gives up.
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				defer cancel()
				var queue sync.WaitGroup
				for range 20 {
					queue.Go(func() {
						if release, err := s.Acquire(ctx, "noisy", test.amount); err == nil {
							time.Sleep(time.Second)
							release()
						}
					})
				}
				synctest.Wait()
				start := time.Now()
				release, err := s.Acquire(ctx, "quiet", 4)
				if err != nil || time.Since(start) != test.wait {
					t.Fatalf("got %v after %s, want room after %s", err, time.Since(start), test.wait)
				}
				release()
				if queue.Wait(); len(s.shares) > 0 || !s.all.TryAcquire(8) {
					t.Errorf("something is still held, and %d namespaces are remembered", len(s.shares))
				}
			})
		})
	}
}
