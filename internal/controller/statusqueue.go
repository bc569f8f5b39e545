package controller

import (
	"context"
	"errors"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The controllers of the two queues have these names in the metrics and the log.
const (
	routineController = "status"
	editsController   = "status-edits"
)

// These are the priorities among namespaces with edits. Those of one priority take turns in order.
const (
	// backlog is for edited templates that did not fit in their namespace's last turn.
	backlog = iota
	tenantEdit
	clusterEdit
)

// statusQueue decides whose statuses are written next. Its keys are namespaces, and "" for the
// ClusterBaseTemplates. It has two queues with a worker each, because in a single one a tenant who
// never stops editing would keep all routine work waiting.
type statusQueue struct {
	// edits is for templates that were just saved. routine is for statuses that follow from something
	// else, such as a parent's edit or a new leader.
	edits, routine priorityqueue.PriorityQueue[string]
	// writing makes the workers alternate. Statuses thus hold one seat of the API server's priority and
	// fairness, and the registration never queues behind them.
	writing sync.Mutex
}

func newStatusQueue() *statusQueue {
	withRetries := func(options *priorityqueue.Opts[string]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, longestRetry)
	}
	return &statusQueue{edits: priorityqueue.New(editsController, withRetries), routine: priorityqueue.New(routineController, withRetries)}
}

func (s *statusQueue) enqueueRoutine(namespaces ...string) {
	s.routine.AddWithOpts(priorityqueue.AddOpts{}, namespaces...)
}

// enqueueEdit is for the namespace of a template that was just saved.
func (s *statusQueue) enqueueEdit(namespace string) {
	priority := tenantEdit
	if namespace == "" {
		priority = clusterEdit
	}
	s.edits.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, namespace)
}

func (s *statusQueue) enqueueBacklog(namespace string) {
	s.edits.AddWithOpts(priorityqueue.AddOpts{Priority: new(backlog)}, namespace)
}

// addTo makes the queues' controllers, which call turn for each namespace.
func (s *statusQueue) addTo(mgr manager.Manager, turn func(ctx context.Context, namespace string) error) error {
	return errors.Join(addWorker(mgr, editsController, s.edits, turn), addWorker(mgr, routineController, s.routine, turn))
}

func addWorker(mgr manager.Manager, name string, queue jobQueue, turn func(ctx context.Context, namespace string) error) error {
	_, err := controller.NewTyped(name, mgr, controller.TypedOptions[string]{
		Reconciler: reconcile.TypedFunc[string](func(ctx context.Context, namespace string) (reconcile.Result, error) {
			if err := turn(ctx, namespace); err != nil && ctx.Err() == nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{}, nil
		}),
		NewQueue:           func(string, workqueue.TypedRateLimiter[string]) jobQueue { return queue },
		SkipNameValidation: new(true),
	})
	return err
}
