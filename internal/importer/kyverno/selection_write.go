package kyverno

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
)

// maxNamespaceTests bounds the tests of namespace labels inside alternatives, since each can double the templates.
const maxNamespaceTests = 6

// nameInCEL is what Kyverno holds names against.
const nameInCEL = `object.metadata.?name.orValue(object.metadata.?generateName.orValue(""))`

func (s selection) readsNamespaceLabels() bool {
	_, found := s.find(namespaceLabelForm)
	return found
}

// nestedNamespaceTests returns the tests of namespace labels that no namespaceSelector can hold as they stand.
func (s selection) nestedNamespaceTests() []selection {
	_, nested := s.filter(func(part selection) bool { return !part.isCompound() })
	return slices.DeleteFunc(nested.tests(), func(test selection) bool { return test.form != namespaceLabelForm })
}

// cases splits a selection into some that share no object, and that test the namespace's labels only in their
// conjuncts. CEL cannot see those labels, so each case needs a template with its own namespaceSelector.
func (s selection) cases() []selection {
	if s.equals(never) {
		return nil
	}
	nested := s.nestedNamespaceTests()
	if len(nested) == 0 {
		return []selection{s}
	}
	holds, fails := nested[0], not(nested[0])
	return slices.Concat(allOf(holds, s.assuming(holds)).cases(), allOf(fails, s.assuming(fails)).cases())
}

// match writes one of a selection's cases.
func (s selection) match() *v1alpha1.Match {
	match := &v1alpha1.Match{}
	for _, part := range s.conjuncts() {
		switch {
		case part.form == labelForm:
			match.ObjectSelector = part.addTo(match.ObjectSelector)
		case part.form == namespaceLabelForm:
			match.NamespaceSelector = part.addTo(match.NamespaceSelector)
		case part.form == nameForm && part.fitsInto(match.Names):
			match.Names = append(match.Names, part.entries()...)
		case part.form == namespaceForm && part.fitsInto(match.Namespaces):
			match.Namespaces = append(match.Namespaces, part.entries()...)
		default:
			match.Conditions = append(match.Conditions, v1alpha1.Condition{Name: part.conditionName(match.Conditions), Expression: part.cel()})
		}
	}
	return match
}

// fitsInto reports whether a test's globs can join a list of names or namespaces. Such a list is one set of
// alternatives, less its exclusions.
func (s selection) fitsInto(list []string) bool {
	isExclusion := func(glob string) bool { return strings.HasPrefix(glob, "!") }
	hasAlternatives := slices.ContainsFunc(list, func(glob string) bool { return !isExclusion(glob) })
	// Kyverno takes these signs as they are, and a template's globs do not.
	readsOtherwise := func(glob string) bool { return glob == "" || isExclusion(glob) || strings.ContainsAny(glob, `[]{}\/`) }
	return !slices.ContainsFunc(s.values, readsOtherwise) && (s.negated || !hasAlternatives)
}

func (s selection) entries() []string {
	if s.negated {
		return mapped(s.values, func(glob string) string { return "!" + glob })
	}
	return s.values
}

func (s selection) addTo(selector *metav1.LabelSelector) *metav1.LabelSelector {
	selector = cmp.Or(selector, &metav1.LabelSelector{})
	if _, taken := selector.MatchLabels[s.key]; len(s.values) == 1 && !s.negated && !taken {
		return metav1.AddLabelToSelector(selector, s.key, s.values[0])
	}
	operator := metav1.LabelSelectorOpIn
	switch {
	case len(s.values) == 0 && s.negated:
		operator = metav1.LabelSelectorOpDoesNotExist
	case len(s.values) == 0:
		operator = metav1.LabelSelectorOpExists
	case s.negated:
		operator = metav1.LabelSelectorOpNotIn
	}
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: s.key, Operator: operator, Values: s.values})
	return selector
}

func (s selection) conditionName(taken []v1alpha1.Condition) string {
	wanted := "match"
	if s.form == expressionForm {
		wanted = s.key
	}
	if s.form == expressionForm && s.negated {
		wanted = "not-" + wanted
	}
	name := wanted
	for number := 2; slices.ContainsFunc(taken, func(c v1alpha1.Condition) bool { return c.Name == name }); number++ {
		name = fmt.Sprintf("%s-%d", wanted, number)
	}
	return name
}

// cel writes a selection that reads no labels of the namespace.
func (s selection) cel() string {
	if s.negated {
		return "!" + inParentheses(not(s).cel())
	}
	switch s.form {
	case allForm:
		return cmp.Or(strings.Join(mapped(s.parts, selection.operandInCEL), " && "), "true")
	case anyForm:
		return cmp.Or(strings.Join(mapped(s.parts, selection.operandInCEL), " || "), "false")
	case nameForm:
		return globsInCEL(nameInCEL, s.values...)
	case namespaceForm:
		return globsInCEL("request.namespace", s.values...)
	case labelForm:
		return entryInCEL("labels", s.key, s.values...)
	}
	return s.text
}

func (s selection) operandInCEL() string {
	if s.negated || !s.isCompound() && s.form != expressionForm {
		return s.cel()
	}
	return inParentheses(s.cel())
}

func inParentheses(cel string) string {
	// A condition that the user wrote may end in a comment.
	if strings.Contains(cel[strings.LastIndex(cel, "\n")+1:], "//") {
		cel += "\n"
	}
	return "(" + cel + ")"
}

// entryInCEL returns the test that the object has a label or an annotation. The key and the values are globs, and
// without values any will do.
func entryInCEL(field, key string, values ...string) string {
	anyValue := len(values) == 0 || slices.Contains(values, "*")
	if hasWildcard(key) {
		test := globsInCEL("key", key)
		if !anyValue {
			test += " && " + globsInCEL("object.metadata."+field+"[key]", values...)
		}
		return fmt.Sprintf("object.metadata.?%s.orValue({}).exists(key, %s)", field, test)
	}
	entry := fmt.Sprintf("object.metadata.?%s[?%s]", field, draft.Quote(key))
	if anyValue {
		return entry + ".hasValue()"
	}
	test := globsInCEL(entry+`.orValue("")`, values...)
	if matchesAny(values, "") {
		return entry + ".hasValue() && " + test
	}
	return test
}
