package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// crdTimeout keeps an API server that hangs from holding up the next catalog.
const crdTimeout = 5 * time.Second

// onSpecChange rebuilds the catalog when a template comes, goes or gets a new spec.
func (c *Cluster) onSpecChange() eventHandler {
	return eventHandler{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ jobQueue) { c.templateChanged(e.Object) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ jobQueue) { c.templateChanged(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ jobQueue) {
			if changesSpec(e) {
				c.templateChanged(e.ObjectNew)
			}
		},
	}
}

// templateChanged drops the early read of a template, which the watch has now caught up with.
func (c *Cluster) templateChanged(template client.Object) {
	c.stale.add(template.GetNamespace())
	c.early.forget(template)
	c.catalogJob.enqueue()
}

func (c *Cluster) rebuildCatalog(ctx context.Context) error {
	if c.awaitsChart() {
		return nil // The chart's templates enqueue this job when they come.
	}
	c.building.Lock()
	defer c.building.Unlock()
	listed, err := c.readListedConfigMaps(ctx)
	if err != nil {
		return err
	}
	// The early reads are taken before the cache is listed, so that a template on its way from one to the other is not missed.
	early := c.early.list()
	var clusterList v1alpha1.ClusterBaseTemplateList
	var parameters corev1.ConfigMapList
	if err := errors.Join(
		c.cached.List(ctx, &clusterList, client.UnsafeDisableDeepCopy),
		c.cached.List(ctx, &parameters, client.UnsafeDisableDeepCopy),
	); err != nil {
		return err
	}
	_, last := c.catalogs.snapshot()
	contents := templates.Contents{
		ClusterTemplates: gather(clusterList.Items, early, last.ClusterTemplates),
		ConfigMaps:       append(gather(parameters.Items, nil, nil), listed...), // ConfigMaps have no generation.
	}

	c.targets = targetsOf(c.catalogs.filesAlone(), contents.ClusterTemplates)
	c.catalogs.readSchemas(ctx, c.targets)
	contents.APIServer = c.catalogs.server()

	crdCtx, cancel := context.WithTimeout(ctx, crdTimeout)
	defer cancel()
	err = c.crds.refresh(crdCtx, c.targets)
	if err != nil && c.Current() == nil {
		return err
	}
	// After an error, the CRDs that were read last still serve.
	contents.CRDs = c.crds.of(c.targets...)
	return errors.Join(err, c.putInForce(ctx, contents, early))
}

// putInForce adds the BaseTemplates of the stale namespaces to the contents, and makes the catalog.
func (c *Cluster) putInForce(ctx context.Context, contents templates.Contents, early []client.Object) error {
	if err := c.stale.follow(ctx, c.cached); err != nil {
		return err
	}
	namespaces := c.stale.take()
	defer c.stale.done()
	for _, template := range early {
		if namespace := template.GetNamespace(); namespace != "" {
			namespaces.Insert(namespace)
			// An early read can end with no event from the watch, so the next catalog looks again.
			c.stale.add(namespace)
		}
	}
	toList := namespaces.UnsortedList()
	if c.Current() == nil {
		toList = []string{metav1.NamespaceAll}
	}
	var cached []v1alpha1.BaseTemplate
	for _, namespace := range toList {
		var list v1alpha1.BaseTemplateList
		if err := c.cached.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			c.stale.add(namespaces.UnsortedList()...)
			return err
		}
		cached = append(cached, list.Items...)
	}
	contents.Templates = gather(cached, early, nil)
	c.catalogs.setCluster(contents, namespaces.UnsortedList()...)
	return nil
}

// gather returns the cached objects of one kind and the early reads that the cache lacks, sorted.
// Where the spec is that of a known one it returns that, so that catalogs share their templates.
func gather[T any, P interface {
	*T
	client.Object
}](cached []T, early []client.Object, known []P) []P {
	byUID := make(map[types.UID]P, len(known))
	for _, object := range known {
		byUID[object.GetUID()] = object
	}
	all := make([]P, len(cached))
	for i := range cached {
		item := P(&cached[i])
		if all[i] = byUID[item.GetUID()]; all[i] == nil || all[i].GetGeneration() != item.GetGeneration() {
			all[i] = new(*item) // Without a copy, each template would keep a whole list alive.
		}
	}
	for _, object := range early {
		if template, ok := object.(P); ok {
			all = append(all, template)
		}
	}
	compare := func(a, b P) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	}
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b P) bool { return compare(a, b) == 0 })
}

// targetsOf lists the kinds whose schemas a catalog needs. BaseTemplates add none: they may only
// target Pods and sandboxes.
func targetsOf(files *templates.Catalog, cluster []*v1alpha1.ClusterBaseTemplate) []schema.GroupKind {
	kinds := files.SandboxKinds()
	add := func(kind schema.GroupKind) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, info := range files.Templates() {
		for _, target := range info.Targets {
			add(target.Kind)
		}
	}
	for _, template := range cluster {
		for _, kind := range kube.TargetsOf(&template.Spec) {
			add(kind)
		}
	}
	return kinds
}

// CRD returns the definition of a kind, or nil if there is none or it cannot be read just now.
func (c *Cluster) CRD(ctx context.Context, kind schema.GroupKind) *templates.CRD {
	crd, _ := c.crdReads.Do(ctx, fair.NamespaceOf(ctx), kind.String(), func(ctx context.Context) (*templates.CRD, error) {
		return c.readCRD(ctx, kind), nil
	})
	return crd
}

func (c *Cluster) readCRD(ctx context.Context, kind schema.GroupKind) *templates.CRD {
	c.building.Lock()
	defer c.building.Unlock()
	if err := c.crds.refresh(ctx, append(slices.Clip(c.targets), kind)); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot read a template's target", "kind", kind)
	}
	if found := c.crds.of(kind); len(found) > 0 {
		return found[0]
	}
	return nil
}
