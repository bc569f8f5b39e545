// Package gatekeeper converts Gatekeeper's mutators: Assign, AssignMetadata, AssignImage and ModifySet.
//
// A document is read into a mutator (read.go), whose applyTo and match give one selection for each kind
// (select.go). What the mutator does to that kind becomes a partial manifest where the merge does the same
// (partial.go), and operations elsewhere (patch.go). Mutators whose order matters keep it (order.go).
package gatekeeper

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const mutationsGroup = "mutations.gatekeeper.sh"

// Reads reports whether objects of a kind belong to this format. A mutator does even in a misspelt group,
// so that it is reported and not skipped.
func Reads(kind runtimeschema.GroupKind) bool {
	return strings.HasSuffix(kind.Group, ".gatekeeper.sh") || slices.Contains(mutatorKinds, kind.Kind)
}

// Convert converts the mutators among the documents, and leaves the other kinds behind.
func Convert(documents []*manifest.Document) ([]draft.Conversion, error) {
	mutators, conversions, err := readAll(documents)
	slices.SortStableFunc(mutators, compareOrder)
	var convertible []*mutator
	for _, m := range mutators {
		if m.spec.Match.Source == "Generated" {
			conversions = append(conversions, leftBehind(m.rule, "with source Generated it changes no real object, only those that Gatekeeper expands for validation"))
		} else if reason := m.whyDeclined(mutators); reason != nil {
			conversions = append(conversions, draft.Decline(m.rule, reason))
		} else {
			convertible = append(convertible, m)
		}
	}
	for _, m := range convertible {
		m.noteEffectsOf(convertible)
	}
	for _, group := range groupByOrder(convertible) {
		conversions = append(conversions, convertGroup(group)...)
	}
	return conversions, err
}

func leftBehind(rule draft.Rule, reason string) draft.Conversion {
	return draft.Conversion{Rules: []draft.Rule{rule}, Outcome: draft.LeftBehind, Reason: reason}
}

// convertGroup converts mutators whose order matters, or a single one. Those that select the same objects
// share a template, whose overrides run in the order written.
func convertGroup(group []*mutator) []draft.Conversion {
	isOrdered := len(group) > 1
	selectsOthers := func(m *mutator) bool { return !reflect.DeepEqual(m.selections, group[0].selections) }
	if !slices.ContainsFunc(group, selectsOthers) {
		return []draft.Conversion{convert(group, isOrdered)}
	}
	conversions := make([]draft.Conversion, len(group))
	for i, m := range group {
		conversions[i] = convert([]*mutator{m}, isOrdered)
		for j, earlier := range group[:i] {
			if earlier.interferesWith(m) {
				runAfter(conversions[i].Templates, conversions[j].Templates)
			}
		}
	}
	return conversions
}

// convert converts mutators that have the same selections. Kinds that need the same template share it.
func convert(mutators []*mutator, isOrdered bool) draft.Conversion {
	conversion := draft.Conversion{Outcome: draft.Converted}
	isComputed := slices.ContainsFunc(mutators, (*mutator).isComputed)
	for _, m := range mutators {
		conversion.Rules = append(conversion.Rules, m.rule)
		if slices.Contains(m.spec.Match.Namespaces, "kube-system") {
			conversion.Hints = append(conversion.Hints, "no match applies in kube-system until you take it out of the chart's excludeNamespaces")
		}
	}
	var targets [][]v1alpha1.Target
	for _, s := range mutators[0].selections {
		template := draft.Template{Spec: v1alpha1.TemplateSpec{Match: s.match.DeepCopy(), OnUpdate: s.onUpdate, GoTemplate: isComputed}}
		for _, m := range mutators {
			w := writer{mutator: m, selection: s, shape: s.shape(), template: &template, isOrdered: isOrdered}
			w.write()
		}
		// A custom kind gets a template of its own, so that a CRD which the cluster lacks holds up no other kind.
		at, isShared := none, s.shape().IsBuiltin()
		for i, other := range conversion.Templates {
			if isShared && schema.Builtin(targets[i][0].Group, targets[i][0].Kind) != nil && reflect.DeepEqual(other, template) {
				at = i
			}
		}
		if at == none {
			at = len(targets)
			conversion.Templates, targets = append(conversion.Templates, template), append(targets, nil)
		}
		targets[at] = append(targets[at], s.target)
	}
	for i := range conversion.Templates {
		template := &conversion.Templates[i]
		template.Name = strings.ToLower(mutators[0].name)
		if i > 0 {
			template.Name += "-" + strconv.Itoa(i+1)
		}
		if len(targets[i]) > 1 {
			template.Spec.Targets = targets[i]
		} else if targets[i][0] != (v1alpha1.Target{Kind: "Pod"}) {
			template.Spec.Target = &targets[i][0]
		}
	}
	return conversion
}
