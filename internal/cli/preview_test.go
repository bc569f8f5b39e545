package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/cli/patchcheck"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestRenderRefusesAWrongPatch(t *testing.T) {
	const object = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "shop"}, "spec": {"containers": [{"name": "app", "image": "app"}]}}`
	for name, input := range map[string]string{
		"of an object":                 object,
		"of an item of a List":         `{"apiVersion": "v1", "kind": "List", "items": [` + object + `]}`,
		"of an item of a ResourceList": `{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [` + object + `]}`,
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := manifest.Parse("pod.json", []byte(input))
			flags := previewFlags{namespace: "default", use: []string{"builtin.restricted"}}
			p, err := flags.newPreviewer(&cobra.Command{}, documents, err)
			if err != nil {
				t.Fatal(err)
			}
			if _, ok := p.admit(t.Context(), documents[0]); !ok {
				t.Fatalf("the right patch was refused: %v", p.refusals)
			}
			p.preview = func(ctx context.Context, request templates.Request) (*templates.Result, error) {
				result, err := p.catalog.Preview(ctx, request)
				if err == nil {
					result.Patch = []byte(`[]`)
				}
				return result, err
			}
			if _, ok := p.admit(t.Context(), documents[0]); ok || !errors.Is(errors.Join(p.refusals...), patchcheck.ErrWrongPatch) {
				t.Errorf("the wrong patch passed: %v", p.refusals)
			}
		})
	}
}

// A refusal spells out only some of a template's problems, and warnings give the rest.
func TestEachProblemOfARefusingTemplateIsShownOnce(t *testing.T) {
	enterFolder(t)
	template := templateHead + "metadata: {name: faulty}\nspec: {template: {spec: {aaa: 1, bbb: 1, ccc: 1, ddd: 1, eee: 1}}}\n"
	if err := os.WriteFile("faulty.yaml", []byte(template), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"render", "explain"} {
		exit, _, stderr := execute(t, command+" -t faulty.yaml --use faulty -", pod(""))
		for _, field := range []string{"aaa", "bbb", "ccc", "ddd", "eee"} {
			if count := strings.Count(stderr, "spec.template.spec."+field); exit != exitFinding || count != 1 {
				t.Errorf("%s exits with %d and names %s %d times:\n%s", command, exit, field, count, stderr)
			}
		}
	}
}
