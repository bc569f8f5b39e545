package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// exemptContainers returns, for each template, the containers that skipContainersInParents takes out of its reach.
// A container is exempt only if every way to the template exempts it. A policy that matches is such a
// way, and so is a template that the object names, so no child can weaken either.
func (p *pass) exemptContainers() map[*compile.Template][]string {
	hasExemptions := func(placed placedEntry) bool { return placed.entry.HasExemptions }
	if !slices.ContainsFunc(p.admission.named, hasExemptions) &&
		!slices.ContainsFunc(p.matched, func(policy *catalog.Entry) bool { return policy.HasExemptions }) {
		return nil
	}
	exempt := map[*compile.Template][]string{}
	for _, placed := range p.inForce() {
		if p.isBeneathTriedLayer(placed.entry) {
			continue
		}
		for _, part := range slices.Concat(placed.entry.Merges, placed.entry.Overrides) {
			if !p.countsPart(placed.entry, part) {
				continue
			}
			if earlier, isReached := exempt[part.Template]; isReached {
				part.Exempt = catalog.ExemptInBoth(earlier, part.Exempt)
			}
			exempt[part.Template] = part.Exempt
		}
	}
	return exempt
}

// skipContainers returns the containers that the step's "*" does not reach.
func (plan *plan) skipContainers(s step) []string {
	exempt := plan.exempt[s.template]
	if len(exempt) == 0 {
		return s.template.SkipContainers
	}
	return slices.Concat(s.template.SkipContainers, exempt)
}
