// Package patch converts the mutate block of one Kyverno rule into the parts of a template.
package patch

import (
	"errors"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Input is one rule's mutation of one kind.
type Input struct {
	// Mutate is the rule's mutate block. Only patchStrategicMerge, patchesJson6902 and foreach are read.
	Mutate *jsontree.Node
	// Target is the kind of the objects. A kind that is not built in is a custom one, or any kind if it is "*".
	Target v1alpha1.Target
	// Scope gives the variables their meaning, and has the rule's context.
	Scope expr.Scope
	// Guard is the part of the rule's preconditions that CEL cannot say, such as a look at a ConfigMap.
	Guard expr.Condition
	// OnTop puts everything into overrides, for a rule that must see what an earlier rule's overrides did.
	OnTop bool
}

// Result holds the parts of a template's spec. Kinds whose results are equal can share a template.
type Result struct {
	// Template is the partial object that is merged underneath, or nil.
	Template *jsontree.Node
	// Overrides are applied on top, in order.
	Overrides []v1alpha1.Override
	// Conditions are CEL expressions over the whole object, which must all hold for anything to change.
	Conditions []string
	// GoTemplate says that the strings in Template and Overrides are Go templates.
	GoTemplate bool
	// Facts is what the parts read, such as the ConfigMaps that need a generator.
	Facts expr.Facts
	// ListKeys are the keys that the template must give to lists.
	ListKeys []v1alpha1.ListKey
	// Differences are whole sentences on how the result differs from the rule.
	Differences []string
}

// MalformedError is a fault for which Kyverno would refuse the policy, or fail on every object.
type MalformedError struct {
	// Path leads from the mutate block to the fault, in keys and decimal indexes.
	Path    []string
	Message string
}

func (e *MalformedError) Error() string { return e.Message }

// Convert converts a mutate block. The error is a [*MalformedError], or else the reason to decline the rule.
func Convert(Input) (Result, error) {
	return Result{}, errors.New("this mutation is not converted")
}
