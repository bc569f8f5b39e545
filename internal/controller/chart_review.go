package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/chartconfig"
	"github.com/undercoat-dev/undercoat/templates"
)

// ReviewChartTemplates checks a write of the chart's ConfigMap. It refuses only what it is sure of:
// whatever passes is checked again by each replica, before it takes the place of the last good value.
func (c *Cluster) ReviewChartTemplates(ctx context.Context, configMap *corev1.ConfigMap) (warnings []string, refusal error) {
	chart := c.catalogs.files.chart
	if chart == nil || client.ObjectKeyFromObject(configMap) != chart.value.key || c.Current() == nil {
		return nil, nil
	}
	inForce := chart.inForce.Load()
	next := parseChart(configMap.Data, inForce)
	review, err := c.reviewWithStored(ctx, chart, inForce, next)
	if err != nil {
		return []string{fmt.Sprintf("the chart's templates were not checked (%v): run undercoat doctor", err)}, nil
	}
	if c.changesReadConfigMaps(configMap) && areAllUnlisted(review.faults) {
		const advice = "the running replicas do not have the new readConfigMaps, so the next ones decide: run undercoat doctor after the rollout"
		return append([]string{advice}, textsOf(review.faults)...), nil
	}
	if len(review.faults) > 0 {
		image := configMap.Annotations[chartconfig.ImageAnnotation]
		if image == "" || c.names.Image == "" || image == c.names.Image {
			return nil, errors.Join(review.faults...)
		}
		// The new image may know a field, a function or a built-in template that this one does not.
		const advice = "the running Undercoat rejects these templates, so the new image decides: run undercoat doctor after the rollout"
		return append([]string{advice}, textsOf(review.faults)...), nil
	}
	if len(review.waits) > 0 {
		const advice = "the last good templates stay in force until what these lack has arrived"
		return append([]string{advice}, textsOf(review.waits)...), nil
	}
	for _, info := range review.after.Templates() {
		if info.File != "" && !info.Builtin {
			warnings = append(warnings, textsOf(slices.Concat(info.Problems, info.Warnings))...)
		}
	}
	return warnings, nil
}

// changesReadConfigMaps reports whether the release that writes the ConfigMap has another list than this replica.
func (c *Cluster) changesReadConfigMaps(configMap *corev1.ConfigMap) bool {
	own := make([]string, len(c.names.ReadConfigMaps))
	for i, key := range c.names.ReadConfigMaps {
		own[i] = key.String()
	}
	return configMap.Annotations[chartconfig.ReadConfigMapsAnnotation] != strings.Join(own, ",")
}

// areAllUnlisted reports whether there are faults, and readConfigMaps can fix each.
func areAllUnlisted(faults []error) bool {
	return len(faults) > 0 && !slices.ContainsFunc(faults, func(fault error) bool {
		problem, _ := errors.AsType[templates.Problem](fault)
		return problem.Reason != templates.UnlistedConfigMap
	})
}

// reviewWithStored goes by the ClusterBaseTemplates that the API server holds now, however far the
// watch is behind. It shares the limits of [Cluster.Latest].
func (c *Cluster) reviewWithStored(ctx context.Context, chart *chartTemplates, inForce, next *chartVersion) (filesReview, error) {
	if err := c.reviewReads.Wait(ctx); err != nil {
		return filesReview{}, err
	}
	if err := c.reviewsInFlight.Acquire(ctx, 1); err != nil {
		return filesReview{}, err
	}
	defer c.reviewsInFlight.Release(1)
	cluster, err := c.catalogs.clusterContents(ctx)
	if err != nil {
		return filesReview{}, err
	}
	if cluster.ClusterTemplates, err = c.readClusterTemplates(ctx, cluster.ClusterTemplates); err != nil {
		return filesReview{}, err
	}
	return chart.review(ctx, cluster, inForce, next), nil
}

func textsOf[E error](problems []E) []string {
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.Error()
	}
	return texts
}
