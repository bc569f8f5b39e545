package templates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const maxRounds = 10

// pass is one attempt to bring an object to its fixed point.
type pass struct {
	*admission
	object   *jsontree.Node
	auditing *template // the one template whose Audit parts count
	verifies bool      // this is the fresh pass over another's result

	matched  []*template // lowest first
	warnings []string
}

func (a *admission) newPass(object *jsontree.Node, auditing *template) *pass {
	return &pass{admission: a, object: object, auditing: auditing}
}

func (p *pass) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// run merges under the object afresh in each round, so that a template that matches late still
// takes its place in the order.
func (p *pass) run() (*jsontree.Node, error) {
	if _, err := p.selectMore(p.object); err != nil || len(p.named)+len(p.matched) == 0 {
		return p.object, err
	}
	previous := p.object
	for round := 1; ; round++ {
		plan := p.plan()
		current, notes, err := p.settle(plan)
		if err != nil {
			return nil, err
		}
		more, err := p.selectMore(current)
		switch {
		case err != nil:
			return nil, err
		case !more:
			p.warnings = append(p.warnings, notes...)
			return current, p.verify(current, plan)
		case round == maxRounds:
			return nil, plan.notConverged(previous, current)
		}
		previous = current
	}
}

// verify makes a fresh pass over the result, if that would have other templates in force.
func (p *pass) verify(result *jsontree.Node, plan *plan) error {
	leaves := func(t *template) bool {
		return len(t.match.conditions) > 0 || !t.match.objects.Matches(labelsOf(result))
	}
	if p.verifies || len(p.named)+len(p.matched) < 2 || !slices.ContainsFunc(p.matched, leaves) {
		return nil
	}
	resubmitted, err := jsontree.Parse(result.Append(nil))
	if err != nil {
		return err
	}
	fresh := p.newPass(resubmitted, p.auditing)
	fresh.verifies = true
	again, err := fresh.run()
	if err == nil && !jsontree.Equal(again, resubmitted) {
		return plan.notConverged(resubmitted, again)
	}
	return err
}

// notConverged blames the units whose values are on the move.
func (plan *plan) notConverged(before, after *jsontree.Node) error {
	const most = 5
	var paths, names []string
	var culprits []*unit
	for _, op := range jsontree.Diff(before, after) {
		paths = append(paths, op.Path)
		if u := plan.unitOf(op.Value.Origin()); u != nil && !slices.Contains(culprits, u) {
			culprits, names = append(culprits, u), append(names, fmt.Sprintf("%q", u.key))
		}
	}
	who := "the templates"
	if len(names) > 0 {
		who = "template " + strings.Join(names, " and ")
	}
	return &blame{fmt.Errorf("%s did not converge: another pass would change %s; make each value one that stays once it is set",
		who, strings.Join(paths[:min(most, len(paths))], ", ")), culprits}
}
