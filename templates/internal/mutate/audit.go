package mutate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// Audit is what a template in Audit mode would change.
type Audit struct {
	Template string
	// Paths are JSON pointers. There are none if the template would refuse the object.
	Paths []string
}

// fewAudits is how many templates in Audit mode get a trial each. That tells exactly what each would
// do, but every trial costs as much as the request. More than these share a joint trial.
const fewAudits = 8

// maxRetrials bounds the joint trials that look for changes which a higher template has hidden.
const maxRetrials = 2

// auditor finds out what the templates in Audit mode would do to the result of a pass. A trial is a
// pass in which some of them are in Apply mode.
type auditor struct {
	actual *pass
	// paths holds what each entry would change, and refusals why it would refuse the object.
	paths    map[*catalog.Entry][]string
	refusals map[*catalog.Entry]error
}

// audit reports what each of the pass's templates in Audit mode would change.
func (p *pass) audit() {
	var entries, ofCluster, ofTenant []*catalog.Entry
	for _, placed := range p.inForce() {
		if !placed.entry.Audits() {
			continue
		}
		if entries = append(entries, placed.entry); placed.entry.Key.IsTenant() {
			ofTenant = append(ofTenant, placed.entry)
		} else {
			ofCluster = append(ofCluster, placed.entry)
		}
	}
	if len(entries) == 0 {
		return
	}
	au := auditor{actual: p, paths: map[*catalog.Entry][]string{}, refusals: map[*catalog.Entry]error{}}
	// The two never share a trial, so that a tenant cannot hide what a cluster's template would do.
	au.try(ofCluster, maxRetrials)
	p.admission.tenantBudgets.renew() // All of the tenant's trials share one budget.
	au.try(ofTenant, maxRetrials)

	result := p.admission.result
	for _, entry := range entries {
		if err := au.refusals[entry]; err != nil {
			result.warn("template %q is in Audit mode, and would refuse this object: %v", entry.Key, err)
			result.Audits = append(result.Audits, Audit{Template: entry.Key.String()})
		} else if paths := au.paths[entry]; len(paths) > 0 {
			result.warn("template %q is in Audit mode, and would change %s", entry.Key, strings.Join(paths, ", "))
			result.Audits = append(result.Audits, Audit{Template: entry.Key.String(), Paths: paths})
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
	credits := newCredits(au.actual, entries)
	if err != nil {
		au.tryAfterFailure(entries, credits, err, retrials)
		return
	}
	maps.Copy(au.paths, credits.pathsOf(trial, au.actual.result, result))
	// Of two templates that set one field, only the higher shows in the result.
	silent := slices.DeleteFunc(slices.Clone(entries), func(entry *catalog.Entry) bool { return len(au.paths[entry]) > 0 })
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
		if result, err := au.newTrial(entry).run(); err != nil {
			au.refusals[entry] = err
		} else {
			au.paths[entry] = changedPaths(au.actual.result, result)
		}
	}
}

func (au *auditor) newTrial(entries ...*catalog.Entry) *pass {
	a := au.actual.admission
	if !entries[0].Key.IsTenant() {
		// The BaseTemplates run again in each trial, and must have the budget that they would in Apply mode.
		a.tenantBudgets.renew()
	}
	return a.newPass(a.object, sets.New(entries...))
}

func (p *pass) isJointTrial() bool { return len(p.auditing) > 1 }

// changedPaths lists the differences field by field. A new item of a list counts as one.
func changedPaths(before, after *jsontree.Node) []string {
	var paths []string
	for _, op := range jsontree.Diff(before, after) {
		if op.Op == "add" && endsInPosition(op.Path) {
			paths = append(paths, op.Path)
		} else {
			paths = appendFieldPaths(paths, op.Path, op.Value)
		}
	}
	return paths
}

func appendFieldPaths(paths []string, path string, value *jsontree.Node) []string {
	if len(value.Members()) == 0 {
		return append(paths, path)
	}
	for _, member := range value.Members() {
		paths = appendFieldPaths(paths, path+"/"+jsontree.EscapeKey(member.Key), member.Value)
	}
	return paths
}

func endsInPosition(pointer string) bool {
	return strings.HasSuffix(strings.TrimRight(pointer, "0123456789"), "/")
}
