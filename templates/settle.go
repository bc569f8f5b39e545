package templates

import (
	"fmt"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// settled is the end of one round.
type settled struct {
	object    *jsontree.Node
	notes     []string
	conflicts []conflict.Conflict
	fault     error // of an override's value; it counts if no round follows
}

// settle merges and overrides until nothing changes, since an override may leave a gap that a
// template fills.
func (p *pass) settle(plan *plan, layers []merge.Partial) (settled, error) {
	shape, author := plan.shape, authorship.New(p.object, p.arrival)
	referee := conflict.Options{Arrival: p.arrival, ClaimedVolumes: p.claimedVolumes, Rank: plan.rank}
	current := p.object
	for round := 1; ; round++ {
		if err := p.ctx.Err(); err != nil {
			return settled{}, fmt.Errorf("the request's deadline passed: %w", err)
		}
		merged, err := p.merge(plan, current, layers, author)
		if err != nil {
			return settled{}, err
		}
		refreshed := author.Refresh(merged, shape)
		resolved, conflicts := conflict.Resolve(refreshed, shape, referee)
		next, err := p.override(resolved, plan)
		if err != nil {
			return settled{}, err
		}
		if next.object != resolved {
			next.object = author.Refresh(next.object, shape)
		}
		switch {
		case round == 1 && next.object == resolved && refreshed == merged:
		case jsontree.Equal(next.object, current):
			next.object = author.KeepStored(next.object, shape)
		case round == maxRounds:
			return settled{}, plan.notConverged(current, next.object)
		default:
			current = next.object
			continue
		}
		next.notes, next.conflicts = notesOn(conflicts, author), conflicts
		return next, nil
	}
}

func (p *pass) merge(plan *plan, object *jsontree.Node, layers []merge.Partial, author *authorship.Author) (*jsontree.Node, error) {
	merged, overflow := merge.Under(object, plan.shape, layers, author)
	if overflow == nil {
		return merged, nil
	}
	if u := plan.unitOf(overflow.Origin()); u != nil {
		return nil, p.overBudget(plan, u, jsontree.ErrTooLarge)
	}
	return nil, jsontree.ErrTooLarge
}

func (p *pass) override(object *jsontree.Node, plan *plan) (result settled, err error) {
	room := jsontree.MaxGrowth
	for _, s := range plan.patches {
		var failure error
		value := func(value *compute.Partial, part, item *jsontree.Node, place string) *jsontree.Node {
			e := p.evaluation(s, p.seenCached(object.WithAt(s.at, part)))
			e.Scope.Item, e.Place = item, e.Place+place
			computed := e.Value(value)
			if failure == nil || compute.IsFinal(e.Err) {
				failure = e.Err
			}
			return computed
		}
		for _, entry := range s.overrides {
			patched, err := entry.Apply(object.At(s.at...), shapeAt(plan.shape, s.at), value, &room)
			switch {
			case compute.IsFinal(failure):
				return result, p.overBudget(plan, s.unit, failure)
			case room < 0:
				return result, p.overBudget(plan, s.unit, jsontree.ErrTooLarge)
			case err != nil:
				return result, blameOn(s.unit, err)
			}
			object = object.WithAt(s.at, patched)
		}
		if failure != nil && result.fault == nil {
			result.fault = blameOn(s.unit, failure)
		}
	}
	result.object = object
	return result, nil
}

// seenCached is asSeen for the many items that one operation reaches.
func (p *pass) seenCached(object *jsontree.Node) *jsontree.Node {
	if p.lastSeen[0] != object {
		p.lastSeen = [2]*jsontree.Node{object, p.asSeen(object)}
	}
	return p.lastSeen[1]
}

func shapeAt(shape kube.Shape, podTemplateAt []string) kube.Shape {
	if podTemplateAt == nil {
		return shape
	}
	for _, key := range podTemplateAt {
		shape = shape.Field(key)
	}
	return shape.AsPodTemplate()
}

func notesOn(conflicts []conflict.Conflict, author *authorship.Author) []string {
	var notes []string
	for _, conflict := range conflicts {
		notes = append(notes, conflict.String())
	}
	for _, replaced := range author.Replaced {
		notes = append(notes, fmt.Sprintf(
			"template %q replaces %s, because in a controller's Pod it cannot be told from the default: to keep it, list it in the annotation %s",
			replaced.Template, replaced.Path, v1alpha1.KeepAnnotation))
	}
	return notes
}
