package controller

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const statusController = "status"

// urgency is the priority of a namespace's turn. Namespaces of one urgency take turns in order.
type urgency int

const (
	// routine is for statuses that follow from something else, such as a parent's edit or a new leader.
	routine urgency = iota
	// backlog is for edited templates that did not fit in their namespace's last turn.
	backlog
	// tenantEdit and clusterEdit are for a template that was just saved.
	tenantEdit
	clusterEdit
)

// statusQueue decides whose statuses are written next. Its keys are namespaces, and "" for the
// ClusterBaseTemplates. It has one worker, so statuses hold one seat of the API server's priority and
// fairness, and the registration never queues behind them.
type statusQueue struct {
	queue priorityqueue.PriorityQueue[string]
}

func newStatusQueue() statusQueue {
	return statusQueue{queue: priorityqueue.New(statusController, func(options *priorityqueue.Opts[string]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, longestRetry)
	})}
}

func (s statusQueue) enqueue(urgency urgency, namespaces ...string) {
	s.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(urgency))}, namespaces...)
}

// enqueueEdit puts the namespace of a template that was just saved ahead of all routine work.
func (s statusQueue) enqueueEdit(namespace string) {
	if namespace == "" {
		s.enqueue(clusterEdit, namespace)
	} else {
		s.enqueue(tenantEdit, namespace)
	}
}

// addTo makes the queue's controller, which calls turn for each namespace.
func (s statusQueue) addTo(mgr manager.Manager, turn func(ctx context.Context, namespace string) error) error {
	_, err := controller.NewTyped(statusController, mgr, controller.TypedOptions[string]{
		Reconciler: reconcile.TypedFunc[string](func(ctx context.Context, namespace string) (reconcile.Result, error) {
			if err := turn(ctx, namespace); err != nil && ctx.Err() == nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{}, nil
		}),
		NewQueue:           func(string, workqueue.TypedRateLimiter[string]) jobQueue { return s.queue },
		SkipNameValidation: new(true),
	})
	return err
}
