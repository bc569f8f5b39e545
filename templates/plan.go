package templates

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// plan is the order of one round: what merges, lowest first, and whose overrides run after that.
type plan struct {
	merges, patches []step
	shape           kube.Shape
	builders        []builder
	computes        bool // some of its layers are computed
	follows         bool // from the result so far, so that one round may not be enough
}

// step is a unit at its place in the object.
type step struct {
	*unit
	at  []string
	set *generator.Set
}

// inForce lists the templates as they merge: the cluster's matching ones, the namespace's, then the
// named ones. One that both matches and is named merges where it is named.
func (p *pass) inForce() []placed {
	all := make([]placed, 0, len(p.matched)+len(p.named))
	for _, t := range p.matched {
		if !slices.ContainsFunc(p.named, func(n placed) bool { return n.template == t }) {
			all = append(all, placed{template: t})
		}
	}
	return append(all, p.named...)
}

func (p *pass) plan() (*plan, error) {
	plan := &plan{builders: p.catalog.settings.builders}
	for _, t := range p.inForce() {
		if !p.mergesInTenantsVersion(t.template) {
			plan.merges = p.addSteps(plan.merges, 0, t, t.merges)
		}
	}
	// Overrides: the namespace's matching templates, the named ones, and last the cluster's policy.
	for _, t := range p.matched {
		if t.key.namespace != "" {
			plan.patches = p.addSteps(plan.patches, 0, placed{template: t}, t.patches)
		}
	}
	for _, t := range p.named {
		if !slices.Contains(p.matched, t.template) {
			plan.patches = p.addSteps(plan.patches, 0, t, t.patches)
		}
	}
	lastStage := len(plan.patches)
	for _, t := range p.matched {
		if t.key.namespace == "" {
			plan.patches = p.addSteps(plan.patches, lastStage, placed{template: t}, t.patches)
		}
	}
	units := make([]*unit, len(plan.merges))
	for i, s := range plan.merges {
		units[i], plan.computes = s.unit, plan.computes || s.computes()
		plan.follows = plan.follows || s.followsObject()
	}
	plan.shape, plan.follows = withListKeys(p.shape, units...), plan.follows || len(plan.builders) > 0
	plan.computes = plan.computes || plan.follows
	for _, steps := range [][]step{plan.merges, plan.patches} {
		for i := range steps {
			var err error
			if steps[i].set, err = p.pick(steps[i].unit); err != nil {
				return nil, err
			}
		}
	}
	return plan, nil
}

// mergesInTenantsVersion reports whether a policy is named through a BaseTemplate merged over it.
func (p *pass) mergesInTenantsVersion(t *template) bool {
	return slices.ContainsFunc(p.named, func(n placed) bool {
		return n.beneath == t && slices.ContainsFunc(n.merges, func(u use) bool { return u.unit == t.unit })
	})
}

// addSteps adds a template's units, less those that steps has from the given position on.
func (p *pass) addSteps(steps []step, from int, t placed, uses []use) []step {
	for _, u := range uses {
		seen := slices.ContainsFunc(steps[from:], func(s step) bool { return s.unit == u.unit })
		counts := !u.audit
		if t.template == p.auditing {
			counts = !u.replaced
		}
		if counts && (u.again || !seen) {
			steps = append(steps, step{unit: u.unit, at: t.at})
		}
	}
	return steps
}

// rank is higher for the value that wins.
func (plan *plan) rank(origin *jsontree.Origin) int {
	if at := slices.IndexFunc(plan.builders, func(b builder) bool { return b.id == origin.TemplateID }); at >= 0 {
		return len(plan.merges) + at
	}
	return slices.IndexFunc(plan.merges, func(s step) bool { return s.id == origin.TemplateID })
}

func (plan *plan) unitOf(origin *jsontree.Origin) *unit {
	for _, s := range slices.Concat(plan.merges, plan.patches) {
		if origin != nil && s.id == origin.TemplateID {
			return s.unit
		}
	}
	return nil
}
