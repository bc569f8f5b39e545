package compile

import (
	"reflect"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

func newSettings(t *testing.T) *Settings {
	t.Helper()
	functions, err := compute.NewFunctions(nil)
	if err != nil {
		t.Fatal(err)
	}
	return &Settings{Functions: functions, ReservedAnnotations: []string{v1alpha1.TemplateAnnotation}}
}

func compileSpec(t *testing.T, settings *Settings, spec string) *Template {
	t.Helper()
	file, err := source.Parse("t.yaml", []byte("apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\nmetadata: {name: t}\nspec: "+spec))
	if err != nil {
		t.Fatal(err)
	}
	target := file.Definitions[0].Targets()[0]
	return Compile(file.Definitions[0], schema.Builtin(target.Group, target.Kind), settings, nil)
}

const usesEveryFeature = `
  goTemplate: true
  match: {conditions: [{name: named, expression: 'has(object.metadata.name)'}]}
  generators:
  - matrix: {generators: [{namespace: {}}, {list: {elements: [{size: s}]}}]}
    template: {spec: {subdomain: '{{ .params.size }}'}}
  template: {metadata: {labels: {team: '{{ .namespace.name }}'}}, spec: {hostname: '{{ .params.size }}'}}
  templateText: 'spec: {nodeName: "{{ .cluster.name }}"}'
  overrides: [{patch: [{path: /spec/schedulerName, value: '{{ .params.size }}'}]}]`

// The compiler is the only holder of the settings, so they outlive Compile only if it does. That
// also catches a closure over it, which no walk over the fields could see.
func TestACompiledTemplateKeepsNoCompiler(t *testing.T) {
	settings := newSettings(t)
	template := compileSpec(t, settings, usesEveryFeature)
	if len(template.Problems) > 0 || template.Text == nil || len(template.Overlays) == 0 {
		t.Fatalf("the template does not use every feature: %v", template.Problems)
	}
	held := weak.Make(settings)
	runtime.GC()
	if held.Value() != nil {
		t.Error("the template still leads to its compiler")
	}
	runtime.KeepAlive(template)
}

func TestCuttingToMetadataKeepsTheComputedLabelsAndChangesNothing(t *testing.T) {
	template := compileSpec(t, newSettings(t), usesEveryFeature)
	before := *template
	cut := template.CutToMetadata()
	if got, want := cut.partial.Root.String(), `{"metadata":{"labels":{"team":"{{ .namespace.name }}"}}}`; got != want || cut.partial.Computed == nil {
		t.Errorf("kept %s with computed part %v, want %s computed", got, cut.partial.Computed, want)
	}
	if len(cut.Overrides)+len(cut.Overlays) > 0 {
		t.Error("the overrides or the generators' templates were kept")
	}
	if !reflect.DeepEqual(before, *template) {
		t.Error("the shared template was changed")
	}
}

func TestEveryProblemIsReportedAtItsField(t *testing.T) {
	for _, test := range []struct {
		name, spec string
		fields     []string
	}{
		{"a good template has none", `{template: {spec: {hostname: h}}}`, nil},
		{"several come at once", `{mode: Loud, template: {metadata: {name: x}, spec: {hostnme: h}}}`,
			[]string{"spec.mode", "spec.template.metadata.name", "spec.template.spec.hostnme"}},
		{"a reserved annotation", `{template: {metadata: {annotations: {undercoat.dev/template: x}}}}`,
			[]string{"spec.template.metadata.annotations[undercoat.dev/template]"}},
		{"a kind without its group", `{target: {kind: Deployment}}`, []string{"spec.target"}},
		{"list keys for what is no list", `{listKeys: [{path: /spec/hostname, keys: [name]}]}`, []string{"spec.listKeys[0]"}},
		{"text that has a wrong field for any input", `{goTemplate: true, templateText: "spec: {hostnme: h}"}`, []string{"spec.templateText"}},
		{"text whose label is invalid only without input", `{goTemplate: true, templateText: "metadata: {labels: {'{{ .user.name }}-x': y1}}"}`, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			var fields []string
			for _, problem := range compileSpec(t, newSettings(t), test.spec).Problems {
				fields = append(fields, problem.Field)
			}
			if !slices.Equal(fields, test.fields) {
				t.Errorf("got problems at %q, want %q", fields, test.fields)
			}
		})
	}
}
