// Package kubetest builds the trees and shapes that the engine's table tests are written in.
package kubetest

import (
	"testing"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Tree parses one line of YAML, and keeps the order of its keys.
func Tree(t testing.TB, text string) *jsontree.Node {
	t.Helper()
	documents, err := manifest.Parse("test.yaml", []byte("value: "+text))
	if err != nil {
		t.Fatal(err)
	}
	return jsontree.Freeze(documents[0].Root.Get("value"))
}

// Template returns a copy of a tree whose every value is from the named template. The rank is its ID.
func Template(tree *jsontree.Node, name string, rank uint64) *jsontree.Node {
	origin := &jsontree.Origin{Template: name, TemplateID: rank}
	return jsontree.Stamp(tree, func([]string) *jsontree.Origin { return origin })
}

// Shape returns the root of a built-in kind such as "Deployment.apps". "" stands for a Pod.
func Shape(t testing.TB, kind string) kube.Shape {
	t.Helper()
	name := kube.Pod
	if kind != "" {
		name = runtimeschema.ParseGroupKind(kind)
	}
	known := schema.Builtin(name.Group, name.Kind)
	if known == nil {
		t.Fatalf("%s is not a built-in kind", kind)
	}
	return kube.ShapeOf(known, "")
}

// CustomShape returns the root of a custom kind whose spec has this OpenAPI schema.
func CustomShape(t testing.TB, spec *jsontree.Node) kube.Shape {
	t.Helper()
	kind, err := schema.FromCRD([]byte(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
		"versions": [{"name": "v1", "served": true, "storage": true,
		"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": ` + spec.String() + `}}}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	return kube.ShapeOf(kind, "v1")
}

// WantTree fails the test unless the two trees hold exactly the same values.
func WantTree(t testing.TB, got, want *jsontree.Node) {
	t.Helper()
	if !jsontree.Equal(got, want) {
		t.Errorf("the tree differs\n got %s\nwant %s", got, want)
	}
}
