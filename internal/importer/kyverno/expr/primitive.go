package expr

import (
	"context"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// primitive is a function that the output languages have. Its arguments are never null.
type primitive struct {
	// name identifies it. Where a language lacks the primitive, users see the name.
	name   string
	result shape
	// cel and template are the code, with #0, #1 and so on for the arguments. Either is empty if that
	// language lacks the primitive, or if its writer has a case for it.
	cel, template string
	// loose is set if the CEL needs parentheses as an operand.
	loose bool
	// whole is set if the Go template's function tells an absent value from the zero of its type.
	whole bool
	// simplify, if set, may return a simpler term. Without it, constant arguments are folded by running the template.
	simplify func(args []*term) *term
}

// of calls the primitive.
func (p *primitive) of(args ...*term) *term {
	if refusal := refusalAmong(args...); refusal != nil {
		return refusal
	}
	if p.simplify != nil {
		if simpler := p.simplify(args); simpler != nil {
			return simpler
		}
	}
	call := build(term{op: opCall, shape: p.result, name: p.name, primitive: p, args: args})
	if p.simplify == nil && allConstant(args) {
		return run(call)
	}
	return call
}

// run folds a call with constant arguments, by the same functions that would run it at admission. A
// call that fails stays as it is, since a test around it may keep it from being made.
func run(call *term) *term {
	writer := newGoWriter(call, false)
	text := "x{{ toJson " + writer.value(call).operand() + " }}"
	if writer.err != nil {
		return call
	}
	partial, problems := new(compute.Compiler).CompilePartial(jsontree.NewString(text), kube.TextShape(), func([]string) string { return "" })
	if len(problems) > 0 {
		return call
	}
	evaluation := compute.Evaluation{Session: &compute.Session{Budget: compute.NewBudget(context.Background(), compute.MaxSteps)}}
	printed := evaluation.Value(partial).Text()
	if evaluation.Err != nil || printed == "" {
		return call
	}
	value, err := jsontree.Parse([]byte(printed[1:]))
	if err != nil {
		return call
	}
	return constant(value)
}
