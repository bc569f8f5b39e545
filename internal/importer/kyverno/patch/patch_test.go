package patch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates"
)

func parse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return jsontree.MustParse(string(data))
}

func inputOf(rule *jsontree.Node, target v1alpha1.Target) Input {
	scope := expr.NewScope(schema.Builtin(target.Group, target.Kind)).WithContext(rule.Get("context"))
	return Input{Rule: rule, Mutate: rule.Get("mutate"), Target: target, Scope: scope}
}

// admit converts a rule, and returns what the engine makes of an object with the result.
func admit(t *testing.T, rule, object *jsontree.Node, onTop bool) *jsontree.Node {
	t.Helper()
	kind := kube.KindOf(object)
	input := inputOf(rule, v1alpha1.Target{Group: kind.Group, Kind: kind.Kind})
	input.OnTop = onTop
	result, err := Convert(input)
	if err != nil {
		t.Fatal(err)
	}
	spec := v1alpha1.TemplateSpec{Target: &input.Target, Match: &v1alpha1.Match{}, GoTemplate: result.GoTemplate, Overrides: result.Overrides}
	if result.Template != nil {
		spec.Template = &runtime.RawExtension{Raw: result.Template.Append(nil)}
	}
	for i, condition := range result.Conditions {
		spec.Match.Conditions = append(spec.Match.Conditions, v1alpha1.Condition{Name: fmt.Sprint("anchor-", i), Expression: condition})
	}
	text, err := draft.Template{Name: "imported", Spec: spec}.YAML()
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("the template:\n%s", text)
	source, err := templates.Parse("imported.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})
	if problems := catalog.TemplatesNamed("", "imported")[0].Problems; len(problems) > 0 {
		t.Fatal(problems)
	}
	admitted, err := catalog.Apply(t.Context(), templates.Request{Object: object.Append(nil), Namespace: "default"})
	if err != nil {
		t.Fatal(err)
	}
	return jsontree.MustParse(string(admitted.Object()))
}

// flatten records each scalar under its path. Items count by name where they have one, since the two
// tools put new ones in different places.
func flatten(node *jsontree.Node, at string, into map[string]any) map[string]any {
	for _, member := range node.Members() {
		if !strings.HasPrefix(member.Key, "undercoat.dev/") {
			flatten(member.Value, strings.TrimPrefix(at+"."+member.Key, "."), into)
		}
	}
	for i, item := range node.Items() {
		flatten(item, fmt.Sprintf("%s[%s]", at, cmp.Or(item.TextOf("name"), fmt.Sprint(i))), into)
	}
	if node.IsScalar() {
		var scalar any
		_ = json.Unmarshal(node.Append(nil), &scalar) // A tree is always valid JSON.
		into[at] = scalar
	}
	return into
}

// changes returns the scalars that differ, with nil for those that are gone.
func changes(before, after *jsontree.Node) map[string]any {
	old, changed := flatten(before, "", map[string]any{}), flatten(after, "", map[string]any{})
	for at, scalar := range old {
		if now, isKept := changed[at]; !isKept {
			changed[at] = nil
		} else if now == scalar {
			delete(changed, at)
		}
	}
	return changed
}

func TestConvertedRulesDoWhatKyvernoDoes(t *testing.T) {
	objects, err := manifest.ReadObjects("testdata/objects.yaml")
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile("testdata/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range parse(t, string(data)).Items() {
		t.Run(rule.TextOf("name"), func(t *testing.T) {
			for _, expected := range rule.Get("changes").Members() {
				object := objects[slices.IndexFunc(objects, func(d *manifest.Document) bool { return d.Root.At("metadata", "name").Text() == expected.Key })].Root
				var want map[string]any
				if err := json.Unmarshal(expected.Value.Append(nil), &want); err != nil {
					t.Fatal(err)
				}
				for _, onTop := range []bool{false, true} {
					if onTop && rule.Get("onlyUnderneath") != nil {
						continue // An override sees the API server's defaults, which Kyverno's CLI does not.
					}
					if diff := gocmp.Diff(want, changes(object, admit(t, rule, object, onTop)), cmpopts.EquateEmpty()); diff != "" {
						t.Errorf("%s, with OnTop %v (-Kyverno +ours):\n%s", expected.Key, onTop, diff)
					}
				}
			}
		})
	}
}

func TestRunAsNonRootStillStopsRoot(t *testing.T) {
	rule := parse(t, `mutate: {patchStrategicMerge: {spec: {securityContext: {+(runAsNonRoot): true}}}}`)
	object := parse(t, `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {securityContext: {runAsUser: 0}, containers: [{name: a, image: a}]}}`)
	if got := admit(t, rule, object, false).At("spec", "securityContext"); got.Get("runAsNonRoot").Text() != "true" {
		t.Errorf("got %s", got)
	}
}

func TestADifferenceIsNotedOnlyWhereItCanMatter(t *testing.T) {
	const label = `{metadata: {labels: {a: "{{ %s }}"}}}`
	for _, c := range []struct{ says, matters, cannot string }{
		{"left out, with a warning", `{spec: {nodeSelector: {+(pool): a}}}`, `{spec: {+(priorityClassName): low}}`},
		{"comes out empty", fmt.Sprintf(label, "request.object.metadata.labels.b"), fmt.Sprintf(label, "request.object.metadata.labels.b || 'none'")},
		{"comes out null", fmt.Sprintf(label, "request.object.metadata.labels.b || request.object.metadata.labels.c"), fmt.Sprintf(label, "request.object.metadata.labels.b || request.object.metadata.labels.a")},
		{"docker.io", fmt.Sprintf(label, "images.containers.app.registry"), fmt.Sprintf(label, "images.containers.app.tag")},
	} {
		for patch, want := range map[string]bool{c.matters: true, c.cannot: false} {
			result, err := Convert(inputOf(parse(t, "mutate: {patchStrategicMerge: "+patch+"}"), pod))
			if got := strings.Join(result.Differences, " "); err != nil || strings.Contains(got, c.says) != want {
				t.Errorf("%s: want %q to be noted: %v, got %q and %v", patch, c.says, want, got, err)
			}
		}
	}
}

var pod = v1alpha1.Target{Kind: "Pod"}

func TestEachChangeTakesThePlainestForm(t *testing.T) {
	for name, c := range map[string]struct{ mutate, template, overrides string }{
		"a default goes underneath": {
			`patchStrategicMerge: {spec: {containers: [{(name): "*", +(workingDir): /w}]}}`,
			`{spec: {containers: [{name: "*", workingDir: /w}]}}`, `null`,
		},
		"a JSON patch of scalars is a manifest": {
			`patchesJson6902: "- {op: add, path: /metadata/labels/a, value: b}"`,
			`null`, `[{template: {metadata: {labels: {a: b}}}}]`,
		},
		"an element's name is a star": {
			`foreach: [{list: request.object.spec.containers, patchStrategicMerge: {spec: {containers: [{name: "{{element.name}}", tty: true}]}}}]`,
			`null`, `[{template: {spec: {containers: [{name: "*", tty: true}]}}}]`,
		},
		"a list that Kyverno replaces needs a pointer": {
			`patchStrategicMerge: {spec: {tolerations: [{operator: Exists}]}}`,
			`null`, `[{patch: [{path: /spec/tolerations, value: [{operator: Exists}]}]}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Convert(inputOf(parse(t, "mutate: {"+c.mutate+"}"), pod))
			if err != nil {
				t.Fatal(err)
			}
			overrides, _ := json.Marshal(result.Overrides) // The types always encode.
			if !jsontree.Equal(cmp.Or(result.Template, jsontree.NewNull()), parse(t, c.template)) || !jsontree.Equal(parse(t, string(overrides)), parse(t, c.overrides)) {
				t.Errorf("got the template %s and the overrides %s", result.Template, overrides)
			}
		})
	}
}

func TestWhatCannotBeConvertedSaysWhy(t *testing.T) {
	const eachContainer = `foreach: [{list: request.object.spec.containers, patchStrategicMerge: %s}]`
	for name, c := range map[string]struct{ mutate, says, malformedAt string }{
		"a value that doubles": {
			mutate: `patchStrategicMerge: {spec: {priority: "{{ multiply(request.object.spec.priority, ` + "`2`" + `) }}"}}`, says: "a second pass",
		},
		"a copy of a field that the rule changes": {
			mutate: fmt.Sprintf(eachContainer, `{spec: {containers: [{name: "{{element.name}}", image: a, workingDir: "{{element.image}}"}]}}`), says: "a second pass",
		},
		"one field for all elements": {mutate: fmt.Sprintf(eachContainer, `{spec: {hostname: "{{element.name}}"}}`), says: "which comes last"},
		"a removal by position":      {mutate: `patchesJson6902: "- {op: remove, path: /spec/volumes/0}"`, says: "by its position"},
		"a star in a pointer":        {mutate: `patchesJson6902: "- {op: add, path: /spec/containers/*/tty, value: true}"`, says: "as a position"},
		"anchors in a list with no name": {
			mutate: `patchStrategicMerge: {spec: {tolerations: [{(key): a, effect: NoSchedule}]}}`, says: "does not merge by name",
		},
		"a map for a string": {
			mutate: `patchStrategicMerge: {spec: {hostname: "{{ request.object.metadata.labels }}"}}`, says: "a map or a list",
		},
		"an unknown op":     {mutate: `patchesJson6902: "- {op: set, path: /a}"`, says: "needs an op", malformedAt: "patchesJson6902"},
		"a missing list":    {mutate: `foreach: [{patchesJson6902: "[]"}]`, says: "needs a list", malformedAt: "foreach/0"},
		"a misspelt order":  {mutate: `foreach: [{list: a, order: down}]`, says: "Descending", malformedAt: "foreach/0/order"},
		"a list as a patch": {mutate: `patchStrategicMerge: [a]`, says: "partial object", malformedAt: "patchStrategicMerge"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Convert(inputOf(parse(t, "mutate: {"+c.mutate+"}"), pod))
			var malformedAt string
			if malformed := new(MalformedError); errors.As(err, &malformed) {
				malformedAt = strings.Join(malformed.Path, "/")
			}
			if err == nil || !strings.Contains(err.Error(), c.says) || malformedAt != c.malformedAt {
				t.Errorf("want %q at %q, got %v at %q", c.says, c.malformedAt, err, malformedAt)
			}
		})
	}
}
