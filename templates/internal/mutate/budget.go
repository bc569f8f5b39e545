package mutate

import "github.com/undercoat-dev/undercoat/internal/compute"

// stepsForAllPasses bounds all passes of one object together, so that many templates in Audit mode,
// or many that are skipped, cannot multiply the work.
const stepsForAllPasses = 4 * compute.MaxSteps

// grantedBudget is one pass's budget, with the steps that it started with.
type grantedBudget struct {
	budget *compute.Budget
	steps  int
}

// computeSession returns the pass's session, and on first use gives it a budget from what is left.
func (p *pass) computeSession() *compute.Session {
	if p.session != nil {
		return p.session
	}
	a := p.admission
	left := stepsForAllPasses
	for _, earlier := range a.budgets {
		left -= earlier.steps - earlier.budget.Left()
	}
	steps := max(0, min(compute.MaxSteps, left))
	p.session = &compute.Session{Budget: compute.NewBudget(a.ctx, steps)}
	p.hasReducedBudget = steps < compute.MaxSteps
	a.budgets = append(a.budgets, grantedBudget{budget: p.session.Budget, steps: steps})
	return p.session
}
