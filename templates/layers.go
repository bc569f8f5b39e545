package templates

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// stepsForAllPasses bounds an object's audits and fresh starts together.
const stepsForAllPasses = 4 * compute.MaxSteps

func (p *pass) session() *compute.Session {
	if p.computing == nil {
		granted := stepsForAllPasses
		for _, earlier := range p.budgets {
			granted -= earlier.granted - earlier.Left()
		}
		granted = max(0, min(compute.MaxSteps, granted))
		p.computing = &compute.Session{Budget: compute.NewBudget(p.ctx, granted)}
		p.budgets, p.starved = append(p.budgets, grant{p.computing.Budget, granted}), granted < compute.MaxSteps
	}
	return p.computing
}

type grant struct {
	*compute.Budget
	granted int
}

// evaluation starts work on one step, whose .object is what the template is shaped like.
func (p *pass) evaluation(s step, sofar *jsontree.Node) *compute.Evaluation {
	object := sofar.At(s.at...)
	if s.at != nil { // a sandbox lends its pod template a name
		for _, key := range []string{"name", "namespace"} {
			if path := []string{"metadata", key}; object.At(path...) == nil {
				object = object.WithAt(path, sofar.At(path...))
			}
		}
	}
	return &compute.Evaluation{
		Session: p.session(), SkipContainers: s.layer.SkipContainers, Place: strconv.Itoa(len(s.at)),
		Scope: compute.Scope{Object: object, Params: s.set.Values, Other: p.surroundings},
	}
}

// fragments lists a step's partial objects, lowest first, less its templateText.
func (s step) fragments() []fragment {
	all := []fragment{{s.layer.Root, s.computed}}
	for _, number := range s.set.Overlays {
		if number < len(s.overlays) {
			all = append(all, s.overlays[number])
		}
	}
	return all
}

func (s step) asLayer(root *jsontree.Node, variants compute.Variants) merge.Partial {
	layer := s.layer
	layer.Root, layer.Variants, layer.PodTemplateAt = root, variants, s.at
	return layer
}

// plainLayers are the plan's values that do not follow the object. Their faults come again in computeLayers.
func (p *pass) plainLayers(plan *plan) []merge.Partial {
	layers := make([]merge.Partial, 0, len(plan.merges))
	for _, s := range plan.merges {
		for _, f := range s.fragments() {
			if f.computed != nil {
				f.root = p.evaluation(s, p.object).Early(f.computed)
			}
			layers = append(layers, s.asLayer(f.root, nil))
		}
	}
	return layers
}

// computeLayers works out one round's layers from the result so far. An error that is not final
// counts only if it is still there in the last round.
func (p *pass) computeLayers(plan *plan, sofar *jsontree.Node) (layers []merge.Partial, fault error) {
	seen := p.asSeen(sofar)
	for _, s := range plan.merges {
		e := p.evaluation(s, seen)
		for i, f := range s.fragments() {
			if f.computed != nil {
				f.root = e.Fill(f.computed, e.Scope.Object)
			}
			layers = append(layers, s.asLayer(f.root, e.Variants))
			if i > 0 || s.text == nil {
				continue
			}
			for _, document := range p.keep(s.unit, e.Render(s.text)) {
				if s.onlyMetadata {
					document = labelsAndAnnotations(document)
				}
				layers = append(layers, s.asLayer(document, nil))
			}
		}
		if compute.IsFinal(e.Err) {
			return nil, p.overBudget(plan, s.unit, e.Err)
		} else if e.Err != nil && fault == nil {
			fault = blameOn(s.unit, e.Err)
		}
	}
	for _, builder := range p.catalog.settings.builders {
		document, err := p.build(builder, seen)
		if err != nil && fault == nil {
			fault = fmt.Errorf("builder %q: %w", builder.key, err)
		}
		for _, document := range p.keep(builder.unit, document) {
			layers = append(layers, merge.Partial{Root: document})
		}
	}
	return layers, fault
}

// keep returns every different document that a unit has made, oldest first, so that a value stays
// until a later round gives another.
func (p *pass) keep(u *unit, document *jsontree.Node) []*jsontree.Node {
	earlier := p.documents[u]
	if document == nil || len(earlier) > 0 && jsontree.Equal(earlier[len(earlier)-1], document) {
		return earlier
	}
	if p.documents == nil {
		p.documents = map[*unit][]*jsontree.Node{}
	}
	p.documents[u], p.session().Changed = append(earlier, document), true
	return p.documents[u]
}

// overBudget also blames the tenants that shared the budget, so that none can starve a cluster's
// policy into being skipped.
func (p *pass) overBudget(plan *plan, u *unit, err error) error {
	blamed := &blame{error: fmt.Errorf("template %q: %w", u.key, err)}
	if p.starved {
		return blamed
	}
	blamed.units = []*unit{u}
	for _, s := range slices.Concat(plan.merges, plan.patches) {
		if s.key.namespace != "" && u.key.namespace == "" {
			blamed.units = append(blamed.units, s.unit)
		}
	}
	return blamed
}

// builder is a program's Builder, with a unit to stand for it in origins.
type builder struct {
	*unit
	build func(context.Context, []byte) ([]byte, error)
}

func (p *pass) build(b builder, sofar *jsontree.Node) (*jsontree.Node, error) {
	data, err := b.build(p.ctx, sofar.Append(nil))
	if err != nil || len(data) == 0 {
		return nil, err
	}
	root, err := jsontree.Parse(data)
	if err != nil {
		return nil, err
	}
	if root.Kind() != jsontree.Object {
		return nil, fmt.Errorf("it gave %s: return a map, shaped like the object", root.Kind())
	}
	root = withoutNulls(root)
	if problems := slices.Concat(b.checkIdentity(nil, root), b.checkPartial(nil, root, p.shape, nil)); len(problems) > 0 {
		return nil, &documentError{problems: problems}
	}
	origin := b.origin()
	return jsontree.Stamp(p.shape.Normalize(root), func([]string) *jsontree.Origin { return origin }), nil
}
