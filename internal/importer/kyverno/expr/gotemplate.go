package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
)

// Code is part of a Go template.
type Code struct {
	// Setup is whole actions that print nothing. They go right before the action that has the pipeline.
	// It is usually empty.
	Setup string
	// Pipeline goes inside an action, as in {{ if PIPELINE }} or {{ range PIPELINE }}.
	Pipeline string
}

type goCode struct {
	text string
	// isWord is set if the code needs no parentheses as an argument.
	isWord bool
}

func (c goCode) operand() string {
	if c.isWord {
		return c.text
	}
	return "(" + c.text + ")"
}

func word(text string) goCode { return goCode{text, true} }

func command(name string, args ...goCode) goCode {
	return goCode{text: strings.Join(append([]string{name}, mapped(args, goCode.operand)...), " ")}
}

// goWriter writes terms as parts of a Go template. A pipeline cannot hold a loop, so each loop runs
// beforehand and leaves its result in a variable.
type goWriter struct {
	names
	// inRange is set where the dot is no longer the root of the inputs.
	inRange bool
	setup   string
	// guards holds the tests that come before the code being written in its pipeline. Setup runs
	// outside the pipeline, so it must make them again.
	guards []*term
	// known holds the tests of the if actions around the code being written.
	known []*term
	err   error
}

func newGoWriter(t *term, inRange bool) *goWriter {
	return &goWriter{names: newNames(t, func(b Binding) string { return b.Go }), inRange: inRange}
}

// code returns a pipeline with the actions that were written for it.
func (w *goWriter) code(pipeline goCode) Code {
	code := Code{Setup: w.setup, Pipeline: pipeline.text}
	w.setup = ""
	return code
}

func (w *goWriter) lacks(what string) goCode {
	w.err = cmp.Or(w.err, fmt.Errorf("a computed value has nothing for %s", what))
	return goCode{}
}

// test writes code that is true or false as an if takes it.
func (w *goWriter) test(t *term) goCode {
	switch {
	case t.op == opAnd, t.op == opOr:
		return w.junction(t, w.test)
	case t.primitive == truthy && !t.args[0].typ.isOpen():
		return w.value(t.args[0])
	}
	return w.value(t)
}

// whole is value for a place where nothing must not stand in for the zero of a type.
func (w *goWriter) whole(t *term) goCode {
	switch {
	case t.op == opGet && !t.typ.isOpen() && !isThere(t).is(always) && !isKnown(slices.Concat(w.known, w.guards), isThere(t)):
		return command("or", w.value(t), w.value(zero(t.typ)))
	case t.typ == Array && (t.op == opConcat || t.op == opFlatten || t.op == opCall):
		return command("or", w.value(t), word("list")) // Sprig gives nil for some empty lists.
	case t.op == opIf && (!isFallback(t) || !t.args[2].isConstant()):
		return w.branches(t, w.whole)
	}
	return w.value(t)
}

// value writes a term. An absent field gives nothing, which most functions take for the zero of their type.
func (w *goWriter) value(t *term) goCode {
	switch t.op {
	case opConstant:
		return w.constant(t)
	case opInput, opElement, opIndex, opVariable:
		return w.root(t)
	case opGet:
		return w.get(t)
	case opHas:
		return w.has(t.args[0], t.args[1])
	case opAnd, opOr:
		return w.junction(t, w.whole)
	case opNot:
		if t.args[0].primitive == equals {
			return w.equality(t.args[0], false)
		}
		return command("not", w.test(t.args[0]))
	case opIf:
		return w.choice(t)
	case opList:
		return command("list", mapped(t.args, w.whole)...)
	case opObject:
		return command("dict", mapped(t.args, w.whole)...)
	case opJoin:
		return command("print", mapped(t.args, w.value)...)
	case opConcat:
		return command("concat", mapped(t.args, w.value)...)
	case opEach, opFlatten:
		return w.collect(t)
	case opExists:
		return w.exists(t)
	case opCall:
		return w.call(t)
	}
	return w.lacks("this value")
}

func (w *goWriter) constant(t *term) goCode {
	switch t.typ {
	case Null:
		return command("first", word("list")) // The word nil cannot stand alone.
	case String:
		return word(draft.Quote(t.constant.Text()))
	case Array:
		list := command("list", mapped(mapped(t.constant.Items(), constant), w.constant)...)
		list.isWord = t.constant.Len() == 0
		return list
	case Object:
		dict := command("dict", mapped(constantPairs(t.constant), w.constant)...)
		dict.isWord = t.constant.Len() == 0
		return dict
	}
	return word(t.constant.String())
}

func (w *goWriter) root(t *term) goCode {
	name, what := inputs[t.name].template, t.name
	switch {
	case t.op == opVariable:
		name = w.nameOf(t)
	case t.op == opIndex:
		name, what = t.binding.GoIndex, "elementIndex"
	case t.op == opElement:
		name, what = t.binding.Go, "the element of this foreach"
	case t.configMap != nil:
		name = ".params"
	}
	if name == "" {
		return w.lacks(what)
	}
	if w.inRange && strings.HasPrefix(name, ".") {
		name = "$" + name
	}
	return goCode{name, !strings.Contains(name, " ") || strings.HasPrefix(name, "(")}
}

func (w *goWriter) get(t *term) goCode {
	holder, key := w.value(t.args[0]), t.args[1]
	name, isText := key.text()
	switch {
	case t.args[0].op == opGet && strings.HasPrefix(holder.text, "index "):
		return goCode{text: holder.text + " " + w.value(key).operand()}
	case key.primitive == fromEnd && key.args[1].is(numberOf(1)):
		return command("last", holder)
	case isText && identifier.MatchString(name) && strings.ContainsAny(holder.text[:min(1, len(holder.text))], ".$") && holder.isWord:
		return word(holder.text + "." + name)
	}
	return command("index", holder, w.value(key))
}

func (w *goWriter) has(holder, key *term) goCode {
	switch {
	case holder.typ == Array:
		return command("gt", command("len", w.value(holder)), w.value(key))
	case holder.fields != nil:
		return command("not", w.hasType(rawGet(holder, key, shape{}), Null))
	}
	return command("hasKey", w.value(holder), w.value(key))
}

func (w *goWriter) junction(t *term, write func(*term) goCode) goCode {
	defer func(guards []*term) { w.guards = guards }(w.guards)
	parts := mapped(groupAlternatives(t), func(group alternatives) goCode {
		defer func() { w.guards = append(w.guards, choose(group.test, boolOf(t.op == opAnd), boolOf(t.op == opOr))) }()
		if len(group.constants) < 2 {
			return write(group.test)
		}
		isAny := command("eq", mapped(append([]*term{group.subject}, group.constants...), w.value)...)
		if t.op == opAnd {
			return command("not", isAny)
		}
		return isAny
	})
	if len(parts) == 1 {
		return parts[0]
	}
	return command(pick(t.op == opAnd, "and", "or"), parts...)
}

// isFallback reports whether a choice gives a value unless that is empty.
func isFallback(t *term) bool {
	test, then := t.args[0], t.args[1]
	return test.primitive == truthy && test.args[0].is(then) && !then.typ.isOpen()
}

func (w *goWriter) choice(t *term) goCode {
	if isFallback(t) && !needsGuard(t.args[2]) {
		return goCode{text: w.value(t.args[1]).text + " | " + command("default", w.value(t.args[2])).text}
	}
	return w.branches(t, w.value)
}

// branches writes a choice. ternary computes both of its values, so it serves only if neither can fail.
func (w *goWriter) branches(t *term, write func(*term) goCode) goCode {
	if !needsGuard(t.args[1]) && !needsGuard(t.args[2]) {
		return command("ternary", write(t.args[1]), write(t.args[2]), w.whole(t.args[0]))
	}
	result := w.unused("$chosen")
	assign := func(value *term) string { return w.statement(result+" = ", func() goCode { return write(value) }) }
	return w.hoist(t, result, w.constant(zero(t.typ)).text, func() string {
		return w.when(t.args[0], assign(t.args[1])+action("else")+assign(t.args[2]))
	})
}

func (w *goWriter) call(t *term) goCode {
	switch t.primitive {
	case truthy:
		if value := w.value(t.args[0]); t.args[0].typ.isOpen() {
			return command("or", command("not", command("empty", value)), command("eq", value, word("0")))
		}
		return command("not", command("empty", w.value(t.args[0])))
	case equals:
		return w.equality(t, true)
	case hasType:
		return w.hasType(t.args[0], testedType(t.args))
	case sumOfNumbers:
		return w.total("addf", t.args[0])
	case sumOfQuantities:
		return w.total("quantityAdd", t.args[0])
	}
	write := w.value
	if t.primitive.whole {
		write = w.whole
	}
	args := mapped(t.args, write)
	text := placeholder.ReplaceAllStringFunc(t.primitive.template, func(mark string) string { return args[mark[1]-'0'].operand() })
	return goCode{text: text}
}

func (w *goWriter) equality(t *term, holds bool) goCode {
	a, b := t.args[0], t.args[1]
	name := pick(holds, "eq", "ne")
	switch {
	case b.isConstant() && !b.isZero() && !b.typ.isStructure(), a.typ == String && b.typ == String:
		return command(name, w.value(a), w.value(b))
	case a.typ == b.typ && (a.typ == Number || a.typ == Bool):
		return command(name, w.whole(a), w.whole(b))
	}
	return command(name, command("toJson", w.whole(a)), command("toJson", w.whole(b)))
}

func (w *goWriter) hasType(t *term, typ Type) goCode {
	kind := command("kindOf", w.value(t))
	if typ == Number {
		return command("eq", kind, word(`"int"`), word(`"int64"`), word(`"float64"`))
	}
	name := map[Type]string{Null: "invalid", Bool: "bool", String: "string", Array: "slice", Object: "map"}[typ]
	return command("kindIs", word(draft.Quote(name)), w.value(t))
}
