package kyverno

import (
	"maps"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
)

// readsOfCEL returns the fields of the object whose values an expression uses.
func readsOfCEL(expression string, item field) []field {
	if expression == "" {
		return nil
	}
	everything := []field{nil}
	celParser, err := parser.NewParser(parser.Macros(parser.AllMacros...), parser.EnableOptionalSyntax(true))
	if err != nil {
		return everything
	}
	parsed, issues := celParser.Parse(common.NewTextSource(expression))
	if len(issues.GetErrors()) > 0 {
		return everything
	}
	var reader celReader
	reader.use(parsed.Expr(), variables{"object": everything, "item": {item}})
	return reader.used
}

type celReader struct{ used []field }

func (r *celReader) use(e ast.Expr, in variables) {
	fields := r.follow(e, in)
	r.used = append(r.used, fields...)
}

// follow returns the fields that an expression passes on unread, and notes those that it uses on the way.
func (r *celReader) follow(e ast.Expr, in variables) []field {
	switch e.Kind() {
	case ast.IdentKind:
		return in[e.AsIdent()]
	case ast.SelectKind:
		selected := e.AsSelect()
		fields := children(r.follow(selected.Operand(), in), selected.FieldName())
		if selected.IsTestOnly() {
			r.used = append(r.used, children(fields, extent)...)
			return nil
		}
		return fields
	case ast.CallKind:
		return r.followCall(e.AsCall(), in)
	case ast.ListKind:
		return r.followAll(e.AsList().Elements(), in)
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			r.use(entry.AsMapEntry().Key(), in)
			r.use(entry.AsMapEntry().Value(), in)
		}
	case ast.ComprehensionKind:
		loop, inner, before := e.AsComprehension(), maps.Clone(in), len(r.used)
		inner[loop.IterVar()] = r.follow(loop.IterRange(), in)
		passed := r.follow(loop.LoopStep(), inner)
		if len(passed) == 0 && len(r.used) == before {
			r.used = append(r.used, inner[loop.IterVar()]...)
		}
		return passed
	}
	return nil
}

func (r *celReader) followCall(call ast.CallExpr, in variables) []field {
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	switch call.FunctionName() {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		if key, isText := textOf(operands[1]); isText {
			return children(r.follow(operands[0], in), key)
		}
		r.use(operands[1], in)
		return r.follow(operands[0], in)
	case operators.In:
		// `"key" in map` reads one entry, and `"value" in list` reads the list, which contains that field.
		if key, isText := textOf(operands[0]); isText {
			r.used = append(r.used, children(r.follow(operands[1], in), key)...)
			return nil
		}
	case "size", "hasValue":
		r.used = append(r.used, children(r.followAll(operands, in), extent)...)
		return nil
	case operators.Conditional:
		r.use(operands[0], in)
		return r.followAll(operands[1:], in)
	case operators.Add, "orValue", "or", "value", "dyn", "flatten":
		return r.followAll(operands, in)
	}
	for _, operand := range operands {
		r.use(operand, in)
	}
	return nil
}

func (r *celReader) followAll(expressions []ast.Expr, in variables) []field {
	var fields []field
	for _, e := range expressions {
		fields = append(fields, r.follow(e, in)...)
	}
	return fields
}

func textOf(e ast.Expr) (text string, isText bool) {
	if e.Kind() == ast.LiteralKind {
		text, isText = e.AsLiteral().Value().(string)
	}
	return text, isText
}
