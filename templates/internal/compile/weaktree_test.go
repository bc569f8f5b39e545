package compile

import (
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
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

func TestATenantsExpressionsAreKeptOnlyWhileTheyAreInUseAndComeBackTheSame(t *testing.T) {
	const spec = `{"goTemplate": true, "goTemplateOptions": ["missingkey=error"], "template": {"spec": {"hostname": "{{ .object.a | upper }}"}}}`
	template := Compile(tenantDefinition(t, spec, 0), schema.Builtin("", "Pod"), newSettings(t), nil)
	valueFor := func(p Partial, object string) (string, error) {
		session := &compute.Session{Budget: compute.NewBudget(t.Context(), compute.MaxSteps)}
		evaluation := compute.Evaluation{Session: session, Scope: compute.Scope{Object: jsontree.MustParse(object)}}
		hostname := evaluation.Value(p.Computed).At("spec", "hostname").Text()
		return hostname, evaluation.Err
	}
	for range 2 {
		if !template.Computes() || !template.ReadsObject() {
			t.Fatal("the template has forgotten that it reads the object")
		}
		partial := template.Partial()
		if got, err := valueFor(partial, `{"a": "b"}`); got != "B" || err != nil {
			t.Errorf("the value is %q, with the error %v", got, err)
		}
		if _, err := valueFor(partial, `{}`); err == nil || !strings.Contains(err.Error(), "spec.template.spec.hostname") {
			t.Errorf("a missing key gives the error %v", err)
		}
		if runtime.GC(); template.Partial() != partial {
			t.Error("the expressions were compiled again while they were in use")
		}
		unused := weak.Make(partial.Computed)
		if runtime.GC(); unused.Value() != nil {
			t.Error("the expressions are kept while nothing uses them")
		}
	}
	runtime.KeepAlive(template)
}
