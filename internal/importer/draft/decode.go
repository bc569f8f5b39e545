package draft

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Decode reads a document into a struct, after holding it against its tool's schema. An unknown field
// is an error, since it is either misspelt or has a meaning that the importer would miss.
func Decode(document *manifest.Document, rules *schema.Schema, into any) error {
	return decodeAt(document, nil, rules, into)
}

// DecodeSpec is [Decode] for the document's spec alone.
func DecodeSpec(document *manifest.Document, rules *schema.Schema, into any) error {
	return decodeAt(document, []string{"spec"}, rules, into)
}

func decodeAt(document *manifest.Document, path []string, rules *schema.Schema, into any) error {
	value := document.Root.At(path...)
	if value.IsNull() {
		return MalformedField(document, path, "is missing")
	}
	var errs []error
	for _, problem := range rules.Check(value, schema.CheckOptions{}) {
		errs = append(errs, MalformedField(document, slices.Concat(path, problem.Path), problem.Message))
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	if err := json.Unmarshal(value.Append(nil), into); err != nil {
		return MalformedField(document, path, err.Error())
	}
	return nil
}

// MalformedField is [Malformed] with the document's kind, its name and the field before the message.
func MalformedField(document *manifest.Document, path []string, message string) error {
	if len(path) > 0 {
		message = strings.Join(path, ".") + ": " + message
	}
	return Malformed(document, path, "%s: %s", RuleOf(document).Name, message)
}

// RuleOf returns the rule that a whole document is.
func RuleOf(document *manifest.Document) Rule {
	name := document.Root.TextOf("kind") + " " + document.Root.At("metadata", "name").Text()
	return Rule{File: document.File, Line: document.Line, Name: strings.TrimSpace(name)}
}
