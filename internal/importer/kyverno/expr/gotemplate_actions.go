package expr

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
)

func action(pipeline string) string { return "{{ " + pipeline + " }}" }

// statement writes one action, after the actions that its pipeline needs.
func (w *goWriter) statement(keyword string, write func() goCode) string {
	outer := w.setup
	w.setup = ""
	code := w.code(write())
	w.setup = outer
	return code.Setup + action(keyword+code.Pipeline)
}

// when writes actions that run only if a test holds.
func (w *goWriter) when(test *term, body string) string {
	if test.is(always) {
		return body
	}
	return w.statement("if ", func() goCode { return w.test(test) }) + body + action("end")
}

// loop writes a range over the list of an opEach or an opExists, whose body runs where the filter holds.
func (w *goWriter) loop(t *term, body func() string) string {
	outer := w.setup
	w.setup = ""
	list := w.code(w.value(t.args[0]))
	w.setup = outer
	name, release := w.declare(t, func(word string) string { return "$" + word })
	defer release()
	defer func(inRange bool) { w.inRange = inRange }(w.inRange)
	w.inRange = true
	return list.Setup + action("range "+name+" := "+list.Pipeline) + w.when(t.args[1], body()) + action("end")
}

// collect writes a loop that makes a list.
func (w *goWriter) collect(t *term) goCode {
	function := "append"
	if t.op == opFlatten {
		function, t = "concat", t.args[0]
	}
	return w.accumulate(w.unused("$collected"), "list", function, t)
}

// total writes a loop that adds up a list.
func (w *goWriter) total(function string, list *term) goCode {
	return w.accumulate(w.unused("$total"), "0", function, list)
}

// accumulate writes a loop that calls a function with the result so far and each item.
func (w *goWriter) accumulate(result, start, function string, list *term) goCode {
	if list.op != opEach {
		variable := newVariable(list)
		list = &term{op: opEach, variable: variable, args: []*term{list, always, variable}}
	}
	return w.hoist(list, result, start, func() string {
		return w.loop(list, func() string {
			return w.statement(result+" = ", func() goCode { return command(function, word(result), w.whole(list.args[2])) })
		})
	})
}

// hoist adds actions to the setup that leave the value of a term in a variable.
func (w *goWriter) hoist(t *term, variable, start string, write func() string) goCode {
	guards := w.guards
	w.guards = nil
	actions := write()
	if needsGuard(t) {
		// No loop guards anything, and writing each earlier one again would double the code every time.
		tests := slices.DeleteFunc(slices.Clone(operands(and(guards...), opAnd)), func(test *term) bool { return test.loops > 0 })
		actions = w.when(and(tests...), actions)
	}
	w.guards = guards
	w.setup += action(variable+" := "+start) + actions
	return word(variable)
}

func (w *goWriter) exists(t *term) goCode {
	if sought := soughtBy(t.args[1], t.variable); sought != nil {
		return command("has", w.whole(sought), w.value(t.args[0]))
	}
	result := w.unused("$found")
	return w.hoist(t, result, "false", func() string {
		return w.loop(t, func() string { return action(result + " = true") })
	})
}

// print writes a template that prints a scalar, or nothing for an error or null. literal writes a constant text.
func (w *goWriter) print(t *term, literal func(string) string) string {
	switch {
	case t.typ == Null:
		return ""
	case t.isConstant() && t.typ == String:
		return literal(t.constant.Text())
	case t.isConstant():
		return literal(t.constant.String())
	case t.op == opJoin:
		text := ""
		for _, part := range t.args {
			text += w.print(part, literal)
		}
		return text
	case t.op == opIf:
		return w.printChoice(t, literal)
	case t.primitive == scalarText:
		return w.print(t.args[0], literal)
	case t.op == opGet && (t.typ == Number || t.typ == Bool):
		return w.statement("", func() goCode { return w.whole(t) })
	}
	return w.statement("", func() goCode { return w.value(t) })
}

func (w *goWriter) printChoice(t *term, literal func(string) string) string {
	test, then, otherwise := t.args[0], t.args[1], t.args[2]
	switch simple := withoutNulls(t); {
	case simple.typ == String && simple.op != opIf:
		return w.print(simple, literal)
	case simple.typ == String && isFallback(simple):
		return w.statement("", func() goCode { return w.value(simple) })
	case isPresenceOf(test, then) && otherwise.typ == Null:
		return w.statement("", func() goCode { return w.value(then) })
	case then.typ == Null || then.is(emptyText):
		test, then, otherwise = not(test), otherwise, then
	}
	text := w.statement("if ", func() goCode { return w.test(test) })
	text += w.printWhere(test, then, literal)
	if rest := w.printWhere(not(test), otherwise, literal); rest != "" {
		text += action("else") + rest
	}
	return text + action("end")
}

// printWhere is print for the branch in which a test holds.
func (w *goWriter) printWhere(test, t *term, literal func(string) string) string {
	defer func(known []*term) { w.known = known }(w.known)
	w.known = append(w.known, test)
	return w.print(t, literal)
}

// withoutNulls puts the zero of a value's type in the place of errors and null.
func withoutNulls(t *term) *term {
	return leaves(t, func(leaf *term) *term {
		if leaf.typ == Null {
			return zero(t.typ)
		}
		return leaf
	})
}

// quotedAction prints a text from inside an action.
func quotedAction(text string) string {
	if text == "" {
		return ""
	}
	return action(draft.Quote(text))
}
