package controller

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

func TestARequestDoesNotWaitWhileAnotherNamespaceIsCompiled(t *testing.T) {
	at := func(cluster, tenants uint64) registration.Position {
		return registration.Position{ClusterTemplates: cluster, Templates: tenants}
	}
	c := &Cluster{catalogs: newEmptyCatalogs(t)}
	if c.hasReachedIn("quiet", at(0, 20), at(30, 30)) {
		t.Error("a replica without a catalog has reached a position")
	}
	c.catalogs.UseFilesAlone()
	c.built.advance(at(10, 10))
	c.stale.add("compiling")
	c.stale.take()
	c.stale.add("next")
	for _, test := range []struct {
		name, namespace string
		least           registration.Position
		want            bool
	}{
		{"a namespace without news", "quiet", at(10, 20), true},
		{"a cluster object", fair.ClusterScope, at(10, 20), true},
		{"a namespace that is being compiled", "compiling", at(10, 20), false},
		{"a namespace that is compiled next", "next", at(10, 20), false},
		{"a namespace that the request does not show", fair.UnknownNamespace, at(10, 20), false},
		{"a BaseTemplate that has not arrived", "quiet", at(10, 40), false},
		{"a cluster template that is not compiled", "quiet", at(20, 10), false},
		{"a position that is built", "compiling", at(10, 10), true},
	} {
		if got := c.hasReachedIn(test.namespace, test.least, at(30, 30)); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
	c.stale.done()
	if !c.hasReachedIn("compiling", at(10, 20), at(30, 30)) {
		t.Error("a namespace still waits after its build")
	}
}
