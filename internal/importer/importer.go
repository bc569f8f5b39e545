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
	"path/filepath"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/gatekeeper"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno"
	"github.com/undercoat-dev/undercoat/internal/importer/poddefault"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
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
	objects, malformed := objectsOf(documents)
	errs := []error{malformed}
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

// objectsOf takes the objects out of lists, and leaves out a document that two paths have led to. Its error
// names the documents in which a policy would otherwise go unnoticed.
func objectsOf(documents []*manifest.Document) ([]*manifest.Document, error) {
	var objects []*manifest.Document
	var errs []error
	type position struct {
		file string
		line int
	}
	seen := map[position]*jsontree.Node{}
	for _, document := range documents {
		at := position{filepath.Clean(document.File), document.Line}
		if earlier := seen[at]; earlier != nil && jsontree.Equal(earlier, document.Root) {
			continue
		}
		seen[at] = document.Root
		// Files that were joined without "---" repeat their keys, and all but the last policy would be lost.
		if len(document.RepeatedKeys) > 0 {
			errs = append(errs, document.RepeatedKeys...)
			continue
		}
		for _, object := range document.Items() {
			hasKind, hasVersion := object.Root.TextOf("kind") != "", object.Root.TextOf("apiVersion") != ""
			if hasKind != hasVersion && object.Root.Get("spec") != nil {
				errs = append(errs, draft.Malformed(object, nil, "an object needs both apiVersion and kind: add the one that is missing"))
				continue
			}
			objects = append(objects, object)
		}
	}
	return objects, errors.Join(errs...)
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
