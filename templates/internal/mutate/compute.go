package mutate

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// computedValues is what one round merges.
type computedValues struct {
	partials []merge.Partial
	// changed says that a computed value differs from the round before.
	changed bool
	// fault is the first value that could not be computed. It counts only if no round follows.
	fault error
}

// compute works out the plan's partial objects from the result so far. It returns an error only for
// what no later round can fix.
func (p *pass) compute(sofar *jsontree.Node, isNewPlan bool) (computedValues, error) {
	if !p.plan.computes {
		return computedValues{partials: p.fixedPartials()}, nil
	}
	if isNewPlan && p.plan.readsObject {
		// An expression should see what the templates add, such as a sidecar, from the first round on.
		var err error
		if sofar, err = p.merge(sofar, p.fixedPartials(), p.admission.authorOf(p.object)); err != nil {
			return computedValues{}, err
		}
	}
	return p.computeAll(sofar)
}

// fixedPartials returns the plan's values that do not depend on the object. It ignores failures,
// which come again in computeAll.
func (p *pass) fixedPartials() []merge.Partial {
	partials := make([]merge.Partial, 0, len(p.plan.merges))
	for _, s := range p.plan.merges {
		for _, partial := range s.partials() {
			root := partial.Root
			if partial.Computed != nil {
				root = p.newEvaluation(s, p.object).Early(partial.Computed)
			}
			partials = append(partials, p.toMerge(s, root, nil))
		}
	}
	return partials
}

func (p *pass) computeAll(sofar *jsontree.Node) (computedValues, error) {
	var values computedValues
	session, object := p.computeSession(), p.admission.objectAsInput(sofar)
	session.Changed = false
	var withDefaults *jsontree.Node // A thousand policies may need it, so it is made once.
	for _, s := range p.plan.merges {
		input := object
		if s.template.ReadsDefaults && p.admission.arrival == authorship.Admitted {
			if withDefaults == nil {
				withDefaults = p.admission.objectForValues(sofar, s.template)
			}
			input = withDefaults
		}
		evaluation := p.newEvaluation(s, input)
		values.partials = p.appendComputed(values.partials, s, evaluation)
		if compute.IsFinal(evaluation.Err) {
			return computedValues{}, p.overBudget(s.template, evaluation.Err)
		}
		if evaluation.Err != nil {
			values.fault = addFailure(values.fault, failureOf(s.template, evaluation.Err))
		}
	}
	for _, builder := range p.plan.builders {
		document, err := p.build(builder, object)
		if err != nil {
			values.fault = cmp.Or(values.fault, fmt.Errorf("builder %q: %w", builder.Template.Key, err))
		}
		for _, document := range p.rememberDocument(builder.Template, document) {
			values.partials = append(values.partials, merge.Partial{Root: document})
		}
	}
	values.changed = session.Changed
	return values, nil
}

// appendComputed adds one step's partial objects, lowest first: template, templateText, and then
// those of the generators that gave the parameter set.
func (p *pass) appendComputed(partials []merge.Partial, s step, evaluation *compute.Evaluation) []merge.Partial {
	fill := func(partial compile.Partial) merge.Partial {
		root := partial.Root
		if partial.Computed != nil {
			root = evaluation.Fill(partial.Computed, evaluation.Scope.Object)
		}
		return p.toMerge(s, root, evaluation.Variants)
	}
	all := s.partials()
	partials = append(partials, fill(all[0]))
	if text := s.template.Text; text != nil {
		for _, document := range p.rememberDocument(s.template, evaluation.Render(text)) {
			if s.template.OnlyMetadata {
				document = compile.LabelsAndAnnotations(document)
			}
			partials = append(partials, p.toMerge(s, document, nil))
		}
	}
	for _, overlay := range all[1:] {
		partials = append(partials, fill(overlay))
	}
	return partials
}

// partials returns spec.template, and then the overlays of the step's parameter set.
func (s step) partials() []compile.Partial {
	all := []compile.Partial{s.partial}
	for _, at := range s.params.Overlays {
		// A template that is cut to its metadata has lost its overlays.
		if at < len(s.template.Overlays) {
			all = append(all, s.template.Overlays[at])
		}
	}
	return all
}

func (p *pass) toMerge(s step, root *jsontree.Node, variants compute.Variants) merge.Partial {
	return merge.Partial{
		TemplateID:     s.template.ID,
		Root:           root,
		Variants:       variants,
		PodTemplateAt:  s.at,
		ReplaceLists:   s.template.ReplaceLists,
		SkipContainers: p.plan.skipContainers(s),
	}
}

// partOf returns the part of an object that the step's template is shaped like, as expressions see it.
func (s step) partOf(sofar *jsontree.Node) *jsontree.Node {
	object := sofar.At(s.at...)
	if s.at != nil && sofar != nil {
		// A pod template has no name or namespace of its own, so it is given the sandbox's.
		for _, key := range []string{"name", "namespace"} {
			if path := []string{"metadata", key}; object.At(path...) == nil {
				object = object.WithAt(path, sofar.At(path...))
			}
		}
	}
	return object
}

// newEvaluation starts work on one step.
func (p *pass) newEvaluation(s step, sofar *jsontree.Node) *compute.Evaluation {
	return &compute.Evaluation{
		Session:        p.computeSession(),
		Scope:          compute.Scope{Object: s.partOf(sofar), Params: s.params.Values, Other: p.admission.input},
		Place:          strconv.Itoa(len(s.at)),
		SkipContainers: p.plan.skipContainers(s),
	}
}

// rememberDocument returns every different document that a templateText or a builder has made, oldest
// first. A value then stays until a later round gives another, so "set it where it is missing" settles.
func (p *pass) rememberDocument(template *compile.Template, document *jsontree.Node) []*jsontree.Node {
	earlier := p.documents[template]
	if document == nil || len(earlier) > 0 && jsontree.Equal(earlier[len(earlier)-1], document) {
		return earlier
	}
	if p.documents == nil {
		p.documents = map[*compile.Template][]*jsontree.Node{}
	}
	p.documents[template] = append(earlier, document)
	p.computeSession().Changed = true
	return p.documents[template]
}

func (p *pass) build(builder Builder, sofar *jsontree.Node) (*jsontree.Node, error) {
	data, err := builder.Build(p.admission.ctx, sofar.Append(nil))
	if err != nil || len(data) == 0 {
		return nil, err
	}
	return builder.Template.ReadBuilt(data, p.admission.shape)
}
