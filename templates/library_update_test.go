package templates_test

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/undercoat-dev/undercoat/templates"
)

func TestApplyingASandboxAgainKeepsItsLimitWithoutAWarning(t *testing.T) {
	const sandbox = `{"apiVersion": "agents.x-k8s.io/v1", "kind": "Sandbox",
		"metadata": {"name": "s", "annotations": {"undercoat.dev/template": "t"}},
		"spec": {"podTemplate": {"spec": {"containers": [{"name": "app", "image": "a:1", "resources": {"requests": {"memory": "2Gi"}}}]}}}}`
	catalog := catalogOf(t, header+"metadata: {name: t}\nspec: {extends: [builtin.sandbox, builtin.sizes]}")
	created, err := catalog.Apply(t.Context(), templates.Request{Object: []byte(sandbox)})
	if err != nil {
		t.Fatal(err)
	}
	stored := withPatch(t, []byte(sandbox), created.Patch)

	// kubectl apply sends the manifest's containers again, and leaves the annotations as they are.
	write := withPatch(t, stored, []byte(`[{"op": "replace", "path": "/spec/podTemplate/spec/containers",
		"value": [{"name": "app", "image": "a:1", "resources": {"requests": {"memory": "2Gi"}}}]}]`))
	updated, err := catalog.Apply(t.Context(), templates.Request{Object: write, OldObject: stored})
	if err != nil {
		t.Fatal(err)
	}
	if got := withPatch(t, write, updated.Patch); !jsonpatch.Equal(got, stored) {
		t.Errorf("got %s, want %s", got, stored)
	}
	if len(updated.Warnings) > 0 {
		t.Errorf("got the warnings %q", updated.Warnings)
	}
}

func withPatch(t *testing.T, object, patch []byte) []byte {
	t.Helper()
	operations, err := jsonpatch.DecodePatch(patch)
	if err == nil {
		object, err = operations.Apply(object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}
