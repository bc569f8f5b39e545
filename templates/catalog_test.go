package templates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func infoOf(t *testing.T, catalog *templates.Catalog, name string) templates.Info {
	t.Helper()
	infos := catalog.Templates()
	at := slices.IndexFunc(infos, func(info templates.Info) bool { return info.Name == name })
	if at < 0 {
		t.Fatalf("no template %q", name)
	}
	return infos[at]
}

func TestARevisionFollowsTheParents(t *testing.T) {
	child := func(hostname string) string {
		return infoOf(t, catalogOf(t, header+"metadata: {name: child}\nspec: {extends: [parent]}\n---\n"+
			header+"metadata: {name: parent}\nspec: {template: {spec: {hostname: "+hostname+"}}}"), "child").Revision
	}
	if first := child("a"); first == child("b") || first != child("a") {
		t.Error("the child's revision does not follow its parent's content")
	}
}

func TestExtendsGoesSixteenDeep(t *testing.T) {
	text := header + "metadata: {name: t0}\n"
	for i := 1; i <= 17; i++ {
		text += fmt.Sprintf("---\n%smetadata: {name: t%d}\nspec: {extends: [t%d]}\n", header, i, i-1)
	}
	catalog := catalogOf(t, text)
	if deepest := infoOf(t, catalog, "t17"); !infoOf(t, catalog, "t16").Ready() || !strings.Contains(fmt.Sprint(deepest.Problems), "limit of 16") {
		t.Errorf("got %v", deepest.Problems)
	}
}

func TestANamespaceHoldsAHundredTemplates(t *testing.T) {
	var text string
	for i := range 101 {
		text += fmt.Sprintf("---\napiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\nmetadata: {name: t%d, namespace: a}\n", i)
	}
	catalog := catalogOf(t, text)
	if last := infoOf(t, catalog, "t100"); !infoOf(t, catalog, "t99").Ready() || !strings.Contains(fmt.Sprint(last.Problems), "limit of 100") {
		t.Errorf("got %v", last.Problems)
	}
}

func TestTheIndexFindsEveryKindOfSelector(t *testing.T) {
	text := "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {stage: prod}}\n"
	var want []string
	for name, match := range map[string]string{
		"yes-equal":   "objectSelector: {matchLabels: {app: web}}",
		"yes-in":      "objectSelector: {matchExpressions: [{key: app, operator: In, values: [db, web, web]}]}",
		"yes-exists":  "namespaceSelector: {matchExpressions: [{key: stage, operator: Exists}]}",
		"yes-not-in":  "objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}",
		"yes-both":    "objectSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: {stage: prod}}",
		"no-half":     "objectSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: {stage: test}}",
		"no-its-side": "objectSelector: {matchLabels: {stage: prod}}",
	} {
		text += fmt.Sprintf("---\n%smetadata: {name: %s}\nspec: {match: {%s}}\n", header, name, match)
		if strings.HasPrefix(name, "yes") {
			want = append(want, name)
		}
	}
	object := []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"shop","labels":{"app":"web"}}}`)
	result, err := catalogOf(t, text).Apply(t.Context(), templates.Request{Object: object})
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(slices.Values(result.Applied)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnEditCompilesOnlyThatTemplateAgain(t *testing.T) {
	var compiled []string
	compiler, err := templates.NewCompiler(templates.Options{Generators: map[string]templates.Generator{
		"note": func(config []byte) ([]map[string]string, error) {
			compiled = append(compiled, string(config))
			return nil, nil
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	source := func(name, more string) *templates.Source {
		return sourceOf(t, name+".yaml", fmt.Sprintf("%smetadata: {name: %s}\nspec: {%sgenerators: [{custom: {name: note, config: {of: %[2]s}}}]}", header, name, more))
	}
	child, other := source("child", "extends: [parent], "), source("other", "")
	before := compiler.Compile(templates.Contents{Sources: []*templates.Source{source("parent", ""), child, other}})
	compiled = nil
	after := compiler.Compile(templates.Contents{Sources: []*templates.Source{source("parent", "lists: Replace, "), child, other}})
	if want := []string{`{"of":"parent"}`}; !slices.Equal(compiled, want) {
		t.Errorf("compiled %v, want %v", compiled, want)
	}
	if infoOf(t, before, "child").Revision == infoOf(t, after, "child").Revision {
		t.Error("the child did not follow its parent")
	}
}
