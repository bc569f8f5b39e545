package compute

import (
	"errors"
	"fmt"
	"maps"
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

const (
	maxNesting = 50
	// maxSuggestions bounds the searches for a misspelt function's name, which are slow.
	maxSuggestions = 10
)

var roots = []string{"object", "item", "params", "namespace", "cluster", "user"}

// outline is what a template reads and calls, and what its straight path costs.
type outline struct {
	paths     []inputPath // No path lies under another.
	functions map[string]bool
	steps     int
	readsAll  bool // The template uses . or $ itself.
	// onlyPrints is set for a template that is just {{ .a.b }}, as most are.
	onlyPrints bool
	// literals are the strings that a template which calls fail writes out.
	literals []string
	// namesRequests is set if the template has "requests" as a field or as a string.
	namesRequests bool
}

// parse rewrites the template so that it pays as it loops and recurses, and prints only through the
// machine. It suggests a name for at most this many unknown functions.
func (e *Expression) parse(text string, suggestions int) error {
	trees := map[string]*parse.Tree{}
	tree := parse.New(templateName)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return withoutFraming(err)
	}
	w := walker{outline: &e.outline, known: e.functions, trees: trees, lookups: map[parse.Node][]string{}, suggestions: suggestions}
	e.outline.functions = map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		tree := trees[name]
		w.inMain, w.loops, w.variables = name == templateName, 0, 0
		if w.inMain {
			e.outline.onlyPrints = isOneField(tree.Root)
		}
		steps := w.list(tree.Root, w.inMain, 0)
		if w.inMain {
			e.outline.steps = steps
		} else {
			// Loops count as levels, since the time for an error to leave them grows with their square.
			enter := []parse.Node{action(spendName, steps), action(enterName, 1+w.loops)}
			tree.Root.Nodes = slices.Concat(enter, tree.Root.Nodes, []parse.Node{action(enterName, -1-w.loops)})
		}
		if _, err := e.parsed.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	if !e.outline.functions["fail"] {
		e.outline.literals = nil
	}
	e.outline.paths = outermost(e.outline.paths)
	slices.Sort(w.faults)
	if len(w.faults) > 0 {
		return errors.New(strings.Join(slices.Compact(w.faults), "; "))
	}
	return nil
}

func isOneField(list *parse.ListNode) bool {
	if len(list.Nodes) != 1 {
		return false
	}
	action, ok := list.Nodes[0].(*parse.ActionNode)
	return ok && len(action.Pipe.Decl) == 0 && len(action.Pipe.Cmds) == 1 && len(action.Pipe.Cmds[0].Args) == 1 &&
		action.Pipe.Cmds[0].Args[0].Type() == parse.NodeField
}

func (e *Expression) reads(root string) bool {
	return slices.ContainsFunc(e.outline.paths, func(path inputPath) bool { return path.keys[0] == root })
}

// walker goes through a parsed template once. It fills in the outline, and adds the calls that make
// the template pay for what it does.
type walker struct {
	outline *outline
	known   *Functions
	trees   map[string]*parse.Tree
	lookups map[parse.Node][]string // These are the keys that are looked up in each argument.
	inMain  bool
	faults  []string
	// suggestions is how many more unknown functions get a search for a similar name.
	suggestions int
	// loops is how deep the deepest loop lies in this tree; variables counts its declarations so far.
	loops, variables int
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
			w.loops = max(w.loops, depth+1)
			steps += w.operand(n.Pipe, atRoot, depth) + w.list(n.ElseList, atRoot, depth+1)
			n.Pipe.Cmds = append(n.Pipe.Cmds, command(rangeName))
			n.List.Nodes = append([]parse.Node{action(spendName, 1+w.list(n.List, false, depth+1))}, n.List.Nodes...)
		case *parse.TemplateNode:
			if w.trees[n.Name] == nil || n.Name == templateName {
				w.fault("calls the template %q, which this text does not define", n.Name)
			}
			steps += len(n.Name) / bytesPerStep
			if n.Pipe != nil {
				steps += w.operand(n.Pipe, atRoot, depth)
			}
		}
	}
	return steps
}

// operand returns the steps that it takes to evaluate a pipeline or one of its arguments.
func (w *walker) operand(node parse.Node, atRoot bool, depth int) (steps int) {
	switch n := node.(type) {
	case *parse.PipeNode:
		if depth > maxNesting {
			w.fault("is over the limit of %d nested actions: flatten it", maxNesting)
			return 0
		}
		for _, variable := range n.Decl {
			steps += w.stepsToFind(variable)
			if !n.IsAssign {
				w.variables++
			}
		}
		w.noteLookups(n)
		for _, cmd := range n.Cmds {
			for _, arg := range cmd.Args {
				steps += w.operand(arg, atRoot, depth+1)
			}
		}
		return steps
	case *parse.ChainNode:
		w.noteKeys(n.Field...)
		return len(n.Field) + stepsToFollow(n.Field) + w.operand(n.Node, atRoot, depth)
	case *parse.IdentifierNode:
		if !w.outline.functions[n.Ident] && !w.known.has(n.Ident) {
			if w.suggestions > 0 {
				w.suggestions--
				w.fault("%s", w.known.fixFor(fmt.Sprintf("%.60s", n.Ident)))
			} else {
				w.fault("the function %.60q is not available", n.Ident)
			}
		}
		w.outline.functions[n.Ident] = true
	case *parse.StringNode:
		w.noteKeys(n.Text)
		w.outline.literals = append(w.outline.literals, n.Text)
	case *parse.DotNode:
		if atRoot {
			w.reads(nil, nil)
		}
	case *parse.FieldNode:
		w.noteKeys(n.Ident...)
		steps = stepsToFollow(n.Ident)
		if atRoot {
			w.reads(n.Ident, w.lookups[n])
		}
	case *parse.VariableNode:
		w.noteKeys(n.Ident...)
		steps = w.stepsToFind(n)
		if n.Ident[0] == "$" && w.inMain {
			w.reads(n.Ident[1:], w.lookups[n])
		}
	}
	return steps + 1
}

func stepsToFollow(names []string) int {
	return len(names)/8 + len(strings.Join(names, ""))/bytesPerStep
}

// stepsToFind allows for a search through every variable.
func (w *walker) stepsToFind(variable *parse.VariableNode) int {
	return stepsToFollow(variable.Ident) + w.variables*(16+len(variable.Ident[0]))/1024
}

// reads records that the template reads a path of fields, and then looks up these keys in it.
func (w *walker) reads(path, lookedUp []string) {
	switch {
	case len(path) == 0:
		w.readsEverything()
	case slices.Contains(roots, path[0]):
		w.outline.paths = append(w.outline.paths, inputPath{slices.Concat(path, lookedUp), len(path)})
	default:
		w.fault(".%s is no input: use one of .%s", path[0], strings.Join(roots, ", ."))
	}
}

func (w *walker) readsEverything() {
	if w.outline.readsAll {
		return
	}
	w.outline.readsAll = true
	for _, root := range roots {
		w.outline.paths = append(w.outline.paths, inputPath{keys: []string{root}, fields: 1})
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
