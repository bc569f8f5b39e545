package mutate

import (
	"fmt"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// round applies one plan with one set of computed values, until the result settles.
type round struct {
	// author tells what the object's author wrote from what the API server filled in.
	author *authorship.Author
	// result is the object so far, and previous is the result of the round before.
	result, previous *jsontree.Node
	repeats          int
	settled          bool

	conflicts []conflict.Conflict
	// fault is the failure of an override's computed value. It counts only if no round follows.
	fault error
}

func (p *pass) startRound(previous *jsontree.Node) round {
	return round{author: p.admission.authorOf(p.object), result: p.object, previous: previous}
}

func (p *pass) merge(object *jsontree.Node, partials []merge.Partial, author *authorship.Author) (*jsontree.Node, error) {
	if p.admission.onlyDebugContainers {
		partials = cutToDebugContainers(partials)
	}
	if err := p.chargePartials(partials, sizeOfRoot); err != nil {
		return nil, err
	}
	merged, tooLarge := merge.Under(object, p.plan.shape, partials, author, p.admission.claimedVolumes...)
	if tooLarge == nil {
		return merged, p.chargePartials(partials, growthOfStars)
	}
	if template := p.plan.templateOf(tooLarge.Origin()); template != nil {
		return nil, p.overBudget(template, jsontree.ErrTooLarge)
	}
	return nil, jsontree.ErrTooLarge
}

func (p *pass) conflictOptions() conflict.Options {
	options := conflict.Options{Arrival: p.admission.arrival, ClaimedVolumes: p.admission.claimedVolumes, Rank: p.plan.rank}
	if p.admission.kind == kube.Pod {
		options.StoredPod = p.admission.request.OldObject
	}
	return options
}

// advance takes the outcome of one merge and its overrides, and decides whether the round has settled.
func (r *round) advance(plan *plan, next overridden, conflicts []conflict.Conflict, onlyMerged bool) error {
	r.repeats++
	r.conflicts, r.fault = conflicts, next.fault
	object := next.object
	if next.changed {
		// An override can make a default stale, just as a template can.
		object = r.author.Refresh(object, plan.shape)
	}
	switch {
	case r.repeats == 1 && onlyMerged:
		// This shortcut spares most requests a second merge. It is safe because merging is idempotent,
		// and nothing was removed or overridden that could have left a gap.
		r.result, r.settled = object, true
	case jsontree.Equal(object, r.result):
		r.result, r.settled = r.author.KeepStored(object, plan.shape), true
	case r.repeats == maxRounds:
		return plan.notConverged(r.result, object)
	default:
		r.result = object
	}
	return nil
}

// warnings tells the author what the round has left out or replaced.
func (r *round) warnings() []string {
	var warnings []string
	for _, leftOut := range r.conflicts {
		warnings = append(warnings, leftOut.String())
	}
	for _, late := range r.author.LeftOut {
		warnings = append(warnings, conflict.Conflict{Template: late.Template, Path: late.Path, Reason: late.Reason}.String())
	}
	for _, replaced := range r.author.Replaced {
		warnings = append(warnings, fmt.Sprintf(
			"template %q replaces %s, because in a controller's Pod it cannot be told from the default: to keep it, list it in the annotation %s",
			replaced.Template, replaced.Path, v1alpha1.KeepAnnotation))
	}
	return warnings
}
