package mutate

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// checkSandboxParams is checkParams for a sandbox, whose two annotations also reach the templates that
// only its Pods will get. A key that none knows refuses the sandbox only where it stands beside
// templates of the sandbox's own, and is otherwise a warning.
func (p *pass) checkSandboxParams() error {
	a := p.admission
	podTemplate := a.object.At(a.podTemplateAt...)
	if paramsOf(a.object) == "" && paramsOf(podTemplate) == "" {
		return nil
	}
	hasTemplates := len(p.entriesInForce()) > 0
	if paramsOf(a.object) != "" && kube.FollowsSandboxTemplate(a.object) && !hasTemplates {
		a.result.warn("the annotation %s reaches no Pod: this %s takes its pod template from a SandboxTemplate, so put it there",
			v1alpha1.ParamsAnnotation, a.kind.Kind)
	}
	// A controller may have copied the annotations from an owner, whose templates do know the keys.
	if _, hasController := kube.ControllerOf(a.object); hasController {
		return nil
	}

	own, ownErr := a.choiceAt(paramsPath)
	inner, innerErr := a.choiceAt(a.inPodTemplate(paramsPath))
	forPods, isComplete := p.tablesOf(slices.Concat(p.namedOnPodTemplate(), a.podPolicies()))
	// The hints speak of parameters that no template at all takes.
	if tables := slices.Concat(p.allParameterTables(), forPods); isComplete && (hasTemplates || len(tables) > 0) {
		if ownErr == nil {
			ownErr = checkKeys(own, tables)
		}
		if innerErr == nil {
			innerErr = checkKeys(inner, tables)
		}
	}
	if ownErr != nil && hasTemplates {
		return ownErr
	}
	if ownErr != nil {
		a.result.warn("%v", ownErr)
	}
	if innerErr != nil {
		a.result.warn("in %s, %v", strings.Join(a.podTemplateAt, "."), innerErr)
	}
	p.warnOfDisagreement(own, inner)
	return nil
}

func (p *pass) warnOfDisagreement(own, inner generator.Choice) {
	a := p.admission
	for _, pair := range own {
		if slices.ContainsFunc(inner, func(other generator.Pair) bool { return other.Key == pair.Key && other != pair }) {
			a.result.warn("the annotation %s gives %.60q one value on the %s and another in %s: "+
				"the %[3]s's own templates take the first, and those that its Pods get the second",
				v1alpha1.ParamsAnnotation, pair.Key, a.kind.Kind, strings.Join(a.podTemplateAt, "."))
		}
	}
}

// namedOnPodTemplate returns the templates that the sandbox's Pods will name, as far as they exist.
func (p *pass) namedOnPodTemplate() []*catalog.Entry {
	a := p.admission
	// Annotations that cannot be read name nothing.
	names, _ := a.namesIn(p.result.At(a.podTemplateAt...))
	var entries []*catalog.Entry
	for _, name := range names {
		if entry := a.catalog.Lookup(a.namespace, name).For(kube.Pod); entry != nil && !a.isNamed(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// podPolicies returns the policies that may select a Pod in the object's namespace.
func (a *admission) podPolicies() []*catalog.Entry {
	policies := a.catalog.Policies("", kube.Pod).All()
	if a.namespace == "" {
		return policies
	}
	return slices.Concat(policies, a.catalog.Policies(a.namespace, kube.Pod).All())
}
