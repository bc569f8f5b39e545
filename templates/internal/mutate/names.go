package mutate

import (
	"fmt"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/glob"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// This file holds an object against match.names and match.namespaces. No template can change either
// name, so the answer is the same in every round.

func (a *admission) selectedNames() catalog.Names {
	names := catalog.Names{Object: kube.ChosenName(a.object), Namespace: a.namespace, HasNamespace: a.hasNamespace()}
	if a.isNamespace() {
		names.Namespace = names.Object
	}
	return names
}

// isSelectedByName is for one policy. Selection asks the index, which answers for all at once.
func (a *admission) isSelectedByName(policy *catalog.Entry) bool {
	names := a.selectedNames()
	return policy.Match.Names.Selects(names.Object) && (!names.HasNamespace || policy.Match.NamespaceNames.Selects(names.Namespace))
}

func (a *admission) describeUnmetNames(policy *catalog.Entry) (reasons []string) {
	names, whose := a.selectedNames(), "the object's name"
	if names.Object != a.object.At("metadata", "name").Text() {
		whose = "the object's generateName"
	}
	if !policy.Match.Names.Selects(names.Object) {
		reasons = append(reasons, describeUnmetGlobs("names", policy.Match.Names, whose, names.Object))
	}
	if !a.isNamespace() {
		whose = "the namespace"
	}
	if names.HasNamespace && !policy.Match.NamespaceNames.Selects(names.Namespace) {
		reasons = append(reasons, describeUnmetGlobs("namespaces", policy.Match.NamespaceNames, whose, names.Namespace))
	}
	return reasons
}

func describeUnmetGlobs(field string, list glob.List, whose, name string) string {
	const mostShown = 5
	shownName := excerpt.Of(name, glob.MaxLength)
	if excluding := glob.FirstMatch(list.Excluded, name); excluding != "" {
		return fmt.Sprintf("%s excludes %q, and %s is %q", field, excluding, whose, shownName)
	}
	wanted := fmt.Sprintf("%q", list.Included[:min(len(list.Included), mostShown)])
	if more := len(list.Included) - mostShown; more > 0 {
		wanted += fmt.Sprintf(" or %d more", more)
	}
	return fmt.Sprintf("%s wants one of %s, and %s is %q", field, wanted, whose, shownName)
}
