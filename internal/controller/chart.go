package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/chartconfig"
	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/templates"
)

// chartTemplates keeps the chart's `templates` value in force, or the last good one while it is bad.
// Every replica watches the value's ConfigMap, so all take a change at the moment of the upgrade.
type chartTemplates struct {
	cluster         *Cluster
	catalogs        *Catalogs
	job             *job
	value, lastGood watchedConfigMap

	// inForce is nil, and loaded is open, until there has been a good value.
	inForce  atomic.Pointer[chartVersion]
	loaded   chan struct{}
	rejected atomic.Bool

	// Only the job uses these. They hold what it last saw in the two ConfigMaps, and last logged.
	offered, saved *chartVersion
	logged         string
}

// watchedConfigMap has a cache of its own, because the manager's holds only the ConfigMaps of parameter sets.
type watchedConfigMap struct {
	key   client.ObjectKey
	cache cache.Cache
	// handled is the resourceVersion that the job last acted on. A new leader waits for it.
	handled atomic.Uint64
}

// followFiles lets new files be checked together with the cluster's templates, and adds the job
// that follows the chart's ConfigMap if the replica has one.
func (c *Cluster) followFiles(mgr manager.Manager) error {
	c.catalogs.files.cluster = c
	if c.names.ChartTemplates == "" {
		return nil
	}
	chart := &chartTemplates{cluster: c, catalogs: c.catalogs, job: &job{name: "chart"}, loaded: make(chan struct{})}
	c.catalogs.files.chart = chart
	// The first value is checked against what these caches hold, so it waits for them.
	sources := []jobSource{
		c.watch(&v1alpha1.ClusterBaseTemplate{}, eventHandler{}),
		c.watch(&corev1.ConfigMap{}, eventHandler{}),
		c.watch(crdMetadata(), eventHandler{}),
	}
	for name, watched := range map[string]*watchedConfigMap{
		c.names.ChartTemplates:                           &chart.value,
		chartconfig.LastGoodName(c.names.ChartTemplates): &chart.lastGood,
	} {
		own, err := cache.New(c.config, cache.Options{
			Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
			DefaultNamespaces:    map[string]cache.Config{c.names.Namespace: {}},
			DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", name),
			DefaultTransform:     slim,
		})
		if err != nil {
			return err
		}
		if err := mgr.Add(promptCache{Cache: own}); err != nil {
			return err
		}
		watched.key, watched.cache = client.ObjectKey{Namespace: c.names.Namespace, Name: name}, own
		sources = append(sources, source.TypedKind[client.Object, string](own, &corev1.ConfigMap{}, onAnyChange(chart.job)))
	}
	return chart.job.addTo(mgr, chart.sync, sources...)
}

// Rejected is [Catalogs.Rejected].
func (c *Cluster) Rejected() (chart, paths bool) { return c.catalogs.Rejected() }

// awaitsChart reports whether the chart's templates are still missing. Without them the replica has no
// catalog and is not ready, since it would admit objects without their policies.
func (c *Cluster) awaitsChart() bool {
	chart := c.catalogs.files.chart
	return chart != nil && chart.inForce.Load() == nil
}

// waitForChart returns true once the replica has the chart's templates, or false if ctx ends first.
func (c *Cluster) waitForChart(ctx context.Context) bool {
	chart := c.catalogs.files.chart
	if chart == nil {
		return true
	}
	select {
	case <-chart.loaded:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *chartTemplates) sync(ctx context.Context) error {
	value, lastGood := &corev1.ConfigMap{}, chartconfig.LastGood{ConfigMap: &corev1.ConfigMap{}}
	valueErr, lastGoodErr := t.value.cache.Get(ctx, t.value.key, value), t.lastGood.cache.Get(ctx, t.lastGood.key, lastGood.ConfigMap)
	if err := errors.Join(client.IgnoreNotFound(valueErr), client.IgnoreNotFound(lastGoodErr)); err != nil {
		return err
	}
	if valueErr != nil {
		t.offered = &chartVersion{unreadable: fmt.Errorf("the ConfigMap %s does not exist: run helm upgrade", t.value.key)}
	} else if !t.offered.holds(value.Data) {
		t.offered = parseChart(value.Data, t.inForce.Load())
	}
	// The saved value counts when it is news: to a new replica, or to one that has missed a good value.
	var newlySaved *chartVersion
	if saved, isSaved := lastGood.Saved(); isSaved && !t.saved.holds(saved) {
		newlySaved = parseChart(saved, t.offered)
	}

	rejection, err := t.takeBest(ctx, newlySaved)
	if err != nil {
		return err
	}
	if newlySaved != nil {
		t.saved = newlySaved
	}
	t.value.handled.Store(versionOf(value.ResourceVersion))
	t.lastGood.handled.Store(versionOf(lastGood.ResourceVersion))
	t.report(ctx, rejection)
	if rejection != nil {
		t.job.enqueueAt(time.Now().Add(recheckInterval))
	}
	if valueErr != nil || lastGoodErr != nil || !t.record(lastGood, rejection) {
		return nil
	}
	return t.writeLastGood(ctx, rejection)
}

// takeBest puts the offered value in force if it is good, and otherwise the newly saved one, if there is one.
func (t *chartTemplates) takeBest(ctx context.Context, newlySaved *chartVersion) (rejection, err error) {
	t.catalogs.files.changing.Lock()
	defer t.catalogs.files.changing.Unlock()
	inForce := t.inForce.Load()
	if t.offered.unreadable == nil && inForce.holds(t.offered.value) {
		return nil, nil
	}
	cluster, err := t.catalogs.clusterContents(ctx)
	if err != nil {
		return nil, err
	}
	best, bestReview := inForce, filesReview{}
	for _, version := range []*chartVersion{newlySaved, t.offered} {
		if version == nil {
			continue
		}
		review := t.review(ctx, cluster, best, version)
		if rejection = review.rejection(); rejection == nil {
			best, bestReview = version, review
		}
	}
	if best == inForce {
		return rejection, nil
	}
	t.catalogs.setFiles(t.beneathPaths(best), bestReview.alone)
	t.inForce.Store(best)
	if inForce == nil {
		close(t.loaded)
		t.cluster.catalogJob.enqueue()
	}
	log := logr.FromContextOrDiscard(ctx)
	log.Info("Loaded the chart's templates", "lastGood", rejection != nil)
	logNotReady(log, bestReview.after)
	return rejection, nil
}

// review checks the step from one value to the next. The first value, for which inForce is nil, is
// compared with itself, so that only what is wrong in any cluster keeps a replica from starting.
func (t *chartTemplates) review(ctx context.Context, cluster templates.Contents, inForce, next *chartVersion) filesReview {
	if next.unreadable != nil {
		return filesReview{faults: []error{next.unreadable}}
	}
	if inForce == nil {
		inForce = next
	}
	return t.catalogs.reviewFiles(ctx, cluster, t.beneathPaths(inForce), t.beneathPaths(next))
}

func (t *chartTemplates) beneathPaths(version *chartVersion) []*templates.Source {
	_, paths := t.catalogs.layers()
	return slices.Concat(version.sources(), paths)
}

// report sets the gauge, and logs each new reason once.
func (t *chartTemplates) report(ctx context.Context, rejection error) {
	t.rejected.Store(rejection != nil)
	if rejection == nil {
		t.logged = ""
		return
	}
	if rejection.Error() == t.logged {
		return
	}
	t.logged = rejection.Error()
	if log := logr.FromContextOrDiscard(ctx); t.inForce.Load() == nil {
		log.Error(rejection, "The chart's templates are bad, and no good ones were saved; not ready until the value is fixed")
	} else {
		log.Error(rejection, "The chart's templates are rejected; the last good ones stay in force")
	}
}

// record puts the outcome for the offered value into the second ConfigMap, and reports whether that changed it.
func (t *chartTemplates) record(lastGood chartconfig.LastGood, rejection error) (changed bool) {
	before := lastGood.DeepCopy()
	saved, isSaved := lastGood.Saved()
	switch {
	case rejection == nil:
		lastGood.Save(t.offered.value)
	case isSaved && maps.Equal(saved, t.offered.value):
		// A replica of a newer image has taken the value.
	default:
		if inForce := t.inForce.Load(); !isSaved && inForce != nil {
			lastGood.Save(inForce.value) // A tool that replaces whole objects has emptied the ConfigMap.
		}
		lastGood.Reject(t.offered.value, rejection)
	}
	return !equality.Semantic.DeepEqual(before, lastGood.ConfigMap)
}

// writeLastGood is for every replica, because a value must be saved also while none leads. The order
// of its requests keeps a stale one from going backwards: it writes only if the value is still current
// after the second ConfigMap was read, and the write fails if another has come between.
func (t *chartTemplates) writeLastGood(ctx context.Context, rejection error) error {
	live, value, lastGood := t.cluster.live, &corev1.ConfigMap{}, chartconfig.LastGood{ConfigMap: &corev1.ConfigMap{}}
	if err := live.Get(ctx, t.lastGood.key, lastGood.ConfigMap); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := live.Get(ctx, t.value.key, value); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !maps.Equal(value.Data, t.offered.value) || !t.record(lastGood, rejection) {
		return nil
	}
	if err := live.Update(ctx, lastGood.ConfigMap); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // The watch is about to bring that change, and another run.
	} else if err != nil {
		return fmt.Errorf("saving the chart's last good templates: %w", err)
	}
	if rejection != nil {
		t.cluster.recorder.Eventf(value, nil, corev1.EventTypeWarning, "Rejected", eventAction, "%s", excerpt.Within(rejection.Error(), maxNoteBytes))
	}
	return nil
}
