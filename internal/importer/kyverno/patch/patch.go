// Package patch converts the mutate block of one Kyverno rule into the parts of a template.
//
// Both forms of patch are first read into edits: one change each, with a path and with guards. The
// edits are then written in the plainest form that means the same. That is the partial object underneath
// for a default, a manifest on top, an operation, or at last a templateText.
package patch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Input is one rule's mutation of one kind.
type Input struct {
	// Mutate is the rule's mutate block. Only patchStrategicMerge, patchesJson6902 and foreach are read.
	Mutate *jsontree.Node
	// Rule is the whole rule, whose context and preconditions show what must be read before it changes.
	Rule *jsontree.Node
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
	// Differences are whole sentences on how the result differs from the rule.
	Differences []string
}

// ErrNoChange is the error for a patch that does nothing to this kind on this operation.
var ErrNoChange = errors.New("its patch changes nothing, in Kyverno either")

// MalformedError is a fault for which Kyverno would refuse the policy, or fail on every object.
type MalformedError struct {
	// Path leads from the mutate block to the fault, in keys and decimal indexes.
	Path    []string
	Message string
}

func (e *MalformedError) Error() string { return e.Message }

// Convert converts a mutate block. The error is a [*MalformedError], or else the reason to decline the rule.
func Convert(input Input) (Result, error) {
	var chosen options
	result, err := newConverter(input, chosen).convert()
	if errors.Is(err, errUnsettled) {
		chosen.needsStopping = true
		result, err = newConverter(input, chosen).convert()
	}
	if err != nil || !result.GoTemplate {
		return result, err
	}
	chosen.escapes = true
	return newConverter(input, chosen).convert()
}

// converter is the state of one conversion.
type converter struct {
	Input
	notes
	options
	root path
	// asText says that the batch under way is for a templateText, where each item has a variable of its own.
	asText bool
	// loops are those around the patch under way, outermost first.
	loops []*loop
	// names counts the uses of each variable's name.
	names map[string]int
}

// options are what only an earlier conversion of the same rule can tell.
type options struct {
	// escapes says that the template has goTemplate, so that plain text needs escaping.
	escapes bool
	// needsStopping says that a second pass would change the result, unless more guards keep it from running.
	needsStopping bool
}

// notes is what a conversion finds out on its way. An attempt that fails takes its own back.
type notes struct {
	differences []string
	facts       []expr.Facts
	usesGo      bool
}

func newConverter(input Input, chosen options) *converter {
	shape := kube.ShapeOf(schema.Builtin(input.Target.Group, input.Target.Kind), "")
	return &converter{Input: input, root: rootPath(shape), options: chosen, names: map[string]int{}}
}

func (c *converter) differ(format string, args ...any) {
	c.differences = appendNew(c.differences, fmt.Sprintf(format, args...))
}

func (c *converter) convert() (Result, error) {
	batches, err := c.batches()
	if err != nil {
		return Result{}, err
	}
	if batches = slices.DeleteFunc(batches, func(b batch) bool { return len(b.edits) == 0 }); len(batches) == 0 {
		return Result{}, ErrNoChange
	}
	c.asText = false
	if err := c.checkSettles(batches); err != nil {
		return Result{}, err
	}
	var result Result
	if only := &batches[0]; len(batches) == 1 && !c.OnTop && !only.reads(*only) {
		for _, g := range only.guards {
			result.Conditions = appendNew(result.Conditions, g.cel)
		}
		only.guards = nil
	}
	if result.Template, err = c.manifestOf(c.takeDefaults(batches), false); err != nil {
		return Result{}, err
	}
	for _, b := range batches {
		c.asText = b.asText
		entries, err := c.overridesOf(b)
		if err != nil {
			return Result{}, err
		}
		result.Overrides = append(result.Overrides, entries...)
	}
	result.GoTemplate, result.Facts = c.usesGo, joinFacts(c.facts)
	result.Differences = appendNew(c.differences, result.Facts.Differences...)
	return result, nil
}

func joinFacts(all []expr.Facts) expr.Facts {
	var joined expr.Facts
	for _, facts := range all {
		joined.Object, joined.Paths = joined.Object || facts.Object, append(joined.Paths, facts.Paths...)
		joined.Operation, joined.OldObject = joined.Operation || facts.Operation, joined.OldObject || facts.OldObject
		joined.User, joined.Namespace = joined.User || facts.User, joined.Namespace || facts.Namespace
		joined.ConfigMaps = appendNew(joined.ConfigMaps, facts.ConfigMaps...)
		joined.Differences = appendNew(joined.Differences, facts.Differences...)
	}
	return joined
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
