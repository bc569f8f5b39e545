package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Problem is something wrong with a template, and where it was written. Every later stage reports
// its findings as these.
type Problem struct {
	// Template is the template's Key as text.
	Template string
	File     string
	Line     int
	// Field is a path such as spec.template.spec.containers[0].tty.
	Field   string
	Message string
	Reason  Reason
	// Pending is set when the problem may go away without a change to this template.
	Pending bool

	// MissingTemplate names a template whose arrival would fix the problem.
	MissingTemplate string
	// RootCause is the text of the problem further down that this one follows from.
	RootCause string
	// Cause is set where a schema check says what sort of fault it found.
	Cause schema.Cause
}

// Reason is one word in CamelCase, for a template's Ready condition.
type Reason string

// The reasons why a template is not Ready.
const (
	Invalid        Reason = "Invalid"
	MissingTarget  Reason = "MissingTarget"
	MissingParent  Reason = "MissingParent"
	ParentNotReady Reason = "ParentNotReady"
	NothingBeneath Reason = "NothingBeneath"
	NameTaken      Reason = "NameTaken"
	Cycle          Reason = "Cycle"
	OverBudget     Reason = "OverBudget"

	MissingConfigMap  Reason = "MissingConfigMap"
	UnlistedConfigMap Reason = "UnlistedConfigMap"
)

// FieldDropped is the reason of a warning that the API server would not keep a field.
const FieldDropped Reason = "FieldDropped"

// Error gives one line. A template's keys and values are anybody's text, and this goes into its status and events.
func (p Problem) Error() string {
	text := fmt.Sprintf("template %q: ", p.Template)
	if p.File != "" {
		text = fmt.Sprintf("%s:%d: %s", p.File, p.Line, text)
	}
	if p.Field != "" {
		text += p.Field + ": "
	}
	return printable.Line(text + p.Message)
}

// These bound what a template's problems take, since each can repeat a long key or value of the template.
const (
	// MaxProblems is how many problems of one template are reported.
	MaxProblems                  = 100
	longestField, longestMessage = 1 << 10, 4 << 10
)

// Problem returns an Invalid problem at a path of the template resource.
func (d *Definition) Problem(path []string, format string, args ...any) Problem {
	return Problem{
		Template: d.Key.String(),
		File:     d.File,
		Line:     d.LineOf(path...),
		Field:    excerpt.Of(FieldPath(d.pathInDocument(path)), longestField),
		Message:  excerpt.Of(fmt.Sprintf(format, args...), longestMessage),
		Reason:   Invalid,
	}
}

// ProblemsUnder locates the findings of a check whose paths start at prefix. It returns one more
// than MaxProblems at most.
func (d *Definition) ProblemsUnder(prefix []string, found []schema.Problem) []Problem {
	var problems []Problem
	for _, finding := range found[:min(len(found), MaxProblems+1)] {
		problem := d.Problem(slices.Concat(prefix, finding.Path), "%s", finding.Message)
		problem.Cause = finding.Cause
		problems = append(problems, problem)
	}
	return problems
}

// FieldPath spells a path for people, as in spec.containers[0].tty.
func FieldPath(path []string) string {
	var text strings.Builder
	for i, key := range path {
		if _, err := strconv.Atoi(key); err == nil || strings.ContainsAny(key, "./") {
			text.WriteString("[" + key + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(key)
	}
	return text.String()
}

// Summarize names the first few problems, so that a refusal stays readable when there are many.
func Summarize[P error](problems []P) string {
	const most = 3
	var texts []string
	for _, problem := range problems[:min(most, len(problems))] {
		texts = append(texts, problem.Error())
	}
	if len(problems) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(problems)-most))
	}
	return strings.Join(texts, "; ")
}
