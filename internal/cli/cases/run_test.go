package cases

import (
	"errors"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/cli/patchcheck"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestAWrongPatchFailsACase(t *testing.T) {
	catalog, err := new(Case).compile(templates.Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	input := jsontree.MustParse(`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app"}]}}`)
	result, err := catalog.Preview(t.Context(), templates.Request{Object: input.Append(nil), Use: []string{"builtin.restricted"}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := outcomeOf(input, result); err != nil {
		t.Fatalf("the right patch failed: %v", err)
	}
	result.Patch = nil
	if _, err := outcomeOf(input, result); !errors.Is(err, patchcheck.ErrWrongPatch) {
		t.Errorf("without its patch, the result gives %v", err)
	}
}
