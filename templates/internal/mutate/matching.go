package mutate

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// Matching returns the keys of the policies that select a new object, even if it would be refused.
func (e *Engine) Matching(ctx context.Context, request Request) ([]string, error) {
	a := e.newAdmission(ctx, request, authorship.Admitted, &Result{Before: request.Object})
	if a.isMirrorPod() || !a.policiesApply() {
		return nil, nil
	}
	// A name that refuses the object does not change which policies select it.
	a.named, _ = a.namedTemplates()
	// It takes a whole pass, because one template's labels can make another match.
	p := a.newPass(a.object, nil)
	if _, refusal := p.run(); refusal != nil {
		if err := p.selectPastFailures(a.object); err != nil {
			return nil, err
		}
	}
	var keys []string
	for _, policy := range p.matched {
		keys = append(keys, policy.Key.String())
	}
	return withoutRepeats(keys), ctx.Err()
}

// selectPastFailures tries the policies that a failed pass may not have reached. One whose match
// fails on the object counts as selecting it, since it is the reason for a refusal.
func (p *pass) selectPastFailures(object *jsontree.Node) error {
	a := p.admission
	var namespaceLabels func() (labels.Set, error)
	if a.hasNamespace() {
		namespaceLabels = a.namespaceLabels
	}
	for _, index := range a.policyIndexes() {
		candidates, err := index.Select(a.selectedNames(), a.selectedLabels(object).node, namespaceLabels)
		if err != nil {
			return err
		}
		for _, policy := range candidates {
			if matches, err := p.matches(policy, object); matches || err != nil {
				p.matched = append(p.matched, policy)
			}
		}
	}
	slices.SortFunc(p.matched, catalog.ByPrecedence)
	return nil
}
