package fair

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, which moves only while every goroutine waits. Work is a sleep.

const (
	// patience is when a request is due, and twice that its deadline.
	patience = 4 * time.Second
	ordinary = Allowance / 10
	costly   = 21 * time.Millisecond
)

// serve takes one request through the scheduler, and returns how long it waited.
func serve(t *testing.T, s *Scheduler, namespace string, work time.Duration) time.Duration {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	r := s.Enter(namespace, time.Now().Add(patience))
	defer r.Leave()
	if !r.Start(ctx) {
		t.Errorf("a request in %s missed its deadline", namespace)
		return r.Waited
	}
	time.Sleep(work)
	r.Stop(0)
	return r.Waited
}

// load keeps requests in flight in the background.
type load struct {
	clients sync.WaitGroup
	mutex   sync.Mutex
	served  int
	stopped bool
}

func startLoad(t *testing.T, s *Scheduler, namespace string, clients int, work time.Duration) *load {
	l := &load{}
	for range clients {
		l.clients.Go(func() {
			for stopped := false; !stopped; {
				serve(t, s, namespace, work)
				l.mutex.Lock()
				l.served++
				stopped = l.stopped
				l.mutex.Unlock()
			}
		})
	}
	t.Cleanup(func() {
		l.mutex.Lock()
		l.stopped = true
		l.mutex.Unlock()
		l.clients.Wait()
	})
	return l
}

// takeServed returns the requests that were served since the last call.
func (l *load) takeServed() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	served := l.served
	l.served = 0
	return served
}

// visitFor sends an ordinary request every 100 ms, none of which may wait.
func visitFor(t *testing.T, s *Scheduler, duration time.Duration) {
	t.Helper()
	for range duration / (100 * time.Millisecond) {
		if waited := serve(t, s, "quiet", ordinary); waited > 0 {
			t.Fatalf("the quiet namespace waited %s", waited)
		}
		time.Sleep(100*time.Millisecond - ordinary)
	}
}

func TestWhatANamespaceGetsInTenSeconds(t *testing.T) {
	for _, test := range []struct {
		name           string
		cores, clients int
		work           time.Duration
		hasNeighbour   bool
		least, most    int
	}{
		{"costly requests alone get one of two cores", 2, 24, costly, false, 470, 480},
		{"costly requests alone get three of four cores", 4, 24, costly, false, 1420, 1435},
		{"costly requests beside a neighbour get a twentieth of the cores", 2, 8, costly, true, 48, 52},
		{"on a large node that is a twentieth of the slots", 256, 24, costly, true, 390, 410},
		{"a long queue is served when it is due, and none of it is refused", 2, 100, costly, true, 200, 300},
		{"one costly request at a time is not paused", 2, 1, costly, true, 470, 480},
		{"ordinary requests are never paused", 2, 24, Allowance, true, 39_900, 40_100},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := NewScheduler(test.cores)
				l := startLoad(t, s, "noisy", test.clients, test.work)
				var served int
				for range 2 { // The first ten seconds are for settling.
					if test.hasNeighbour {
						visitFor(t, s, 10*time.Second)
					} else {
						time.Sleep(10 * time.Second)
					}
					served = l.takeServed()
				}
				if served < test.least || served > test.most {
					t.Errorf("%d requests were served, want %d to %d", served, test.least, test.most)
				}
			})
		})
	}
}

func TestManyBusyNamespacesShareEvenlyAndLeaveACoreFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(2)
		var loads []*load
		for i := range 5 {
			loads = append(loads, startLoad(t, s, "noisy-"+strconv.Itoa(i), 2+4*i, costly))
		}
		time.Sleep(20 * time.Second)
		var served []int
		for _, l := range loads {
			l.takeServed()
		}
		time.Sleep(10 * time.Second)
		for _, l := range loads {
			served = append(served, l.takeServed())
		}
		if slices.Min(served) < 90 || slices.Max(served) > 100 {
			t.Errorf("the namespaces were served %v times, want a fifth of 476 each", served)
		}
		visitFor(t, s, 5*time.Second)
	})
}

func TestAPauseEndsWhenTheNeighbourHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(2)
		l := startLoad(t, s, "noisy", 8, costly)
		visitFor(t, s, 5*time.Second)
		time.Sleep(activeTime)
		l.takeServed()
		time.Sleep(time.Second)
		if served := l.takeServed(); served < 47 {
			t.Errorf("%d requests were served in a second, want all that one core can do", served)
		}
	})
}

func TestANamespaceThatStalledOnceDoesNotWaitOutAnothersLongRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(2)
		startLoad(t, s, "noisy", 1, 3*time.Second)
		time.Sleep(4 * time.Second)
		serve(t, s, "quiet", Allowance+busyDebt+time.Millisecond)
		if waited := serve(t, s, "quiet", ordinary); waited > 10*time.Millisecond {
			t.Errorf("it waited %s, and a millisecond of debt drains in ten", waited)
		}
	})
}

// Debt is charged when a request ends, and drains while the next one runs.
func TestRequestsThatOutlastTheirDebtStayInTheBusySlots(t *testing.T) {
	for _, cores := range []int{1, 2, 64} {
		synctest.Test(t, func(t *testing.T) {
			s := NewScheduler(cores)
			long := time.Duration(float64(2*maxDebt) / s.drainRate)
			var clients sync.WaitGroup
			defer clients.Wait()
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			for range s.slots {
				clients.Go(func() {
					for ctx.Err() == nil {
						r := s.Enter("noisy", time.Time{})
						if r.Start(ctx) {
							time.Sleep(long)
							r.Stop(0)
						}
						r.Leave()
					}
				})
			}
			time.Sleep(long)
			for range 30 {
				time.Sleep(long / 9)
				s.mutex.Lock()
				working, busyWorking := s.working, s.busyWorking
				s.mutex.Unlock()
				if working != s.busySlots || busyWorking != working {
					t.Fatalf("on %d cores it has %d slots, %d of them as a busy namespace, and want %d", cores, working, busyWorking, s.busySlots)
				}
			}
		})
	}
}

func TestNamespacesTakeTurnsAndTheRequestThatIsDueFirstLeadsItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, now := NewScheduler(1), time.Now()
		var holders []*Request
		for _, namespace := range []string{"w", "x", "y", "z"} {
			r := s.Enter(namespace, now)
			r.Start(t.Context())
			holders = append(holders, r)
		}
		var order []string
		for _, name := range []string{"a3", "a1", "a2", "b1", "b2", "c1"} {
			go func() {
				r := s.Enter(name[:1], now.Add(time.Duration(name[1])))
				r.Start(t.Context())
				order = append(order, name) // One slot is free, so one goroutine is here at a time.
				r.Stop(0)
			}()
			synctest.Wait()
		}
		holders[0].Stop(0)
		synctest.Wait()
		if got, want := strings.Join(order, " "), "a1 b1 c1 a2 b2 a3"; got != want {
			t.Errorf("the order is %s, want %s", got, want)
		}
	})
}

func TestARequestThatGivesUpHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(1)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		for i, want := range []bool{true, true, false} {
			if got := s.Enter("shop", time.Now()).Start(ended); got != want {
				t.Errorf("request %d got a slot: %t", i+1, got)
			}
		}
		if s.Working() != 2 || len(s.queued) != 0 {
			t.Errorf("%d slots are in use, and %d namespaces queue", s.Working(), len(s.queued))
		}
	})
}

func TestOneNamespaceCannotTakeEveryConnection(t *testing.T) {
	s := NewScheduler(2)
	var last *Request
	for range MaxRequests {
		last = s.Enter("noisy", time.Time{})
	}
	if s.Enter("noisy", time.Time{}) != nil || s.Enter("quiet", time.Time{}) == nil {
		t.Error("the limit does not hold for the noisy namespace alone")
	}
	if last.Leave(); s.Enter("noisy", time.Time{}) == nil {
		t.Error("a request that has left still counts")
	}
}

func TestNamespacesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(2)
		for i := range 100 {
			serve(t, s, "ordinary-"+strconv.Itoa(i), ordinary)
			serve(t, s, "costly-"+strconv.Itoa(i), costly)
		}
		if len(s.accounts) > 100 {
			t.Errorf("%d namespaces are remembered, want only those with debt", len(s.accounts))
		}
		time.Sleep(activeTime)
		if serve(t, s, "later", ordinary); len(s.accounts) > 0 {
			t.Errorf("%d namespaces are still remembered", len(s.accounts))
		}
	})
}

func BenchmarkAnUncontendedRequest(b *testing.B) {
	s := NewScheduler(2)
	b.ReportAllocs()
	for b.Loop() {
		r := s.Enter("shop", time.Time{})
		r.Start(b.Context())
		r.Stop(0)
		r.Leave()
	}
}
