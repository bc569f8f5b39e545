package mutate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// plan is the order in which an object gets its templates. docs/order.md describes it for users.
type plan struct {
	// merges are lowest first, and overrides in the order that they run.
	merges, overrides []step
	builders          []Builder
	// shape is the object's, with the list keys of all templates.
	shape kube.Shape
	// computes says that some merged value is computed, and readsObject that it depends on the
	// result so far, so that one round may not be enough.
	computes, readsObject bool
	// exempt has the containers that each template skips beside its own skipContainers. It is usually nil.
	exempt map[*compile.Template][]string
	// writers is made when it is first needed. See writerOf.
	writers map[uint64]writer
}

// writer is a template that can be the origin of a value.
type writer struct {
	// template is nil for a builder.
	template *compile.Template
	// rank is -1 for a template that only overrides.
	rank int
}

// step is one compiled template at its place in the object, with the parameter set picked for it.
type step struct {
	template *compile.Template
	at       []string
	params   *generator.Set
	// partial is set for a step that merges. Holding it keeps the template's expressions the same ones from
	// round to round, and the pass's session remembers values by expression.
	partial compile.Partial
}

func (p *pass) newPlan() (*plan, error) {
	plan := &plan{merges: p.mergeSteps(), overrides: p.overrideSteps(), builders: p.admission.engine.Builders}
	plan.exempt = p.exemptContainers()
	plan.readsObject = len(plan.builders) > 0
	plan.computes = plan.readsObject
	var listKeys *kube.ListKeys
	for i, s := range plan.merges {
		plan.merges[i].partial = s.template.PartialFor(p.object)
		listKeys = listKeys.With(s.template.ListKeys)
		plan.computes = plan.computes || s.template.Computes()
		plan.readsObject = plan.readsObject || s.template.ReadsObject()
	}
	// For a Namespace, .namespace is the result so far too.
	plan.readsObject = plan.readsObject || plan.computes && p.admission.isNamespace()
	plan.shape = p.admission.shape.WithListKeys(listKeys)

	var failed error
	for _, steps := range [][]step{plan.merges, plan.overrides} {
		for i := range steps {
			var err error
			if steps[i].params, err = p.pickParameters(steps[i].template); err == nil {
				continue
			}
			if failed = addFailure(failed, err); !p.findsAllFailures || compute.IsFinal(err) {
				return nil, failed
			}
		}
	}
	if failed != nil {
		return nil, failed
	}
	return plan, nil
}

// inForce lists the entries in the order that they merge: cluster policies, then tenants' policies,
// then named templates. One that both matches and is named merges where it is named.
func (p *pass) inForce() []placedEntry {
	a := p.admission
	all := make([]placedEntry, 0, len(p.matched)+len(a.named))
	for _, policy := range p.matched {
		if !a.isNamed(policy) {
			all = append(all, placedEntry{entry: policy})
		}
	}
	return append(all, a.named...)
}

// entriesInForce lists those of inForce that change the object, which excludes Audit mode.
func (p *pass) entriesInForce() []*catalog.Entry {
	var entries []*catalog.Entry
	for _, placed := range p.inForce() {
		if placed.entry.Changes() {
			entries = append(entries, placed.entry)
		}
	}
	return entries
}

func (a *admission) isNamed(entry *catalog.Entry) bool {
	return slices.ContainsFunc(a.named, func(named placedEntry) bool { return named.entry == entry })
}

func (p *pass) mergeSteps() []step {
	var steps []step
	seen := sets.Set[*compile.Template]{}
	for _, placed := range p.inForce() {
		if !p.admission.isNamedThroughTenantLayer(placed.entry) {
			steps = p.appendSteps(steps, seen, placed, placed.entry.Merges)
		}
	}
	return steps
}

// isNamedThroughTenantLayer reports whether the object names a BaseTemplate that is merged over this
// policy. The policy then merges where that one is named.
func (a *admission) isNamedThroughTenantLayer(policy *catalog.Entry) bool {
	isPolicy := func(part catalog.Part) bool { return part.Template == policy.Template }
	return slices.ContainsFunc(a.named, func(named placedEntry) bool {
		return named.entry.Beneath.Variant(a.kind) == policy && slices.ContainsFunc(named.entry.Merges, isPolicy)
	})
}

// overrideSteps orders the overrides: tenants' policies, then named templates, then cluster policies,
// which so have the last word. A template that both matches and is named runs where it matches.
func (p *pass) overrideSteps() []step {
	var steps []step
	seen := sets.Set[*compile.Template]{}
	for _, policy := range p.matched {
		if policy.Key.IsTenant() {
			steps = p.appendSteps(steps, seen, placedEntry{entry: policy}, policy.Overrides)
		}
	}
	for _, named := range p.admission.named {
		if !slices.Contains(p.matched, named.entry) {
			steps = p.appendSteps(steps, seen, named, named.entry.Overrides)
		}
	}
	// A policy's parent runs here even if it has run above.
	clear(seen)
	for _, policy := range p.matched {
		if !policy.Key.IsTenant() {
			steps = p.appendSteps(steps, seen, placedEntry{entry: policy}, policy.Overrides)
		}
	}
	return steps
}

// appendSteps adds the parts of an entry that count in this pass. A template that is reached twice
// counts once, where it comes first.
func (p *pass) appendSteps(steps []step, seen sets.Set[*compile.Template], placed placedEntry, parts []catalog.Part) []step {
	if p.isBeneathTriedLayer(placed.entry) {
		return steps
	}
	for _, part := range parts {
		if p.countsPart(placed.entry, part) && (!seen.Has(part.Template) || part.RunsAgain) {
			seen.Insert(part.Template)
			steps = append(steps, step{template: part.Template, at: placed.at})
		}
	}
	return steps
}

// countsPart reports whether a part of an entry has a say in this pass.
func (p *pass) countsPart(entry *catalog.Entry, part catalog.Part) bool {
	if p.auditing.Has(entry) {
		return !part.Replaced
	}
	return !part.Audit
}

// rank is higher for the value that wins a conflict.
func (plan *plan) rank(origin *jsontree.Origin) int { return plan.writerOf(origin).rank }

// templateOf returns the template that wrote a value, or nil if none of the plan's did.
func (plan *plan) templateOf(origin *jsontree.Origin) *compile.Template {
	if origin == nil {
		return nil
	}
	return plan.writerOf(origin).template
}

func (plan *plan) writerOf(origin *jsontree.Origin) writer {
	if plan.writers == nil {
		// A template can have several steps. The first counts, so it is written last.
		plan.writers = make(map[uint64]writer, len(plan.merges))
		for _, s := range slices.Backward(plan.overrides) {
			plan.writers[s.template.ID] = writer{template: s.template, rank: -1}
		}
		for at, s := range slices.Backward(plan.merges) {
			plan.writers[s.template.ID] = writer{template: s.template, rank: at}
		}
		for at, builder := range slices.Backward(plan.builders) {
			plan.writers[builder.Template.ID] = writer{rank: len(plan.merges) + at}
		}
	}
	if found, isKnown := plan.writers[origin.TemplateID]; isKnown {
		return found
	}
	return writer{rank: -1}
}
