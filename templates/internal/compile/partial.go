package compile

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

var templatePath = []string{"spec", "template"}

// readPartial prepares a partial object for the merge: each value knows its origin, and nulls are gone.
func (c *compiler) readPartial(at []string, data []byte) *jsontree.Node {
	if len(data) == 0 {
		return nil
	}
	t := c.template
	root, err := jsontree.Parse(data)
	if err != nil {
		c.report(at, "%v", err)
		return nil
	}
	if root.Kind() != jsontree.Object {
		// In a file, decoding has already reported this.
		if len(t.Definition.DecodeProblems) == 0 {
			c.report(at, "is %s: write a map, shaped like the object", root.Kind())
		}
		return nil
	}
	root = withoutNulls(root)
	c.add(t.checkIdentity(at, root))
	return t.prepare(at, root)
}

// prepare takes a partial object without nulls, and returns a frozen copy in which each value knows its origin.
func (t *Template) prepare(at []string, root *jsontree.Node) *jsontree.Node {
	root = t.Shape("").Normalize(withoutKind(root))

	// Without line numbers all values have the same origin, so they share one.
	shared := t.origin(at...)
	return jsontree.Stamp(root, func(path []string) *jsontree.Origin {
		if !t.Definition.HasLines() {
			return shared
		}
		return t.origin(slices.Concat(at, path)...)
	})
}

// compilePartial compiles the expressions in a partial object, if the template has goTemplate.
func (c *compiler) compilePartial(at []string, root *jsontree.Node) Partial {
	if c.expressions == nil || root == nil {
		return Partial{Root: root}
	}
	computed, problems := c.template.compileExpressions(c.expressions, at, root)
	c.reportUnder(at, problems)
	return Partial{Root: root, Computed: computed}
}

func (t *Template) compileExpressions(expressions *compute.Compiler, at []string, root *jsontree.Node) (*compute.Partial, []schema.Problem) {
	name := func(path []string) string { return source.FieldPath(slices.Concat(at, path)) }
	return expressions.CompilePartial(root, t.Shape(""), name)
}

func withoutKind(root *jsontree.Node) *jsontree.Node {
	return root.With("apiVersion", nil).With("kind", nil)
}

func withoutNulls(node *jsontree.Node) *jsontree.Node {
	if node.IsNull() {
		return nil
	}
	if node.Kind() == jsontree.Array {
		return node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return withoutNulls(item) })
	}
	return node.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node { return withoutNulls(value) })
}
