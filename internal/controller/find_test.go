package controller

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/templates"
)

// The cache is never told of the template, which no test through the binary can arrange.
func TestFindReadsATemplateThatTheWatchHasNotDelivered(t *testing.T) {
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

	catalogs, err := NewCatalogs(templates.Options{}, nil)
	check(err)
	c, err := NewCluster(cluster.Config(), Names{Namespace: localcluster.Namespace}, catalogs)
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
		if found := c.Find(ctx, step.namespace, step.name); found != step.found {
			t.Errorf("%s in %s: found is %v", step.name, step.namespace, found)
		}
	}

	c.templateEvents().OnDelete(tenants)
	check(c.rebuildCatalog(ctx))
	if left := c.Current().Templates(); len(left) != 1 || left[0].Name != "shared" {
		t.Errorf("after the watch reports a deletion, the catalog holds %v", left)
	}

	c.liveReads.SetBurst(0)
	if c.Find(ctx, "default", "mine") {
		t.Error("a template was read past the limit on reads")
	}
}

type emptyCache struct{ cache.Cache }

func (emptyCache) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
