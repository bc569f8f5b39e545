package compile

import (
	"runtime"
	"testing"
	"weak"

	"github.com/undercoat-dev/undercoat/internal/schema"
)

func TestATenantsTreeIsKeptOnlyWhileItIsInUseAndComesBackTheSame(t *testing.T) {
	const spec = `{"template": {"kind": "Pod", "metadata": {"labels": {"a": "b", "c": null}}, "spec": {"containers": [{"name": "*", "resources": {"limits": {"cpu": 0.5}}}]}}}`
	ofCluster := tenantDefinition(t, spec, 0)
	ofCluster.Key.Namespace = ""
	want := Compile(ofCluster, schema.Builtin("", "Pod"), &Settings{}, nil).Partial().Root.String()

	template := Compile(tenantDefinition(t, spec, 0), schema.Builtin("", "Pod"), &Settings{}, nil)
	for range 2 {
		root := template.Partial().Root
		if origin := root.At("metadata", "labels", "a").Origin(); root.String() != want || origin.TemplateID != template.ID {
			t.Fatalf("the tree is %s from %v, want %s", root, origin, want)
		}
		if runtime.GC(); template.Partial().Root != root {
			t.Error("the tree was read again while it was in use")
		}
		unused := weak.Make(root)
		if runtime.GC(); unused.Value() != nil {
			t.Error("the tree is kept while nothing uses it")
		}
	}
	runtime.KeepAlive(template)
}
