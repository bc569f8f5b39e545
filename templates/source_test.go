package templates_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func sourceOf(t testing.TB, file, text string) *templates.Source {
	t.Helper()
	source, err := templates.Parse(file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func compile(t testing.TB, options templates.Options, sources ...*templates.Source) *templates.Catalog {
	t.Helper()
	compiler, err := templates.NewCompiler(options)
	if err != nil {
		t.Fatal(err)
	}
	return compiler.Compile(templates.Contents{Sources: sources})
}

func catalogOf(t testing.TB, text string) *templates.Catalog {
	t.Helper()
	return compile(t, templates.Options{}, sourceOf(t, "templates.yaml", text))
}

const header = "apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\n"

func pod(annotations string) []byte {
	return []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":` + annotations + `},"spec":{"containers":[{"name":"app","image":"app:1"}]}}`)
}

func TestEveryChangeKnowsItsLine(t *testing.T) {
	catalog := catalogOf(t, header+`metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: "*"
        tty: true
  overrides:
  - patch:
    - {path: /spec/hostname, value: h}
`)
	result, err := catalog.Apply(t.Context(), templates.Request{Object: pod(`{}`), Use: []string{"web"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []templates.Change{
		{Path: "/spec/containers/0/tty", Template: "web", File: "templates.yaml", Line: 9},
		{Path: "/spec/hostname", Template: "web", File: "templates.yaml", Line: 12, Override: true},
	} {
		if !slices.Contains(result.Changes(), want) {
			t.Errorf("no %+v in %+v", want, result.Changes())
		}
	}
}

func TestPlainManifests(t *testing.T) {
	const sandbox = `{"apiVersion":"sandbox.opensandbox.io/v1alpha1","kind":"BatchSandbox","spec":{"template":{"spec":{"containers":[{"name":"c"}]}}}}`
	for _, test := range []struct{ name, text, object, want string }{
		{"an empty file changes only the annotation", "# nothing\n", string(pod(`{}`)), `"undercoat.dev/applied":"base@`},
		{"a saved Pod's name is passed over", "kind: Pod\napiVersion: v1\nmetadata: {name: old}\nspec: {hostname: h}", string(pod(`{}`)), `"hostname":"h"`},
		{"a kindless manifest fits a sandbox", "metadata:\nspec: {replicas: 1}", sandbox, `]}},"replicas":1}`},
		{"a kindless Pod fits a sandbox's pod template", "spec: {hostname: h}", sandbox, `],"hostname":"h"},`},
	} {
		t.Run(test.name, func(t *testing.T) {
			catalog := compile(t, templates.Options{}, sourceOf(t, "base.yaml", test.text))
			result, err := catalog.Preview(t.Context(), templates.Request{Object: []byte(test.object), Use: []string{"base"}})
			if err != nil {
				t.Fatal(err)
			}
			if got := string(result.Object()); !strings.Contains(got, test.want) || strings.Contains(got, "old") {
				t.Errorf("got %s, want it to hold %s", got, test.want)
			}
		})
	}
}

func TestOneNameTwiceInALayerNamesBothFiles(t *testing.T) {
	folder := t.TempDir()
	for _, file := range []string{"a.yaml", "b.yaml"} {
		if err := os.WriteFile(filepath.Join(folder, file), []byte(header+"metadata: {name: web}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, err := templates.Load(folder)
	if err == nil || !strings.Contains(err.Error(), "a.yaml:1") || !strings.Contains(err.Error(), "b.yaml:1") {
		t.Errorf("got %v", err)
	}
}

func TestAFurtherAnnotationIsLimitedByItsGlob(t *testing.T) {
	options := templates.Options{Annotations: []templates.Annotation{{Key: "example.com/base", Glob: "open-*"}}}
	catalog := compile(t, options, sourceOf(t, "open-1.yaml", "spec: {hostname: h}"), sourceOf(t, "closed.yaml", ""))
	result, err := catalog.Apply(t.Context(), templates.Request{Object: pod(`{"example.com/base":"open-1"}`)})
	if err != nil || !slices.Equal(result.Applied, []string{"open-1"}) {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err = catalog.Apply(t.Context(), templates.Request{Object: pod(`{"example.com/base":"closed"}`)}); err == nil || !strings.Contains(err.Error(), "open-*") {
		t.Errorf("got %v, want a refusal that names the glob", err)
	}
}

func TestTheRevisionIgnoresKeyOrderAndFollowsContent(t *testing.T) {
	revision := func(labels string) string {
		infos := catalogOf(t, header+"metadata: {name: web}\nspec: {template: {metadata: {labels: "+labels+"}}}").Templates()
		return infos[len(infos)-1].Revision
	}
	if revision("{a: x, b: z}") != revision("{b: z, a: x}") || revision("{a: x}") == revision("{a: z}") {
		t.Error("revisions do not follow content")
	}
}

func TestAMisspeltKindlessPodIsNotReady(t *testing.T) {
	infos := compile(t, templates.Options{}, sourceOf(t, "base.yaml", "spec:\n  contianers: []\n")).Templates()
	problems := infos[len(infos)-1].Problems
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "base.yaml:2") {
		t.Errorf("got %v", problems)
	}
}
