package kyverno

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

const testFile = "kyverno-test.yaml"

// Test is a kyverno-test.yaml. Its paths start at its own folder.
type Test struct {
	Policies   []string     `json:"policies"`
	Exceptions []string     `json:"exceptions"`
	Resources  []string     `json:"resources"`
	Variables  string       `json:"variables"`
	Values     testValues   `json:"values"`
	UserInfo   string       `json:"userinfo"`
	Results    []testResult `json:"results"`

	document *manifest.Document
}

type testResult struct {
	Policy    string   `json:"policy"`
	Rule      string   `json:"rule"`
	Kind      string   `json:"kind"`
	Result    string   `json:"result"`
	Resources []string `json:"resources"`
	Patched   string   `json:"patchedResources"`
	// Older versions of the format have these.
	Resource     string `json:"resource"`
	Namespace    string `json:"namespace"`
	OlderPatched string `json:"patchedResource"`
}

// testValues stands in for what a cluster would tell Kyverno.
type testValues struct {
	Global   map[string]json.RawMessage `json:"globalValues"`
	Policies []struct {
		Name      string        `json:"name"`
		Rules     []namedValues `json:"rules"`
		Resources []namedValues `json:"resources"`
	} `json:"policies"`
	NamespaceLabels []Namespace `json:"namespaceSelector"`
	Namespaces      []struct {
		Metadata Namespace `json:"metadata"`
	} `json:"namespaces"`
}

type namedValues struct {
	Name   string                     `json:"name"`
	Values map[string]json.RawMessage `json:"values"`
}

// FindTests returns the tests among the documents, and those beside a policy's file or in .kyverno-test there.
// It also returns the documents, with the policies and exceptions that a test among them names and they lack.
func FindTests(documents []*manifest.Document) ([]*Test, []*manifest.Document, error) {
	var tests []*Test
	var errs []error
	read := sets.New(mapped(documents, func(d *manifest.Document) string { return absolute(d.File) })...)
	readOnce := func(file string) []*manifest.Document {
		if read.Has(absolute(file)) {
			return nil
		}
		read.Insert(absolute(file))
		found, err := manifest.ReadObjects(file)
		errs = append(errs, err)
		return found
	}
	add := func(document *manifest.Document) *Test {
		test := &Test{document: document}
		if err := unmarshal(document, test); err != nil {
			errs = append(errs, err)
			return &Test{}
		}
		tests = append(tests, test)
		return test
	}
	var named []*manifest.Document
	for _, document := range documents {
		if isTest(document) {
			test := add(document)
			for _, file := range slices.Concat(test.Policies, test.Exceptions) {
				named = append(named, readOnce(test.beside(file))...)
			}
		}
	}
	for _, document := range documents {
		if !slices.ContainsFunc(document.Items(), func(item *manifest.Document) bool { return isPolicy(kube.KindOf(item.Root).GroupKind()) }) || !exists(document.File) {
			continue
		}
		folder := filepath.Dir(document.File)
		for _, file := range []string{filepath.Join(folder, testFile), filepath.Join(folder, ".kyverno-test", testFile)} {
			if exists(file) {
				for _, found := range readOnce(file) {
					add(found)
				}
			}
		}
	}
	return tests, slices.Concat(documents, named), errors.Join(errs...)
}

// isTest also goes by the file's name, because the older format has no kind.
func isTest(document *manifest.Document) bool {
	return kube.KindOf(document.Root).GroupKind() == runtimeschema.GroupKind{Group: "cli.kyverno.io", Kind: "Test"} || filepath.Base(document.File) == testFile
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func absolute(file string) string {
	if path, err := filepath.Abs(file); err == nil {
		return path
	}
	return file
}

func unmarshal(document *manifest.Document, into any) error {
	err := json.Unmarshal(document.Root.Append(nil), into)
	if wrongType := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrongType) {
		return draft.Malformed(document, nil, "%s: a %s does not belong here", wrongType.Field, wrongType.Value)
	}
	return err
}

func (t *Test) beside(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(filepath.Dir(t.document.File), file)
}

// documents reads the files that a field of the test names.
func (t *Test) documents(field string, files ...string) ([]*manifest.Document, error) {
	var found []*manifest.Document
	for _, file := range files {
		documents, err := manifest.ReadObjects(t.beside(file))
		if err != nil {
			return nil, draft.Malformed(t.document, []string{field}, "%s: %v", field, err)
		}
		for _, document := range documents {
			found = append(found, document.Items()...)
		}
	}
	return found, nil
}

func (t *Test) objects(field string, files ...string) ([]*jsontree.Node, error) {
	documents, err := t.documents(field, files...)
	return mapped(documents, func(d *manifest.Document) *jsontree.Node { return d.Root }), err
}

// readInto decodes the one document of a file that the test may name.
func (t *Test) readInto(into any, field, file string) error {
	if file == "" {
		return nil
	}
	documents, err := t.documents(field, file)
	if err != nil || len(documents) == 0 {
		return err
	}
	return unmarshal(documents[0], into)
}
