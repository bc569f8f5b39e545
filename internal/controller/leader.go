package controller

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

// term is one unbroken time for which this replica holds the lease.
type term struct {
	// ctx ends when the lease is lost.
	ctx context.Context
	end context.CancelFunc
	// claim is what the lease said of this term. It is nil until takeOver has succeeded.
	claim atomic.Pointer[string]
	// registered is the last catalog that was registered in this term.
	registered atomic.Pointer[registeredCatalog]

	// Only the registration job uses the rest.
	plan plan
	// hasSecret says that the certificates' Secret was read in this term.
	hasSecret bool
	// confirmed is what the last run left in the cluster.
	confirmed confirmation
}

type registeredCatalog struct {
	catalog *templates.Catalog
	// position is one that the catalog includes.
	position registration.Position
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
	return c.lease.whileHeld(ctx, func(ctx context.Context) {
		// A replica that was paused can lose the lease and get it back without the election noticing.
		// The fence does notice, and ends the term.
		for ctx.Err() == nil {
			current := &term{}
			current.ctx, current.end = context.WithCancel(ctx)
			c.term.Store(current)
			c.registrationJob.enqueue()
			<-current.ctx.Done()
			c.term.CompareAndSwap(current, nil)
		}
	})
}

// fence returns an error unless the term still holds the lease. Every write of the leader takes three steps:
//
//  1. It reads the object.
//  2. It passes the fence.
//  3. It writes, on condition that the object still has the resourceVersion of step 1.
//
// However long the replica is paused after step 2, a successor can only have written after step 1,
// and then the API server refuses step 3. A successor writes its claim on both configurations even if
// it has nothing else to change. No counter is needed, which a deleted Lease would set back.
func (c *Cluster) fence(ctx context.Context, term *term) error {
	claim, err := c.lease.claim(ctx)
	if errors.Is(err, errNotLeading) || err == nil && claim != *term.claim.Load() {
		logr.FromContextOrDiscard(ctx).Info("Another replica has taken the Lease: ending this term without writing")
		term.end()
		return errNotLeading
	}
	return err
}

// asLeader runs a job only during a term, and cancels it when the term ends.
func (c *Cluster) asLeader(ctx context.Context, run func(context.Context, *term) error) error {
	current := c.term.Load()
	if current == nil || current.ctx.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(current.ctx, cancel)
	defer stop()
	if err := run(ctx, current); current.ctx.Err() == nil {
		return err
	}
	return nil
}
