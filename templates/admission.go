package templates

import (
	"context"
	"fmt"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

const maxRounds = 10

// admission is one object on its way through a catalog.
type admission struct {
	ctx     context.Context
	catalog *Catalog
	result  *Result

	object         *jsontree.Node
	namespace      string
	use            []string
	kind           runtimeschema.GroupKind
	shape          kube.Shape
	podTemplateAt  []string // set for a sandbox
	arrival        kube.Arrival
	claimedVolumes []string // that the Pod's controller will add
}

// placed is a template with the place in the object that it is shaped like.
type placed struct {
	*template
	at []string // nil for the root, else a sandbox's pod template
}

func (a *admission) run() (*jsontree.Node, error) {
	if a.kind == kube.Pod && a.object.At("metadata", "annotations", kube.MirrorAnnotation) != nil {
		return a.object, nil
	}
	named, err := a.named()
	if err != nil || len(named) == 0 {
		return a.object, err
	}
	settled, err := a.settle(named)
	if err != nil {
		return nil, err
	}
	return a.markApplied(a.withoutStrayPodTemplate(settled), named), nil
}

// withoutStrayPodTemplate keeps a template for the whole sandbox from giving half a pod template
// to one that has none.
func (a *admission) withoutStrayPodTemplate(object *jsontree.Node) *jsontree.Node {
	made := object.At(a.podTemplateAt...)
	if a.podTemplateAt == nil || made.Origin() == nil || made.At("spec", "containers").Len() > 0 {
		return object
	}
	a.result.warn("template %q: %s is left out: this %s has no pod template",
		made.Origin().Template, strings.Join(a.podTemplateAt, "."), a.kind.Kind)
	return object.WithAt(a.podTemplateAt, a.object.At(a.podTemplateAt...))
}

// settle merges and overrides until nothing changes, since an override may leave a gap that a
// template fills.
func (a *admission) settle(inForce []placed) (*jsontree.Node, error) {
	var layers []merge.Layer
	var units []*unit
	for _, p := range inForce {
		for _, u := range p.stack {
			layer := u.layer
			layer.PodTemplateAt = p.at
			layers, units = append(layers, layer), append(units, u)
		}
	}
	a.shape = withListKeys(a.shape, units...)
	author := kube.NewAuthor(a.object, a.arrival)
	referee := kube.Referee{Arrival: a.arrival, Volumes: a.claimedVolumes, Rank: func(template string) int {
		return slices.IndexFunc(units, func(u *unit) bool { return u.key.String() == template })
	}}
	current := a.object
	for round := 1; ; round++ {
		if err := a.ctx.Err(); err != nil {
			return nil, fmt.Errorf("the request's deadline passed: %w", err)
		}
		merged := merge.Under(current, a.shape, layers, author)
		refreshed := author.Refresh(merged, a.shape)
		resolved, conflicts := kube.Resolve(refreshed, a.shape, referee)
		next, err := a.override(resolved, inForce)
		if err != nil {
			return nil, err
		}
		if next != resolved {
			next = author.Refresh(next, a.shape)
		}
		if next == resolved && refreshed == merged && round == 1 || jsontree.Equal(next, current) {
			for _, conflict := range conflicts {
				a.result.warn("%s", conflict)
			}
			for _, replaced := range author.Replaced {
				a.result.warn("template %q replaces %s, because in a controller's Pod it cannot be told from the default: to keep it, list it in the annotation %s",
					replaced.Template, replaced.Path, v1alpha1.KeepAnnotation)
			}
			if round > 1 || next != resolved || refreshed != merged {
				next = author.KeepStored(next, a.shape)
			}
			return next, nil
		}
		if round == maxRounds {
			return nil, notConverged(current, next)
		}
		current = next
	}
}

func (a *admission) override(object *jsontree.Node, inForce []placed) (*jsontree.Node, error) {
	for _, p := range inForce {
		for _, u := range p.stack {
			for _, entry := range u.overrides {
				patched, err := entry.Apply(object.At(p.at...), a.shapeAt(p.at))
				if err != nil {
					return nil, fmt.Errorf("template %q: %w", u.key, err)
				}
				object = object.WithAt(p.at, patched)
			}
		}
	}
	return object, nil
}

func (a *admission) shapeAt(podTemplateAt []string) kube.Shape {
	shape := a.shape
	if podTemplateAt == nil {
		return shape
	}
	for _, key := range podTemplateAt {
		shape = shape.Field(key)
	}
	return shape.AsPodTemplate()
}

func notConverged(before, after *jsontree.Node) error {
	const most = 5
	var paths, culprits []string
	for _, op := range jsontree.Diff(before, after) {
		paths = append(paths, op.Path)
		if origin := op.Value.Origin(); origin != nil && !slices.Contains(culprits, origin.Template) {
			culprits = append(culprits, origin.Template)
		}
	}
	who := "the templates"
	if len(culprits) > 0 {
		who = `template "` + strings.Join(culprits, `" and "`) + `"`
	}
	return fmt.Errorf("%s did not converge: another pass would change %s; make each value one that stays once it is set",
		who, strings.Join(paths[:min(most, len(paths))], ", "))
}
