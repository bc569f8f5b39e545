package kyverno

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// conversionsOf writes the plans as templates. Rules that share a template share a conversion.
func (p *policy) conversionsOf(plans []plan) []draft.Conversion {
	plans = joinEqual(plans, func(a, b plan) bool {
		return slices.Equal(a.kinds, b.kinds) && slices.Equal(a.change.configMaps, b.change.configMaps)
	})
	plans = joinEqual(plans, func(a, b plan) bool {
		return a.change.equals(b.change) && p.isForTenants(a, plans) == p.isForTenants(b, plans)
	})

	plans = joinAlternatives(plans)

	// Templates whose order matters are checked together, so that none stays without the others.
	together := func(a, b plan) bool {
		return a.place > 0 && b.place > 0 || slices.ContainsFunc(a.rules, func(r *rule) bool { return slices.Contains(b.rules, r) })
	}
	var conversions []draft.Conversion
	for _, group := range connected(plans, together) {
		conversion := draft.Conversion{Outcome: draft.Converted}
		var rules []*rule
		terms := 0
		for _, planned := range group {
			if planned.place <= 1 {
				terms = 0
			}
			templates := p.templatesOf(planned, plans)
			if planned.place > 0 {
				terms = keepInOrder(templates, terms)
			}
			conversion.Templates = append(conversion.Templates, templates...)
			conversion.Hints = appendNew(conversion.Hints, p.hintsFor(planned)...)
			rules = appendNew(rules, planned.rules...)
		}
		slices.SortFunc(rules, func(a, b *rule) int { return a.index - b.index })
		conversion.Rules = mapped(rules, (*rule).source)
		conversions = append(conversions, conversion)
	}
	return conversions
}

// joinEqual joins the plans that select alike, have no place to keep, and fit each other.
func joinEqual(plans []plan, fit func(a, b plan) bool) []plan {
	var joined []plan
	for _, next := range plans {
		at := slices.IndexFunc(joined, func(other plan) bool {
			return other.place+next.place == 0 && other.operation == next.operation && other.selection.equals(next.selection) && fit(other, next)
		})
		if at >= 0 {
			joined[at] = joined[at].then(next)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// joinAlternatives joins the plans that make the same change, and differ only in conditions.
func joinAlternatives(plans []plan) []plan {
	isPlain := func(part selection) bool {
		return slices.ContainsFunc(part.tests(), func(test selection) bool { return test.form != expressionForm })
	}
	var joined []plan
	for _, next := range plans {
		plain, _ := next.selection.filter(isPlain)
		at := slices.IndexFunc(joined, func(other plan) bool {
			otherPlain, _ := other.selection.filter(isPlain)
			return other.place+next.place == 0 && other.operation == next.operation && slices.Equal(other.kinds, next.kinds) &&
				other.change.equals(next.change) && otherPlain.equals(plain)
		})
		if at < 0 {
			joined = append(joined, next)
			continue
		}
		joined[at] = joined[at].then(next)
		joined[at].selection = anyOf(joined[at].selection, next.selection)
	}
	return joined
}

// isForTenants reports whether a plan can be a BaseTemplate. Plans whose order matters must be of one kind of template.
func (p *policy) isForTenants(planned plan, plans []plan) bool {
	needsCluster := func(other plan) bool {
		return len(other.change.configMaps) > 0 || slices.ContainsFunc(other.kinds, func(k kind) bool { return !k.isForTenants() })
	}
	return p.namespace() != "" && !needsCluster(planned) && !slices.ContainsFunc(plans, func(other plan) bool {
		return planned.place > 0 && other.place > 0 && needsCluster(other)
	})
}

func (p *policy) templatesOf(planned plan, plans []plan) []draft.Template {
	template := draft.Template{Name: p.nameOf(planned, plans), Differences: planned.differences, Spec: planned.change.spec()}
	if planned.change.testsOldObject() {
		template.Differences = appendNew(template.Differences,
			"An update that repeats the manifest of the create counts as that create, and what an update has added comes back when a write drops it.")
	}
	selected := planned.selection
	if p.isForTenants(planned, plans) {
		template.Namespace = p.namespace()
	} else if p.namespace() != "" {
		template.Name = p.namespace() + "-" + template.Name
		selected = allOf(globs(namespaceForm, []string{p.namespace()}), selected)
	}
	if targets := mapped(planned.kinds, kind.target); len(targets) > 1 {
		template.Spec.Targets = targets
	} else if planned.kinds[0].GroupKind != kube.Pod {
		template.Spec.Target = &targets[0]
	}
	template.Spec.OnUpdate = v1alpha1.OnUpdateApply
	switch planned.operation {
	case create:
		// With Keep, nobody could change the values later, which Kyverno allows.
		template.Spec.OnUpdate = v1alpha1.OnUpdateIgnore
	case update:
		selected = allOf(expression("update", `request.operation == "UPDATE"`), selected)
	}
	return mapped(selected.cases(), func(selected selection) draft.Template {
		template.Spec.Match = selected.match()
		if cmp.Or(p.Spec.WebhookConfiguration.FailurePolicy, p.Spec.FailurePolicy) == v1alpha1.FailurePolicyIgnore {
			template.Spec.Match.FailurePolicy = v1alpha1.FailurePolicyIgnore
		}
		return template
	})
}

// keepInOrder gives the templates at least as many selector terms as the earlier ones of their sequence have,
// since Undercoat orders templates by that count before their names. It returns the count for the next ones.
func keepInOrder(templates []draft.Template, least int) (most int) {
	for i := range templates {
		templates[i].RaiseTermsTo(least)
		most = max(most, templates[i].Terms())
	}
	return most
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameOf starts with the policy's name, and adds only what tells the plan from the policy's others.
func (p *policy) nameOf(planned plan, plans []plan) string {
	differs := func(in func(other plan) bool) bool { return slices.ContainsFunc(plans, in) }
	first := planned.rules[0]
	var words []string
	if planned.place > 0 {
		words = append(words, fmt.Sprintf("%0*d", len(strconv.Itoa(len(p.Spec.Rules))), first.index+1))
	}
	if differs(func(other plan) bool { return other.rules[0] != first }) {
		words = append(words, strings.TrimPrefix(first.Name, p.Metadata.Name+"-"))
	}
	if differs(func(other plan) bool { return other.rules[0] == first && other.kinds[0] != planned.kinds[0] }) {
		words = append(words, planned.kinds[0].Kind)
	}
	if differs(func(other plan) bool { return other.rules[0] == first && other.operation != planned.operation }) {
		words = append(words, planned.operation)
	}
	suffix := strings.Trim(notInName.ReplaceAllString(strings.ToLower(strings.Join(words, "-")), "-"), "-")
	return strings.TrimSuffix(p.Metadata.Name+"-"+suffix, "-")
}

func (p *policy) hintsFor(planned plan) []string {
	var hints []string
	namesKubeSystem := func(test selection) bool {
		isOnNamespace := test.form == namespaceForm || test.form == namespaceLabelForm && test.key == corev1.LabelMetadataName ||
			test.form == nameForm && planned.kinds[0].isNamespace()
		return isOnNamespace && !test.negated && slices.Contains(test.values, metav1.NamespaceSystem)
	}
	if p.namespace() == metav1.NamespaceSystem || slices.ContainsFunc(planned.selection.tests(), namesKubeSystem) {
		hints = append(hints, "no template applies in kube-system until you take it out of the chart's excludeNamespaces")
	}
	if p.namespace() != p.Metadata.Namespace && p.Kind == "Policy" {
		hints = append(hints, "the Policy names no namespace, so its templates are for default: set metadata.namespace if you apply it elsewhere")
	}
	for _, source := range planned.change.configMaps {
		hints = append(hints, fmt.Sprintf("add the ConfigMap %s/%s to the chart's readConfigMaps, and give it to check and render with -t", source.Namespace, source.Name))
	}
	for _, r := range planned.rules {
		if r.changesStoredObjects() {
			hints = append(hints, "run `undercoat drift --fix` to give the template to the objects that are stored already")
		}
		for _, e := range r.exceptions {
			hints = append(hints, fmt.Sprintf("%s is now part of the match, so edit the template when the exception ends", draft.RuleOf(e.document).Name))
		}
	}
	return hints
}
