package kyverno

import (
	"slices"

	"github.com/google/cel-go/cel"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// evaluate returns the outcome of a selection for every object that agrees with this one in the known fields.
// The outcome is not certain if the selection reads anything else, of the object or of the request.
func (s selection) evaluate(object *jsontree.Node, known []field) (holds, isCertain bool) {
	isUnknown := func(read field) bool {
		return !slices.ContainsFunc(known, func(f field) bool { return slices.Equal(f, read) || read.isBeneath(f) })
	}
	isOnOtherInput := func(test selection) bool { return test.form != labelForm && test.form != expressionForm }
	if len(s.reads()) == 0 || slices.ContainsFunc(s.reads(), isUnknown) || slices.ContainsFunc(s.tests(), isOnOtherInput) {
		return false, false
	}
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.Variable("object", cel.DynType))
	if err != nil {
		return false, false
	}
	checked, issues := env.Compile(s.cel())
	if issues.Err() != nil {
		return false, false
	}
	program, err := env.Program(checked, cel.CostLimit(maxEvaluationCost))
	if err != nil {
		return false, false
	}
	result, _, err := program.Eval(map[string]any{"object": object.Value()})
	if err != nil {
		return false, false
	}
	holds, isCertain = result.Value().(bool)
	return holds, isCertain
}

// maxEvaluationCost keeps a policy's own CEL from stalling the import.
const maxEvaluationCost = 10_000

// forKind decides the conjuncts that only test the object's kind, as rules for several kinds often have.
func (s selection) forKind(k kind) selection {
	object := jsontree.NewObject().With("kind", jsontree.NewString(k.Kind))
	return allOf(mapped(s.conjuncts(), func(part selection) selection {
		if holds, isCertain := part.evaluate(object, []field{{"kind"}}); isCertain {
			return constant(holds)
		}
		return part
	})...)
}

// switchesOff reports whether the change leaves labels or annotations with which an object is not in the selection.
func (c change) switchesOff(selected selection) bool {
	if c.goTemplate || c.template != nil || len(c.overrides) != 1 || c.overrides[0].Where != "" || c.overrides[0].TemplateText != "" {
		return false
	}
	entry := c.overrides[0]
	result := jsontree.NewObject().With("metadata", jsontree.NewObject())
	switch {
	case len(entry.Patch) == 0 && entry.Template != nil:
		result = jsontree.MustParse(string(entry.Template.Raw))
	case entry.Template != nil || slices.ContainsFunc(entry.Patch, isMoreThanRemoval):
		return false
	}
	known := slices.DeleteFunc(c.writes().fields, func(f field) bool {
		return !f.isBeneath(field{"metadata", "labels"}) && !f.isBeneath(field{"metadata", "annotations"})
	})
	return slices.ContainsFunc(selected.conjuncts(), func(part selection) bool {
		holds, isCertain := part.evaluate(result, known)
		return isCertain && !holds
	})
}

func isMoreThanRemoval(op v1alpha1.Operation) bool { return op.Op != "remove" || op.Where != "" }
