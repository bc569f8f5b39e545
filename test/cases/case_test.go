package cases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// testCase is one document of a file in testdata. Its keys:
//
//	name       a sentence
//	template   short for templates: {t: {template: ...}}
//	patch      short for templates: {t: {overrides: [{patch: ...}]}}
//	templates  name to spec; ./name is a BaseTemplate beside the object
//	beneath    the same, in a lower layer (offline only)
//	pod        a partial Pod, with one container "app" if it has none; or else
//	object     a whole object
//	           Either is named "case", unless it has a generateName
//	use        the annotation; t when left out
//	labels     of the object's namespace
//	setup      other objects that must exist
//	only       offline or cluster
//	since      the first minor version of Kubernetes that has its fields
//	submit     create (the default) or apply, on the server's side
//	want       part of the result: maps may hold more, lists may not, null means absent
//	raw        keep the token volume and the two default tolerations in the result
//	warns, refused, invalid   words in the warnings, in the object's refusal, in the template's
type testCase struct {
	*jsontree.Node
	topic, namespace string
}

func eachCase(t *testing.T, mode string, minor int, run func(*testing.T, testCase)) {
	files, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	for _, file := range files {
		topic := strings.TrimSuffix(filepath.Base(file), ".yaml")
		for i, document := range readFile(t, file) {
			c := testCase{document.Root, topic, fmt.Sprintf("%s-%d", topic, i)}
			if mistakes := c.mistakes(); len(mistakes) > 0 {
				t.Errorf("%s:%d: %s", file, document.Line, strings.Join(mistakes, "; "))
				continue
			}
			if since, _ := c.Get("since").Int(); cmp.Or(c.Get("only").Text(), mode) == mode && int(since) <= minor {
				t.Run(topic+"/"+c.Get("name").Text(), func(t *testing.T) { run(t, c) })
			}
		}
	}
}

func readFile(t *testing.T, file string) []*manifest.Document {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	documents, err := manifest.Parse(file, data)
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

const crdFile = "testdata/crds/crds.yaml"

func tree(format string, args ...any) *jsontree.Node {
	return jsontree.MustParse(fmt.Sprintf(format, args...))
}

func (c testCase) templates() []*jsontree.Node {
	switch {
	case c.Get("template") != nil:
		return c.resources(tree(`{"t": {"template": %s}}`, c.Get("template")))
	case c.Get("patch") != nil:
		return c.resources(tree(`{"t": {"overrides": [{"patch": %s}]}}`, c.Get("patch")))
	}
	return c.resources(c.Get("templates"))
}

func (c testCase) resources(specs *jsontree.Node) []*jsontree.Node {
	var resources []*jsontree.Node
	for _, spec := range specs.Members() {
		kind, metadata := "ClusterBaseTemplate", tree(`{"name": %q}`, spec.Key)
		if name, ok := strings.CutPrefix(spec.Key, "./"); ok {
			kind, metadata = "BaseTemplate", tree(`{"name": %q, "namespace": %q}`, name, c.namespace)
		}
		resources = append(resources,
			tree(`{"apiVersion": "undercoat.dev/v1alpha1", "kind": %q, "metadata": %s, "spec": %s}`, kind, metadata, spec.Value))
	}
	return resources
}

func (c testCase) namespaceObject() *jsontree.Node {
	return tree(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q, "labels": %s}}`, c.namespace, c.Get("labels"))
}

func (c testCase) object() *jsontree.Node {
	object := c.Get("object")
	if object == nil {
		object = c.Get("pod").With("apiVersion", tree(`"v1"`)).With("kind", tree(`"Pod"`))
		if object.At("spec", "containers") == nil {
			object = object.WithAt([]string{"spec", "containers"}, tree(`[{"name": "app", "image": "app:1"}]`))
		}
	}
	if object.At("metadata", "generateName") == nil {
		object = object.WithAt([]string{"metadata", "name"}, tree(`"case"`))
	}
	object = object.WithAt([]string{"metadata", "namespace"}, jsontree.NewString(c.namespace))
	if use := cmp.Or(c.Get("use"), tree(`"t"`)); !use.IsNull() {
		object = object.WithAt([]string{"metadata", "annotations", "undercoat.dev/template"}, use)
	}
	return object
}

// outcome is what became of a case's object.
type outcome struct {
	object   *jsontree.Node
	warnings []string
	refusal  error
}

func (c testCase) faults(got outcome) []string {
	if words := cmp.Or(c.Get("refused"), c.Get("invalid")); words != nil {
		if got.refusal == nil {
			return []string{"want a refusal, got " + got.object.String()}
		}
		return missingWords(words, got.refusal.Error())
	}
	if got.refusal != nil {
		return []string{"refused: " + got.refusal.Error()}
	}
	if c.Get("want") == nil {
		return []string{"the case expects nothing"}
	}
	if !c.Get("raw").IsTrue() {
		got.object = withoutPluginAdditions(got.object)
	}
	faults := append(differences("", c.Get("want"), got.object), missingWords(c.Get("warns"), strings.Join(got.warnings, "\n"))...)
	if c.Get("warns").Kind() == jsontree.Array && c.Get("warns").Len() == 0 && len(got.warnings) > 0 {
		faults = append(faults, fmt.Sprintf("want no warnings, got %q", got.warnings))
	}
	return faults
}

func missingWords(words *jsontree.Node, text string) []string {
	var faults []string
	for _, word := range words.Items() {
		if !strings.Contains(text, word.Text()) {
			faults = append(faults, fmt.Sprintf("no %q in %q", word.Text(), text))
		}
	}
	return faults
}

func differences(path string, want, got *jsontree.Node) []string {
	var faults []string
	switch {
	case want.Kind() == jsontree.Object && got.Kind() == jsontree.Object:
		for _, member := range want.Members() {
			faults = append(faults, differences(path+"/"+member.Key, member.Value, got.Get(member.Key))...)
		}
	case want.Kind() == jsontree.Array && got.Kind() == jsontree.Array && want.Len() == got.Len():
		for i, item := range want.Items() {
			faults = append(faults, differences(fmt.Sprintf("%s/%d", path, i), item, got.Items()[i])...)
		}
	case !jsontree.Equal(want, got):
		faults = append(faults, fmt.Sprintf("%s: want %s, got %s", path, want, got))
	}
	return faults
}

func stream(objects ...*jsontree.Node) []byte {
	list, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	return list
}
