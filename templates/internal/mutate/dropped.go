package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
)

// dropping leaves out what the API server would not keep, in one round. It is nil, and
// does nothing, for a plan that has no such value.
type dropping struct {
	dropper kube.Dropper
	shape   kube.Shape
}

func (p *pass) startDropping() *dropping {
	// A Pod template was compiled against the Pod's schema, and a sandbox's CRD may have an older one.
	mayBeDropped := func(s step) bool { return s.template.MayBeDropped || s.at != nil }
	if len(p.plan.builders) == 0 && !slices.ContainsFunc(p.plan.merges, mayBeDropped) && !slices.ContainsFunc(p.plan.overrides, mayBeDropped) {
		return nil
	}
	return &dropping{dropper: kube.Dropper{Version: kube.KindOf(p.object).Version}, shape: p.plan.shape}
}

func (d *dropping) from(object *jsontree.Node) *jsontree.Node {
	if d == nil {
		return object
	}
	return d.dropper.Object(object, d.shape)
}

// addTo reports the values that were left out, as the conflicts are.
func (d *dropping) addTo(conflicts []conflict.Conflict) []conflict.Conflict {
	if d == nil {
		return conflicts
	}
	// Most values come back in each repeat of the round, and are dropped again.
	reported := map[conflict.Conflict]bool{}
	for _, dropped := range d.dropper.Dropped {
		leftOut := conflict.Conflict{Template: dropped.Origin.Template, Path: dropped.Path.String(), Reason: dropped.Reason}
		if !reported[leftOut] {
			reported[leftOut], conflicts = true, append(conflicts, leftOut)
		}
	}
	return conflicts
}
