package templates

import (
	"fmt"
	"strconv"
	"strings"
)

// Problem is something wrong with a template.
type Problem struct {
	// Template is the name, after the namespace and a slash for a BaseTemplate.
	Template string
	// File and Line are set for a template from a file.
	File string
	Line int
	// Field is a path such as spec.template.spec.containers[0].tty.
	Field   string
	Message string
	// Reason is one word in CamelCase, for a status condition.
	Reason string
	// Pending is set when the cause may simply arrive later, such as a CRD.
	Pending bool

	missing string // the name of the template that has yet to arrive
	root    string // the problem further down that this one follows from
}

const (
	reasonInvalid        = "Invalid"
	reasonMissingTarget  = "MissingTarget"
	reasonMissingParent  = "MissingParent"
	reasonParentNotReady = "ParentNotReady"
	reasonNothingBeneath = "NothingBeneath"
	reasonNameTaken      = "NameTaken"
	reasonCycle          = "Cycle"
)

func (p Problem) Error() string {
	text := fmt.Sprintf("template %q: ", p.Template)
	if p.File != "" {
		text = fmt.Sprintf("%s:%d: %s", p.File, p.Line, text)
	}
	if p.Field != "" {
		text += p.Field + ": "
	}
	return text + p.Message
}

func fieldPath(path []string) string {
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

// summarize keeps a refusal readable when a template has many problems.
func summarize(problems []Problem) string {
	const most = 3
	var texts []string
	for _, p := range problems[:min(most, len(problems))] {
		texts = append(texts, p.Error())
	}
	if len(problems) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(problems)-most))
	}
	return strings.Join(texts, "; ")
}

// UnknownTemplateError refuses an object that names a template which the catalog lacks.
type UnknownTemplateError struct {
	Name string
	// Nearest are known names that look like it.
	Nearest []string
}

func (e *UnknownTemplateError) Error() string {
	if len(e.Nearest) > 0 {
		return fmt.Sprintf("template %q does not exist: did you mean %s?", e.Name, strings.Join(e.Nearest, " or "))
	}
	return fmt.Sprintf("template %q does not exist: create it (offline, give it with -t), or take it out of the annotation", e.Name)
}

// notReadyError refuses an object that names a template with problems. Where a template beneath is
// missing, it wraps that one's UnknownTemplateError.
type notReadyError struct{ *template }

func (e notReadyError) Error() string {
	return fmt.Sprintf("template %q is not Ready: %s", e.key.name, summarize(e.problems))
}

func (e notReadyError) Unwrap() error {
	for _, problem := range e.problems {
		if problem.missing != "" {
			return &UnknownTemplateError{Name: problem.missing}
		}
	}
	return nil
}
