// Package importer converts other tools' mutation policies into templates.
//
// Each format has a package beneath this one, which turns documents into [draft.Conversion] values.
// This package gives the templates distinct names, has the engine check them, and writes them out.
// Nothing is guessed: a rule is converted with its known differences, or declined with the reason.
package importer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/gatekeeper"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno"
	"github.com/undercoat-dev/undercoat/internal/importer/poddefault"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// format is one tool's way of writing policies.
type format struct {
	// reads reports whether objects of a kind belong to the tool, whether or not they mutate.
	reads func(runtimeschema.GroupKind) bool
	// convert takes all of the tool's documents at once, since their order can depend on each other.
	// Its error joins those of the malformed documents, and comes with the conversions of the rest.
	convert func([]*manifest.Document) ([]draft.Conversion, error)
}

// formats takes the kinds of the input's CRDs, since a Kyverno rule may name a kind without its group.
func formats(customKinds []*schema.Kind) []format {
	return []format{
		{kyverno.Reads, func(documents []*manifest.Document) ([]draft.Conversion, error) {
			return kyverno.Convert(documents, customKinds)
		}},
		{gatekeeper.Reads, gatekeeper.Convert},
		{poddefault.Reads, poddefault.Convert},
	}
}

// Reads reports whether objects of a kind belong to one of the tools whose policies can be imported.
func Reads(kind runtimeschema.GroupKind) bool {
	return slices.ContainsFunc(formats(nil), func(f format) bool { return f.reads(kind) })
}

// Convert converts the policies among the documents. CRDs among them are used to check the templates, and
// other objects are skipped. The error names each malformed policy, and comes with the conversions of the rest.
func Convert(ctx context.Context, documents []*manifest.Document) ([]draft.Conversion, error) {
	var objects []*manifest.Document
	var errs []error
	for _, document := range documents {
		// Files that were joined without "---" repeat their keys, and all but the last policy would be lost.
		if len(document.RepeatedKeys) > 0 {
			errs = append(errs, document.RepeatedKeys...)
			continue
		}
		objects = append(objects, document.Items()...)
	}
	crds := ofKinds(objects, isCRD)
	var conversions []draft.Conversion
	for _, f := range formats(kindsOf(crds)) {
		converted, err := f.convert(ofKinds(objects, f.reads))
		conversions, errs = append(conversions, converted...), append(errs, err)
	}
	makeNamesDistinct(conversions)
	errs = append(errs, check(ctx, conversions, crds))
	sortAsRead(conversions, objects)
	return conversions, errors.Join(errs...)
}

func ofKinds(objects []*manifest.Document, wanted func(runtimeschema.GroupKind) bool) []*manifest.Document {
	var found []*manifest.Document
	for _, object := range objects {
		if wanted(kube.KindOf(object.Root).GroupKind()) {
			found = append(found, object)
		}
	}
	return found
}

func isCRD(kind runtimeschema.GroupKind) bool { return kind.Kind == "CustomResourceDefinition" }

// kindsOf passes over a malformed CRD, which check reports.
func kindsOf(crds []*manifest.Document) []*schema.Kind {
	var kinds []*schema.Kind
	for _, crd := range crds {
		if kind, err := schema.FromCRD(crd.Root.Append(nil)); err == nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// sortAsRead puts the conversions in the order of their first rules in the input.
func sortAsRead(conversions []draft.Conversion, objects []*manifest.Document) {
	position := map[string]int{}
	for at, object := range slices.Backward(objects) {
		position[object.File] = at
	}
	slices.SortStableFunc(conversions, func(a, b draft.Conversion) int {
		first, second := a.Rules[0], b.Rules[0]
		return cmp.Or(cmp.Compare(position[first.File], position[second.File]), cmp.Compare(first.Line, second.Line))
	})
}
