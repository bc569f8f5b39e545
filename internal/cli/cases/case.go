// Package cases runs the test cases that users keep beside their templates.
package cases

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Kind marks a document as a case. It exists in files only, never in a cluster.
const Kind = "TemplateTest"

// SpecSchema describes a case's spec.
func SpecSchema() *schema.Schema {
	type fields = map[string]*schema.Schema
	object := func(f fields) *schema.Schema { return &schema.Schema{Type: schema.Object, Fields: f} }
	text := &schema.Schema{Type: schema.String}
	texts := &schema.Schema{Type: schema.Array, Items: text}
	labels := &schema.Schema{Type: schema.Object, Values: text}
	anyMap := &schema.Schema{Type: schema.Object, Open: true}
	return object(fields{
		"templates": texts, "only": texts, "use": texts, "input": anyMap, "inputFile": text, "old": anyMap, "oldFile": text,
		"cluster":    object(fields{"name": text, "labels": labels, "version": text}),
		"namespace":  object(fields{"name": text, "labels": labels, "annotations": labels}),
		"configMaps": {Type: schema.Array, Items: object(fields{"namespace": text, "name": text, "data": labels})},
		"user":       object(fields{"name": text, "groups": texts}),
		"expect": object(fields{
			"result": anyMap, "resultFile": text, "contains": anyMap, "unchanged": {Type: schema.Boolean}, "refusal": text, "warnings": texts,
		}),
	})
}

// Case is one input and what should become of it.
type Case struct {
	Name string
	File string
	Line int

	document *manifest.Document
	spec     *jsontree.Node
	// notices are those of the current run.
	notices []string
}

// Find returns the cases in files and folders, each once. Other documents are skipped.
func Find(paths []string) ([]*Case, error) {
	var found []*Case
	var errs []error
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := manifest.Files(path)
		errs = append(errs, err)
		for _, file := range files {
			absolute, err := filepath.Abs(file)
			if errs = append(errs, err); seen[absolute] {
				continue
			}
			seen[absolute] = true
			inFile, err := readFile(file)
			found, errs = append(found, inFile...), append(errs, err)
		}
	}
	return found, errors.Join(errs...)
}

func readFile(file string) ([]*Case, error) {
	// A case's inputFile may lie among the cases, and may repeat a key. A case may not.
	documents, err := manifest.ReadObjects(file)
	errs := []error{err}
	var found []*Case
	isCase := func(item *manifest.Document) bool { return item.Root.Get("kind").Text() == Kind }
	for _, document := range documents {
		if len(document.RepeatedKeys) > 0 && (slices.ContainsFunc(document.Items(), isCase) || document.Root.At("spec", "expect") != nil) {
			errs = append(errs, document.RepeatedKeys...)
			continue
		}
		for _, item := range document.Items() {
			kind := item.Root.Get("kind").Text()
			switch {
			case kind == Kind:
				name := cmp.Or(item.Root.At("metadata", "name").Text(), fmt.Sprintf("case %d", len(found)+1))
				found = append(found, &Case{Name: name, File: file, Line: item.Line, document: item, spec: item.Root.Get("spec")})
			case item.Root.At("spec", "expect") != nil && item.Root.Get("apiVersion").Text() == v1alpha1.GroupVersion.String():
				// Passing over a misspelt case would look like success.
				errs = append(errs, fmt.Errorf("%s:%d: kind is %q: write %s", file, item.LineOf("kind"), kind, Kind))
			}
		}
	}
	return found, errors.Join(errs...)
}

// validate returns everything that is wrong with the case itself.
func (c *Case) validate() error {
	whole := &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{
		"apiVersion": {}, "kind": {}, "metadata": schema.Named("meta/v1.ObjectMeta"), "spec": SpecSchema(),
	}}
	var errs []error
	for _, problem := range whole.Check(c.document.Root, schema.CheckOptions{}) {
		errs = append(errs, c.fault(problem.Message, problem.Path...))
	}
	if c.document.Root.Get("apiVersion").Text() != v1alpha1.GroupVersion.String() {
		errs = append(errs, c.fault("write "+v1alpha1.GroupVersion.String(), "apiVersion"))
	}
	if c.spec.Get("input").IsNull() == c.spec.Get("inputFile").IsNull() {
		errs = append(errs, c.fault("give exactly one of input and inputFile", "spec"))
	}
	if !c.spec.Get("old").IsNull() && !c.spec.Get("oldFile").IsNull() {
		errs = append(errs, c.fault("give only one of old and oldFile", "spec"))
	}
	expect := c.spec.Get("expect")
	if refusal := expect.Get("refusal"); refusal != nil && (refusal.Text() == "" || expect.Len() > 1) {
		errs = append(errs, c.fault("give a part of the message, and expect nothing else beside it", "spec", "expect", "refusal"))
	}
	if file := expect.Get("resultFile"); file != nil && (file.Text() == "" || expect.Get("result") != nil) {
		errs = append(errs, c.fault("give the path of a file, and no result beside it", resultFilePath...))
	}
	if expect.Get("contains") != nil && expect.Get("contains").Len() == 0 {
		errs = append(errs, c.fault("every result would pass: give at least one field", "spec", "expect", "contains"))
	}
	return errors.Join(errs...)
}

func (c *Case) fault(message string, path ...string) error {
	return fmt.Errorf("%s:%d: %s: %s", c.File, c.document.LineOf(path...), strings.Join(path, "."), message)
}

// beside resolves a path that is written in the case.
func (c *Case) beside(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return filepath.Join(filepath.Dir(c.File), path)
}

// object returns the object in a field of spec, or else the one in the file that its twin names, such as inputFile.
func (c *Case) object(field string) (*jsontree.Node, error) {
	object := c.spec.Get(field)
	if object.IsNull() {
		field += "File"
		documents, err := manifest.ReadObjects(c.beside(c.spec.Get(field).Text()))
		if err != nil {
			return nil, c.fault(err.Error(), "spec", field)
		}
		if len(documents) != 1 {
			return nil, c.fault(fmt.Sprintf("the file holds %d objects: a case takes one", len(documents)), "spec", field)
		}
		object = documents[0].Root
		for _, repeated := range documents[0].RepeatedKeys {
			c.notices = append(c.notices, repeated.Error())
		}
	}
	if object.Get("apiVersion").Text() == "" || object.Get("kind").Text() == "" {
		return nil, c.fault("apiVersion or kind is missing: add both", "spec", field)
	}
	if (&manifest.Document{Root: object}).IsList() {
		return nil, c.fault("a case takes one object: give each item its own case", "spec", field)
	}
	return object, nil
}

func textsOf(list *jsontree.Node) []string {
	var texts []string
	for _, item := range list.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}
