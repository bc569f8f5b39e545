package draft

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// DecodeSpec reads a document's spec into a struct, after holding it against its tool's schema. An unknown
// field is an error, since it is either misspelt or has a meaning that the importer would miss.
func DecodeSpec(document *manifest.Document, rules *schema.Schema, into any) error {
	spec := document.Root.Get("spec")
	if spec.IsNull() {
		return MalformedField(document, []string{"spec"}, "is missing")
	}
	var errs []error
	for _, problem := range rules.Check(spec, schema.CheckOptions{}) {
		errs = append(errs, MalformedField(document, slices.Concat([]string{"spec"}, problem.Path), problem.Message))
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	if err := json.Unmarshal(spec.Append(nil), into); err != nil {
		return MalformedField(document, []string{"spec"}, err.Error())
	}
	return nil
}

// MalformedField is [Malformed] with the document's kind, its name and the field before the message.
func MalformedField(document *manifest.Document, path []string, message string) error {
	return Malformed(document, path, "%s: %s: %s", RuleOf(document).Name, strings.Join(path, "."), message)
}

// RuleOf returns the rule that a whole document is.
func RuleOf(document *manifest.Document) Rule {
	name := document.Root.TextOf("kind") + " " + document.Root.At("metadata", "name").Text()
	return Rule{File: document.File, Line: document.Line, Name: strings.TrimSpace(name)}
}
