package controller

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/templates"
)

// The cache is never told of the template, which no test through the binary can arrange.
func TestWhatTheWatchHasNotDeliveredIsReadLive(t *testing.T) {
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	check(err)
	defer func() { check(cluster.Stop()) }()
	check(cluster.InstallChart(ctx, nil))
	_, err = cluster.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all")
	check(err)

	catalogs, err := NewCatalogs(t.Context(), templates.Options{}, nil, nil)
	check(err)
	names := Names{Namespace: localcluster.Namespace}
	options, err := ManagerOptions(names)
	check(err)
	options.Metrics.BindAddress = "0"
	mgr, err := manager.New(cluster.Config(), options)
	check(err)
	c, err := NewCluster(mgr, names, catalogs)
	check(err)
	c.cached = emptyCache{}
	c.crds.cached = c.cached
	check(c.rebuildCatalog(ctx))

	tenants := &v1alpha1.BaseTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "mine"}}
	check(c.live.Create(ctx, tenants))
	check(c.live.Create(ctx, &v1alpha1.ClusterBaseTemplate{ObjectMeta: metav1.ObjectMeta{Name: "shared"}}))
	for _, step := range []struct {
		namespace, name string
		found           bool
	}{
		{"default", "mine", true},
		{"other", "mine", false},
		{"other", "shared", true},
		{"default", "missing", false},
		{"default", "../shared", false},
	} {
		if found := c.Find(ctx, c.Current(), step.namespace, step.name); found != step.found {
			t.Errorf("%s in %s: found is %v", step.name, step.namespace, found)
		}
	}

	c.onSpecChange().Delete(ctx, event.DeleteEvent{Object: tenants}, nil)
	check(c.rebuildCatalog(ctx))
	if len(storedLayers(c.Current(), "default", "mine")) != 0 || len(storedLayers(c.Current(), "", "shared")) != 1 {
		t.Errorf("after the watch reports a deletion, the catalog holds %v", c.Current().Templates())
	}

	layered := metav1.ObjectMeta{Namespace: "default", Name: "layered"}
	check(c.live.Create(ctx, &v1alpha1.BaseTemplate{ObjectMeta: layered, Spec: v1alpha1.TemplateSpec{Behavior: "Merge"}}))
	check(c.live.Create(ctx, &v1alpha1.ClusterBaseTemplate{ObjectMeta: metav1.ObjectMeta{Name: "layered"}}))
	for layer, want := range []bool{true, true, false} {
		if found := c.Find(ctx, c.Current(), "default", "layered"); found != want {
			t.Errorf("layer %d of two: found is %v", layer+1, found)
		}
	}

	policy := &v1alpha1.ClusterBaseTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: "policy"},
		Spec:       v1alpha1.TemplateSpec{Extends: []string{"shared"}, Match: &v1alpha1.Match{}},
	}
	for _, exists := range []bool{true, false} {
		if exists {
			check(c.live.Create(ctx, policy))
		} else {
			c.Find(ctx, c.Current(), "", policy.Name)
			check(c.live.Delete(ctx, policy))
		}
		latest, err := c.Latest(ctx)
		check(err)
		if problems := latest.Review("", "shared", nil); (len(problems) > 0) != exists {
			t.Errorf("that the policy exists is %v, and deleting its parent brings %v", exists, problems)
		}
	}

	check(cluster.CreateNamespace(ctx, "new", map[string]string{"stage": "prod"}))
	if namespace, err := c.Namespace(ctx, "new"); err != nil || namespace.Labels["stage"] != "prod" {
		t.Errorf("the new namespace is %v, %v", namespace, err)
	}

	c.namespaceReads = fair.NewReads[*metav1.PartialObjectMetadata](0)
	if namespace, err := c.Namespace(ctx, "new"); err == nil {
		t.Errorf("past the limit on reads, the namespace is %v", namespace)
	}
	c.reviewReads.SetBurst(0)
	if _, err := c.Latest(ctx); err == nil {
		t.Error("the templates were listed past the limit on reads")
	}
	c.templateReads = fair.NewReads[struct{}](0)
	if c.Find(ctx, c.Current(), "default", "mine") {
		t.Error("a template was read past the limit on reads")
	}
}

type emptyCache struct{ cache.Cache }

func (emptyCache) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (emptyCache) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (emptyCache) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}
