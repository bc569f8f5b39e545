package expr

import (
	"fmt"
	"slices"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"
)

// function is one of JMESPath's or Kyverno's. Its translation gets leaves of the types in takes.
type function struct {
	// takes has Unknown for any value, null included, and Scalar for a string or a number that is taken as a string.
	takes []Type
	// isVariadic is set if the last argument may repeat.
	isVariadic bool
	// takesChoices is set if the translation gets whole arguments, and not their leaves.
	takesChoices bool
	translate    func(tr translator, args []*term) *term
}

// direct makes a function that is one primitive. The order lists the function's arguments as the primitive takes them.
func direct(p *primitive, takes []Type, order ...int) function {
	return function{takes: takes, translate: func(_ translator, args []*term) *term {
		if len(order) > 0 {
			args = mapped(order, func(i int) *term { return args[i] })
		}
		return p.of(args...)
	}}
}

// pure makes a function that has no difference to note.
func pure(translate func(args []*term) *term, takes ...Type) function {
	return function{takes: takes, translate: func(_ translator, args []*term) *term { return translate(args) }}
}

func functionNamed(name string) (function, bool) {
	for _, group := range []func() map[string]function{stringFunctions, collectionFunctions, numberFunctions} {
		if found, exists := group()[name]; exists {
			return found, true
		}
	}
	return function{}, false
}

// whyNot says why a function is not translated.
func whyNot(name string) *term {
	switch {
	case slices.Contains([]string{"time_now", "time_now_utc", "time_since"}, name):
		return refuse("the function %s() reads the clock, and the same object must always get the same patch", name)
	case name == "random":
		return refuse("the function random() gives another value each time, and the same object must always get the same patch")
	case name == "is_external_url":
		return refuse("the function is_external_url() looks up a host name, and Undercoat makes no calls at admission")
	case strings.HasPrefix(name, "time_"):
		return refuse("the function %s() has no counterpart: templates have no functions for dates", name)
	}
	return refuse("the function %s() has no counterpart", name)
}

func (tr translator) call(node jmespath.ASTNode, current *term) *term {
	name := fmt.Sprint(node.Value)
	if name == "map" && len(node.Children) == 2 && node.Children[0].NodeType == jmespath.ASTExpRef {
		return tr.mapFunction(node.Children[0].Children[0], orNull(tr.evaluate(node.Children[1], current)))
	}
	f, exists := functionNamed(name)
	if !exists {
		return whyNot(name)
	}
	if given := len(node.Children); given < len(f.takes) || given > len(f.takes) && !f.isVariadic {
		return refuse("the function %s() takes %d arguments, and has %d", name, len(f.takes), given)
	}
	args := mapped(node.Children, func(arg jmespath.ASTNode) *term { return orNull(tr.evaluate(arg, current)) })
	if f.takesChoices {
		return together(args, func(args []*term) *term { return f.translate(tr, args) })
	}
	const maxCombinations = 512
	combinations := 1
	for _, arg := range args {
		if combinations *= countLeaves(arg); combinations > maxCombinations {
			return tooLarge
		}
	}
	return tr.apply(f, args, nil)
}

func countLeaves(t *term) int {
	if t.op == opIf {
		return countLeaves(t.args[1]) + countLeaves(t.args[2])
	}
	return 1
}

// apply calls a function with each combination of its arguments' leaves. A wrong type is an error in Kyverno.
func (tr translator) apply(f function, args, done []*term) *term {
	if len(args) == 0 {
		return f.translate(tr, done)
	}
	wanted := f.takes[min(len(done), len(f.takes)-1)]
	next := func(arg *term) *term { return tr.apply(f, args[1:], append(slices.Clip(done), arg)) }
	if arg := args[0]; arg.typ == String && arg.op == opIf && present(arg).is(always) && (wanted == String || wanted == Scalar) {
		return next(arg) // One call serves all the choices.
	}
	return values(args[0], func(arg *term) *term {
		switch {
		case wanted == Scalar && (arg.typ == String || arg.typ == Number || arg.typ.isOpen()):
			return next(asText(arg))
		case wanted == Unknown:
			return next(arg)
		case arg.as(wanted).typ != wanted:
			return failure
		}
		return next(arg.as(wanted))
	})
}

func (tr translator) mapFunction(step jmespath.ASTNode, list *term) *term {
	return tr.apply(pure(func(args []*term) *term {
		return each(args[0], func(item *term) (keep, result *term) {
			result = tr.evaluate(step, item)
			if !present(result).is(always) {
				return refuse("map() gives a list with nulls in it"), null
			}
			return always, result
		})
	}, Array), []*term{list}, nil)
}
