package compile

import (
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// What a template compiles to depends on the shape of its kind, so a definition with several targets
// gives one [Template] for each, a variant. They share the definition and the hash. One of them, the
// main variant, stands for the definition in a catalog, and has the size and the warnings of all.

// Schemas returns the schema of a kind, or nil if it is not known.
type Schemas func(runtimeschema.GroupKind) *schema.Kind

// Variants returns the main variant's compiled template for each target, itself included, in the
// order that the targets were written. The caller must not change the slice.
func (t *Template) Variants() []*Template {
	if t.variants == nil {
		return []*Template{t}
	}
	return t.variants
}

// forEachTarget makes one variant for each target, and returns the main one.
func forEachTarget(definition *source.Definition, schemas Schemas, variantFor func(runtimeschema.GroupKind, *schema.Kind) *Template) *Template {
	var variants []*Template
	for _, target := range definition.Targets() {
		variants = append(variants, variantFor(target, schemas(target)))
	}
	if len(variants) == 1 {
		return variants[0]
	}
	main := variants[max(0, slices.IndexFunc(variants, func(t *Template) bool { return t.Kind != nil }))]
	main.variants = variants
	return main
}

// shareFindings gives the main variant the problems and warnings of all, since a template must fit each
// of its kinds. A missing CRD is only a warning as long as another of the kinds exists, or uninstalling
// one operator would switch a policy off for every kind. That problem stays with its own variant.
func (t *Template) shareFindings() {
	if t.variants == nil {
		return
	}
	problems := t.gather(func(variant *Template) []source.Problem { return variant.Problems })
	warnings := t.gather(func(variant *Template) []source.Problem { return variant.Warnings })
	for _, variant := range t.variants {
		variant.Problems, variant.Warnings = slices.DeleteFunc(variant.Problems, isNoMissingTarget), nil
	}
	t.Problems = nil
	c := &compiler{template: t}
	for _, problem := range problems {
		if t.Kind == nil || isNoMissingTarget(problem) {
			c.add([]source.Problem{problem})
		} else {
			t.Warnings = append(t.Warnings, problem)
		}
	}
	t.Warnings = append(t.Warnings, warnings[:min(len(warnings), maxWarnings)]...)
}

func isNoMissingTarget(problem source.Problem) bool { return problem.Reason != source.MissingTarget }

// gather lists each finding of the variants once, with the kinds that it is about.
func (t *Template) gather(findingsOf func(*Template) []source.Problem) []source.Problem {
	var findings []source.Problem
	kinds := map[source.Problem][]string{}
	for _, variant := range t.variants {
		for _, finding := range findingsOf(variant) {
			if kinds[finding] == nil {
				findings = append(findings, finding)
			}
			if kind := variant.Target.String(); !slices.Contains(kinds[finding], kind) {
				kinds[finding] = append(kinds[finding], kind)
			}
		}
	}
	for i, finding := range findings {
		// A finding about a target names it already, and one that every kind has is seldom about any,
		// unless it is in what merges with the object.
		isAboutKinds := len(kinds[finding]) < len(t.variants) || strings.HasPrefix(finding.Field, "spec.template") || strings.HasPrefix(finding.Field, "spec.overrides")
		if isAboutKinds && !strings.HasPrefix(finding.Field, "spec.target") {
			findings[i].Message = "for " + strings.Join(kinds[finding], " and ") + ": " + finding.Message
		}
	}
	return findings
}
