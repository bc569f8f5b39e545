package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

// takeOver brings a new leader's catalog up to what is stored now, and so past all that an earlier
// leader can have known. BaseTemplates are too many to list for that. They are covered by the
// position in the registration, and by the resourceVersion in each write of a status.
func (c *Cluster) takeOver(ctx context.Context, term *term) error {
	if term.claim.Load() != nil {
		return nil
	}
	claim, err := c.lease.claim(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(
		c.awaitCache(ctx, v1alpha1.GroupVersion.WithKind("ClusterBaseTemplate"), &v1alpha1.ClusterBaseTemplateList{}),
		c.awaitCache(ctx, crdKind, metadataList(crdKind)),
		c.awaitCache(ctx, corev1.SchemeGroupVersion.WithKind("ConfigMap"), &corev1.ConfigMapList{},
			client.InNamespace(c.names.Namespace), client.HasLabels{v1alpha1.ParamsLabel}),
		c.awaitListedConfigMaps(ctx),
		c.awaitChart(ctx),
	); err != nil {
		return err
	}
	if err := c.advanceCatalog(ctx); err != nil {
		return err
	}
	term.claim.Store(&claim)
	return nil
}

// errCaughtUp says that the plan was made from too old a catalog, and that there now is a newer one.
var errCaughtUp = errors.New("the catalog has moved on")

// recordToContinue returns an error if the stored registration is from a newer catalog than one at the position.
func (c *Cluster) recordToContinue(ctx context.Context, stored record, position registration.Position) (record, error) {
	if position.Includes(stored.Registered) {
		return stored, nil
	}
	cluster, tenants := metadataList(v1alpha1.GroupVersion.WithKind("ClusterBaseTemplate")), metadataList(v1alpha1.GroupVersion.WithKind("BaseTemplate"))
	if err := errors.Join(c.live.List(ctx, cluster, client.Limit(1)), c.live.List(ctx, tenants, client.Limit(1))); err != nil {
		return stored, fmt.Errorf("reading the templates' resourceVersion: %w", err)
	}
	// After a restore of etcd, the record can be ahead of the API server itself. No watch would ever get there.
	now := registration.Position{ClusterTemplates: versionOf(cluster.ResourceVersion), Templates: versionOf(tenants.ResourceVersion)}
	if !now.Includes(stored.Registered) {
		return record{UID: stored.UID, PlainUntil: stored.PlainUntil}, nil
	}
	return stored, cmp.Or(c.CatchUp(ctx, stored.Registered, fair.UnknownNamespace), errCaughtUp)
}

func metadataList(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// awaitCache waits until the cache, which is read into the given list, is no older than the API server is now.
func (c *Cluster) awaitCache(ctx context.Context, kind schema.GroupVersionKind, cached client.ObjectList, options ...client.ListOption) error {
	stored := metadataList(kind)
	if err := c.live.List(ctx, stored, options...); err != nil {
		return fmt.Errorf("listing the %ss: %w", kind.Kind, err)
	}
	err := wait.PollUntilContextTimeout(ctx, catchUpPoll, maxCatchUp, true, func(ctx context.Context) (bool, error) {
		if err := c.cached.List(ctx, cached, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
			return false, err
		}
		return isNoOlder(cached, stored), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the watch of %ss to catch up, before writing as the leader: %w", kind.Kind, err)
	}
	return nil
}

// awaitChart waits until the replica has acted on the chart's templates as they are stored now.
func (c *Cluster) awaitChart(ctx context.Context) error {
	chart := c.catalogs.files.chart
	if chart == nil {
		return nil
	}
	for _, watched := range []*watchedConfigMap{&chart.value, &chart.lastGood} {
		// A rollback to 0.1.0 takes away the right to get these, and a leader is still needed to make the paths plain.
		stored := metadataList(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		if err := c.live.List(ctx, stored, client.InNamespace(watched.key.Namespace), client.MatchingFields{"metadata.name": watched.key.Name}); err != nil {
			return fmt.Errorf("reading the ConfigMap %s: %w", watched.key, err)
		}
		if err := wait.PollUntilContextTimeout(ctx, catchUpPoll, maxCatchUp, true, func(context.Context) (bool, error) {
			return len(stored.Items) == 0 || watched.handled.Load() >= versionOf(stored.Items[0].ResourceVersion), nil
		}); err != nil {
			return fmt.Errorf("waiting for the watch of the ConfigMap %s to catch up, before writing as the leader: %w", watched.key, err)
		}
	}
	return nil
}

// isNoOlder reports whether the cached objects show every write that the stored ones do, deletions included.
func isNoOlder(cached client.ObjectList, stored *metav1.PartialObjectMetadataList) bool {
	missing := make(map[types.UID]uint64, len(stored.Items))
	for _, item := range stored.Items {
		missing[item.UID] = versionOf(item.ResourceVersion)
	}
	var newest uint64
	hasDeleted := false
	_ = meta.EachListItem(cached, func(item runtime.Object) error { // It fails only for what is no list.
		object := item.(metav1.Object)
		version := versionOf(object.GetResourceVersion())
		newest = max(newest, version)
		if wanted, isStored := missing[object.GetUID()]; !isStored {
			hasDeleted = true
		} else if version >= wanted {
			delete(missing, object.GetUID())
		}
		return nil
	})
	// A watch delivers in order, so one write from after the list shows that all before it have come.
	return newest > versionOf(stored.ResourceVersion) || len(missing) == 0 && !hasDeleted
}
