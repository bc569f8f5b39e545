package replay

import (
	"encoding/json"
	"testing"

	"github.com/go-logr/logr/testr"
	"github.com/google/go-cmp/cmp"
	oracle "gomodules.xyz/jsonpatch/v2"
	serverpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/templates"
)

// patched returns the decoded result of a patch, by the API server's own library.
func patched(t *testing.T, object, encoded []byte) (result any) {
	t.Helper()
	if encoded != nil {
		patch, err := serverpatch.DecodePatch(encoded)
		must(t, err)
		object, err = patch.Apply(object)
		must(t, err)
	}
	must(t, json.Unmarshal(object, &result))
	return result
}

// The engine's result is encoded without our diff, so another library can work out the patch to it.
func TestPatchesAgreeWithAnIndependentDiff(t *testing.T) {
	eachScenario(t, func(t *testing.T, scenario Scenario, _ string) {
		handler, err := NewHandler(scenario, testr.New(t))
		must(t, err)
		for _, call := range scenario.Calls {
			if call.Path != MutatePath {
				continue
			}
			request, response := requestOf(t, call), handler.Send(t.Context(), call).Response()
			object := request.Object.Raw
			result, err := handler.Catalog.Apply(t.Context(), templates.Request{Object: object, Namespace: request.Namespace, Admission: func() []byte {
				envelope := *request
				envelope.Object, envelope.OldObject = runtime.RawExtension{}, runtime.RawExtension{}
				encoded, err := json.Marshal(envelope)
				must(t, err)
				return encoded
			}})
			if response == nil || response.Allowed != (err == nil) {
				t.Fatalf("the webhook answers %v, and the engine %v", response, err)
			}
			if err != nil {
				continue
			}
			operations, err := oracle.CreatePatch(object, result.Object())
			must(t, err)
			theirs, err := json.Marshal(operations)
			must(t, err)
			if (len(operations) == 0) != (response.Patch == nil) {
				t.Errorf("our patch is %q, and theirs %s", response.Patch, theirs)
			}
			if difference := cmp.Diff(patched(t, object, theirs), patched(t, object, response.Patch)); difference != "" {
				t.Errorf("the patches lead to different objects (- theirs, + ours):\n%s", difference)
			}
		}
	})
}
