package controller

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	firstRetry   = 50 * time.Millisecond
	longestRetry = 10 * time.Second
	// resync catches what no event announces, such as a clock that was set.
	resync = 10 * time.Minute
	// cacheSyncTimeout is in effect none. A replica that starts before its CRDs exist, or while the
	// API server is away, waits unready. With the default it would exit after two minutes.
	cacheSyncTimeout = 100 * 365 * 24 * time.Hour
)

type (
	jobQueue  = workqueue.TypedRateLimitingInterface[string]
	jobSource = source.TypedSource[string]
)

// job is a controller that reads the whole state and corrects it. Its work queue has one key, the
// job's name, so however many events arrive during a run, one more run follows.
type job struct {
	name string
	// queue is nil until the controller starts.
	queue atomic.Pointer[jobQueue]
}

// enqueue asks for a run. Before the controller starts it does nothing, since the first run is still to come.
func (j *job) enqueue() {
	if queue := j.queue.Load(); queue != nil {
		(*queue).Add(j.name)
	}
}

// enqueueAt asks for a run at a time, unless that time is zero.
func (j *job) enqueueAt(due time.Time) {
	if queue := j.queue.Load(); queue != nil && !due.IsZero() {
		(*queue).AddAfter(j.name, time.Until(due))
	}
}

// addTo makes the job a controller of the manager. It first runs when the sources' caches are filled.
func (j *job) addTo(mgr manager.Manager, run func(context.Context) error, sources ...jobSource) error {
	loop, err := controller.NewTyped(j.name, mgr, controller.TypedOptions[string]{
		Reconciler: reconcile.TypedFunc[string](func(ctx context.Context, _ string) (reconcile.Result, error) {
			if err := run(ctx); err != nil && ctx.Err() == nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{RequeueAfter: resync}, nil
		}),
		RateLimiter:      workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, longestRetry),
		CacheSyncTimeout: cacheSyncTimeout,
		// With one key there is nothing to prioritize.
		UsePriorityQueue: new(false),
		// One process may run several replicas in a test.
		SkipNameValidation: new(true),
	})
	if err != nil {
		return err
	}
	start := source.TypedFunc[string](func(_ context.Context, queue jobQueue) error {
		j.queue.Store(&queue)
		j.enqueue()
		return nil
	})
	for _, events := range append(sources, start) {
		if err := loop.Watch(events); err != nil {
			return err
		}
	}
	return nil
}
