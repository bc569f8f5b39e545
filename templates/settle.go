package templates

import (
	"fmt"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// settle merges and overrides until nothing changes, since an override may leave a gap that a
// template fills. It also returns the warnings.
func (p *pass) settle(plan *plan) (*jsontree.Node, []string, error) {
	layers, units := make([]merge.Layer, len(plan.merges)), make([]*unit, len(plan.merges))
	for i, s := range plan.merges {
		layers[i], units[i] = s.layer, s.unit
		layers[i].PodTemplateAt = s.at
	}
	shape := withListKeys(p.shape, units...)
	author := kube.NewAuthor(p.object, p.arrival)
	referee := kube.Referee{Arrival: p.arrival, Volumes: p.claimedVolumes, Rank: plan.rank}
	current := p.object
	for round := 1; ; round++ {
		if err := p.ctx.Err(); err != nil {
			return nil, nil, fmt.Errorf("the request's deadline passed: %w", err)
		}
		merged := merge.Under(current, shape, layers, author)
		refreshed := author.Refresh(merged, shape)
		resolved, conflicts := kube.Resolve(refreshed, shape, referee)
		next, err := p.override(resolved, shape, plan.patches)
		if err != nil {
			return nil, nil, err
		}
		if next != resolved {
			next = author.Refresh(next, shape)
		}
		switch {
		case round == 1 && next == resolved && refreshed == merged:
			return next, notesOn(conflicts, author), nil
		case jsontree.Equal(next, current):
			return author.KeepStored(next, shape), notesOn(conflicts, author), nil
		case round == maxRounds:
			return nil, nil, plan.notConverged(current, next)
		}
		current = next
	}
}

func (p *pass) override(object *jsontree.Node, shape kube.Shape, steps []step) (*jsontree.Node, error) {
	for _, s := range steps {
		for _, entry := range s.overrides {
			patched, err := entry.Apply(object.At(s.at...), shapeAt(shape, s.at))
			if err != nil {
				return nil, blameOn(s.unit, err)
			}
			object = object.WithAt(s.at, patched)
		}
	}
	return object, nil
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

func notesOn(conflicts []kube.Conflict, author *kube.Author) []string {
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
