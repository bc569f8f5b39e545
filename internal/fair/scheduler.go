// Package fair shares what a replica has among namespaces, so that one with a queue does not hold up
// one without. Scheduler shares the CPU, Semaphore shares memory and reads in flight, and Reads limits
// the rate of reads from the API server.
package fair

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// A namespace's debt is the time that its requests have worked beyond what ordinary ones do.
const (
	// Allowance is what each request may take for free. It is several times what an ordinary Pod needs,
	// and less than the API server spends on one. A request that takes less pays debt off.
	Allowance = time.Millisecond
	// busyDebt is where a namespace becomes busy. All busy ones together leave a core free.
	busyDebt = 50 * time.Millisecond
	// pauseDebt is where a namespace's queue is paused in favour of others. Leaving a core free is not
	// enough, because each answer is followed by work in the API server, which the others need too.
	pauseDebt = 200 * time.Millisecond
	// maxDebt lets a namespace recover within seconds, however long it had the replica to itself.
	maxDebt = 500 * time.Millisecond
	// pausedShare is the part of the replica's cores that a paused namespace gets: debt drains at that rate.
	pausedShare = 0.05
	// activeTime is how long after its last request a namespace counts as one to pause others for.
	activeTime = 10 * time.Second
)

const (
	// maxSlots bounds memory, since each request that works holds a tree.
	maxSlots = 16
	// MaxRequests is how many requests one namespace may have in flight: half of a port's connections.
	MaxRequests = 1024
)

// Scheduler hands out work slots. Its rules are:
//
//  1. A free slot goes to the namespace with the least debt, and namespaces with the same take turns.
//  2. One namespace has at most half of the slots, and all busy ones together one less than there are cores.
//  3. While another namespace is active, one that is deep in debt and has several requests in flight
//     waits for the debt to drain. No request is paused past the time at which it is due.
//
// The clock only ever delays a request, so a replica that is short of CPU refuses nothing because of it.
type Scheduler struct {
	slots, busySlots int
	// drainRate is the seconds of debt that are forgiven in a second.
	drainRate float64

	mutex sync.Mutex
	// accounts has an entry for each namespace that has a request in flight, or had debt at the last sweep.
	accounts map[string]*account
	sweptAt  time.Time
	// queued holds the accounts that have waiters, the one that was served longest ago first.
	queued               []*account
	working, busyWorking int
	// latest is the last request of a namespace that was not busy, and previous that of another such namespace.
	latest, previous activity
	// wake calls dispatch when a pause ends. It is nil until the first one.
	wake *time.Timer
}

type activity struct {
	namespace string
	at        time.Time
}

// account is the state of one namespace.
type account struct {
	namespace                      string
	requests, working, busyWorking int
	// debt is as of the time chargedAt.
	debt      time.Duration
	chargedAt time.Time
	// waiters are in the order that they are due.
	waiters []*Request
}

// Request is one request's place with the scheduler. It belongs to one goroutine.
type Request struct {
	scheduler *Scheduler
	account   *account
	due       time.Time
	// granted is closed when a request that had to wait gets its slot.
	granted     chan struct{}
	startedAt   time.Time
	hasBusySlot bool
	// hadAllowance is set after the first slot, since a request takes another after each lookup.
	hadAllowance bool
	// Waited is how long the request has waited for slots so far.
	Waited time.Duration
}

// NewScheduler returns a scheduler for a process that may use this many cores.
func NewScheduler(cores int) *Scheduler {
	slots := min(maxSlots, 4*cores)
	return &Scheduler{
		slots:     slots,
		busySlots: min(max(1, cores-1), slots/2),
		drainRate: pausedShare * float64(min(cores, slots)), // Cores beyond the slots are never used.
		accounts:  map[string]*account{},
	}
}

// Enter counts a request as in flight until its Leave. It returns nil if the namespace has MaxRequests
// already. From the time due on, the request waits only for a slot, and is no longer paused.
func (s *Scheduler) Enter(namespace string, due time.Time) *Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	a := s.accounts[namespace]
	if a == nil {
		a = &account{namespace: namespace}
		s.accounts[namespace] = a
	}
	if a.requests == MaxRequests {
		return nil
	}
	a.requests++
	return &Request{scheduler: s, account: a, due: due}
}

// Leave ends the request, which must hold no slot.
func (r *Request) Leave() {
	s, a := r.scheduler, r.account
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if a.requests--; a.requests == 0 && a.debt == 0 {
		delete(s.accounts, a.namespace)
	}
	if len(a.waiters) == 1 {
		s.dispatch(time.Now()) // A namespace's only request is not paused.
	}
}

// Start takes a slot, and reports false if the context ends first. A slot that is free is taken even
// then, because a refusal with its reason is a better answer than "busy".
func (r *Request) Start(ctx context.Context) bool {
	s, now := r.scheduler, time.Now()
	s.mutex.Lock()
	if len(r.account.waiters) == 0 && s.hasSlotFor(r.account, now) && !s.pausedUntil(r, now).After(now) {
		s.grant(r, now)
		s.mutex.Unlock()
		return true
	}
	s.enqueue(r)
	s.dispatch(now)
	s.mutex.Unlock()

	select {
	case <-r.granted:
	case <-ctx.Done():
	}
	r.Waited += time.Since(now)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	wasGranted := !s.dequeue(r)
	r.startedAt = time.Now() // The time that the goroutine took to wake up was no work.
	return wasGranted
}

// Stop gives the slot back, and charges the namespace for the time in it, or for atLeast if that is more.
func (r *Request) Stop(atLeast time.Duration) {
	s, a, now := r.scheduler, r.account, time.Now()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	charge := max(atLeast, now.Sub(r.startedAt))
	if !r.hadAllowance {
		charge, r.hadAllowance = charge-Allowance, true
	}
	a.debt, a.chargedAt = min(max(0, s.debtOf(a, now)+charge), maxDebt), now
	a.working--
	s.working--
	if r.hasBusySlot {
		a.busyWorking--
		s.busyWorking--
	}
	s.dispatch(now)
	if now.Sub(s.sweptAt) > activeTime {
		s.sweptAt = now
		maps.DeleteFunc(s.accounts, func(_ string, a *account) bool { return a.requests == 0 && s.debtOf(a, now) == 0 })
	}
}

// Working returns how many slots are in use.
func (s *Scheduler) Working() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.working
}

func (s *Scheduler) debtOf(a *account, now time.Time) time.Duration {
	if a.debt == 0 {
		return 0
	}
	return max(0, a.debt-time.Duration(float64(now.Sub(a.chargedAt))*s.drainRate))
}

// drainedTo returns when the account's debt will be down to this much.
func (s *Scheduler) drainedTo(a *account, debt time.Duration) time.Time {
	return a.chargedAt.Add(time.Duration(float64(a.debt-debt) / s.drainRate))
}

// isBusy stays true while a request runs that started as busy, since that is charged only when it ends.
func (s *Scheduler) isBusy(a *account, now time.Time) bool {
	return a.busyWorking > 0 || s.hasBusyDebt(a, now)
}

func (s *Scheduler) hasBusyDebt(a *account, now time.Time) bool {
	return a.debt > busyDebt && s.drainedTo(a, busyDebt).After(now)
}

func (s *Scheduler) hasSlotFor(a *account, now time.Time) bool {
	return s.working < s.slots && a.working < s.slots/2 && (s.busyWorking < s.busySlots || !s.isBusy(a, now))
}

// pausedUntil returns when the request may start. That is not after now unless its namespace is paused.
func (s *Scheduler) pausedUntil(r *Request, now time.Time) time.Time {
	a := r.account
	// A client that sends one request at a time limits itself.
	if a.debt <= pauseDebt || a.requests == 1 {
		return now
	}
	other := s.latest
	if other.namespace == a.namespace {
		other = s.previous
	}
	return slices.MinFunc([]time.Time{s.drainedTo(a, pauseDebt), other.at.Add(activeTime), r.due}, time.Time.Compare)
}

func (s *Scheduler) grant(r *Request, now time.Time) {
	a := r.account
	a.working++
	s.working++
	r.startedAt, r.hasBusySlot = now, s.isBusy(a, now)
	if r.hasBusySlot {
		a.busyWorking++
		s.busyWorking++
		return
	}
	if s.latest.namespace != a.namespace {
		s.previous = s.latest
	}
	s.latest = activity{namespace: a.namespace, at: now}
}

// dispatch starts every waiter that the rules allow, and sets the timer for when time alone will allow another.
func (s *Scheduler) dispatch(now time.Time) {
	for {
		var ready []*account
		var changes []time.Time
		for _, a := range s.queued {
			if until := s.pausedUntil(a.waiters[0], now); until.After(now) {
				changes = append(changes, until)
			} else if s.hasSlotFor(a, now) {
				ready = append(ready, a)
			} else if s.hasBusyDebt(a, now) {
				// A namespace that is only just busy must not wait for another's long request to end.
				changes = append(changes, s.drainedTo(a, busyDebt))
			}
		}
		if len(ready) == 0 {
			if len(changes) > 0 {
				s.dispatchAfter(slices.MinFunc(changes, time.Time.Compare).Sub(now))
			}
			return
		}
		// Of equal accounts MinFunc returns the first, which has waited longest for its turn.
		next := slices.MinFunc(ready, func(a, b *account) int { return cmp.Compare(s.debtOf(a, now), s.debtOf(b, now)) })
		r := next.waiters[0]
		s.dequeue(r)
		s.grant(r, now)
		close(r.granted)
	}
}

func (s *Scheduler) dispatchAfter(wait time.Duration) {
	if s.wake != nil {
		s.wake.Reset(wait)
		return
	}
	s.wake = time.AfterFunc(wait, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.dispatch(time.Now())
	})
}

func (s *Scheduler) enqueue(r *Request) {
	a := r.account
	if len(a.waiters) == 0 {
		s.queued = append(s.queued, a)
	}
	at := len(a.waiters)
	for at > 0 && a.waiters[at-1].due.After(r.due) {
		at--
	}
	r.granted = make(chan struct{})
	a.waiters = slices.Insert(a.waiters, at, r)
}

// dequeue takes a request out of its queue, which goes to the end of the line. It reports whether the request was there.
func (s *Scheduler) dequeue(r *Request) bool {
	a := r.account
	at := slices.Index(a.waiters, r)
	if at < 0 {
		return false
	}
	a.waiters = slices.Delete(a.waiters, at, at+1)
	s.queued = slices.DeleteFunc(s.queued, func(queued *account) bool { return queued == a })
	if len(a.waiters) > 0 {
		s.queued = append(s.queued, a)
	}
	return true
}
