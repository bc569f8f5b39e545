package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

// check puts each template through what `undercoat check` does, and declines the rules of one that fails.
func check(ctx context.Context, conversions []draft.Conversion, crdDocuments []*manifest.Document) error {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		return err
	}
	var crds []*templates.CRD
	var errs []error
	for _, document := range crdDocuments {
		crd, err := templates.ParseCRD(document.Root.Append(nil))
		if err != nil {
			errs = append(errs, draft.Malformed(document, nil, "%v", err))
			continue
		}
		crds = append(crds, crd)
	}
	for i := range conversions {
		conversion := &conversions[i]
		for _, template := range conversion.Templates {
			hints, err := checkTemplate(ctx, compiler, template, crds)
			if err != nil {
				decline(conversion, err.Error())
				break
			}
			conversion.Hints = append(conversion.Hints, hints...)
		}
	}
	return errors.Join(append(errs, checkTogether(compiler, conversions, crds))...)
}

func decline(conversion *draft.Conversion, reason string) {
	*conversion = draft.Conversion{Rules: conversion.Rules, Outcome: draft.Declined, Reason: reason}
}

// checkTogether declines the templates that are sound alone, but go over the limits of their namespace.
func checkTogether(compiler *templates.Compiler, conversions []draft.Conversion, crds []*templates.CRD) error {
	var stream bytes.Buffer
	if err := WriteTemplates(&stream, conversions); err != nil {
		return err
	}
	source, err := templates.Parse("imported", stream.Bytes())
	if err != nil {
		return err
	}
	catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}, CRDs: crds})
	for i, conversion := range conversions {
		for _, template := range conversion.Templates {
			for _, problem := range catalog.TemplatesNamed(template.Namespace, template.Name)[0].Problems {
				if !problem.Pending {
					decline(&conversions[i], "its template could not be saved beside the others: "+describe(problem))
				}
			}
		}
	}
	return nil
}

// checkTemplate returns the template's warnings. The error says why it could not be checked or saved,
// or why it would refuse objects.
func checkTemplate(ctx context.Context, compiler *templates.Compiler, template draft.Template, crds []*templates.CRD) ([]string, error) {
	text, err := template.YAML()
	if err != nil {
		return nil, err
	}
	source, err := templates.Parse(template.Name, text)
	if err != nil {
		return nil, fmt.Errorf("its template could not be read: %w", err)
	}
	catalog := compiler.Trial(templates.Contents{Sources: []*templates.Source{source}, CRDs: crds})
	info := catalog.TemplatesNamed(template.Namespace, template.Name)[0]
	var hints, faults []string
	for _, problem := range slices.Concat(info.Problems, info.Warnings) {
		switch {
		case problem.Reason == templates.MissingTarget:
			// Only the CRD says which fields there are, and how their lists merge.
			missing, _, _ := strings.Cut(problem.Message, ":")
			return nil, fmt.Errorf("%s in the input, so its template cannot be checked: add the CRD, or take that kind out", missing)
		case problem.Pending && strings.HasPrefix(problem.Field, "spec.generators"):
			// A template is the same whatever its ConfigMap holds, and the converter's hint names that.
		case slices.Contains(info.Problems, problem):
			faults = append(faults, describe(problem))
		default:
			hints = append(hints, describe(problem))
		}
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("its template could not be saved: %s", strings.Join(faults, "; "))
	}
	// The other tools run a rule once, where Undercoat repeats it until nothing changes.
	if unsettled := catalog.Try(ctx, template.Namespace, template.Name); len(unsettled) > 0 {
		return nil, fmt.Errorf("its template would refuse objects: %s", unsettled[0].Message)
	}
	return hints, nil
}

// describe leaves out the problem's file and line, which are of a text that the user never sees.
func describe(problem templates.Problem) string {
	return strings.TrimPrefix(problem.Field+": "+problem.Message, ": ")
}
