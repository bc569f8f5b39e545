package controller

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// These are the timings of Kubernetes' own controllers.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// term is one unbroken time for which this replica holds the lease.
type term struct {
	// ctx ends when the lease is lost.
	ctx context.Context
	// registered is the last catalog that was registered in this term.
	registered atomic.Pointer[templates.Catalog]
}

// campaign stands for the lease until ctx ends, and starts the leader's jobs at each new term.
func (c *Cluster) campaign(ctx context.Context) error {
	// A replica that cannot read the cluster must not take the lease from one that can. The call
	// starts a cache that must fill, in case no controller has started one yet.
	if _, err := c.cached.GetInformer(ctx, &v1alpha1.ClusterBaseTemplate{}); err != nil && ctx.Err() == nil {
		return err
	}
	if !c.cached.WaitForCacheSync(ctx) || !c.waitForChart(ctx) {
		return nil
	}
	lease := client.ObjectKey{Namespace: c.names.Namespace, Name: c.names.Lease}
	return whileLeading(ctx, c.config, lease, func(ctx context.Context) {
		current := &term{ctx: ctx}
		c.term.Store(current)
		c.registrationJob.enqueue()
		<-ctx.Done()
		c.term.CompareAndSwap(current, nil)
	})
}

// asLeader makes a job that runs only during a term, and is cancelled when the term ends.
func (c *Cluster) asLeader(run func(context.Context, *term) error) func(context.Context) error {
	return func(ctx context.Context) error {
		current := c.term.Load()
		if current == nil || current.ctx.Err() != nil {
			return nil
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stop := context.AfterFunc(current.ctx, cancel)
		defer stop()
		if err := run(ctx, current); ctx.Err() == nil {
			return err
		}
		return nil
	}
}

// whileLeading runs work whenever this replica holds the lease, until ctx ends. A replica that
// loses the lease stands again. The manager's own election would exit, and take the webhook
// down with it each time the API server is away.
func whileLeading(ctx context.Context, config *rest.Config, lease client.ObjectKey, work func(context.Context)) error {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2 // One stuck request must not cost the lease.
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	election := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
			Client:     leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
		},
		LeaseDuration:   leaseDuration,
		RenewDeadline:   renewDeadline,
		RetryPeriod:     retryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: work,
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(election)
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	return nil
}
