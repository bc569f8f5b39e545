package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	celparser "github.com/google/cel-go/parser"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
)

// CEL's errors quote the values that a function was given, and those can be secrets. So no part of
// such an error is passed on. A message is made of the condition's own text and the phrases here.

const (
	missingKey = "no such key"

	fixMissing = "guard optional fields with has()"
	fixType    = "check the types of the fields"
	fixValue   = "test the value first, as with isURL(), isQuantity() or matches()"
)

// knownFailure is a way in which an error of CEL starts, with what to do about it.
type knownFailure struct{ phrase, fix string }

var knownFailures = []knownFailure{
	{missingKey, fixMissing},
	{"optional.none() dereference", "use orValue()"},
	{"index out of bounds", "check size() first"},
	{"index out of range", "check size() first"},
	{"no such overload", fixType},
	{"type conversion error", fixValue},
	{"division by zero", "test the divisor first"},
	{"modulus by zero", "test the divisor first"},
	{"integer overflow", "use smaller numbers"},
	{"operation cancelled: actual cost limit exceeded", "stay inside the cost limit for CEL"},
	{"operation interrupted", "make the conditions simpler"},
}

var otherFailure = knownFailure{"it cannot take this value", fixValue}

// failure describes an error of a condition's program, without any value from the object.
func (c compiled) failure(err error) error {
	return fmt.Errorf("condition %q failed: %s", c.name, c.describe(err))
}

// describe gives the cause of an error, its place in the expression and the fix.
func (c compiled) describe(err error) string {
	known := otherFailure
	if i := slices.IndexFunc(knownFailures, func(k knownFailure) bool { return strings.HasPrefix(err.Error(), k.phrase) }); i >= 0 {
		known = knownFailures[i]
	}
	tree, cause := c.tree(), known.phrase
	if key, isMissing := strings.CutPrefix(err.Error(), missingKey+": "); isMissing && spellsOut(tree, key) {
		cause += ": " + key
	}
	return cause + placeOf(tree, err) + "; " + known.fix
}

// spellsOut reports whether the expression has this key as a field or a literal. Any other was computed.
func spellsOut(tree *ast.AST, key string) bool {
	return hasPart(tree, func(e ast.Expr) bool {
		return e.Kind() == ast.SelectKind && e.AsSelect().FieldName() == key || e.Kind() == ast.LiteralKind && e.AsLiteral() == types.String(key)
	})
}

// placeOf gives the line, the column and the text of the part that failed, as far as they are known.
func placeOf(tree *ast.AST, err error) (place string) {
	const longest = 100
	failed, ok := errors.AsType[*types.Err](err)
	// All programs share that one error, which keeps the place where it was first returned.
	if !ok || failed == types.NoSuchOverloadErr() {
		return ""
	}
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.ID() != failed.NodeID() {
			return
		}
		at := tree.SourceInfo().GetStartLocation(e.ID())
		place = fmt.Sprintf(", at %d:%d", at.Line(), at.Column()+1)
		// A part that holds a macro cannot be written out again.
		if text, err := celparser.Unparse(e, tree.SourceInfo()); err == nil {
			place += " in " + excerpt.Of(text, longest)
		}
	}))
	return place
}

// parse returns the syntax tree of an expression, whose parts have the IDs that its program's errors
// carry. The tree is empty if the text does not parse.
func parse(text string) *ast.AST {
	parsed, issues := parser().Parse(text)
	if issues.Err() != nil {
		return ast.NewAST(ast.NewExprFactory().NewUnspecifiedExpr(0), ast.NewSourceInfo(nil))
	}
	return parsed.NativeRep()
}

func hasPart(tree *ast.AST, test func(ast.Expr) bool) (found bool) {
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) { found = found || test(e) }))
	return found
}
