package mutate

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// fewSkips is how many policies are skipped one at a time, each for a pass of its own. That is the
// exact way, since one failure can be the cause of the next, but its cost is the square of the policies.
const fewSkips = 4

// runSkippingFailedPolicies starts again without each policy that fails and has failurePolicy
// Ignore, so that none is half applied.
func (a *admission) runSkippingFailedPolicies() (*pass, error) {
	for {
		p := a.newPass(a.object, nil)
		p.findsAllFailures = len(a.skipped) >= fewSkips
		var err error
		if p.result, err = p.run(); err == nil {
			return p, nil
		}
		if p.skipLenientTenantPolicies(err) {
			continue
		}
		failed, ok := errors.AsType[*failure](err)
		if !ok {
			return nil, err
		}
		including := p.policiesByPart()
		policies := skippableFor(failed, including)
		if len(policies) == 0 {
			return nil, err
		}
		a.skip(policies[0], failed.seenFrom(policies[0]))
		if p.findsAllFailures {
			a.skipThoseThatFailAlone(failed, including)
		}
	}
}

// skip leaves a policy out of all later passes.
func (a *admission) skip(policy *catalog.Entry, cause error) {
	if a.skipped == nil {
		a.skipped = map[*catalog.Entry]bool{}
	}
	a.skipped[policy] = true
	a.result.warn("template %q is skipped: %v", policy.Key, cause)
}

// skipThoseThatFailAlone skips the other policies that have failed in a pass, if they also fail
// without any other policy. One that may have failed only because of another is left to the next pass.
func (a *admission) skipThoseThatFailAlone(first *failure, including map[uint64][]*catalog.Entry) {
	for _, failed := range first.withOthers() {
		if isOverBudget(failed) {
			return
		}
		for _, policy := range skippableFor(failed, including) {
			if a.skipped[policy] {
				continue
			}
			alone := &pass{admission: a, object: a.object, matched: []*catalog.Entry{policy}, selectsNoMore: true, isSecondPass: true}
			_, err := alone.run()
			if isOverBudget(err) {
				return
			}
			own, ok := errors.AsType[*failure](err)
			switch {
			case !ok || !slices.ContainsFunc(own.responsible, policy.Includes):
			case failed.template == nil:
				// The pass's failure names all templates that did not converge.
				a.skip(policy, own.seenFrom(policy))
			default:
				a.skip(policy, failed.seenFrom(policy))
			}
		}
	}
}

// policiesByPart lists the matched policies that include each template, by the template's ID.
func (p *pass) policiesByPart() map[uint64][]*catalog.Entry {
	including := map[uint64][]*catalog.Entry{}
	for _, policy := range p.matched {
		for id := range templateIDsOf(policy) {
			including[id] = append(including[id], policy)
		}
	}
	return including
}

// skippableFor returns the policies with failurePolicy Ignore that are responsible for a failure,
// highest first. It never picks a cluster's policy for a failure that a tenant has a part in, or
// a tenant could switch that policy off.
func skippableFor(failed *failure, including map[uint64][]*catalog.Entry) []*catalog.Entry {
	involvesTenant := slices.ContainsFunc(failed.responsible, func(t *compile.Template) bool { return t.Key.IsTenant() })
	var policies []*catalog.Entry
	for _, template := range failed.responsible {
		for _, policy := range including[template.ID] {
			if policy.Match.IgnoresFailure() && (policy.Key.IsTenant() || !involvesTenant) {
				policies = append(policies, policy)
			}
		}
	}
	slices.SortFunc(policies, catalog.ByPrecedence)
	slices.Reverse(policies)
	return policies
}
