package mutate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// This file keeps the time short that a namespace's BaseTemplates take for one object. It counts work
// and reads no clock, so the outcome is the same offline, and on a replica that is short of CPU. The
// cluster's templates neither spend from these budgets nor are skipped because of them.

const (
	// tenantMergeBytes is what BaseTemplates may merge and override, each repetition counted. A where pays from it too.
	tenantMergeBytes = 4 << 20
	// bytesPerStep stands for the work that even an empty template causes in a round.
	bytesPerStep = 256
)

// ErrTenantBudget is in every error that says that BaseTemplates took too much work.
var ErrTenantBudget = errors.New("over the budget of a namespace's BaseTemplates for one object")

// tenantBudgets are those of one admission.
type tenantBudgets struct {
	// The conditions of policies that may be skipped cannot use up the budget of those that must apply.
	strictConditions, lenientConditions spending
	merges                              spending
	// hasSkippedLenient says that merges has been renewed, which happens only once.
	hasSkippedLenient bool
	// verdicts spares the budget what later rounds and passes would ask again.
	verdicts map[question]answer
}

// renew gives the budgets afresh, for trials in Audit mode. Those come after the passes that count.
func (b *tenantBudgets) renew() { *b = tenantBudgets{verdicts: b.verdicts} }

type question struct {
	policy *catalog.Entry
	object *jsontree.Node
}

type answer struct {
	verdict condition.Verdict
	err     error
}

// spending is what has been spent of one budget, and by which template the most.
type spending struct {
	total      uint64
	byTemplate map[source.Key]uint64
	costliest  source.Key
}

func (s *spending) add(template source.Key, amount uint64) {
	if s.byTemplate == nil {
		s.byTemplate = map[source.Key]uint64{}
	}
	s.total += amount
	if s.byTemplate[template] += amount; s.byTemplate[template] > s.byTemplate[s.costliest] {
		s.costliest = template
	}
}

// evaluateTenantConditions is evaluateConditions for a BaseTemplate. A hundred of them do not get a hundred budgets.
func (a *admission) evaluateTenantConditions(policy *catalog.Entry, object *jsontree.Node) (condition.Verdict, error) {
	budgets, asked := &a.tenantBudgets, question{policy: policy, object: object}
	if known, ok := budgets.verdicts[asked]; ok {
		return known.verdict, known.err
	}
	budget := &budgets.lenientConditions
	if mustApply(policy) {
		budget = &budgets.strictConditions
	}
	spent := budget.total
	verdict, err := policy.Match.Conditions.Evaluate(a.ctx, a.conditionInput(object), &spent, condition.TenantCostLimit)
	budget.add(policy.Key, spent-budget.total)
	if budget.total > condition.TenantCostLimit {
		err = fmt.Errorf("%w: their conditions pass the cost limit for CEL of 250,000, and those of %q cost most: loop over less, or use objectSelector",
			ErrTenantBudget, budget.costliest)
	}
	if budgets.verdicts == nil {
		budgets.verdicts = map[question]answer{}
	}
	budgets.verdicts[asked] = answer{verdict: verdict, err: err}
	return verdict, err
}

// mergeBudgetError ends a pass in which BaseTemplates have merged too much.
type mergeBudgetError struct{ costliest source.Key }

func (e *mergeBudgetError) Error() string {
	return fmt.Sprintf(`template %q is %v: together they merge and override more than the limit of 4 MiB, and this one most: `+
		`make it smaller, put less under "*", loop over less in a where, or let fewer templates match`, e.costliest, ErrTenantBudget)
}

func (e *mergeBudgetError) Unwrap() error { return ErrTenantBudget }

// sizeOfRoot is paid before a merge, so that none starts once the budget is spent. growthOfStars is known only after it.
func sizeOfRoot(partial merge.Partial) int    { return bytesPerStep + partial.Root.Size() }
func growthOfStars(partial merge.Partial) int { return partial.Growth }

// chargePartials pays for those partials of a merge that are BaseTemplates'.
func (p *pass) chargePartials(partials []merge.Partial, bytesOf func(merge.Partial) int) error {
	if !slices.ContainsFunc(p.plan.merges, func(s step) bool { return s.template.Key.IsTenant() }) {
		return nil
	}
	for _, partial := range partials {
		if template := p.plan.templateOf(&jsontree.Origin{TemplateID: partial.TemplateID}); template != nil {
			if err := p.chargeTenant(template.Key, bytesOf(partial)); err != nil {
				return err
			}
		}
	}
	return nil
}

// chargeTenant pays for the bytes that one step has visited or written, if it is a BaseTemplate's.
func (p *pass) chargeTenant(template source.Key, bytes int) error {
	if !template.IsTenant() {
		return nil
	}
	budget := &p.admission.tenantBudgets.merges
	if budget.add(template, uint64(bytes)); budget.total > tenantMergeBytes {
		return &mergeBudgetError{costliest: budget.costliest}
	}
	return nil
}

// skipLenientTenantPolicies answers a pass that has run out of the budget for merges. It skips all
// BaseTemplates with failurePolicy Ignore at once, since a pass for each would multiply the work, and
// gives the others a new budget. It reports whether another pass is worth making.
func (p *pass) skipLenientTenantPolicies(cause error) (skippedAny bool) {
	a := p.admission
	if _, isOver := errors.AsType[*mergeBudgetError](cause); !isOver || a.tenantBudgets.hasSkippedLenient {
		return false
	}
	for _, policy := range p.matched {
		if policy.Key.IsTenant() && policy.Match.IgnoresFailure() {
			a.skip(policy, cause)
			skippedAny = true
		}
	}
	a.tenantBudgets.merges, a.tenantBudgets.hasSkippedLenient = spending{}, true
	return skippedAny
}
