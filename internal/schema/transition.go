package schema

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// This file reads the validation rules of a CRD that forbid changing a field. It knows the usual ways
// to write one. Any other rule is left to the API server.

var ruleParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.Macros(parser.HasMacro), parser.EnableOptionalSyntax(true))
})

// markImmutable marks the schema, or the fields beneath it, that its rules keep from changing.
func (o *openAPI) markImmutable() {
	for _, validation := range o.Validations {
		if !strings.Contains(validation.Rule, "oldSelf") {
			continue
		}
		celParser, err := ruleParser()
		if err != nil {
			return
		}
		if parsed, problems := celParser.Parse(common.NewTextSource(validation.Rule)); len(problems.GetErrors()) == 0 {
			o.markFixedBy(parsed.Expr())
		}
	}
}

// markFixedBy takes an expression that must be true for an update to pass.
func (o *openAPI) markFixedBy(rule ast.Expr) {
	if rule.Kind() != ast.CallKind {
		return
	}
	args := rule.AsCall().Args()
	switch rule.AsCall().FunctionName() {
	case operators.LogicalAnd:
		o.markFixedBy(args[0])
		o.markFixedBy(args[1])
	case operators.LogicalOr:
		// In !has(oldSelf.x) || self.x == oldSelf.x, the first half only lets x be set once.
		if testsAbsence(args[0]) {
			o.markFixedBy(args[1])
		} else if testsAbsence(args[1]) {
			o.markFixedBy(args[0])
		}
	case operators.Equals:
		o.markCompared(referenceIn(args[0]), referenceIn(args[1]))
	}
}

func (o *openAPI) markCompared(a, b reference) {
	isOldAndNew := a.variable == "self" && b.variable == "oldSelf" || a.variable == "oldSelf" && b.variable == "self"
	if !isOldAndNew || !slices.Equal(a.path, b.path) || a.onlyPresence != b.onlyPresence {
		return
	}
	field := o
	for _, name := range a.path {
		// A rule spells a name such as max-size or namespace with escapes.
		if unescaped, ok := apiservercel.Unescape(name); ok {
			name = unescaped
		}
		if field = field.Properties[name]; field == nil {
			return
		}
	}
	field.immutable = field.immutable || !a.onlyPresence
	field.fixedPresence = field.fixedPresence || a.onlyPresence || a.optional
}

// testsAbsence reports whether an expression is !has(...), or several of those joined.
func testsAbsence(e ast.Expr) bool {
	if e.Kind() != ast.CallKind {
		return false
	}
	args := e.AsCall().Args()
	switch e.AsCall().FunctionName() {
	case operators.LogicalNot:
		return referenceIn(args[0]).onlyPresence
	case operators.LogicalAnd, operators.LogicalOr:
		return testsAbsence(args[0]) && testsAbsence(args[1])
	}
	return false
}

// reference is an expression that only names a field, such as oldSelf.a.b.
type reference struct {
	// variable is empty for any other expression.
	variable string
	path     []string
	// onlyPresence is set for has(self.a), and optional for self.?a.
	onlyPresence, optional bool
}

func referenceIn(e ast.Expr) reference {
	switch {
	case e.Kind() == ast.IdentKind:
		return reference{variable: e.AsIdent()}
	case e.Kind() == ast.SelectKind:
		r := referenceIn(e.AsSelect().Operand())
		r.path, r.onlyPresence = append(r.path, e.AsSelect().FieldName()), e.AsSelect().IsTestOnly()
		return r
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.OptSelect:
		args := e.AsCall().Args()
		r := referenceIn(args[0])
		// The parser gives the field's name as a string literal.
		name, _ := args[1].AsLiteral().Value().(string)
		r.path, r.optional = append(r.path, name), true
		return r
	}
	return reference{}
}
