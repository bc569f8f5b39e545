package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

// Each catalog cuts the lower template down once for every Replace layer. 200 rebuilds of 100 layers
// are twice the 10,000 expressions that one template may compile.
func TestRebuildsDoNotWearOutATemplateUnderAReplaceLayer(t *testing.T) {
	text := header + "metadata: {name: web}\nspec: {goTemplate: true, template: {metadata: {annotations: {owner: '{{ .namespace.name }}'}}}}\n"
	for i := range 100 {
		text += fmt.Sprintf("---\napiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\nmetadata: {name: web, namespace: n%d}\nspec: {behavior: Replace}\n", i)
	}
	contents := templates.Contents{Sources: []*templates.Source{sourceOf(t, "web.yaml", text)}}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for rebuild := range 200 {
		result, err := compiler.Compile(contents).Apply(t.Context(), templates.Request{Object: pod(`{"undercoat.dev/template":"web"}`), Namespace: "n7"})
		if err != nil {
			t.Fatal(err)
		}
		if got := string(result.Object()); !strings.Contains(got, `"owner":"n7"`) {
			t.Fatalf("after %d rebuilds the Pod is %s", rebuild, got)
		}
	}
}
