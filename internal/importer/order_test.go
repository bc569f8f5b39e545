package importer

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// The converters count selector terms for themselves, so this holds their count against the engine's order.
func TestRunAfterGivesTheEnginesOrder(t *testing.T) {
	matches := []string{
		`{}`, `{"names": ["*"], "namespaces": ["*"]}`, `{"names": ["p", "q"]}`, `{"namespaces": ["!other"]}`,
		`{"conditions": [{"name": "c", "expression": "true"}]}`,
		`{"objectSelector": {"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "c", "operator": "DoesNotExist"}]}}`,
		`{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "shop"}}}`,
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// The name a is taken, so an earlier template of that name becomes a-2.
	for _, names := range [][2]string{{"b", "c"}, {"c", "b"}, {"b", "b"}, {"a", "a-1"}} {
		for _, first := range matches {
			for _, second := range matches {
				earlier, later := settingHostname(t, names[0], first, "earlier"), settingHostname(t, names[1], second, "later")
				later.RunAfter(earlier)
				conversions := []draft.Conversion{converted(draft.Template{Name: "a", Spec: withPartial(`{}`)}), converted(earlier), converted(later)}
				makeNamesDistinct(conversions)
				if got := hostnameFrom(t, compiler, conversions); got != "later" {
					t.Errorf("%v with %s and %s: the hostname is %q", names, first, second, got)
				}
			}
		}
	}
}

func settingHostname(t *testing.T, name, match, hostname string) draft.Template {
	t.Helper()
	var spec v1alpha1.TemplateSpec
	text := `{"match": ` + match + `, "overrides": [{"patch": [{"path": "/spec/hostname", "value": "` + hostname + `"}]}]}`
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return draft.Template{Name: name, Spec: spec}
}

func hostnameFrom(t *testing.T, compiler *templates.Compiler, conversions []draft.Conversion) string {
	t.Helper()
	var stream bytes.Buffer
	if err := WriteTemplates(&stream, conversions); err != nil {
		t.Fatal(err)
	}
	source, err := templates.Parse("imported.yaml", stream.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": "shop", "labels": {"a": "b"}}, "spec": {}}`
	result, err := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}}).Apply(t.Context(), templates.Request{Object: []byte(pod)})
	if err != nil {
		t.Fatal(err)
	}
	return jsontree.MustParse(string(result.Object())).At("spec", "hostname").Text()
}
