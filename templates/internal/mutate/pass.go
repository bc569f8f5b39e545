package mutate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// pass is the state of one call of run. Most objects take one pass. Templates in Audit mode and
// policies that are skipped take more, and sometimes there is one to check the result.
type pass struct {
	admission *admission
	object    *jsontree.Node
	// auditing holds the entries whose parts in Audit mode count in this pass.
	auditing sets.Set[*catalog.Entry]
	// findsAllFailures lets a step go on after a template has failed, to find the others that do.
	findsAllFailures bool
	// selectsNoMore keeps the pass to the policies that it starts with.
	selectsNoMore bool
	// isSecondPass marks the pass that checks another's result.
	isSecondPass bool

	// matched holds the policies that have matched so far, lowest first.
	matched []*catalog.Entry
	// rejected holds the policies whose selectors held in the last round, and that did not match.
	rejected []rejection
	plan     *plan
	// partials are what the last round merged. They are kept so that the result can be explained.
	partials []merge.Partial

	warnings  []string
	conflicts []conflict.Conflict
	// hasOverridden says that an override has changed something. overrideChanges says what, if the
	// admission asks for that or the pass is a joint trial.
	hasOverridden   bool
	overrideChanges []overrideChange
	// result is set on the one pass whose result the object gets.
	result *jsontree.Node

	// session remembers computed values between rounds. It is nil until something is computed.
	session *compute.Session
	// hasReducedBudget says that earlier passes have left this one less than a whole budget.
	hasReducedBudget bool
	// whereCost is what the where expressions have cost in this pass.
	whereCost uint64
	tables    map[*generator.Generators]*generator.Table
	// documents holds what each templateText and builder has made so far, oldest first.
	documents map[*compile.Template][]*jsontree.Node
}

func (a *admission) newPass(object *jsontree.Node, auditing sets.Set[*catalog.Entry]) *pass {
	p := &pass{admission: a, object: object, auditing: auditing}
	for _, policy := range a.preselected {
		if !a.skipped[policy] {
			p.matched = append(p.matched, policy)
		}
	}
	slices.SortFunc(p.matched, catalog.ByPrecedence)
	return p
}

func (p *pass) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// shape returns the object's shape, with the list keys of the templates that the pass has found.
func (p *pass) shape() kube.Shape {
	if p.plan == nil {
		return p.admission.shape
	}
	return p.plan.shape
}

func (p *pass) hasTemplates() bool {
	return len(p.admission.named)+len(p.matched)+len(p.admission.engine.Builders) > 0
}

// checkSecondPass holds law 3 where run alone cannot. A policy that has matched stays for the whole
// pass, but it may not match the result. The next pass would then have other templates in force, so
// this makes that pass now, and fails if it would change anything.
func (p *pass) checkSecondPass(result *jsontree.Node) error {
	mayStopMatching := func(policy *catalog.Entry) bool {
		selectsItself := p.admission.isNamespace() && !policy.Match.Namespaces.Empty()
		return len(policy.Match.Conditions) > 0 || selectsItself || !policy.Match.Objects.Matches(p.admission.selectedLabels(result))
	}
	hasOtherTemplates := len(p.admission.named)+len(p.matched) > 1
	if p.isSecondPass || !hasOtherTemplates || !slices.ContainsFunc(p.matched, mayStopMatching) {
		return nil
	}
	// Encoding and parsing makes every value the object's own, as it is when the object is sent again.
	resubmitted, err := jsontree.Parse(result.Append(nil))
	if err != nil {
		return err
	}
	second := p.admission.newPass(resubmitted, p.auditing)
	second.isSecondPass = true
	again, err := second.run()
	if err == nil && !jsontree.Equal(again, resubmitted) {
		return p.plan.notConverged(resubmitted, again)
	}
	return err
}
