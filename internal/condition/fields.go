package condition

import (
	"maps"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/undercoat-dev/undercoat/internal/schema"
)

// parser knows the API server's macros. Its compiler does not hand out the syntax tree.
var parser = sync.OnceValue(func() *cel.Env {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).NewExpressionsEnv()
})

// UnknownFields describes each field of object and oldObject that an expression reads and the schema
// lacks. CEL's own checker cannot, since a webhook's objects have no type.
func UnknownFields(text string, object schema.Position) []string {
	return UnknownFieldsWithItem(text, object, schema.Position{})
}

// UnknownFieldsWithItem is UnknownFields for a where, which can also read a list item.
func UnknownFieldsWithItem(text string, object, item schema.Position) []string {
	var r fieldReader
	r.read(parse(text).Expr(), variables{
		admissioncel.ObjectVarName:    object.Named(admissioncel.ObjectVarName),
		admissioncel.OldObjectVarName: object.Named(admissioncel.OldObjectVarName),
		itemVarName:                   item.Named(itemVarName),
	})
	return r.faults
}

// variables holds what is known of the variables in scope.
type variables map[string]schema.Position

type fieldReader struct{ faults []string }

// read checks an expression, and returns what is known of its value.
func (r *fieldReader) read(e ast.Expr, scope variables) schema.Position {
	switch e.Kind() {
	case ast.IdentKind:
		return scope[e.AsIdent()]
	case ast.SelectKind:
		return r.field(r.read(e.AsSelect().Operand(), scope), e.AsSelect().FieldName())
	case ast.CallKind:
		return r.call(e.AsCall(), scope)
	case ast.ComprehensionKind:
		return r.macro(e.AsComprehension(), scope)
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			r.read(element, scope)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			r.read(entry.AsMapEntry().Key(), scope)
			r.read(entry.AsMapEntry().Value(), scope)
		}
	}
	return schema.Position{}
}

func (r *fieldReader) field(of schema.Position, key string) schema.Position {
	field, fault := of.Field(key)
	if fault != "" && !slices.Contains(r.faults, fault) {
		r.faults = append(r.faults, fault)
	}
	return field
}

func (r *fieldReader) call(call ast.CallExpr, scope variables) schema.Position {
	var target schema.Position
	if call.IsMemberFunction() {
		target = r.read(call.Target(), scope)
	}
	args := make([]schema.Position, len(call.Args()))
	for i, arg := range call.Args() {
		args[i] = r.read(arg, scope)
	}
	switch call.FunctionName() {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		if key, isText := call.Args()[1].AsLiteral().(types.String); isText {
			return r.field(args[0], string(key))
		}
		return args[0].Element()
	case operators.Add:
		return args[0].Or(args[1])
	case "value":
		return target
	case "orValue":
		if len(args) == 1 && isEmptyLiteral(call.Args()[0]) {
			return target
		}
	}
	return schema.Position{}
}

func isEmptyLiteral(e ast.Expr) bool {
	return e.Kind() == ast.ListKind && e.AsList().Size() == 0 || e.Kind() == ast.MapKind && e.AsMap().Size() == 0
}

// macro checks what all, exists, map, optMap and their like expand to. Their variables hide those outside.
func (r *fieldReader) macro(loop ast.ComprehensionExpr, outer variables) schema.Position {
	over := r.read(loop.IterRange(), outer)
	scope := maps.Clone(outer)
	scope[loop.AccuVar()] = r.read(loop.AccuInit(), outer).Named(loop.AccuVar())
	r.read(loop.Result(), scope)

	// The first variable is a map's key, or beside a second one a list's index.
	scope[loop.IterVar()] = schema.Position{}
	if loop.HasIterVar2() {
		scope[loop.IterVar2()] = over.Element().Named(loop.IterVar2())
	} else if over.IsList() {
		scope[loop.IterVar()] = over.Element().Named(loop.IterVar())
	}
	r.read(loop.LoopStep(), scope)
	if over.IsList() && isFilter(loop) {
		return over
	}
	return schema.Position{}
}

// isFilter recognises the step that filter expands to: condition ? result + [item] : result.
func isFilter(loop ast.ComprehensionExpr) bool {
	step := loop.LoopStep().AsCall()
	if loop.HasIterVar2() || step.FunctionName() != operators.Conditional {
		return false
	}
	sum := step.Args()[1].AsCall()
	if sum.FunctionName() != operators.Add {
		return false
	}
	added := sum.Args()[1].AsList().Elements()
	return len(added) == 1 && added[0].AsIdent() == loop.IterVar()
}
