package kyverno

import (
	"errors"
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/patch"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// step is what one rule does to one kind.
type step struct {
	rule *rule
	kind kind
	// operation is CREATE or UPDATE, or empty if the step is the same for both.
	operation string
	// selection says which objects the step changes. It is guard, and the conditions of the patch's anchors.
	selection, guard selection
	// input is kept because the rule's place among the others may ask for another translation.
	input  patch.Input
	change change
	// facts is what the preconditions and the patch read.
	facts       expr.Facts
	differences []string
}

// steps translates a rule. The earlier steps are those of the policy's rules before it.
func (r *rule) steps(customKinds []*schema.Kind, earlier []step) ([]step, error) {
	if admission := r.policy.Spec.Admission; admission != nil && !*admission {
		return nil, errors.New("its policy has admission: false, and templates act on admission: remove that field to convert it")
	}
	if r.tree.Get("celPreconditions").Len() > 0 {
		return nil, errors.New("it has celPreconditions, which Kyverno reads only for validate.cel: move them to webhookConfiguration.matchConditions, or remove them")
	}
	kinds, err := kindsOf(r.Match, customKinds)
	if err != nil {
		return nil, err
	}
	r.kinds = kinds
	var steps []step
	var noChange error
	for _, k := range kinds {
		var ofKind []step
		for _, operation := range []string{create, update} {
			s, err := r.step(request{kind: k, operation: operation}, earlier)
			if errors.Is(err, patch.ErrNoChange) {
				noChange = err
				continue
			}
			if err != nil {
				return nil, err
			}
			if !s.selection.equals(never) {
				ofKind = append(ofKind, s)
			}
		}
		if len(ofKind) == 2 && ofKind[0].selection.equals(ofKind[1].selection) && ofKind[0].change.equals(ofKind[1].change) {
			ofKind[1].operation = ""
			ofKind = ofKind[1:]
		}
		for i := range ofKind {
			if err := ofKind[i].reachDebugContainers(); err != nil {
				return nil, err
			}
		}
		steps = append(steps, ofKind...)
	}
	if len(steps) == 0 {
		return nil, noChange
	}
	return steps, nil
}

// step translates the rule for one kind and one operation. Its selection is never if the rule does not run then.
func (r *rule) step(on request, earlier []step) (step, error) {
	s := step{rule: r, kind: on.kind, operation: on.operation, selection: never}
	s.guard = allOf(r.policy.selection(on), on.block(r.Match), not(on.block(r.Exclude)))
	if s.guard.equals(never) {
		return s, nil
	}
	scope := expr.NewScope(schema.Builtin(on.kind.Group, on.kind.Kind)).
		WithOperation(on.operation).WithNamespace(r.policy.namespace()).WithContext(r.tree.Get("context"))
	s.input = patch.Input{Rule: r.tree, Mutate: r.tree.Get("mutate"), Target: on.kind.target(), Scope: scope}
	if err := s.addPreconditions(r.tree.Get("preconditions")); err != nil {
		return s, err
	}
	s.guard = s.guard.forKind(on.kind)
	if err := s.addExceptions(on); err != nil || s.guard.equals(never) {
		return s, err
	}
	if r.changesStoredObjects() {
		if err := s.addBackfill(on); err != nil {
			return s, err
		}
	}
	if r.policy.Spec.ApplyRules == applyOne {
		if err := s.yieldTo(earlier); err != nil {
			return s, err
		}
	}
	if s.guard.equals(never) {
		return s, nil
	}
	if test, found := s.guard.find(unknownForm); found {
		return s, errors.New(test.text)
	}
	if len(s.guard.nestedNamespaceTests()) > maxNamespaceTests {
		return s, errors.New("its namespace selectors have too many alternatives, each of which needs a template: split the rule")
	}
	if err := s.translate(); err != nil {
		return s, err
	}
	return s, s.addDifferences()
}

// selection returns what the policy asks of the objects of all its rules.
func (p *policy) selection(on request) selection {
	parts := []selection{constant(p.namespace() == "" || on.kind.isNamespaced())}
	for _, condition := range p.Spec.WebhookConfiguration.MatchConditions {
		parts = append(parts, expression(condition.Name, condition.Expression))
	}
	return allOf(parts...)
}

// addPreconditions puts each precondition into the selection, or leaves it to the patch if CEL cannot say it.
func (s *step) addPreconditions(written *jsontree.Node) error {
	condition, err := s.input.Scope.Preconditions(written)
	if err != nil {
		return err
	}
	s.require("precondition", condition)
	return nil
}

func (s *step) require(name string, condition expr.Condition) {
	if holds, isConstant := condition.Constant(); isConstant {
		s.guard = allOf(s.guard, constant(holds))
		return
	}
	s.learn(condition.Facts())
	for _, part := range condition.Parts() {
		if cel, err := part.CEL(); err == nil {
			s.guard = allOf(s.guard, expression(name, cel))
		} else {
			s.input.Guard = s.input.Guard.And(part)
		}
	}
}

func (s *step) addExceptions(on request) error {
	on.inException = true
	for _, e := range s.rule.exceptions {
		excepted := on.block(e.Spec.Match)
		if excepted.equals(never) {
			continue
		}
		condition, err := s.input.Scope.Preconditions(e.document.Root.At("spec", "conditions"))
		if holds, isConstant := condition.Constant(); isConstant {
			excepted = allOf(excepted, constant(holds))
		} else if err == nil {
			var cel string
			cel, err = condition.CEL()
			excepted = allOf(excepted, expression("exception", cel))
			s.learn(condition.Facts())
		}
		if err != nil {
			return fmt.Errorf("the conditions of its %s: %w", draft.RuleOf(e.document).Name, err)
		}
		s.guard = allOf(s.guard, not(excepted))
	}
	return nil
}

// yieldTo keeps the step off the objects of earlier ones, as applyRules: One does. Kyverno stops at the first
// rule that changes the object, which is the first that selects it only if that rule's change has no conditions.
func (s *step) yieldTo(earlier []step) error {
	for _, first := range earlier {
		if !first.canMeet(*s) || first.excludesStably(first.selection, s.guard) {
			continue
		}
		if !first.change.isUnconditional() || overlap(first.selection.reads(), first.change.writes().fields) {
			return fmt.Errorf("with applyRules: One it runs only where rule %s changes nothing, which a template cannot test: give the two rules matches that exclude each other", first.rule.Name)
		}
		s.guard = allOf(s.guard, not(first.selection))
		s.differences = appendNew(s.differences, fmt.Sprintf(
			"Kyverno also runs rule %s on an object that rule %s selects and has nothing to change in. Here the first rule that selects an object is the only one.", s.rule.Name, first.rule.Name))
	}
	return nil
}

// excludesStably reports whether two selections share no object, also after the step's change.
func (s step) excludesStably(a, b selection) bool {
	written := s.change.writes().fields
	stable, _ := a.filter(func(part selection) bool { return !overlap(part.reads(), written) })
	return stable.excludes(b)
}

// canMeet reports whether one request can reach both steps.
func (s step) canMeet(other step) bool {
	return s.kind == other.kind && (s.operation == "" || other.operation == "" || s.operation == other.operation)
}

// translate sets the step's change and selection from its input and its guard.
func (s *step) translate() error {
	result, err := patch.Convert(s.input)
	if err != nil {
		return err
	}
	s.learn(result.Facts)
	s.differences = appendNew(s.differences, result.Differences...)
	s.change = change{template: result.Template, overrides: result.Overrides, goTemplate: result.GoTemplate, configMaps: s.facts.ConfigMaps}
	s.selection = allOf(s.guard, allOf(mapped(result.Conditions, func(cel string) selection { return expression("anchor", cel) })...))
	if len(s.facts.ConfigMaps) > 1 {
		return errors.New("it reads several ConfigMaps, and a template has one parameter set: move the keys into one")
	}
	// The Policy's author may be a tenant, and a cluster template would show them what Kyverno does not.
	if own := s.rule.policy.namespace(); own != "" && len(s.facts.ConfigMaps) > 0 && s.facts.ConfigMaps[0].Namespace != own {
		return fmt.Errorf("it reads a ConfigMap outside %s, which Kyverno allows only to a ClusterPolicy: move the ConfigMap there", own)
	}
	return nil
}

func (s *step) learn(facts expr.Facts) {
	s.facts.User = s.facts.User || facts.User
	s.facts.ConfigMaps = appendNew(s.facts.ConfigMaps, facts.ConfigMaps...)
	s.differences = appendNew(s.differences, facts.Differences...)
}

func (s *step) addDifferences() error {
	isOnVersion := func(test selection) bool { return test.form == expressionForm && test.key == versionCondition }
	if slices.ContainsFunc(s.selection.tests(), isOnVersion) {
		s.differences = appendNew(s.differences, "An object that is written in another API version passes unchanged, where the API server converts it for Kyverno.")
	}
	if s.change.readsOwnResult() {
		s.differences = appendNew(s.differences, "A variable sees what the rule writes to other fields. In Kyverno it does only on the object's next update.")
	}
	if s.kind.GroupKind != kube.Pod || s.rule.changesStoredObjects() || !s.rule.policy.generatesWorkloadRules() {
		return nil
	}
	differences, err := s.withoutWorkloadRules()
	s.differences = appendNew(s.differences, differences...)
	return err
}
