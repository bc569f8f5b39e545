package registration

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/glob"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// This file registers match.names and match.namespaces. They join the object selector as requirements
// with keys of their own, so policies that differ only in their globs share a term, and none needs a
// further entry.

const (
	// No label can have these keys. Their values are globs.
	nameKey      = "$name"
	namespaceKey = "$namespace"

	// maxGlobBytes is where the included globs of a requirement go on in a further term.
	maxGlobBytes = 6000
)

// chosenName is [kube.ChosenName] in CEL. It cannot fail.
var chosenName = fmt.Sprintf(`%[1]s == "" || size(%[1]s) > %[3]d && size(%[1]s) <= %[3]d + %[4]d`+
	` && size(%[1]s) - %[3]d == (size(%[2]s) < %[4]d ? size(%[2]s) : %[4]d)`+
	` && %[2]s.startsWith(%[1]s.substring(0, size(%[1]s) - %[3]d)) && %[1]s.matches("[%[5]s]{%[3]d}$") ? %[2]s : %[1]s`,
	`object.metadata.?name.orValue("")`, `object.metadata.?generateName.orValue("")`,
	kube.RandomNameLength, kube.LongestNamePrefix, kube.RandomNameCharacters)

// withName gives a test the variable "name". The cost of a regular expression grows with the name, so
// one that is too long counts as selected.
func withName(test string) string {
	return fmt.Sprintf("[%s].exists(name, size(name) > %d || %s)", chosenName, glob.MaxNameLength, test)
}

// globs returns the requirements for the policy's names and namespaces.
func (p Policy) globs() selector {
	keyOfNamespaces := namespaceKey
	if p.Kind == namespaceKind {
		keyOfNamespaces = nameKey
	}
	return slices.Concat(globRequirements(nameKey, p.Match.Names), globRequirements(keyOfNamespaces, p.Match.Namespaces))
}

func globRequirements(key string, entries []string) (requirements selector) {
	list := glob.NewList(entries)
	if len(list.Included) > 0 {
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: sortedSet(list.Included)})
	}
	if len(list.Excluded) > 0 {
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: sortedSet(list.Excluded)})
	}
	return requirements
}

func hasGlobs(requirement metav1.LabelSelectorRequirement) bool {
	return requirement.Key == nameKey || requirement.Key == namespaceKey
}

// splitGlobs returns selectors that together select the same, each with globs that fit in a term.
func splitGlobs(s selector) []selector {
	for i, requirement := range s {
		if !hasGlobs(requirement) || isNegative(requirement) || len(strings.Join(requirement.Values, "")) <= maxGlobBytes {
			continue
		}
		first, second, half := slices.Clone(s), slices.Clone(s), len(requirement.Values)/2
		first[i].Values, second[i].Values = requirement.Values[:half], requirement.Values[half:]
		return append(splitGlobs(first), splitGlobs(second)...)
	}
	return []selector{s}
}

// globExpression is the CEL for one requirement with globs. That for names must go through withName.
func globExpression(requirement metav1.LabelSelectorRequirement) string {
	value := "name"
	if requirement.Key == namespaceKey {
		value = "request.namespace"
	}
	test := isIn(value, slices.DeleteFunc(slices.Clone(requirement.Values), func(text string) bool { return !glob.IsExact(text) }))
	if others := slices.DeleteFunc(slices.Clone(requirement.Values), glob.IsExact); len(others) > 0 {
		test = or(test, fmt.Sprintf("%s.matches(%q)", value, glob.Regexp(others)))
	}
	if isNegative(requirement) {
		test = not(test)
	}
	if requirement.Key == namespaceKey {
		// The request for an object outside namespaces has no such key.
		return or("!has(request.namespace)", test)
	}
	return test
}
