package compute

import (
	"errors"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Partial is a JSON value in which some strings are expressions. Nil has none.
type Partial struct {
	node       *jsontree.Node
	shape      kube.Shape
	expression *Expression
	field      string
	isKey      bool       // it tells a list's items apart
	children   []*Partial // by member or item; nil where nothing is computed
	plain      *jsontree.Node
	follows    bool // it reads .object or .item, so it can differ by round and by item
}

// IsComputed picks the strings that are expressions.
func IsComputed(node *jsontree.Node) bool {
	return node.Kind() == jsontree.String && IsExpression(node.Text())
}

// CompilePartial finds the expressions in a value. name spells a path from the value for messages.
func (c *Compiler) CompilePartial(value *jsontree.Node, shape kube.Shape, name func(path []string) string) (*Partial, []schema.Problem) {
	var problems []schema.Problem
	var compile func(node *jsontree.Node, shape kube.Shape, path []string) *Partial
	compile = func(node *jsontree.Node, shape kube.Shape, path []string) *Partial {
		p := &Partial{node: node, shape: shape.Seeing(node)}
		if c.expressions > maxExpressions {
			return nil // said once
		}
		if IsComputed(node) {
			var err error
			if s := shape.Schema(); s != nil && (s.Type == schema.Object || s.Type == schema.Array) {
				err = errors.New("must be " + s.Type.String() + ", and a computed value is one scalar: use templateText")
			} else {
				p.expression, err = c.Compile(node.Text())
			}
			if err != nil {
				problems = append(problems, schema.Problem{Path: slices.Clone(path), Message: err.Error()})
				return nil
			}
			p.field, p.follows = name(path), p.expression.reads("object") || p.expression.reads("item")
			return p
		}
		for _, member := range node.Members() {
			p.children = append(p.children, compile(member.Value, p.shape.Field(member.Key), append(path, member.Key)))
		}
		for i, item := range node.Items() {
			child := compile(item, shape.Item(), append(path, strconv.Itoa(i)))
			child.markKeys(shape.List())
			p.children = append(p.children, child)
		}
		if !p.hasComputedChild() {
			return nil
		}
		p.field = name(path)
		p.summarizeChildren()
		return p
	}
	return compile(value, shape, nil), problems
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

func (p *Partial) markKeys(rule kube.ListRule) {
	if p == nil {
		return
	}
	for i, member := range p.node.Members() {
		if p.children[i] != nil && slices.ContainsFunc(rule.Keys, func(key kube.Key) bool { return key.Field == member.Key }) {
			p.children[i].isKey = true
		}
	}
}

// FollowsObject reports whether a later round could compute anything else.
func (p *Partial) FollowsObject() bool { return p != nil && p.follows }

func (p *Partial) withoutExpressions() *jsontree.Node {
	if p.node.Kind() == jsontree.Array && p.shape.List().Join == kube.Whole {
		return nil
	}
	return p.rebuild(nil, func(child *Partial, _ string) *jsontree.Node {
		if p.node.Kind() == jsontree.Array && p.shape.List().Join != kube.ByField {
			return nil // an item that is taken whole waits until it is
		}
		return child.plain
	})
}

// rebuild replaces each child that has expressions, and leaves out what comes to nothing.
// The result lives as long as the object does, if there is one.
func (p *Partial) rebuild(object *jsontree.Node, value func(child *Partial, key string) *jsontree.Node) *jsontree.Node {
	var built *jsontree.Node
	if p.node.Kind() == jsontree.Array {
		built = p.node.In(object).MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if p.children[i] == nil {
				return item
			}
			return value(p.children[i], "")
		})
	} else {
		i, keyless := -1, false
		built = p.node.In(object).MapMembers(func(key string, member *jsontree.Node) *jsontree.Node {
			if i++; p.children[i] == nil {
				return member
			}
			member = value(p.children[i], key)
			keyless = keyless || member == nil && p.children[i].isKey && key != "protocol" && key != "effect"
			return member
		})
		if keyless {
			return nil
		}
	}
	if built.Len() == 0 {
		return nil
	}
	return built
}

// Variants holds, for a "*" item, what it comes to for each item's key.
type Variants = map[*jsontree.Node]map[string]*jsontree.Node

// Evaluation is one round's work on one template.
type Evaluation struct {
	Session *Session
	Scope   Scope
	// Place tells apart the uses of one template.
	Place string
	// SkipContainers are those that "*" passes over.
	SkipContainers []string

	Variants Variants
	// Err is the first fault, or the one that is final.
	Err error

	faults int // those that do not count too
}

func (e *Evaluation) fail(field string, err error) {
	if e.Err == nil || IsFinal(err) && !IsFinal(e.Err) {
		e.Err = &Fault{field, err}
	}
}

func (e *Evaluation) affords(p *Partial, steps int) bool {
	err := e.Session.Budget.Spend(steps)
	if err != nil {
		e.fail(p.field, err)
	}
	return err == nil
}

// Fill computes a partial object. sofar is the result so far at its position.
func (e *Evaluation) Fill(p *Partial, sofar *jsontree.Node) *jsontree.Node {
	return e.value(p, sofar, e.Scope, e.Place, true)
}

// Early is the part of a partial object that does not follow the object, which the rest can build on.
func (e *Evaluation) Early(p *Partial) *jsontree.Node {
	if !p.follows {
		return e.value(p, nil, e.Scope, e.Place, true)
	}
	isList := p.node.Kind() == jsontree.Array
	if p.expression != nil || isList && p.shape.List().Join == kube.Whole || !e.affords(p, p.node.Len()/4) {
		return nil
	}
	return p.rebuild(e.Scope.Object, func(child *Partial, _ string) *jsontree.Node {
		if isList && child.follows && p.shape.List().Join != kube.ByField {
			return nil // an item that is taken whole waits until it is
		}
		return e.Early(child)
	})
}

// Value computes a value that does not outlast the round, such as an override's.
func (e *Evaluation) Value(p *Partial) *jsontree.Node {
	return e.value(p, nil, e.Scope, e.Place, false)
}

// value works out a part that does not follow the object once, for all items and rounds.
func (e *Evaluation) value(p *Partial, sofar *jsontree.Node, scope Scope, place string, stays bool) *jsontree.Node {
	if p.follows {
		return e.compute(p, sofar, scope, place, stays)
	}
	if value, known := e.Session.constants[p]; known {
		return value
	}
	faults := e.faults
	value := e.compute(p, sofar, scope, "", stays)
	if e.faults == faults && e.Err == nil { // whether a fault counts depends on the object
		if e.Session.constants == nil {
			e.Session.constants = make(map[*Partial]*jsontree.Node, 8)
		}
		e.Session.constants[p] = value
	}
	return value
}

func (e *Evaluation) compute(p *Partial, sofar *jsontree.Node, scope Scope, place string, stays bool) *jsontree.Node {
	switch {
	case e.Err != nil && IsFinal(e.Err):
		return nil
	case p.expression != nil:
		return e.scalar(p, sofar, scope, place, stays)
	case !e.affords(p, p.node.Len()/4): // what stands beside an expression is copied with it
		return nil
	case p.node.Kind() == jsontree.Object:
		return p.rebuild(e.Scope.Object, func(child *Partial, key string) *jsontree.Node {
			return e.value(child, sofar.Get(key), scope, place, stays)
		})
	}
	rule := p.shape.List()
	return p.rebuild(e.Scope.Object, func(child *Partial, _ string) *jsontree.Node {
		if rule.Join == kube.ByField && child.follows && rule.IsStar(child.node) {
			return e.star(child, rule, sofar, scope, place)
		}
		var same *jsontree.Node
		if rule.Join == kube.ByField && e.affords(p, sofar.Len()/64) {
			key := rule.KeyOf(child.node)
			if at := slices.IndexFunc(sofar.Items(), func(item *jsontree.Node) bool { return rule.KeyOf(item) == key }); at >= 0 {
				same = sofar.Items()[at]
			}
		}
		return e.value(child, same, scope, place, stays)
	})
}

func (e *Evaluation) star(star *Partial, rule kube.ListRule, list *jsontree.Node, scope Scope, place string) *jsontree.Node {
	variants := make(map[string]*jsontree.Node, list.Len())
	for _, item := range list.Items() {
		key := rule.KeyOf(item)
		if rule.StarReaches(star.node, item) && (!rule.Containers || !slices.Contains(e.SkipContainers, key)) {
			scope.Item = item
			variants[key] = e.value(star, item, scope, place+"\x00"+key, true)
		}
	}
	if e.Variants == nil {
		e.Variants = Variants{}
	}
	written := star.plain.WithOrigin(star.plain.Origin()) // a copy, since an outer "*" makes several
	e.Variants[written] = variants
	return written
}

func (e *Evaluation) scalar(p *Partial, sofar *jsontree.Node, scope Scope, place string, stays bool) *jsontree.Node {
	known := e.Session.evaluate(slot{p.expression, place}, scope, func(inputs []input) (*jsontree.Node, error) {
		text, err := p.expression.run(inputs, e.Session.Budget, nil)
		if err != nil || text == "" {
			return nil, err
		}
		value, err := typed(text, p.shape, p.isKey)
		if err != nil {
			return nil, err
		}
		return value.WithOrigin(p.node.Origin()), nil
	})
	if known.err != nil {
		// A value that the object's own wins over cannot fail it.
		unused := !sofar.IsNull() && sofar.Origin() == nil && p.shape.DefaultIn(nil) == nil
		if e.faults++; !unused || IsFinal(known.err) {
			e.fail(p.field, known.err)
		}
	}
	if known.empty && !stays {
		return nil
	}
	return known.value
}

func typed(text string, shape kube.Shape, isKey bool) (*jsontree.Node, error) {
	if isKey && text == kube.Star {
		return nil, errors.New(`is "*", which only the template's author may write: check the input`)
	}
	value, err := shape.Convert(text)
	if err != nil {
		return nil, errors.New("the computed value " + err.Error())
	}
	return value, nil
}
