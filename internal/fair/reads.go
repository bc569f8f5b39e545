package fair

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	// readsPerSecond and readBurst limit each namespace by itself.
	readsPerSecond = 20
	readBurst      = 40
	// These bound the reads in flight, in all and for one namespace.
	maxReads, maxNamespaceReads = 16, 2
	// These bound the namespaces whose rate is remembered. One that is forgotten gets a new burst.
	maxLimiters     = 1024
	limiterLifetime = time.Minute
)

// errTooManyReads says that a read could not start in time, because its namespace has asked for too many.
var errTooManyReads = errors.New("over the limit of 20 reads a second for a namespace: try again")

// Reads makes one kind of read from the API server, at a limited rate for each namespace.
//
// Callers that ask for the same thing share a read, but only one that has not started yet. An answer is
// therefore never older than the question, and whatever was created before the call is found.
type Reads[T any] struct {
	timeout  time.Duration
	inFlight *Semaphore

	mutex    sync.Mutex
	limiters *cache.LRUExpireCache
	// waiting holds the reads that have not started.
	waiting map[readKey]*sharedRead[T]
}

type readKey struct{ namespace, what string }

type sharedRead[T any] struct {
	// done is closed once value and err are set.
	done  chan struct{}
	value T
	err   error
}

// NewReads returns Reads that each end after the timeout, which includes the wait for their turn.
func NewReads[T any](timeout time.Duration) *Reads[T] {
	return &Reads[T]{
		timeout:  timeout,
		inFlight: NewSemaphore(maxReads, maxNamespaceReads),
		limiters: cache.NewLRUExpireCache(maxLimiters),
		waiting:  map[readKey]*sharedRead[T]{},
	}
}

// Do returns the result of read, or that of another caller's read for the same namespace and what.
// With a context that has ended, it starts nothing.
func (r *Reads[T]) Do(ctx context.Context, namespace, what string, read func(context.Context) (T, error)) (value T, err error) {
	if err := ctx.Err(); err != nil {
		return value, err
	}
	key := readKey{namespace: namespace, what: what}
	r.mutex.Lock()
	shared := r.waiting[key]
	if shared == nil {
		shared = &sharedRead[T]{done: make(chan struct{})}
		r.waiting[key] = shared
		// The read outlives a caller that gives up, since others may be waiting for it.
		go r.run(context.WithoutCancel(ctx), key, r.limiterOf(namespace), shared, read)
	}
	r.mutex.Unlock()
	select {
	case <-shared.done:
		return shared.value, shared.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func (r *Reads[T]) limiterOf(namespace string) *rate.Limiter {
	if known, ok := r.limiters.Get(namespace); ok {
		return known.(*rate.Limiter)
	}
	limiter := rate.NewLimiter(readsPerSecond, readBurst)
	r.limiters.Add(namespace, limiter, limiterLifetime)
	return limiter
}

func (r *Reads[T]) run(ctx context.Context, key readKey, limiter *rate.Limiter, shared *sharedRead[T], read func(context.Context) (T, error)) {
	defer close(shared.done)
	defer func() {
		// No request's goroutine is here to catch a bug. The panic's value could quote an object.
		if cause := recover(); cause != nil {
			shared.err = fmt.Errorf("panic of type %T", cause)
			logr.FromContextOrDiscard(ctx).Error(shared.err, "Hit a bug", "stack", string(debug.Stack()))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	var release func()
	err := limiter.Wait(ctx)
	if err == nil {
		release, err = r.inFlight.Acquire(ctx, key.namespace, 1)
	}
	r.mutex.Lock()
	delete(r.waiting, key)
	r.mutex.Unlock()
	if err != nil {
		shared.err = errTooManyReads
		return
	}
	defer release()
	shared.value, shared.err = read(ctx)
}
