package condition

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// quadraticFunctions take time or memory by the product of two lengths.
var quadraticFunctions = []string{"replace", "join", "distinct", "sets.contains", "sets.equivalent", "sets.intersects"}

// walkingFunctions visit all that their operands hold.
var walkingFunctions = []string{
	operators.Equals, operators.NotEquals, operators.In, "flatten", "format", "indexOf", "lastIndexOf", "includes",
	"isSorted", "max", "min", "reverse", "slice", "sort", "sum",
}

// searchingFunctions look for their second operand in their first, which goes through this meter.
var searchingFunctions = map[string]string{
	"indexOf": substringMeter, "lastIndexOf": substringMeter, "matches": patternMeter, "find": patternMeter, "findAll": allMatchesMeter,
}

// addMeters changes a checked tree in place. Its own parts keep their IDs, by which errors point to them.
func addMeters(tree *ast.AST) {
	m := &meterer{tree: tree, factory: ast.NewExprFactory(), lastID: ast.MaxID(tree)}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			e.SetKindCase(m.loop(e.ID(), e.AsComprehension()))
		} else if e.Kind() == ast.CallKind {
			e.SetKindCase(m.call(e.ID(), e.AsCall()))
		}
	}))
}

// meterer makes the metered form of a tree's loops and calls.
type meterer struct {
	tree    *ast.AST
	factory ast.ExprFactory
	lastID  int64
}

func (m *meterer) newID() int64 {
	m.lastID++
	return m.lastID
}

// through returns the call of a meter, which has the value of the first argument.
func (m *meterer) through(meter string, args ...ast.Expr) ast.Expr {
	id := m.newID()
	m.tree.SetType(id, m.tree.GetType(args[0].ID()))
	m.tree.SetReference(id, ast.NewFunctionReference(meter))
	return m.factory.NewCall(id, meter, args...)
}

func (m *meterer) loop(id int64, loop ast.ComprehensionExpr) ast.Expr {
	// CEL's cost tracker keeps two values of each turn on a stack that it searches at every step, which
	// makes an inner loop slow. After an ||, it cuts the stack back to the latest value with the ID of each
	// term. Here the second term has the ID of the || itself, so each turn drops what the one before has left.
	turn := m.newID()
	goesOn := m.factory.NewCall(turn, operators.LogicalOr, loop.LoopCondition(), m.factory.NewLiteral(turn, types.False))
	return m.factory.NewComprehensionTwoVar(id, m.through(lengthMeter, loop.IterRange()), loop.IterVar(), loop.IterVar2(),
		loop.AccuVar(), loop.AccuInit(), goesOn, loop.LoopStep(), loop.Result())
}

func (m *meterer) call(id int64, call ast.CallExpr) ast.Expr {
	name, operands := call.FunctionName(), slices.Clone(call.Args())
	if call.IsMemberFunction() {
		operands = slices.Insert(operands, 0, call.Target())
	}
	for i, operand := range operands {
		// What is indexed is not read, and stays part of the path that an error points to.
		if isIndexed := i == 0 && (name == operators.Index || name == operators.OptIndex || name == operators.OptSelect); !isIndexed {
			operands[i] = m.operand(name, operand)
		}
	}
	withOperands := func() ast.Expr {
		if call.IsMemberFunction() {
			return m.factory.NewMemberCall(id, name, operands[0], operands[1:]...)
		}
		return m.factory.NewCall(id, name, operands...)
	}
	meter, searches := searchingFunctions[name]
	if !searches {
		return withOperands()
	}
	sought := operands[1]
	if pattern, isLiteral := sought.AsLiteral().(types.String); isLiteral && meter != substringMeter {
		// The pattern stays in its place, where CEL compiles it once.
		operands[0] = m.through(meter, operands[0], m.factory.NewLiteral(m.newID(), types.Int(instructionsOf(string(pattern)))))
		return withOperands()
	}
	// The meter and the function both need the value. A loop over nothing gives it a name, as cel.bind does.
	const variable = "@sought"
	operands[0], operands[1] = m.through(meter, operands[0], m.factory.NewIdent(m.newID(), variable)), m.factory.NewIdent(m.newID(), variable)
	return m.factory.NewComprehension(id, m.factory.NewList(m.newID(), nil, nil), "@unused", variable, sought,
		m.factory.NewLiteral(m.newID(), types.False), m.factory.NewIdent(m.newID(), variable), withOperands())
}

// operand returns an operand of a function with the meters that it needs by itself.
func (m *meterer) operand(function string, operand ast.Expr) ast.Expr {
	switch {
	case slices.Contains(quadraticFunctions, function):
		return m.through(contentMeter, m.through(lengthMeter, operand))
	case function == "quantity", function == "isQuantity":
		return m.through(quantityMeter, operand)
	case isConstant(operand):
		return operand // CEL looks up a value in a constant list without visiting it.
	case slices.Contains(walkingFunctions, function), strings.HasPrefix(function, "@sortBy"):
		return m.through(contentMeter, operand)
	case slices.Contains([]types.Kind{types.StringKind, types.BytesKind, types.DynKind}, m.tree.GetType(operand.ID()).Kind()):
		// Nearly every function reads or copies its text. Without this, a chain of a + a could fill the memory.
		return m.through(textMeter, operand)
	}
	return operand
}

func isConstant(e ast.Expr) bool {
	if e.Kind() == ast.ListKind {
		return !slices.ContainsFunc(e.AsList().Elements(), func(item ast.Expr) bool { return !isConstant(item) })
	}
	return e.Kind() == ast.LiteralKind
}
