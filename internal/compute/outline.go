package compute

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// The functions that parse adds to a template. No author can name them.
const (
	printName = "_print"
	rangeName = "_range"
	spendName = "_spend"
	enterName = "_enter"
)

const maxNesting = 50

var roots = []string{"object", "item", "params", "namespace", "cluster", "user"}

// outline is what a template reads and calls, and what its straight path costs.
type outline struct {
	paths     [][]string // no path lies under another
	functions map[string]bool
	steps     int
}

// parse makes the template pay as it loops and recurses, and print only through the machine.
func (e *Expression) parse(text string) error {
	trees := map[string]*parse.Tree{}
	tree := parse.New(templateName)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return plain(err)
	}
	w := walker{outline: &e.outline, known: e.language.Functions, trees: trees}
	e.outline.functions = map[string]bool{}
	for name, tree := range trees {
		w.inMain = name == templateName
		steps := w.list(tree.Root, w.inMain, 0)
		if w.inMain {
			e.outline.steps = steps
		} else {
			enter := []parse.Node{action(spendName, steps), action(enterName, 1)}
			tree.Root.Nodes = slices.Concat(enter, tree.Root.Nodes, []parse.Node{action(enterName, -1)})
		}
		if _, err := e.parsed.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	slices.SortFunc(e.outline.paths, slices.Compare)
	var kept [][]string
	for _, path := range e.outline.paths {
		if last := len(kept) - 1; last < 0 || len(path) < len(kept[last]) || !slices.Equal(kept[last], path[:len(kept[last])]) {
			kept = append(kept, path)
		}
	}
	e.outline.paths = kept
	slices.Sort(w.faults)
	if len(w.faults) > 0 {
		return errors.New(strings.Join(slices.Compact(w.faults), "; "))
	}
	return nil
}

type walker struct {
	*outline
	known  *Functions
	trees  map[string]*parse.Tree
	inMain bool
	faults []string
}

func (w *walker) fault(format string, args ...any) {
	if len(w.faults) < 10 {
		w.faults = append(w.faults, fmt.Sprintf(format, args...))
	}
}

// list returns the steps of one run through every branch. atRoot says that dot is the inputs.
func (w *walker) list(list *parse.ListNode, atRoot bool, depth int) (steps int) {
	if list == nil {
		return 0
	}
	if depth > maxNesting {
		w.fault("is over the limit of %d nested actions: flatten it", maxNesting)
		return 0
	}
	for _, node := range list.Nodes {
		steps++
		switch n := node.(type) {
		case *parse.ActionNode:
			steps += w.operand(n.Pipe, atRoot, depth)
			if len(n.Pipe.Decl) == 0 {
				n.Pipe.Cmds = append(n.Pipe.Cmds, command(printName, &parse.BoolNode{NodeType: parse.NodeBool, True: endsInQuote(n.Pipe)}))
			}
		case *parse.IfNode:
			steps += w.operand(n.Pipe, atRoot, depth) + w.list(n.List, atRoot, depth+1) + w.list(n.ElseList, atRoot, depth+1)
		case *parse.WithNode:
			steps += w.operand(n.Pipe, atRoot, depth) + w.list(n.List, false, depth+1) + w.list(n.ElseList, atRoot, depth+1)
		case *parse.RangeNode:
			steps += w.operand(n.Pipe, atRoot, depth) + w.list(n.ElseList, atRoot, depth+1)
			n.Pipe.Cmds = append(n.Pipe.Cmds, command(rangeName))
			n.List.Nodes = append([]parse.Node{action(spendName, 1+w.list(n.List, false, depth+1))}, n.List.Nodes...)
		case *parse.TemplateNode:
			if w.trees[n.Name] == nil || n.Name == templateName {
				w.fault("calls the template %q, which this text does not define", n.Name)
			}
			if n.Pipe != nil {
				steps += w.operand(n.Pipe, atRoot, depth)
			}
		}
	}
	return steps
}

func (w *walker) operand(node parse.Node, atRoot bool, depth int) (steps int) {
	switch n := node.(type) {
	case *parse.PipeNode:
		if depth > maxNesting {
			w.fault("is over the limit of %d nested actions: flatten it", maxNesting)
			return 0
		}
		for _, cmd := range n.Cmds {
			for _, arg := range cmd.Args {
				steps += w.operand(arg, atRoot, depth+1)
			}
		}
		return steps
	case *parse.ChainNode:
		return len(n.Field) + w.operand(n.Node, atRoot, depth)
	case *parse.IdentifierNode:
		if w.functions[n.Ident] = true; !w.known.has(n.Ident) {
			w.fault("%s", w.known.cureFor(n.Ident))
		}
	case *parse.DotNode:
		if atRoot {
			w.reads(nil)
		}
	case *parse.FieldNode:
		if steps = len(n.Ident) / 8; atRoot {
			w.reads(n.Ident)
		}
	case *parse.VariableNode:
		if steps = len(n.Ident) / 8; n.Ident[0] == "$" && w.inMain {
			w.reads(n.Ident[1:])
		}
	}
	return steps + 1
}

func (w *walker) reads(path []string) {
	switch {
	case len(path) == 0:
		for _, root := range roots {
			w.paths = append(w.paths, []string{root})
		}
	case slices.Contains(roots, path[0]):
		w.paths = append(w.paths, path)
	default:
		w.fault(".%s is no input: use one of .%s", path[0], strings.Join(roots, ", ."))
	}
}

func endsInQuote(pipe *parse.PipeNode) bool {
	last, ok := pipe.Cmds[len(pipe.Cmds)-1].Args[0].(*parse.IdentifierNode)
	return ok && (last.Ident == "quote" || last.Ident == "squote")
}

func command(name string, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: append([]parse.Node{parse.NewIdentifier(name)}, args...)}
}

func action(name string, number int) parse.Node {
	arg := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(number), Text: strconv.Itoa(number)}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command(name, arg)}}}
}
