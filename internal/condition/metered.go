package condition

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/version"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	servercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// CEL's cost is a poor measure of time. A loop takes time by the square of its length, a comparison pays
// only for the top level of its operands, and a function pays after it has run, or hardly at all if its
// operands have no type. The conditions of BaseTemplates never run in the API server, so they need not cost
// what they would there. Their operands go through a meter: a function that returns its argument, and has
// the cost that CEL leaves out. meter_places.go says where meters go, and meter_costs.go what they cost.

// TenantCostLimit is what conditions of BaseTemplates may cost together. It usually comes to some tens of milliseconds.
const TenantCostLimit uint64 = 250_000

// meteredEnv declares what the API server's compiler does for a webhook, which keeps its syntax trees to itself.
var meteredEnv = sync.OnceValues(func() (*cel.Env, error) {
	request := admissioncel.BuildRequestType()
	options := []cel.EnvOption{
		cel.Variable(admissioncel.ObjectVarName, cel.DynType),
		cel.Variable(admissioncel.OldObjectVarName, cel.DynType),
		cel.Variable(admissioncel.RequestVarName, request.CelType()),
	}
	operand, first := cel.TypeParamType("T"), func(args ...ref.Val) ref.Val { return args[0] }
	for name := range operandMeters {
		options = append(options, cel.Function(name, cel.Overload(name, []*cel.Type{operand}, operand, cel.FunctionBinding(first))))
	}
	for name := range searchMeters {
		options = append(options, cel.Function(name, cel.Overload(name, []*cel.Type{operand, cel.DynType}, operand, cel.FunctionBinding(first))))
	}
	envs, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		DeclTypes:         []*servercel.DeclType{request},
		EnvOptions:        options,
	})
	if err != nil {
		return nil, err
	}
	return envs.NewExpressionsEnv(), nil
})

// whereEnv is for the where of an override, in any template. Only those of BaseTemplates get meters.
var whereEnv = sync.OnceValues(func() (*cel.Env, error) {
	env, err := meteredEnv()
	if err != nil {
		return nil, err
	}
	return env.Extend(cel.Variable(itemVarName, cel.DynType))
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
	program, err := withMeters(env, checked)
	if err != nil {
		return nil
	}
	return program
}

// withMeters makes the program of a checked expression, which it changes.
func withMeters(env *cel.Env, checked *cel.Ast) (cel.Program, error) {
	addMeters(checked.NativeRep())
	var costs []interpreter.CostTrackerOption
	for name, cost := range operandMeters {
		costs = append(costs, interpreter.OverloadCostTracker(name, func(args []ref.Val, _ ref.Val) *uint64 { return new(cost(args[0])) }))
	}
	for name, cost := range searchMeters {
		costs = append(costs, interpreter.OverloadCostTracker(name, func(args []ref.Val, _ ref.Val) *uint64 { return new(cost(args[0], args[1])) }))
	}
	return env.Program(checked, cel.InterruptCheckFrequency(celconfig.CheckFrequency), cel.CostLimit(TenantCostLimit), cel.CostTrackerOptions(costs...))
}
