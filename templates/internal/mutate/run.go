// Package mutate is the last stage of the engine: it takes one object through a catalog. Start
// reading at pass.run, in this file.
//
// All state of a request lives in this package's types. The catalog and its compiled templates are
// shared with other requests, and are only read. Nothing here reads a clock or a cluster, or sleeps.
package mutate

import (
	"cmp"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
)

// maxRounds bounds both loops of run. Real templates settle in one or two.
const maxRounds = 10

// run takes the pass's object to the point where the templates have nothing more to change. Every
// step keeps these laws, and so must any that is added:
//
//  1. The object wins. Only an override changes a value that the author wrote.
//  2. What worked still works. A template's value that would make the object invalid is left out,
//     with a warning. Overrides are exempt.
//  3. Twice is once. A second pass over the result gives an empty patch.
//  4. The rest is untouched. Unknown fields, list order, duplicates and 64-bit integers survive, and
//     the same catalog and request give the same patch, byte for byte.
//  5. Offline is online. The commands and the webhook all come through here.
//  6. Bystanders are safe. An object that no template concerns comes back as it is, and one
//     namespace cannot spend another's budget.
//  7. It stays on. An update comes through here too: update.go makes the write look like a new object.
//
// There are two loops. The outer one repeats because a result can make more policies match, and can
// change a computed value. Each of its rounds starts again from the object as it arrived, so a policy
// that matches late still takes its place in the order, and no outdated value stays behind. The
// inner one repeats because an override can leave a gap that a template then fills.
func (p *pass) run() (*jsontree.Node, error) {
	last := round{result: p.object, previous: p.object}
	var values computedValues
	for number := 1; ; number++ {
		// Select the policies that match the result so far, and put all templates in order.
		selectedMore, err := p.selectPolicies(last.result)
		if err != nil {
			return nil, err
		}
		if !p.hasTemplates() {
			return p.object, nil
		}
		isNewPlan := number == 1 || selectedMore
		if isNewPlan {
			if p.plan, err = p.newPlan(); err != nil {
				return nil, err
			}
		}

		// Compute the templates' values from the result so far.
		if isNewPlan || p.plan.readsObject {
			if values, err = p.compute(last.result, isNewPlan); err != nil {
				return nil, err
			}
		}
		// With the same templates and the same values, another round would give the same result.
		hasNewValues := p.plan.readsObject && values.changed
		if !isNewPlan && !hasNewValues {
			break
		}
		if number > maxRounds {
			return nil, p.plan.notConverged(last.previous, last.result)
		}

		r, dropping := p.startRound(last.result), p.startDropping()
		for !r.settled {
			if err := p.admission.checkDeadline(); err != nil {
				return nil, err
			}
			// Merge the templates underneath the object.
			merged, err := p.merge(r.result, values.partials, r.author)
			if err != nil {
				return nil, err
			}
			// Drop the values that this API server would not keep, and its defaults that the merge has made stale.
			refreshed := r.author.Refresh(dropping.from(merged), p.plan.shape)
			// Drop the templates' values that conflict with the object, or with a higher template.
			resolved, conflicts := conflict.Resolve(refreshed, p.plan.shape, p.conflictOptions())
			// Override, on top of it all.
			overridden, err := p.override(resolved)
			if err != nil {
				return nil, err
			}
			if overridden.changed {
				overridden.object = dropping.from(overridden.object)
			}
			// Repeat unless that has changed nothing.
			onlyMerged := refreshed == merged && overridden.object == resolved
			if err := r.advance(p.plan, overridden, dropping.addTo(conflicts), onlyMerged); err != nil {
				return nil, err
			}
		}
		last = r
	}

	p.warnings, p.conflicts = append(p.warnings, last.warnings()...), last.conflicts
	p.warnings = append(p.warnings, conflict.SideEffects(last.result, p.plan.shape)...)
	p.partials = values.partials
	// A value that failed to compute counts only now, because a later round could have fixed it.
	if err := cmp.Or(values.fault, last.fault); err != nil {
		return nil, err
	}
	return last.result, p.checkSecondPass(last.result)
}
