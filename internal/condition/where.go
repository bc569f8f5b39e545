package condition

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const itemVarName = "item"

// WhereCostLimit is what all where expressions may cost in one pass over an object. It is what the API
// server allows the conditions of one webhook.
const WhereCostLimit uint64 = celconfig.RuntimeCELCostBudgetMatchConditions

// costPerRun stands for the time that starting a program takes, which CEL does not count.
const costPerRun = 5

// ErrWhereCost is the failure of one run of a where that costs too much.
var ErrWhereCost = errors.New("is over the cost limit for one CEL expression: loop over less, or pick the items with the path")

// Where is the CEL expression that guards an override. It does not change once compiled, and is safe
// for concurrent use.
type Where struct {
	compiled
	// ReadsItem reports whether the answer may differ from one list item to the next.
	ReadsItem bool
	// ReadsOperation reports whether the answer may differ between a create and an update of one object.
	ReadsOperation bool
}

// CompileWhere checks and compiles a where. The field is its place in the template, for messages.
// A BaseTemplate's is metered, as in [CompileMetered].
func CompileWhere(field, text string, isMetered bool) (*Where, error) {
	result := compileShared(programKey{text: text, isMetered: isMetered, isWhere: true})
	if result.Error != nil {
		return nil, errors.New(result.Error.Detail)
	}
	reads := readsOf(parse(text))
	return &Where{
		compiled:       newCompiled(field, text, result.Program),
		ReadsItem:      reads.Has(itemVarName),
		ReadsOperation: reads.HasAny(admissioncel.OldObjectVarName, "request.operation", "request.options", admissioncel.RequestVarName),
	}, nil
}

// whereProgram words its errors for the author of the template.
func whereProgram(text string, isMetered bool) (program cel.Program, err error) {
	defer func() {
		if recover() != nil {
			program, err = nil, errors.New(checkerPanics) //nolint:staticcheck // The message starts with a proper name.
		}
	}()
	env, err := whereEnv()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		detail, _, _ := strings.Cut(issues.Err().Error(), "\n")
		return nil, errors.New("compilation failed: " + detail)
	}
	// A field of the object has no type until it is read, so such a result is checked on each run.
	if gives := checked.OutputType(); !gives.IsExactType(cel.BoolType) && !gives.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must give a boolean, and gives %s: compare the value, as in object.spec.hostNetwork == true", gives)
	}
	if isMetered {
		return withMeters(env, checked)
	}
	return env.Program(checked, cel.InterruptCheckFrequency(celconfig.CheckFrequency))
}

// Scope is what a where can read. Each function is called only if the expression reads that variable,
// and nil is null.
type Scope struct {
	Object, OldObject, Request, Item func() *jsontree.Node
}

// Evaluator runs the where expressions for one request. What the versions of its object share is
// prepared for CEL only once. It belongs to one goroutine.
type Evaluator struct{ trees *adapter }

// NewEvaluator returns an evaluator that has seen no object yet.
func NewEvaluator() *Evaluator { return &Evaluator{trees: newAdapter()} }

// Holds runs a where, and returns its answer and its cost. An error shows no value from the scope.
func (e *Evaluator) Holds(ctx context.Context, where *Where, scope Scope) (holds bool, cost uint64, err error) {
	value, details, err := where.program.ContextEval(ctx, &whereVariables{trees: e.trees, scope: scope})
	cost = costPerRun
	if actual := details.ActualCost(); actual != nil {
		cost += *actual
	}
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		return false, cost, fmt.Errorf("%s %w", where.name, ErrWhereCost)
	}
	if err != nil {
		return false, cost, fmt.Errorf("%s failed: %s", where.name, where.describe(err))
	}
	if _, isBool := value.(types.Bool); !isBool {
		return false, cost, fmt.Errorf("%s must give a boolean, and gave %s: compare the value, or test for it with has()", where.name, value.Type().TypeName())
	}
	return value == types.True, cost, nil
}

// whereVariables is the interpreter.Activation of one run.
type whereVariables struct {
	trees *adapter
	scope Scope
	// A loop asks for a variable on every turn.
	object, oldObject, request, item ref.Val
}

func (v *whereVariables) Parent() interpreter.Activation { return nil }

func (v *whereVariables) ResolveName(name string) (any, bool) {
	once := func(value *ref.Val, read func() *jsontree.Node) (any, bool) {
		if *value == nil {
			*value = v.trees.NativeToValue(read())
		}
		return *value, true
	}
	switch name {
	case admissioncel.ObjectVarName:
		return once(&v.object, v.scope.Object)
	case admissioncel.OldObjectVarName:
		return once(&v.oldObject, v.scope.OldObject)
	case admissioncel.RequestVarName:
		return once(&v.request, v.scope.Request)
	case itemVarName:
		return once(&v.item, v.scope.Item)
	}
	return nil, false
}
