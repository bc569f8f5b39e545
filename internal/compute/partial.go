package compute

import (
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Partial is a JSON value in which some strings are expressions. A nil Partial stands for a value
// that has none. It does not change once compiled, and is safe for concurrent use if the value that
// it was compiled from is frozen.
type Partial struct {
	// node is the value as it was written.
	node  *jsontree.Node
	shape kube.Shape
	// field names the value in messages.
	field string
	// role says whether the value is a key of a list's item.
	role keyRole
	// follows reports that the value reads .object or .item, so that it can differ by round and by item.
	follows bool

	// expression is set for a string, and the fields after it for a map or a list.
	expression *Expression
	// children has one entry for each member or item, which is nil if nothing in it is computed.
	children []*Partial
	// plain is what is left of node without its expressions, or nil if nothing is.
	plain *jsontree.Node
}

// IsComputed reports whether a node is a string that holds an expression.
func IsComputed(node *jsontree.Node) bool {
	return node.Kind() == jsontree.String && IsExpression(node.Text())
}

// CompilePartial compiles the expressions in a value, and returns nil if it has none. name spells
// out a path from the value for messages, and is not kept.
func (c *Compiler) CompilePartial(value *jsontree.Node, shape kube.Shape, name func(path []string) string) (*Partial, []schema.Problem) {
	walk := partialCompiler{compiler: c, name: name}
	compiled := walk.value(value, shape, nil)
	return compiled, walk.problems
}

// partialCompiler is the state of one call of CompilePartial.
type partialCompiler struct {
	compiler *Compiler
	name     func(path []string) string
	problems []schema.Problem
}

func (c *partialCompiler) value(node *jsontree.Node, shape kube.Shape, path []string) *Partial {
	if c.compiler.expressions > maxExpressions {
		return nil // The expression that went over the limit has reported it, and once is enough.
	}
	if IsComputed(node) {
		return c.scalar(node, shape, path)
	}
	p := &Partial{node: node, shape: shape.Seeing(node)}
	for _, member := range node.Members() {
		p.children = append(p.children, c.value(member.Value, p.shape.Field(member.Key), append(path, member.Key)))
	}
	for i, item := range node.Items() {
		child := c.value(item, shape.Item(), append(path, strconv.Itoa(i)))
		child.markKeys(shape.List())
		p.children = append(p.children, child)
	}
	if !p.hasComputedChild() {
		return nil
	}
	p.field = c.name(path)
	p.summarizeChildren()
	return p
}

func (c *partialCompiler) scalar(node *jsontree.Node, shape kube.Shape, path []string) *Partial {
	if s := shape.Schema(); s != nil && (s.Type == schema.Object || s.Type == schema.Array) {
		c.report(path, "must be "+s.Type.String()+", and a computed value is one scalar: use templateText")
		return nil
	}
	expression, err := c.compiler.Compile(node.Text())
	if err != nil {
		c.report(path, err.Error())
		return nil
	}
	if s := shape.Schema(); s != nil && s.Type == schema.Quantity {
		node = node.WithOrigin(expression.OriginOfValues(node.Origin()))
	}
	return &Partial{
		node: node, shape: shape, field: c.name(path), expression: expression,
		follows: expression.reads("object") || expression.reads("item"),
	}
}

func (c *partialCompiler) report(path []string, message string) {
	c.problems = append(c.problems, schema.Problem{Path: slices.Clone(path), Message: message})
}

func (p *Partial) hasComputedChild() bool {
	return slices.ContainsFunc(p.children, func(child *Partial) bool { return child != nil })
}

// summarizeChildren sets the fields of a map or a list that follow from its children.
func (p *Partial) summarizeChildren() {
	p.plain = p.withoutExpressions()
	p.follows = slices.ContainsFunc(p.children, (*Partial).FollowsObject)
}

// Only returns the partial object cut down to these paths of map keys, in the order given. It
// compiles nothing, and shares its expressions with p. It returns nil if p is nil, or if nothing
// under the paths is computed.
func (p *Partial) Only(paths ...[]string) *Partial {
	if p == nil {
		return nil
	}
	_, kept := cutDown(p.node, p, paths)
	return kept
}

// cutDown returns what the paths keep of a value and of its compiled form p. Both p and the
// compiled result are nil where nothing is computed.
func cutDown(node *jsontree.Node, p *Partial, paths [][]string) (*jsontree.Node, *Partial) {
	var keys []string
	beneath := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return node, p
		}
		if beneath[path[0]] == nil {
			keys = append(keys, path[0])
		}
		beneath[path[0]] = append(beneath[path[0]], path[1:])
	}
	var members []jsontree.Member
	var children []*Partial
	for _, key := range keys {
		if value, child := cutDown(node.Get(key), p.member(key), beneath[key]); value != nil {
			members = append(members, jsontree.Member{Key: key, Value: value})
			children = append(children, child)
		}
	}
	if len(members) == 0 {
		return nil, nil
	}
	kept := &Partial{node: jsontree.NewObject(members...), children: children}
	if !kept.hasComputedChild() {
		return kept.node, nil
	}
	kept.shape, kept.field = p.shape, p.field
	kept.summarizeChildren()
	return kept.node, kept
}

// member returns the compiled form of a map's member, or nil if nothing in it is computed.
func (p *Partial) member(key string) *Partial {
	if p == nil {
		return nil
	}
	for i, member := range p.node.Members() {
		if member.Key == key {
			return p.children[i]
		}
	}
	return nil
}

// markKeys tells the computed members of a list's item which of them are its keys.
func (p *Partial) markKeys(rule kube.ListRule) {
	if p == nil || len(rule.Keys) == 0 {
		return
	}
	for i, member := range p.node.Members() {
		if p.children[i] != nil {
			p.children[i].role = roleOf(member.Key, rule)
			p.children[i].markKeys(rule.Inside(member.Key))
		}
	}
}

// FollowsObject reports whether a later round could compute anything else.
func (p *Partial) FollowsObject() bool { return p != nil && p.follows }

// isWholeList reports whether p is a list that the merge takes or leaves as one value.
func (p *Partial) isWholeList() bool {
	return p.node.Kind() == jsontree.Array && p.shape.List().Join == kube.Whole
}

// hasWholeItems reports whether p is a list whose items do not merge field by field.
func (p *Partial) hasWholeItems() bool {
	return p.node.Kind() == jsontree.Array && p.shape.List().Join != kube.ByField
}

// withoutExpressions leaves out the expressions, and with them any list or item that the merge takes
// whole, since a part of one would be taken for all of it.
func (p *Partial) withoutExpressions() *jsontree.Node {
	if p.isWholeList() {
		return nil
	}
	itemsAreWhole := p.hasWholeItems()
	return p.rebuild(nil, func(child *Partial, _ string) *jsontree.Node {
		if itemsAreWhole {
			return nil
		}
		return child.plain
	})
}

// rebuild returns the map or list with each computed child replaced by what value gives for it. It
// leaves out a child for which that is nil, and returns nil if nothing is left, or if a required key or
// a variable's value was left out. If object is not nil, the result is built in its memory and lives as long as it does.
func (p *Partial) rebuild(object *jsontree.Node, value func(child *Partial, key string) *jsontree.Node) *jsontree.Node {
	var built *jsontree.Node
	lacksKey := false
	if p.node.Kind() == jsontree.Array {
		built = p.node.In(object).MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if p.children[i] == nil {
				return item
			}
			return value(p.children[i], "")
		})
	} else {
		next := 0
		built = p.node.In(object).MapMembers(func(key string, member *jsontree.Node) *jsontree.Node {
			child := p.children[next]
			next++
			if child == nil {
				return member
			}
			computed := value(child, key)
			if computed == nil && (child.role == requiredKey || namesTheSource(child.shape)) {
				lacksKey = true
			}
			return computed
		})
	}
	if lacksKey || built.Len() == 0 || p.shape.IsVariable() && HasLostItsValue(p.node, built) {
		return nil
	}
	return built
}
