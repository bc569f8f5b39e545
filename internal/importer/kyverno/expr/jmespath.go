package expr

import (
	"encoding/json"
	"fmt"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// maxExpressionBytes keeps the parser, which recurses, away from the end of the stack.
const maxExpressionBytes = 16 << 10

// search translates JMESPath, with current as the value that it starts at.
func (tr translator) search(expression string, current *term) *term {
	const longest = 80
	expression = strings.TrimSpace(expression)
	if len(expression) > maxExpressionBytes {
		return tooLarge
	}
	tree, err := parse(expression)
	if err != nil && len(tr.nested) > 0 {
		// A nested variable may stand where a name must.
		tree, err = parse(strings.ReplaceAll(expression, "."+markerPrefix, "."+nameMarker+markerPrefix))
	}
	switch {
	case err != nil && len(tr.nested) > 0:
		return refuse("a nested variable is part of the syntax of the expression around it")
	case err != nil:
		return refuse("%q is not valid JMESPath: %v", excerpt.Of(expression, longest), err)
	}
	return tr.evaluate(tree, current)
}

// parse turns a panic of the parser, which has some for text that ends early, into an error.
func parse(expression string) (tree jmespath.ASTNode, err error) {
	defer func() {
		if recover() != nil {
			err = jmespath.SyntaxError{Expression: expression}
		}
	}()
	return jmespath.NewParser().Parse(expression)
}

// evaluate follows Kyverno's interpreter, which differs from the specification in one way: a key that
// is not there is an error. Most kinds of node take that error for null, and a chain of fields does not.
func (tr translator) evaluate(node jmespath.ASTNode, current *term) *term {
	return values(current, func(current *term) *term { return tr.evaluateAt(node, current) })
}

func (tr translator) evaluateAt(node jmespath.ASTNode, current *term) *term {
	child := func(i int) *term { return tr.evaluate(node.Children[i], current) }
	switch node.NodeType {
	case jmespath.ASTIdentity, jmespath.ASTCurrentNode:
		return current
	case jmespath.ASTLiteral:
		return tr.literal(node.Value)
	case jmespath.ASTField:
		return tr.field(current, fmt.Sprint(node.Value))
	case jmespath.ASTIndex:
		return values(tr.literal(node.Value), func(index *term) *term {
			if index = index.as(Number); index.typ != Number {
				return refuse("an index is computed from a value that is not a number")
			}
			return itemAt(current, index)
		})
	case jmespath.ASTSlice:
		bounds, _ := node.Value.([]*int)
		return slice(current, bounds)
	case jmespath.ASTSubexpression, jmespath.ASTIndexExpression:
		return tr.evaluate(node.Children[1], child(0))
	case jmespath.ASTPipe:
		return orNull(tr.evaluate(node.Children[1], orNull(child(0))))
	case jmespath.ASTOrExpression:
		return orElse(orNull(child(0)), orNull(child(1)))
	case jmespath.ASTAndExpression:
		right := child(1)
		return values(orNull(child(0)), func(left *term) *term { return choose(truthy.of(left), right, left) })
	case jmespath.ASTNotExpression:
		return values(orNull(child(0)), func(operand *term) *term { return not(truthy.of(operand)) })
	case jmespath.ASTComparator:
		return compare(fmt.Sprint(node.Value), orNull(child(0)), orNull(child(1)))
	case jmespath.ASTMultiSelectList, jmespath.ASTMultiSelectHash:
		return tr.multiSelect(node, current)
	case jmespath.ASTProjection, jmespath.ASTFilterProjection, jmespath.ASTValueProjection:
		return tr.projection(node, child(0))
	case jmespath.ASTFlatten:
		return onList(orNullAlways(child(0)), flattenOnce)
	case jmespath.ASTFunctionExpression:
		return tr.call(node, current)
	}
	return refuse("an expression with & can only be the argument of a function")
}

func (tr translator) field(holder *term, name string) *term {
	key := tr.withMarkers(name)
	if holder.op == opRoot {
		if !key.isConstant() {
			return refuse("the name of a variable is computed at admission")
		}
		return tr.variable(name)
	}
	if tr.isOwnNamespace(holder, key) {
		return tr.requestNamespace()
	}
	if key.is(textOf("managedFields")) {
		return refuse("managedFields is not an input of templates")
	}
	return values(key, func(key *term) *term { return member(holder, key) })
}

func (tr translator) literal(value any) *term {
	encoded, err := json.Marshal(value)
	if err != nil {
		return failure
	}
	parsed, err := jsontree.Parse(encoded)
	if err != nil {
		return refuse("a literal cannot be read: %v", err)
	}
	return tr.literalWithMarkers(parsed)
}

func orElse(left, right *term) *term {
	return values(left, func(left *term) *term {
		if right.typ != Null && right.is(zero(left.typ)) {
			return left
		}
		return choose(truthy.of(left), left, right)
	})
}

// orNullAlways turns every error into null, as a flatten, a filter and .* do with what is before them.
func orNullAlways(t *term) *term {
	return leaves(t, func(leaf *term) *term {
		if leaf.typ == Null {
			return null
		}
		return leaf
	})
}

// both applies a function to each pair of leaves of two values.
func both(a, b *term, combine func(a, b *term) *term) *term {
	return values(a, func(a *term) *term { return values(b, func(b *term) *term { return combine(a, b) }) })
}

// same tests two leaves for equality. Only a constant is ever null.
func same(a, b *term) *term {
	if a.typ == Null || b.typ == Null {
		return boolOf(a.typ == b.typ)
	}
	return equals.of(a, b)
}

func compare(token string, left, right *term) *term {
	return both(left, right, func(a, b *term) *term {
		switch {
		case a.op == opIndex || b.op == opIndex:
			return bareIndex
		case token == "tEQ":
			return same(a, b)
		case token == "tNE":
			return not(same(a, b))
		}
		areNumbers := and(isType(a, Number), isType(b, Number))
		if areNumbers.is(never) {
			return null
		}
		comparison := map[string]*primitive{"tGT": above, "tGTE": atLeast, "tLT": below, "tLTE": atMost}[token]
		return choose(areNumbers, comparison.of(a.as(Number), b.as(Number)), null)
	})
}

func (tr translator) multiSelect(node jmespath.ASTNode, current *term) *term {
	if current.typ == Null {
		return null
	}
	if node.NodeType == jmespath.ASTMultiSelectList {
		items := mapped(node.Children, func(item jmespath.ASTNode) *term { return orNull(tr.evaluate(item, current)) })
		return together(items, func(items []*term) *term { return listOf(items...) })
	}
	var pairs []*term
	for _, pair := range node.Children {
		key := tr.withMarkers(fmt.Sprint(pair.Value))
		if !key.isConstant() {
			return refuse("a key of a map is computed at admission")
		}
		pairs = append(pairs, key, orNull(tr.evaluate(pair.Children[0], current)))
	}
	return together(pairs, func(pairs []*term) *term { return objectOf(pairs...) })
}
