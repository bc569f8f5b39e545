// Package importertest runs imported policies through the engine, for the tests of the converters.
package importertest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/undercoat-dev/undercoat/internal/importer"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

// Convert imports YAML documents, which it calls policy.yaml.
func Convert(t *testing.T, documents ...string) ([]draft.Conversion, error) {
	t.Helper()
	parsed, err := manifest.ParseObjects("policy.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return importer.Convert(t.Context(), parsed)
}

// Imported is the output of an import, compiled.
type Imported struct {
	Text    string
	catalog *templates.Catalog
}

// Import fails the test if a document is malformed or declined. CRDs among the documents reach the engine too.
func Import(t *testing.T, documents ...string) Imported {
	t.Helper()
	conversions, err := Convert(t, documents...)
	if err != nil {
		t.Fatal(err)
	}
	for _, conversion := range conversions {
		if conversion.Outcome == draft.Declined {
			t.Fatalf("%s was declined: %s", conversion.Rules[0].Name, conversion.Reason)
		}
	}
	var text strings.Builder
	if err := importer.WriteTemplates(&text, conversions); err != nil {
		t.Fatal(err)
	}
	files := text.String()
	for _, document := range documents {
		if strings.Contains(document, "kind: CustomResourceDefinition") {
			files += "---\n" + document + "\n"
		}
	}
	source, err := templates.Parse("imported.yaml", []byte(files))
	if err != nil {
		t.Fatal(err)
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Imported{text.String(), compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})}
}

// Object parses YAML. Where it names no kind, it is a Pod.
func Object(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	parsed, err := manifest.ParseObjects("object.yaml", []byte("---\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	object := parsed[0].Root
	if object.Get("kind") == nil {
		object = object.With("apiVersion", jsontree.NewString("v1")).With("kind", jsontree.NewString("Pod"))
	}
	return object
}

// Admit returns what the templates make of a request.
func (i Imported) Admit(t *testing.T, request templates.Request) *jsontree.Node {
	t.Helper()
	result, err := i.catalog.Apply(t.Context(), request)
	if err != nil {
		t.Fatalf("%v\n%s", err, i.Text)
	}
	if len(result.Warnings) > 0 {
		t.Logf("warnings: %q", result.Warnings)
	}
	return jsontree.MustParse(string(result.Object()))
}

// Apply is [Imported.Admit] without Undercoat's own annotations.
func (i Imported) Apply(t *testing.T, request templates.Request) *jsontree.Node {
	t.Helper()
	object := i.Admit(t, request)
	annotations := object.At("metadata", "annotations").MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if strings.HasPrefix(key, "undercoat.dev/") {
			return nil
		}
		return value
	})
	if annotations.Len() == 0 {
		annotations = nil
	}
	return object.With("metadata", object.Get("metadata").With("annotations", annotations))
}

// Expect fails the test unless a new object comes out exactly as wanted.
func (i Imported) Expect(t *testing.T, object, want string) {
	t.Helper()
	got := i.Apply(t, templates.Request{Object: Object(t, object).Append(nil)})
	if diff := cmp.Diff(Object(t, want).Value(), got.Value()); diff != "" {
		t.Errorf("(-want +got)\n%s\n%s", diff, i.Text)
	}
}
