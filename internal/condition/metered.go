package condition

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/version"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	servercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// CEL's cost is a poor measure of time. A loop takes time by the square of its length, a comparison pays
// only for the top level of its operands, and a function pays after it has run. The conditions of
// BaseTemplates never run in the API server, so they need not cost what they would there. Their operands
// go through a meter: a function that returns its argument, and has the cost that CEL leaves out.

// TenantCostLimit is what conditions of BaseTemplates may cost together. It usually comes to some tens of milliseconds.
const TenantCostLimit uint64 = 250_000

// A meter's name cannot be written in an expression.
const (
	// lengthMeter costs by the square of the operand's length, and contentMeter by all that the operand holds.
	lengthMeter  = "@length"
	contentMeter = "@content"

	// These make a unit of a meter take about as long as one of CEL's own.
	squaresPerUnit = 100
	bytesPerUnit   = 64
)

// quadraticFunctions take time or memory by the product of two lengths.
var quadraticFunctions = []string{"replace", "join", "distinct", "sets.contains", "sets.equivalent", "sets.intersects"}

// walkingFunctions visit all that their operands hold.
var walkingFunctions = []string{
	operators.Equals, operators.NotEquals, operators.In, "flatten", "format", "indexOf", "lastIndexOf", "includes",
	"isSorted", "max", "min", "reverse", "slice", "sort", "sum",
}

// meteredEnv declares what the API server's compiler does for a webhook, which keeps its syntax trees to itself.
var meteredEnv = sync.OnceValues(func() (*cel.Env, error) {
	request := admissioncel.BuildRequestType()
	meter := func(name string) cel.EnvOption {
		operand := cel.TypeParamType("T")
		return cel.Function(name, cel.Overload(name, []*cel.Type{operand}, operand, cel.UnaryBinding(func(value ref.Val) ref.Val { return value })))
	}
	envs, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		DeclTypes:         []*servercel.DeclType{request},
		EnvOptions: []cel.EnvOption{
			cel.Variable(admissioncel.ObjectVarName, cel.DynType),
			cel.Variable(admissioncel.OldObjectVarName, cel.DynType),
			cel.Variable(admissioncel.RequestVarName, request.CelType()),
			meter(lengthMeter), meter(contentMeter),
		},
	})
	if err != nil {
		return nil, err
	}
	return envs.NewExpressionsEnv(), nil
})

// compileMetered is compile for a BaseTemplate's condition.
func compileMetered(e expression) admissioncel.CompilationResult {
	if program := meteredProgram(e); program != nil {
		return admissioncel.CompilationResult{Program: program}
	}
	return compile(e) // The API server's compiler has the words for what is wrong.
}

// meteredProgram returns nil for an expression that does not compile.
func meteredProgram(e expression) cel.Program {
	defer func() { _ = recover() }() // See compile.
	env, err := meteredEnv()
	if err != nil {
		return nil
	}
	checked, issues := env.Compile(e.text)
	if issues.Err() != nil || !checked.OutputType().IsExactType(e.gives) {
		return nil
	}
	addMeters(checked.NativeRep())
	program, err := env.Program(checked,
		cel.InterruptCheckFrequency(celconfig.CheckFrequency),
		cel.CostLimit(TenantCostLimit),
		cel.CostTrackerOptions(
			interpreter.OverloadCostTracker(lengthMeter, func(args []ref.Val, _ ref.Val) *uint64 { return new(lengthCost(args[0])) }),
			interpreter.OverloadCostTracker(contentMeter, func(args []ref.Val, _ ref.Val) *uint64 { return new(contentCost(args[0], 0)) })))
	if err != nil {
		return nil
	}
	return program
}

// addMeters changes a checked tree in place. Its own parts keep their IDs, by which errors point to them.
func addMeters(tree *ast.AST) {
	factory, lastID := ast.NewExprFactory(), ast.MaxID(tree)
	through := func(meter string, operand ast.Expr) ast.Expr {
		lastID++
		tree.SetType(lastID, tree.GetType(operand.ID()))
		tree.SetReference(lastID, ast.NewFunctionReference(meter))
		return factory.NewCall(lastID, meter, operand)
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			loop := e.AsComprehension()
			e.SetKindCase(factory.NewComprehensionTwoVar(e.ID(), through(lengthMeter, loop.IterRange()), loop.IterVar(), loop.IterVar2(),
				loop.AccuVar(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
		}
		if e.Kind() != ast.CallKind {
			return
		}
		call, name := e.AsCall(), e.AsCall().FunctionName()
		isQuadratic := slices.Contains(quadraticFunctions, name)
		if !isQuadratic && !slices.Contains(walkingFunctions, name) && !strings.HasPrefix(name, "@sortBy") {
			return
		}
		metered := func(operand ast.Expr) ast.Expr {
			switch {
			case isQuadratic:
				return through(contentMeter, through(lengthMeter, operand))
			case isConstant(operand):
				return operand // CEL looks up a value in a constant list without visiting it.
			}
			return through(contentMeter, operand)
		}
		var args []ast.Expr
		for _, arg := range call.Args() {
			args = append(args, metered(arg))
		}
		if call.IsMemberFunction() {
			e.SetKindCase(factory.NewMemberCall(e.ID(), name, metered(call.Target()), args...))
		} else {
			e.SetKindCase(factory.NewCall(e.ID(), name, args...))
		}
	}))
}

func isConstant(e ast.Expr) bool {
	if e.Kind() == ast.ListKind {
		return !slices.ContainsFunc(e.AsList().Elements(), func(item ast.Expr) bool { return !isConstant(item) })
	}
	return e.Kind() == ast.LiteralKind
}

func lengthCost(operand ref.Val) uint64 {
	// Lists are joined without being copied, so a length can be anything. The bound keeps the square from overflowing.
	length := min(lengthOf(operand), TenantCostLimit)
	return length * length / squaresPerUnit
}

func lengthOf(operand ref.Val) uint64 {
	sized, ok := operand.(traits.Sizer)
	if !ok {
		return 0
	}
	size, _ := sized.Size().(types.Int)
	return uint64(size)
}

// contentCost adds to cost a unit for each value inside the operand. It stops once the limit is passed,
// because a list can hold another many times over.
func contentCost(operand ref.Val, cost uint64) uint64 {
	switch value := operand.(type) {
	case types.String:
		cost += uint64(len(value) / bytesPerUnit)
	case types.Bytes:
		cost += uint64(len(value) / bytesPerUnit)
	case *types.Optional:
		if value.HasValue() {
			cost = contentCost(value.GetValue(), cost)
		}
	case traits.Iterable:
		if lengthOf(operand) > TenantCostLimit {
			return TenantCostLimit + 1
		}
		members, isMap := operand.(traits.Mapper)
		for items := value.Iterator(); cost <= TenantCostLimit && items.HasNext() == types.True; {
			item := items.Next()
			if isMap {
				item = members.Get(item)
			}
			cost = contentCost(item, cost+1)
		}
	}
	// A map's order is random, and the cost must not depend on where the walk stopped.
	return min(cost, TenantCostLimit+1)
}
