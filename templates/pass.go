package templates

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

const maxRounds = 10

var errNotConverged = errors.New("did not converge")

// pass is one attempt to bring an object to its fixed point.
type pass struct {
	*admission
	object   *jsontree.Node
	auditing *template // the one template whose Audit parts count
	verifies bool      // this is the fresh pass over another's result

	matched   []*template // lowest first
	warnings  []string
	conflicts []conflict.Conflict
	outcome   *jsontree.Node // set on the pass that counts

	computing *compute.Session
	lastSeen  [2]*jsontree.Node // an object, and it as templates see it
	starved   bool              // earlier passes have left it less than a whole budget
	tables    map[*generator.Generators]*generator.Table
	documents map[*unit][]*jsontree.Node
}

func (a *admission) newPass(object *jsontree.Node, auditing *template) *pass {
	return &pass{admission: a, object: object, auditing: auditing}
}

func (p *pass) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// run merges under the object afresh in each round, so that a template that matches late still
// takes its place in the order, and a value that is computed again replaces the one before.
func (p *pass) run() (*jsontree.Node, error) {
	_, err := p.selectMore(p.object)
	if err != nil || len(p.named)+len(p.matched)+len(p.catalog.settings.builders) == 0 {
		return p.object, err
	}
	var plan *plan
	var computed round
	var last settled
	previous, current := p.object, p.object
	for count, replan := 1, true; ; count++ {
		if replan {
			if plan, err = p.plan(); err != nil {
				return nil, err
			}
		}
		if replan || plan.follows {
			if computed, err = p.newRound(plan, current, replan); err != nil {
				return nil, err
			}
		}
		if !replan && (!plan.follows || !computed.changed) {
			break
		}
		if count > maxRounds {
			return nil, plan.notConverged(previous, current)
		}
		if last, err = p.settle(plan, computed.layers); err != nil {
			return nil, err
		}
		previous, current = current, last.object
		if replan, err = p.selectMore(current); err != nil {
			return nil, err
		}
	}
	p.warnings, p.conflicts = append(p.warnings, last.notes...), last.conflicts
	if err := cmp.Or(computed.fault, last.fault); err != nil {
		return nil, err
	}
	return current, p.verify(current, plan)
}

// round is what one round merges.
type round struct {
	layers  []merge.Partial
	changed bool  // a computed value differs from the round before
	fault   error // of a computed value; it counts if no round follows
}

// newRound computes the layers from the result so far. Under a new plan, the plain values merge first.
func (p *pass) newRound(plan *plan, sofar *jsontree.Node, newPlan bool) (r round, err error) {
	if !plan.computes {
		return round{layers: p.plainLayers(plan)}, nil
	}
	if newPlan && plan.follows {
		if sofar, err = p.merge(plan, sofar, p.plainLayers(plan), authorship.New(p.object, p.arrival)); err != nil {
			return r, err
		}
	}
	p.session().Changed = false
	if r.layers, r.fault = p.computeLayers(plan, sofar); compute.IsFinal(r.fault) {
		return r, r.fault
	}
	r.changed = p.session().Changed
	return r, nil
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
	return &blame{fmt.Errorf("%s %w: another pass would change %s; make each value one that stays once it is set",
		who, errNotConverged, strings.Join(paths[:min(most, len(paths))], ", ")), culprits}
}
