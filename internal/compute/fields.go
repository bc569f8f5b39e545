package compute

import (
	"slices"
	"strconv"
	"text/template/parse"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Schemas is what is known of .object and .item at one place in a template.
type Schemas struct {
	Object, Item schema.Position
	// HasItem is false where nothing picks an item, so that .item is always empty.
	HasItem bool
}

var (
	anyText = &schema.Schema{Type: schema.String}
	textMap = &schema.Schema{Type: schema.Object, Values: anyText}

	// fixedInputs have the same fields whatever the target is.
	fixedInputs = map[string]*schema.Schema{
		"namespace": {Type: schema.Object, Fields: map[string]*schema.Schema{"name": anyText, "labels": textMap, "annotations": textMap}},
		"cluster":   {Type: schema.Object, Fields: map[string]*schema.Schema{"name": anyText, "labels": textMap, "version": anyText}},
		"user":      {Type: schema.Object, Fields: map[string]*schema.Schema{"name": anyText, "groups": {Type: schema.Array, Items: anyText}}},
	}

	// imageParts is what the function image returns.
	imageParts = &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{
		"registry": anyText, "repository": anyText, "tag": anyText, "digest": anyText, "suffix": anyText,
	}}

	// keyAdders are the functions after which a map can have keys that its schema lacks.
	keyAdders = []string{"set", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
)

// UnknownFieldsIn runs [Schemas.UnknownFields] on each expression in a value that has compiled. The
// shape and the position are those of the value.
func (s Schemas) UnknownFieldsIn(value *jsontree.Node, shape kube.Shape, at schema.Position) []schema.Problem {
	var problems []schema.Problem
	if IsComputed(value) {
		for _, fault := range s.UnknownFields(value.Text()) {
			problems = append(problems, schema.Problem{Message: fault})
		}
	}
	shape = shape.Seeing(value)
	for _, member := range value.Members() {
		field, _ := at.Field(member.Key)
		problems = appendUnder(problems, member.Key, s.UnknownFieldsIn(member.Value, shape.Field(member.Key), field))
	}
	for i, item := range value.Items() {
		inItem := s
		if shape.List().IsStar(item) {
			inItem.Item, inItem.HasItem = at.Element(), true
		}
		problems = appendUnder(problems, strconv.Itoa(i), inItem.UnknownFieldsIn(item, shape.Item(), at.Element()))
	}
	return problems
}

func appendUnder(problems []schema.Problem, key string, found []schema.Problem) []schema.Problem {
	for _, problem := range found {
		problem.Path = slices.Concat([]string{key}, problem.Path)
		problems = append(problems, problem)
	}
	return problems
}

// UnknownFields describes each field that an expression reads and no input can have. The expression
// must have compiled, which bounds its size. It follows with, range and variables, and is silent about
// a value that it cannot trace to an input, such as the argument of a named template.
func (s Schemas) UnknownFields(text string) []string {
	trees := map[string]*parse.Tree{}
	tree := parse.New(templateName)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil || trees[templateName] == nil {
		return nil
	}
	inputs := traced{isInputs: true}
	r := fieldReader{schemas: s, variables: []variable{{"$", inputs}}}
	r.list(trees[templateName].Root, inputs)
	if r.addsKeys {
		return nil
	}
	return r.faults
}

// traced is what is known of a value: that it is the map of all inputs, or else its position in one.
type traced struct {
	isInputs bool
	position schema.Position
}

type variable struct {
	name  string
	value traced
}

// fieldReader is the state of one call of UnknownFields.
type fieldReader struct {
	schemas Schemas
	// variables is a stack, with the innermost declaration last.
	variables []variable
	faults    []string
	addsKeys  bool
}

func (r *fieldReader) list(list *parse.ListNode, dot traced) {
	if list == nil {
		return
	}
	outer := len(r.variables)
	for _, node := range list.Nodes {
		before := len(r.variables)
		switch n := node.(type) {
		case *parse.ActionNode:
			r.pipe(n.Pipe, dot)
			continue // Its variables last to the end of the list.
		case *parse.TemplateNode:
			r.pipe(n.Pipe, dot)
			continue
		case *parse.IfNode:
			r.pipe(n.Pipe, dot)
			r.list(n.List, dot)
			r.list(n.ElseList, dot)
		case *parse.WithNode:
			r.list(n.List, r.pipe(n.Pipe, dot))
			r.list(n.ElseList, dot)
		case *parse.RangeNode:
			element := traced{position: r.commands(n.Pipe, dot).position.Element()}
			r.declare(n.Pipe, element)
			r.list(n.List, element)
			r.list(n.ElseList, dot)
		}
		r.variables = r.variables[:before]
	}
	r.variables = r.variables[:outer]
}

func (r *fieldReader) pipe(pipe *parse.PipeNode, dot traced) traced {
	if pipe == nil {
		return traced{}
	}
	value := r.commands(pipe, dot)
	r.declare(pipe, value)
	return value
}

// declare gives the value to the pipeline's last variable. One before that is a range's key.
func (r *fieldReader) declare(pipe *parse.PipeNode, value traced) {
	for i, declared := range pipe.Decl {
		switch name := declared.Ident[0]; {
		case pipe.IsAssign:
			// The assignment may or may not run, so nothing is known of the variable from here on.
			*r.variable(name) = traced{}
		case i == len(pipe.Decl)-1:
			r.variables = append(r.variables, variable{name, value})
		default:
			r.variables = append(r.variables, variable{name: name})
		}
	}
}

func (r *fieldReader) variable(name string) *traced {
	for i := range slices.Backward(r.variables) {
		if r.variables[i].name == name {
			return &r.variables[i].value
		}
	}
	return &traced{}
}

func (r *fieldReader) commands(pipe *parse.PipeNode, dot traced) (value traced) {
	for i, cmd := range pipe.Cmds {
		var args []traced
		for _, arg := range cmd.Args {
			args = append(args, r.operand(arg, dot))
		}
		function, isCall := cmd.Args[0].(*parse.IdentifierNode)
		if !isCall {
			value = args[0]
			continue
		}
		if i > 0 {
			args = append(args, value)
		}
		value = r.call(function.Ident, cmd.Args[1:], args[1:])
	}
	return value
}

// call follows the functions that look into a map or a list. A piped value is the last of args, and
// is not among those written.
func (r *fieldReader) call(function string, written []parse.Node, args []traced) traced {
	last := len(args) - 1
	switch {
	case slices.Contains(keyAdders, function):
		r.addsKeys = true
	case (function == "index" || function == "get" || function == "hasKey") && last >= 1 && len(written) == len(args):
		return r.lookUp(args[0], written[1:])
	case function == "dig" && last >= 2:
		r.lookUp(args[last], written[:last-1]) // The result may be the default instead.
	case (function == "first" || function == "last") && last == 0:
		return traced{position: args[0].position.Element()}
	case function == "image":
		return traced{position: schema.PositionOf("image", imageParts)}
	case function == "concat" && last == 1:
		return traced{position: args[0].position.Or(args[1].position)}
	}
	return traced{}
}

func (r *fieldReader) lookUp(value traced, keys []parse.Node) traced {
	for _, key := range keys {
		if text, isText := key.(*parse.StringNode); isText {
			value = r.fields(value, text.Text)
		} else {
			value = traced{position: value.position.Element()}
		}
	}
	return value
}

func (r *fieldReader) operand(node parse.Node, dot traced) traced {
	switch n := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return r.fields(dot, n.Ident...)
	case *parse.VariableNode:
		return r.fields(*r.variable(n.Ident[0]), n.Ident[1:]...)
	case *parse.ChainNode:
		return r.fields(r.operand(n.Node, dot), n.Field...)
	case *parse.PipeNode:
		return r.pipe(n, dot)
	}
	return traced{}
}

func (r *fieldReader) fields(value traced, keys ...string) traced {
	const mostFaults = 10
	for _, key := range keys {
		var next schema.Position
		var fault string
		if value.isInputs {
			next, fault = r.schemas.input(key)
		} else {
			next, fault = value.position.Field(key)
		}
		if fault != "" && len(r.faults) < mostFaults && !slices.Contains(r.faults, fault) {
			r.faults = append(r.faults, fault)
		}
		value = traced{position: next}
	}
	return value
}

func (s Schemas) input(name string) (input schema.Position, fault string) {
	switch {
	case name == "object":
		return s.Object.Named(".object"), ""
	case name == "item" && s.HasItem:
		return s.Item.Named(".item"), ""
	case name == "item":
		return schema.Position{}, `reads .item, which is always empty here: use it under "*", or where an override's path picks an item`
	}
	return schema.PositionOf("."+name, fixedInputs[name]), ""
}
