// Package kyverno converts the mutate rules of Kyverno's policies.
//
// A policy takes four stages:
//
//  1. policy.go reads it, and reports what Kyverno itself would refuse.
//  2. step.go turns each rule into one step for each of its kinds. A step is a selection, made of the rule's
//     match, exclude, exceptions and preconditions, and the change that package patch makes of its mutate block.
//  3. order.go finds the steps whose order matters, and keeps it.
//  4. template.go writes as few templates as that allows.
package kyverno

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/patch"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const (
	group    = "kyverno.io"
	celGroup = "policies.kyverno.io"
)

// Reads reports whether objects of a kind belong to this format.
func Reads(kind runtimeschema.GroupKind) bool { return kind.Group == group || kind.Group == celGroup }

// Convert converts the policies among the documents, with the exceptions among them. The custom kinds are
// those of the CRDs in the input. The error names each malformed document, and comes with the conversions of the rest.
func Convert(documents []*manifest.Document, customKinds []*schema.Kind) ([]draft.Conversion, error) {
	var conversions []draft.Conversion
	var policies []*policy
	var exceptions []*exception
	var errs []error
	for _, document := range documents {
		switch kind := kube.KindOf(document.Root).GroupKind(); {
		case isPolicy(kind):
			p, err := readPolicy(document)
			if errs = append(errs, err); err == nil {
				policies = append(policies, p)
			}
		case kind == runtimeschema.GroupKind{Group: group, Kind: "PolicyException"}:
			e, err := readException(document)
			if errs = append(errs, err); err == nil {
				exceptions = append(exceptions, e)
			}
		case strings.HasSuffix(kind.Kind, "MutatingPolicy"):
			conversions = append(conversions, draft.Decline(draft.RuleOf(document),
				errors.New("its mutations are CEL programs, which are not converted: write the template by hand")))
		default:
			conversions = append(conversions, leaveBehind(draft.RuleOf(document), "it does not mutate"))
		}
	}
	for _, e := range exceptions {
		if !e.attachTo(policies) {
			conversions = append(conversions, leaveBehind(draft.RuleOf(e.document), "it names no mutate rule of the input"))
		}
	}
	for _, p := range policies {
		converted, err := p.convert(customKinds)
		conversions, errs = append(conversions, converted...), append(errs, err)
	}
	return conversions, errors.Join(errs...)
}

func isPolicy(kind runtimeschema.GroupKind) bool {
	return kind.Group == group && (kind.Kind == "ClusterPolicy" || kind.Kind == "Policy")
}

func leaveBehind(rule draft.Rule, reason string) draft.Conversion {
	return draft.Conversion{Rules: []draft.Rule{rule}, Outcome: draft.LeftBehind, Reason: reason}
}

// ruleError is the reason to decline a rule that is found only when it is held against the policy's others.
type ruleError struct {
	rule *rule
	error
}

func dependsOnDeclined(r *rule) error {
	return fmt.Errorf("with applyRules: One it depends on rule %s, which is declined", r.Name)
}

// convert returns a verdict for each rule. A policy with a malformed rule gets none, since Kyverno refuses it whole.
func (p *policy) convert(customKinds []*schema.Kind) ([]draft.Conversion, error) {
	var conversions []draft.Conversion
	var steps []step
	var firstDeclined *rule
	decline := func(r *rule, reason error) {
		conversions = append(conversions, draft.Decline(r.source(), reason))
		if firstDeclined == nil || r.index < firstDeclined.index {
			firstDeclined = r
		}
	}
	for _, r := range p.Spec.Rules {
		if reason := r.reasonToLeave(); reason != "" {
			conversions = append(conversions, leaveBehind(r.source(), reason))
			continue
		}
		found, err := r.steps(customKinds, steps)
		var malformed *patch.MalformedError
		switch {
		case errors.As(err, &malformed):
			return nil, p.malformed(r.path(append([]string{"mutate"}, malformed.Path...)...), "%s", malformed.Message)
		case err != nil:
			decline(r, err)
		case firstDeclined != nil && p.Spec.ApplyRules == applyOne:
			decline(r, dependsOnDeclined(firstDeclined))
		case len(found) == 0:
			conversions = append(conversions, leaveBehind(r.source(), "it selects no object that is created or updated"))
		default:
			steps = append(steps, found...)
		}
	}
	plans, fault := planInOrder(steps)
	for fault != nil {
		decline(fault.rule, fault.error)
		steps = slices.DeleteFunc(steps, func(s step) bool { return s.rule == fault.rule })
		if at := slices.IndexFunc(steps, func(s step) bool { return s.rule.index > firstDeclined.index }); at >= 0 && p.Spec.ApplyRules == applyOne {
			fault = &ruleError{steps[at].rule, dependsOnDeclined(firstDeclined)}
			continue
		}
		plans, fault = planInOrder(steps)
	}
	converted := p.conversionsOf(plans)
	if firstDeclined != nil && len(converted) > 0 {
		converted[0].Hints = append(converted[0].Hints, fmt.Sprintf(
			"rule %s stays in Kyverno, and the order of the two webhooks then decides whether it runs before or after this policy's templates", firstDeclined.Name))
	}
	return append(conversions, converted...), nil
}
