// Package draft is what the converters of other tools' policies have in common: the templates that
// they produce, their verdicts, and the quoting that keeps a policy's text from becoming code.
package draft

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// Outcome says what became of a rule. The values are shown to users.
type Outcome string

const (
	// Converted means that the templates do what the rule does, apart from the differences that they list.
	Converted Outcome = "converted"
	// Declined means that the rule mutates, and that no template does the same.
	Declined Outcome = "declined"
	// LeftBehind means that the rule does not mutate, and so stays with the old tool.
	LeftBehind Outcome = "left behind"
)

// Rule is one unit of another tool's configuration: a Kyverno rule, a Gatekeeper mutator or a PodDefault.
type Rule struct {
	File string
	Line int
	// Name is such as `ClusterPolicy add-labels, rule add-team`.
	Name string
	// Policy is what Kyverno's tests call the rule's policy. It is empty in the other formats.
	Policy string
}

// Conversion is what became of one rule, or of several that share their templates.
type Conversion struct {
	Rules   []Rule
	Outcome Outcome
	// Reason says why the rules were not converted, and what to do instead where something can be done.
	Reason string
	// Templates is empty unless the rules were converted.
	Templates []Template
	// Hints are steps that the user must take besides applying the templates.
	Hints []string
}

// Template is one template of the output.
type Template struct {
	// Namespace is empty for a ClusterBaseTemplate.
	Namespace, Name string
	// Differences are whole sentences on how the template differs from its rules. They become comments.
	Differences []string
	Spec        v1alpha1.TemplateSpec
}

// AddDifference states a difference, unless the template has it already.
func (t *Template) AddDifference(difference string) {
	if !slices.Contains(t.Differences, difference) {
		// Copies of one template may share the slice.
		t.Differences = append(slices.Clip(t.Differences), difference)
	}
}

// Decline returns the conversion of a rule that no template can stand for.
func Decline(rule Rule, reason error) Conversion {
	return Conversion{Rules: []Rule{rule}, Outcome: Declined, Reason: reason.Error()}
}

// Malformed returns the error for a field that the policy's own tool would not accept. The path
// holds keys and decimal indexes.
func Malformed(document *manifest.Document, path []string, format string, args ...any) error {
	return &manifest.Error{File: document.File, Line: document.LineOf(path...), Message: fmt.Sprintf(format, args...)}
}
