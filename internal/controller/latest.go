package controller

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// maxReviewsInFlight is how many changes to ClusterBaseTemplates read the stored ones at once.
const maxReviewsInFlight = 8

// Latest returns a catalog with the ClusterBaseTemplates that the API server holds now, however far
// the watch is behind. It is for checking a change to one of them, so it may lack the BaseTemplates, and
// is not put in force.
func (c *Cluster) Latest(ctx context.Context) (*templates.Catalog, error) {
	if c.reviewReads.Wait(ctx) != nil {
		return nil, fmt.Errorf("over the limit of %d changes to ClusterBaseTemplates a second", liveReadsPerSecond)
	}
	if err := c.reviewsInFlight.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("waiting for other changes to ClusterBaseTemplates: %w", err)
	}
	defer c.reviewsInFlight.Release(1)
	catalog, contents := c.catalogs.snapshot()
	stored, err := c.readClusterTemplates(ctx, contents.ClusterTemplates)
	if err != nil {
		return nil, fmt.Errorf("reading the ClusterBaseTemplates: %w", err)
	}
	if slices.Equal(stored, contents.ClusterTemplates) && contents.APIServer == c.catalogs.server() {
		return catalog, nil
	}
	c.building.Lock()
	defer c.building.Unlock()
	targets := targetsOf(c.catalogs.filesAlone(), stored)
	if err := c.crds.refresh(ctx, slices.Concat(c.targets, targets)); err != nil {
		return nil, fmt.Errorf("reading the templates' targets: %w", err)
	}
	c.ReadSchemas(ctx, targets...)
	contents.APIServer = c.catalogs.server()
	contents.ClusterTemplates, contents.CRDs = stored, c.crds.of(targets...)
	return c.catalogs.compiler.Trial(contents), nil
}

// readClusterTemplates makes at most two requests, and fetches specs only if one has changed.
func (c *Cluster) readClusterTemplates(ctx context.Context, known []*v1alpha1.ClusterBaseTemplate) ([]*v1alpha1.ClusterBaseTemplate, error) {
	metadata := &metav1.PartialObjectMetadataList{}
	metadata.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ClusterBaseTemplateList"))
	if err := c.live.List(ctx, metadata); err != nil {
		return nil, err
	}
	generations := make(map[types.UID]int64, len(metadata.Items))
	for _, item := range metadata.Items {
		generations[item.UID] = item.Generation
	}
	current := slices.DeleteFunc(slices.Clone(known), func(t *v1alpha1.ClusterBaseTemplate) bool { return generations[t.UID] != t.Generation })
	if len(current) == len(generations) {
		return current, nil
	}
	var list v1alpha1.ClusterBaseTemplateList
	if err := c.live.List(ctx, &list); err != nil {
		return nil, err
	}
	return gather(list.Items, nil, known), nil
}
