package fair

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFloodOfOneNameSharesItsReadsAndNoAnswerIsOlderThanItsQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads, end := NewReads[time.Time](2*time.Second), time.Now().Add(5*time.Second)
		var made atomic.Int64
		read := func(context.Context) (time.Time, error) {
			made.Add(1)
			started := time.Now()
			time.Sleep(10 * time.Millisecond)
			return started, nil
		}
		var clients sync.WaitGroup
		for i := range 300 {
			clients.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				for asked := time.Now(); asked.Before(end); asked = time.Now() {
					if started, err := reads.Do(t.Context(), "noisy", "wbe", read); err != nil || started.Before(asked) {
						t.Errorf("got %v from a read that started %s before the question", err, asked.Sub(started))
						return
					}
				}
			})
		}
		if clients.Wait(); made.Load() > readBurst+5*readsPerSecond+2 || len(reads.waiting) > 0 {
			t.Errorf("%d reads were made in five seconds, and %d are remembered", made.Load(), len(reads.waiting))
		}
	})
}

func TestAFloodOfManyNamesUsesUpOnlyItsOwnNamespacesReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := NewReads[string](2 * time.Second)
		var clients sync.WaitGroup
		var refused atomic.Int64
		for i := range 300 {
			clients.Go(func() {
				_, err := reads.Do(t.Context(), "noisy", strconv.Itoa(i), func(context.Context) (string, error) {
					time.Sleep(10 * time.Millisecond)
					return "", nil
				})
				if errors.Is(err, errTooManyReads) {
					refused.Add(1)
				}
			})
		}
		synctest.Wait()
		start := time.Now()
		got, err := reads.Do(t.Context(), "quiet", "0", func(context.Context) (string, error) { return "found", nil })
		if got != "found" || err != nil || time.Since(start) > 0 {
			t.Errorf("the other namespace got %q and %v after %s", got, err, time.Since(start))
		}
		if clients.Wait(); refused.Load() < 300-readBurst-2*readsPerSecond {
			t.Errorf("only %d of 300 reads were over the limit", refused.Load())
		}
	})
}

func TestAPanicInAReadIsAnErrorThatQuotesNothing(t *testing.T) {
	_, err := NewReads[int](time.Minute).Do(t.Context(), "shop", "", func(context.Context) (int, error) { panic("hunter2") })
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
