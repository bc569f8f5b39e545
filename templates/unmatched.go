package templates

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Unmatched is a template whose match did not select the object.
type Unmatched struct{ Template, Reason string }

// Unmatched says why each template with a match for the object's kind, or for its Pods, is not in
// force. It evaluates the matches again: call it while the request's context is live, and from one
// goroutine.
func (r *Result) Unmatched() []Unmatched {
	var all []Unmatched
	for _, p := range r.passes {
		inForce := p.inForce()
		candidates := slices.Clone(p.catalog.policies[scope{"", p.kind}].all())
		if p.namespace != "" {
			candidates = append(candidates, p.catalog.policies[scope{p.namespace, p.kind}].all()...)
		}
		for _, t := range p.catalog.templates {
			visible := t.key.namespace == "" || t.key.namespace == p.namespace
			if visible && !t.ready() && t.unit.match != nil && t.target == p.kind {
				candidates = append(candidates, t)
			}
		}
		for _, t := range candidates {
			if slices.Contains(p.matched, t) || slices.ContainsFunc(inForce, func(n placed) bool { return n.template == t }) {
				continue
			}
			if entry := (Unmatched{t.key.String(), p.whyUnmatched(t)}); !slices.Contains(all, entry) {
				all = append(all, entry)
			}
		}
	}
	return all
}

// whyUnmatched takes the steps of selectMore, and names the first that stops the template.
func (p *pass) whyUnmatched(t *template) string {
	switch {
	case !t.ready():
		return "it is not Ready, so its match is not in force: " + summarize(t.problems)
	case p.namedOnly:
		return "a match for Pods does not reach into a sandbox: it applies when the Pod is created"
	case !p.matchApplies():
		return fmt.Sprintf("match never applies in the namespace %s", p.homeNamespace())
	case p.skipped[t]:
		return "it failed on this object, and its failurePolicy is Ignore"
	}
	reasons := unmetTerms("objectSelector", t.match.objects, labelsOf(p.outcome), "the object")
	if name := p.homeNamespace(); name != "" && !t.match.namespaces.Empty() {
		namespace, err := p.namespaceMeta()
		if err != nil {
			return err.Error()
		}
		reasons = append(reasons, unmetTerms("namespaceSelector", t.match.namespaces, namespace.labels, "the namespace "+name)...)
	}
	if len(reasons) > 0 {
		return strings.Join(reasons, "; ")
	}
	if reason := p.unmetCondition(t); reason != "" {
		return reason
	}
	if has, _ := p.hasSets(t); !has {
		return "its generators yield no parameter set"
	}
	if crossed, _ := p.fenceAgainst(t, true); crossed != nil {
		return crossed.refusal(p.namespace)
	}
	return "its match did not hold while the templates were merged"
}

func unmetTerms(field string, selector labels.Selector, have labels.Labels, whose string) (reasons []string) {
	terms, _ := selector.Requirements()
	for _, term := range terms {
		if term.Matches(have) {
			continue
		}
		found := "no label " + term.Key()
		if value, has := have.Lookup(term.Key()); has {
			found = term.Key() + "=" + value
		}
		reasons = append(reasons, fmt.Sprintf("%s wants %s, and %s has %s", field, term.String(), whose, found))
	}
	return reasons
}

// unmetCondition prefers a false condition to a failed one, as the API server does.
func (p *pass) unmetCondition(t *template) (reason string) {
	for i, written := range t.match.written.Conditions {
		alone := &template{unit: t.unit, match: &matcher{conditions: t.match.conditions[i : i+1]}}
		p.tenantsCost = 0
		holds, err := p.conditionsHold(alone, p.object)
		switch {
		case err != nil:
			reason = err.Error()
		case !holds:
			reason = fmt.Sprintf("condition %q is false: %s", written.Name, strings.Join(strings.Fields(written.Expression), " "))
			if strings.Contains(written.Expression, "userInfo") && (p.request.Admission == nil || p.arrival != authorship.Admitted) {
				reason += " (who sends the request is not known here)"
			}
			return reason
		}
	}
	return reason
}
