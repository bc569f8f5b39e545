package gatekeeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
)

// groupByOrder puts mutators that interfere, also through others, into one group. The groups keep the order given.
// Both tools repeat until nothing changes, so between groups the order makes no difference.
func groupByOrder(mutators []*mutator) [][]*mutator {
	var groups [][]*mutator
	isGrouped := map[*mutator]bool{}
	for _, first := range mutators {
		if isGrouped[first] {
			continue
		}
		isGrouped[first] = true
		members := []int{slices.Index(mutators, first)}
		for next := 0; next < len(members); next++ {
			for at, other := range mutators {
				if !isGrouped[other] && mutators[members[next]].interferesWith(other) {
					isGrouped[other], members = true, append(members, at)
				}
			}
		}
		var group []*mutator
		for _, at := range slices.Sorted(slices.Values(members)) {
			group = append(group, mutators[at])
		}
		groups = append(groups, group)
	}
	return groups
}

// interferesWith reports whether the result can depend on which of two mutators runs first.
func (m *mutator) interferesWith(other *mutator) bool {
	if !m.reach().overlaps(other.reach()) || !m.sharesKindWith(other) {
		return false
	}
	inNamespaces := !slices.ContainsFunc(m.selections, func(s selection) bool { return !s.isNamespaced() })
	return !m.spec.Match.excludes(other.spec.Match, inNamespaces)
}

// reach returns the part of an object that the mutator writes or needs to be absent. An item that it
// can append to a list whose order has a meaning makes that the whole list.
func (m *mutator) reach() location {
	reach := m.path()
	for i, s := range reach {
		if !s.isKeyed() || i <= m.mustExist {
			continue
		}
		list := reach[i-1].name
		if list == "initContainers" && i == len(reach)-1 || list == "env" && m.value != nil && strings.Contains(m.value.String(), "$(") {
			return reach[:i]
		}
	}
	return reach
}

func (m *mutator) sharesKindWith(other *mutator) bool {
	return slices.ContainsFunc(m.selections, func(s selection) bool {
		return slices.ContainsFunc(other.selections, func(o selection) bool { return s.target == o.target })
	})
}

// excludes reports whether two matches plainly have no object in common, as when they want two values of one
// label. Their lists of namespaces count only for kinds that are in namespaces.
func (m match) excludes(other match, inNamespaces bool) bool {
	hasWildcard := func(name string) bool { return strings.Contains(name, "*") }
	isShared := func(name string) bool { return slices.Contains(other.Namespaces, name) }
	if len(m.Namespaces) > 0 && len(other.Namespaces) > 0 && !slices.ContainsFunc(m.Namespaces, isShared) &&
		!slices.ContainsFunc(slices.Concat(m.Namespaces, other.Namespaces), hasWildcard) && inNamespaces {
		return true
	}
	for key, value := range cmp.Or(m.LabelSelector, &metav1.LabelSelector{}).MatchLabels {
		if wanted, has := cmp.Or(other.LabelSelector, &metav1.LabelSelector{}).MatchLabels[key]; has && wanted != value {
			return true
		}
	}
	return false
}

// runAfter makes the overrides of each of the later templates run after those of all the earlier ones.
func runAfter(later, earlier []draft.Template) {
	for i := range later {
		for _, other := range earlier {
			later[i].RunAfter(other)
		}
	}
}

// compareOrder sorts mutators as Gatekeeper runs them.
func compareOrder(a, b *mutator) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}

// noteEffectsOf states where what other mutators do has another effect on this one than it has in Gatekeeper.
func (m *mutator) noteEffectsOf(all []*mutator) {
	hasRival := slices.ContainsFunc(all, func(other *mutator) bool { return other != m && m.interferesWith(other) })
	for _, other := range all {
		if other.prunes() && m.mustNotExist == len(other.location)-1 && m.interferesWith(other) {
			m.differences = append(m.differences, "A list that "+other.rule.Name+" empties counts as absent, and so gets the value.")
		}
		if other == m || other.kind != assignMetadata || other.location[1].name != "labels" || !m.sharesKindWith(other) {
			continue
		}
		// Gatekeeper tests each match in its turn. Undercoat tests all on the object as it arrives, and then on the result.
		key, isEarlier := other.location[2].name, compareOrder(other, m) < 0
		wants, rejects := m.spec.Match.asksFor(key)
		if rejects && isEarlier {
			m.differences = append(m.differences, fmt.Sprintf("The label %s no longer keeps this off an object when it comes from %s.", key, other.rule.Name))
		}
		if wants && !isEarlier && hasRival {
			m.differences = append(m.differences, fmt.Sprintf("Where the label %s comes from %s, Gatekeeper first ran this after all other mutators. Now it keeps its turn.", key, other.rule.Name))
		}
	}
}

// asksFor reports whether adding a label can make the match select an object, and whether it can end that.
func (m match) asksFor(key string) (wants, rejects bool) {
	if m.LabelSelector == nil {
		return false, false
	}
	_, wants = m.LabelSelector.MatchLabels[key]
	for _, term := range m.LabelSelector.MatchExpressions {
		if term.Key == key {
			isNegative := term.Operator == metav1.LabelSelectorOpDoesNotExist || term.Operator == metav1.LabelSelectorOpNotIn
			wants, rejects = wants || !isNegative, rejects || isNegative
		}
	}
	return wants, rejects
}

// schemaConflict returns an error if another mutator gives a list on the way another key, or takes it for
// a map or a set. Gatekeeper then runs neither, so a template would start to change objects.
func (m *mutator) schemaConflict(all []*mutator) error {
	for _, other := range all {
		if m.sharesKindWith(other) && (m.contradicts(other) || other.contradicts(m)) {
			return fmt.Errorf("its location and that of %s disagree on a list or its key, so Gatekeeper runs neither: import the one that you want without the other", other.rule.Name)
		}
	}
	return nil
}

func (m *mutator) contradicts(other *mutator) bool {
	for i, s := range m.location {
		if i == len(other.location) {
			return other.kind == modifySet || other.kind == assignImage
		}
		if o := other.location[i]; s.isItem != o.isItem || s.name != o.name {
			return s.isItem || o.isItem
		}
	}
	return false
}
