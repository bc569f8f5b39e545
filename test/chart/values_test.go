package chart

import (
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

type valueSchema struct {
	Properties map[string]valueSchema `json:"properties"`
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func TestEveryValueHasADefaultASchemaAndARowInTheDocs(t *testing.T) {
	var schema valueSchema
	var defaults map[string]any
	must(t, yaml.Unmarshal(read(t, chartDir+"/values.schema.json"), &schema))
	must(t, yaml.Unmarshal(read(t, chartDir+"/values.yaml"), &defaults))
	// These are a parent chart's.
	delete(schema.Properties, "enabled")
	delete(schema.Properties, "global")

	values := map[string]bool{}
	collectValues(t, "", schema, defaults, values)
	documented := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([\\w.]+)` \\|").FindAllSubmatch(read(t, "../../docs/chart.md"), -1) {
		documented[string(row[1])] = true
	}
	if diff := cmp.Diff(values, documented); diff != "" {
		t.Errorf("-schema +docs/chart.md:\n%s", diff)
	}
}

func collectValues(t *testing.T, prefix string, schema valueSchema, defaults map[string]any, values map[string]bool) {
	t.Helper()
	for name := range defaults {
		if _, found := schema.Properties[name]; !found {
			t.Errorf("%s%s is not in the schema", prefix, name)
		}
	}
	for name, property := range schema.Properties {
		if _, found := defaults[name]; !found {
			t.Errorf("%s%s is not in values.yaml", prefix, name)
		}
		if property.Properties == nil {
			values[prefix+name] = true
			continue
		}
		nested, _ := defaults[name].(map[string]any)
		collectValues(t, prefix+name+".", property, nested, values)
	}
}
