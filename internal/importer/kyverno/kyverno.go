// Package kyverno converts the mutate rules of Kyverno's policies.
package kyverno

import (
	"errors"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// Reads reports whether objects of a kind belong to this format.
func Reads(kind runtimeschema.GroupKind) bool { return kind.Group == "kyverno.io" }

// Convert declines every document.
func Convert(documents []*manifest.Document) ([]draft.Conversion, error) {
	var conversions []draft.Conversion
	for _, document := range documents {
		rule := draft.Rule{File: document.File, Line: document.Line, Name: document.Root.TextOf("kind")}
		conversions = append(conversions, draft.Decline(rule, errors.New("this kind is not converted")))
	}
	return conversions, nil
}
