package mutate

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// fewAudits is how many templates in Audit mode get a trial each. That tells exactly what each would
// do, but every trial costs as much as the request. More than these share a joint trial.
const fewAudits = 8

// maxRetrials bounds the joint trials that look for changes which a higher template has hidden.
const maxRetrials = 2

// auditor finds out what the templates in Audit mode would do to the result of a pass. A trial is a
// pass in which some of them are in Apply mode.
type auditor struct {
	actual *pass
	// unmatched holds the layers that are tried only for the policy beneath them, which they would switch off.
	unmatched sets.Set[*catalog.Entry]
	// findings holds what each entry would change, and refusals why it would refuse the object.
	findings map[*catalog.Entry]finding
	refusals map[*catalog.Entry]error
}

// audit reports what each of the pass's templates in Audit mode would change.
func (p *pass) audit() {
	entries, unmatched := p.auditedEntries()
	if len(entries) == 0 {
		return
	}
	var ofCluster, ofTenant []*catalog.Entry
	for _, entry := range entries {
		if entry.Key.IsTenant() {
			ofTenant = append(ofTenant, entry)
		} else {
			ofCluster = append(ofCluster, entry)
		}
	}
	au := auditor{actual: p, unmatched: sets.New(unmatched...), findings: map[*catalog.Entry]finding{}, refusals: map[*catalog.Entry]error{}}
	// The two never share a trial, so that a tenant cannot hide what a cluster's template would do.
	au.try(ofCluster, maxRetrials)
	p.admission.tenantBudgets.renew() // All of the tenant's trials share one budget.
	au.try(ofTenant, maxRetrials)

	for _, entry := range entries {
		if err := au.refusals[entry]; err != nil {
			p.reportRefusal(entry, err)
		} else if found := au.findings[entry]; !found.isEmpty() {
			p.reportFinding(entry, found)
		}
	}
}

// try finds out what each of the entries would do.
func (au *auditor) try(entries []*catalog.Entry, retrials int) {
	if len(entries) <= fewAudits {
		au.tryEachAlone(entries)
		return
	}
	trial := au.newTrial(entries...)
	trial.findsAllFailures = true
	result, err := trial.run()
	credits := newCredits(au.actual, entries, au.unmatched)
	if err != nil {
		au.tryAfterFailure(entries, credits, err, retrials)
		return
	}
	maps.Copy(au.findings, credits.findingsOf(trial, au.actual.result, result))
	// Of two templates that set one field, only the higher shows in the result.
	silent := slices.DeleteFunc(slices.Clone(entries), func(entry *catalog.Entry) bool { return !au.findings[entry].isEmpty() })
	if len(silent) < len(entries) && retrials > 0 {
		au.try(silent, retrials-1)
	}
}

// tryAfterFailure goes on without the entries that have made a joint trial fail.
func (au *auditor) tryAfterFailure(entries []*catalog.Entry, credits credits, err error, retrials int) {
	if _, isSpent := errors.AsType[*mergeBudgetError](err); isSpent || au.actual.admission.ctx.Err() != nil {
		// Further trials would each take a whole budget, or have no time left.
		for _, entry := range entries {
			au.refusals[entry] = err
		}
		return
	}
	failures := credits.failuresOf(err)
	var failing, rest []*catalog.Entry
	for _, entry := range entries {
		if failures[entry] != nil {
			failing = append(failing, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	// The cause may still be among the rest: one of them can make a template in Apply mode fail, and
	// together they can be over a budget. Halving finds it in few trials.
	au.try(rest[:len(rest)/2], retrials)
	au.try(rest[len(rest)/2:], retrials)
	// These come last, since they may use up the budget for all passes.
	if len(failing) <= fewAudits {
		au.tryEachAlone(failing)
	} else {
		maps.Copy(au.refusals, failures)
	}
}

func (au *auditor) tryEachAlone(entries []*catalog.Entry) {
	for _, entry := range entries {
		trial := au.newTrial(entry)
		if result, err := trial.run(); err != nil {
			au.refusals[entry] = err
		} else {
			au.findings[entry] = findingOf(au.actual.result, result, trial.shape())
		}
	}
}

func (au *auditor) newTrial(entries ...*catalog.Entry) *pass {
	a := au.actual.admission
	if !entries[0].Key.IsTenant() {
		// The BaseTemplates run again in each trial, and must have the budget that they would in Apply mode.
		a.tenantBudgets.renew()
	}
	auditing := sets.New(entries...)
	for _, entry := range entries {
		if entry.Beneath != nil && !entry.Key.IsTenant() {
			// An object that both names and matches a layer has two entries for it, which switch together.
			auditing.Insert(a.namedEntriesOf(entry.Template)...)
		}
	}
	return a.newPass(a.object, auditing)
}

func (p *pass) isJointTrial() bool { return len(p.auditing) > 1 }
