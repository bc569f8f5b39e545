package controller

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

const (
	// maxCatchUp is how long a replica that is behind waits for its watches. It leaves a request most
	// of the default timeout.
	maxCatchUp = 3 * time.Second
	// catchUpPoll is short beside the time that a watch takes to deliver.
	catchUpPoll = 10 * time.Millisecond
)

// mark is a position that only moves forward. It is safe for concurrent use.
type mark struct {
	position atomic.Pointer[registration.Position]
}

func (m *mark) get() registration.Position {
	if position := m.position.Load(); position != nil {
		return *position
	}
	return registration.Position{}
}

func (m *mark) advance(to registration.Position) {
	for {
		old := m.position.Load()
		if old != nil {
			to = to.Join(*old)
		}
		if m.position.CompareAndSwap(old, new(to)) {
			return
		}
	}
}

// versionOf reads a resourceVersion as a number, and as 0 if it is none.
func versionOf(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

// positionOf returns the position of a template's last write.
func positionOf(template client.Object) registration.Position {
	if template.GetNamespace() == "" {
		return registration.Position{ClusterTemplates: versionOf(template.GetResourceVersion())}
	}
	return registration.Position{Templates: versionOf(template.GetResourceVersion())}
}

func changesSpec(e event.UpdateEvent) bool {
	return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() || e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration()
}

// followTemplates passes the events of templates on to the catalog job's handler, and then notes how
// far they have come and whose status is to be looked at.
func (c *Cluster) followTemplates(next eventHandler) eventHandler {
	note := func(template client.Object, isEdit bool) {
		if isEdit {
			c.lastEdit.advance(positionOf(template))
			c.catalogJob.enqueue()
		}
		c.delivered.advance(positionOf(template))
	}
	return eventHandler{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, queue jobQueue) {
			next.Create(ctx, e, queue)
			note(e.Object, true)
			if !e.IsInInitialList {
				c.statuses.enqueueEdit(e.Object.GetNamespace())
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, queue jobQueue) {
			next.Delete(ctx, e, queue)
			note(e.Object, true)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, queue jobQueue) {
			next.Update(ctx, e, queue)
			note(e.ObjectNew, changesSpec(e))
			if changesSpec(e) {
				c.statuses.enqueueEdit(e.ObjectNew.GetNamespace())
			} else {
				c.statuses.enqueueRoutine(e.ObjectNew.GetNamespace())
			}
		},
	}
}

// cachePosition returns how far the watches have come. That can be past every template that is left
// in the cache, because the last write may have been a deletion.
func (c *Cluster) cachePosition(ctx context.Context) registration.Position {
	version := func(kind client.Object) uint64 {
		informer, _ := c.cached.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
		if shared, ok := informer.(toolscache.SharedInformer); ok {
			return versionOf(shared.GetStore().LastStoreSyncResourceVersion())
		}
		return 0
	}
	return c.lastEdit.get().Join(registration.Position{
		ClusterTemplates: version(&v1alpha1.ClusterBaseTemplate{}), Templates: version(&v1alpha1.BaseTemplate{}),
	})
}

// advanceCatalog rebuilds the catalog, and notes the position that it includes.
func (c *Cluster) advanceCatalog(ctx context.Context) error {
	position := c.cachePosition(ctx)
	err := c.rebuildCatalog(ctx)
	// A CRD that cannot be read keeps only the first catalog from coming into force.
	if c.Current() != nil {
		c.built.advance(position)
		c.registrationJob.enqueue()
	}
	return err
}

// HasReached reports whether the catalog in force includes the position.
func (c *Cluster) HasReached(least registration.Position) bool { return c.built.get().Includes(least) }

// hasReachedIn is HasReached for one namespace. Other namespaces' BaseTemplates must have arrived, but
// need not be compiled, because a tenant could otherwise make everyone wait for its costly ones.
func (c *Cluster) hasReachedIn(namespace string, least, cached registration.Position) bool {
	if namespace == fair.UnknownNamespace || c.Current() == nil {
		return c.HasReached(least)
	}
	usable := c.built.get()
	if !c.stale.has(namespace) {
		usable.Templates = max(usable.Templates, cached.Templates)
	}
	return usable.Includes(least)
}

// CatchUp returns nil once the catalog in force includes the position as far as it concerns the
// namespace, and an error if that takes too long. For [fair.UnknownNamespace], all of it counts.
func (c *Cluster) CatchUp(ctx context.Context, least registration.Position, namespace string) error {
	err := wait.PollUntilContextTimeout(ctx, catchUpPoll, maxCatchUp, true, func(ctx context.Context) (bool, error) {
		cached := c.cachePosition(ctx)
		// Nothing else asks for a rebuild if the position is that of a write which changed no spec.
		if cached.Includes(least) && !c.HasReached(least) {
			c.catalogJob.enqueue()
		}
		return c.hasReachedIn(namespace, least, cached), nil
	})
	if err != nil {
		return fmt.Errorf("%w: it has them up to %s, and the registration needs %s", errBehind, c.built.get(), least)
	}
	return nil
}

var errBehind = errors.New("this replica has not received the latest templates")
