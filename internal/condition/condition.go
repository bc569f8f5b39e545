// Package condition runs a template's CEL conditions with the API server's own compiler and cost
// limits, so that the two agree on which objects are selected.
package condition

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/api/validate/content"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	servercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// maxConditions is what one webhook may have.
const maxConditions = 64

// RegisteredCostLimit is for the conditions of a cluster's template, which the API server runs as one expression.
const RegisteredCostLimit uint64 = celconfig.PerCallLimit

var compiler = sync.OnceValue(func() admissioncel.Compiler {
	return admissioncel.NewCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
})

// expression is CEL text, with the type that the API server's compiler is to demand of it.
type expression struct {
	text  string
	gives *cel.Type
}

func (e expression) GetExpression() string    { return e.text }
func (e expression) ReturnTypes() []*cel.Type { return []*cel.Type{e.gives} }

// Set is conditions that must all hold. It does not change once compiled, and is safe for concurrent use.
type Set []compiled

type compiled struct {
	name, text string
	program    cel.Program
	// runsTwice is [RunsTwice] for the condition of a cluster's template.
	runsTwice bool
	// tree parses the text again when a failure first needs it.
	tree func() *ast.AST
}

func newCompiled(name, text string, program cel.Program) compiled {
	return compiled{name: name, text: text, program: program, tree: sync.OnceValue(func() *ast.AST { return parse(text) })}
}

// Compile checks and compiles a list of conditions. The paths of the problems start at the list.
func Compile(conditions []v1alpha1.Condition) (Set, []schema.Problem) {
	return compileSet(conditions, false)
}

// CompileMetered is Compile for a BaseTemplate, whose conditions have a cost that follows their time.
func CompileMetered(conditions []v1alpha1.Condition) (Set, []schema.Problem) {
	return compileSet(conditions, true)
}

func compileSet(conditions []v1alpha1.Condition, isMetered bool) (Set, []schema.Problem) {
	if len(conditions) > maxConditions {
		return nil, []schema.Problem{{Message: "is over the limit of 64 conditions: join some with &&"}}
	}
	var set Set
	var problems []schema.Problem
	names := map[string]bool{}
	for i, condition := range conditions {
		report := func(field, message string) {
			problems = append(problems, schema.Problem{Path: []string{strconv.Itoa(i), field}, Message: message})
		}
		if len(content.IsLabelKey(condition.Name)) > 0 || names[condition.Name] {
			report("name", "must be a name of its own, such as uses-host-network")
		}
		names[condition.Name] = true
		result := compileShared(programKey{text: condition.Expression, isMetered: isMetered})
		switch {
		case result.Error == nil && strings.Contains(condition.Expression, admissioncel.NamespaceVarName):
			report("expression", "namespaceObject is always null in a webhook: use match.namespaceSelector")
		case result.Error == nil:
			next := newCompiled(condition.Name, condition.Expression, result.Program)
			next.runsTwice = !isMetered && RunsTwice(condition.Expression)
			set = append(set, next)
		case givesUnknownType(condition.Expression):
			report("expression", "must give a boolean: compare the field, as in object.spec.hostNetwork == true")
		default:
			detail, _, _ := strings.Cut(result.Error.Detail, "\n")
			report("expression", detail)
		}
	}
	return set, problems
}

// givesUnknownType reports whether an expression is sound but has the type dyn, as a bare field of
// the object does. The compiler returns the type only of what it accepts, so any type is allowed here.
func givesUnknownType(text string) bool {
	result := compile(expression{text: text, gives: cel.AnyType})
	return result.Error == nil && result.OutputType.IsExactType(cel.DynType)
}

const checkerPanics = "Kubernetes' CEL compiler fails on it: in place of an optional entry such as [?x] or {?k: x}, use has() or orValue()"

// compile turns a panic into an error. CEL's checker has one for an optional entry of no known type.
func compile(e expression) (result admissioncel.CompilationResult) {
	defer func() {
		if recover() != nil {
			result.Error = &servercel.Error{Detail: checkerPanics}
		}
	}()
	return compiler().CompileCELExpression(e, admissioncel.OptionalVariableDeclarations{}, environment.NewExpressions)
}

// Verdict is what a set of conditions says about one object.
type Verdict struct {
	// Holds reports whether every condition is true.
	Holds bool
	// False is the position of the condition that was false, or -1 if none was.
	False int
	// SecondRuns is what the API server spends on top under failurePolicy Fail. See [RunsTwice].
	SecondRuns uint64
}

// Evaluate runs the conditions in order. As in the API server, one false condition decides, and an
// error counts only if no condition is false. It adds its cost to spent, which sets may share,
// and fails when that is over the limit.
func (s Set) Evaluate(ctx context.Context, input Input, spent *uint64, limit uint64) (Verdict, error) {
	var failures []error
	var secondRuns uint64
	for i, condition := range s {
		if *spent > limit {
			return Verdict{False: -1}, overBudget(condition.name)
		}
		value, details, err := condition.program.ContextEval(ctx, input.variables)
		if cost := details.ActualCost(); cost != nil {
			*spent += *cost
			if condition.runsTwice {
				secondRuns += *cost
			}
		}
		switch {
		case *spent > limit:
			return Verdict{False: -1}, overBudget(condition.name)
		case err != nil:
			failures = append(failures, condition.failure(err))
		case value == types.False:
			return Verdict{False: i, SecondRuns: secondRuns}, nil
		}
	}
	return Verdict{Holds: len(failures) == 0, False: -1, SecondRuns: secondRuns}, errors.Join(failures...)
}

func overBudget(name string) error {
	return fmt.Errorf("condition %q is over Kubernetes' cost limit for CEL: make the conditions simpler", name)
}
