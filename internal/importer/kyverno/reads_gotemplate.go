package kyverno

import (
	"maps"
	"slices"
	"text/template/parse"
)

func parseGoTemplate(text string) (*parse.ListNode, error) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(text, "", "", map[string]*parse.Tree{})
	return tree.Root, err
}

// readsOfGoTemplate returns the fields of the object whose values a Go template uses.
func readsOfGoTemplate(text string, item field) []field {
	root, err := parseGoTemplate(text)
	if err != nil {
		return []field{nil}
	}
	// The reader's paths start at the template's inputs, of which only two are the object.
	var reader goReader
	reader.list(root, variables{".": {nil}, "$": {nil}})
	var fields []field
	for _, used := range reader.used {
		switch {
		case len(used) == 0:
			fields = append(fields, nil)
		case used[0] == "object":
			fields = append(fields, used[1:])
		case used[0] == "item":
			fields = append(fields, slices.Concat(item, used[1:]))
		}
	}
	return fields
}

type goReader struct{ used []field }

func (r *goReader) use(fields []field) { r.used = append(r.used, fields...) }

func (r *goReader) list(list *parse.ListNode, in variables) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if fields := r.follow(node.Pipe, in); len(node.Pipe.Decl) == 0 {
				r.use(fields)
			}
		case *parse.IfNode:
			r.branch(&node.BranchNode, in, false)
		case *parse.RangeNode:
			r.branch(&node.BranchNode, in, true)
		case *parse.WithNode:
			r.branch(&node.BranchNode, in, true)
		}
	}
}

func (r *goReader) branch(node *parse.BranchNode, in variables, setsDot bool) {
	fields, inner := r.follow(node.Pipe, in), in
	r.use(children(fields, extent))
	if setsDot {
		inner = maps.Clone(in)
		inner["."] = fields
	}
	r.list(node.List, inner)
	r.list(node.ElseList, in)
	// An assignment inside the branch can reach a variable outside it.
	dot := in["."]
	maps.Copy(in, inner)
	in["."] = dot
}

// follow returns the fields that a node passes on unread, and notes those that it uses on the way.
func (r *goReader) follow(node parse.Node, in variables) []field {
	switch node := node.(type) {
	case *parse.DotNode:
		return in["."]
	case *parse.FieldNode:
		return descend(in["."], node.Ident)
	case *parse.VariableNode:
		return descend(in[node.Ident[0]], node.Ident[1:])
	case *parse.ChainNode:
		return descend(r.follow(node.Node, in), node.Field)
	case *parse.PipeNode:
		var fields []field
		for _, command := range node.Cmds {
			fields = r.command(command, fields, in)
		}
		for _, variable := range node.Decl {
			in[variable.Ident[0]] = slices.Concat(in[variable.Ident[0]], fields)
		}
		return fields
	}
	return nil
}

func (r *goReader) command(command *parse.CommandNode, piped []field, in variables) []field {
	fields := slices.Clone(piped)
	var keys []string
	for _, argument := range command.Args {
		if text, isText := argument.(*parse.StringNode); isText {
			keys = append(keys, text.Text)
		}
		fields = append(fields, r.follow(argument, in)...)
	}
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	if !isCall {
		return fields
	}
	switch function.Ident {
	case "index", "get", "hasKey":
		return descend(fields, keys)
	case "dig":
		// Its operands are the keys, a fallback and the map, which may also come through the pipe.
		operands := len(command.Args) - 1 + min(len(piped), 1)
		return descend(fields, keys[:max(0, min(len(keys), operands-2))])
	case "len":
		r.use(children(fields, extent))
		return nil
	case "default", "concat", "first", "last":
		return fields
	}
	r.use(fields)
	return nil
}

func descend(fields []field, keys []string) []field {
	return mapped(fields, func(f field) field { return slices.Concat(f, keys) })
}
