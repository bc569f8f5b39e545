package templates

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// objectLabels reads labels where they are.
type objectLabels struct{ node *jsontree.Node }

func labelsOf(object *jsontree.Node) objectLabels {
	return objectLabels{object.At("metadata", "labels")}
}

func (l objectLabels) Has(key string) bool   { return !l.node.Get(key).IsNull() }
func (l objectLabels) Get(key string) string { return l.node.Get(key).Text() }
func (l objectLabels) Lookup(key string) (string, bool) {
	return l.Get(key), l.Has(key)
}

// selectMore adds the templates that match the object so far, and reports whether there were any.
// One that has matched stays.
func (p *pass) selectMore(object *jsontree.Node) (bool, error) {
	if !p.matchApplies() {
		return false, nil
	}
	before := len(p.matched)
	scopes := []scope{{"", p.kind}}
	if p.namespace != "" {
		scopes = append(scopes, scope{p.namespace, p.kind})
	}
	for _, s := range scopes {
		selected, err := p.selected(s, object)
		if err != nil {
			return false, err
		}
		for _, t := range selected {
			if slices.Contains(p.matched, t) || p.skipped[t] {
				continue
			}
			if admitted, err := p.admits(t, object); err != nil {
				return false, err
			} else if admitted {
				p.matched = append(p.matched, t)
			}
		}
	}
	slices.SortFunc(p.matched, byPrecedence)
	return len(p.matched) > before, nil
}

func (a *admission) matchApplies() bool {
	return !a.namedOnly && len(a.catalog.policies) > 0 && !slices.Contains(a.catalog.settings.excluded, a.homeNamespace())
}

// admits decides on a template whose selectors hold.
func (p *pass) admits(t *template, object *jsontree.Node) (bool, error) {
	holds, err := p.conditionsHold(t, p.object)
	if !holds && err == nil && object != p.object {
		// The result is what arrives when the API server calls again, and twice must be once.
		if holds, err = p.conditionsHold(t, object); err != nil {
			p.warn("template %q is skipped: on the result of the other templates, %v", t.key, err)
			return false, nil
		}
	}
	switch {
	case err != nil && (t.match.ignoresFailure() || !t.changes()):
		p.warn("template %q is skipped: %v", t.key, err)
		return false, nil
	case err != nil:
		return false, fmt.Errorf("template %q: spec.match.conditions: %w", t.key, err)
	case !holds:
		return false, nil
	}
	if holds, err = p.hasSets(t); !holds || t.key.namespace == "" {
		return holds, err
	}
	crossed, err := p.fenceAgainst(t, true)
	if crossed != nil {
		p.warn("template %q is skipped: %s", t.key, crossed.refusal(p.namespace))
	}
	return crossed == nil && err == nil, err
}

func (a *admission) conditionsHold(t *template, object *jsontree.Node) (bool, error) {
	if len(t.match.conditions) == 0 {
		return true, nil
	}
	if a.conditionInputs == nil {
		a.conditionInputs = map[*jsontree.Node]condition.Input{}
	}
	input, known := a.conditionInputs[object]
	if !known {
		input = condition.NewInput(a.asSeen(object), a.admissionRequest)
		a.conditionInputs[object] = input
	}
	spent := new(uint64)
	if t.key.namespace != "" {
		spent = &a.tenantsCost // a hundred templates do not get a hundred budgets
	}
	verdict, err := t.match.conditions.Evaluate(a.ctx, input, spent)
	return verdict.Holds, err
}

// fenceAgainst returns a usableIn that keeps the template out of this namespace, if there is one.
func (a *admission) fenceAgainst(t *template, matching bool) (*fence, error) {
	for i, f := range t.fences {
		if matching && f.owner == t.unit || a.homeNamespace() == "" {
			continue
		}
		namespace, err := a.namespaceMeta()
		if err != nil {
			return nil, err
		}
		if !f.namespaces.Matches(namespace.labels) {
			return &t.fences[i], nil
		}
	}
	return nil, nil
}

func (f *fence) refusal(namespace string) string {
	return fmt.Sprintf("the usableIn of %q (%s) does not select the namespace %s: use another template, or ask for those labels",
		f.owner.key, f.namespaces, namespace)
}
