package templates

import (
	"errors"
	"fmt"

	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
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

	missingTemplate string
}

// FieldDropped is the Reason of a warning that a field is left out because the API server would not keep it.
const FieldDropped = string(source.FieldDropped)

// MissingTarget is the Reason for a kind that no CRD defines. It is only a warning if the template has
// another kind that exists.
const MissingTarget = string(source.MissingTarget)

// MissingConfigMap is the Reason of a problem that the contents lack a ConfigMap which a generator names.
const MissingConfigMap = string(source.MissingConfigMap)

// UnlistedConfigMap is the Reason of a problem that a generator names a ConfigMap outside [Options.ReadConfigMaps].
const UnlistedConfigMap = string(source.UnlistedConfigMap)

func problemOf(p source.Problem) Problem {
	return Problem{
		Template: p.Template, File: p.File, Line: p.Line, Field: p.Field, Message: p.Message,
		Reason: string(p.Reason), Pending: p.Pending, missingTemplate: p.MissingTemplate,
	}
}

func (p Problem) Error() string {
	return source.Problem{Template: p.Template, File: p.File, Line: p.Line, Field: p.Field, Message: p.Message}.Error()
}

// ErrTenantBudget is in the refusal of an object for which its namespace's BaseTemplates take too much work.
var ErrTenantBudget = mutate.ErrTenantBudget

// UnknownTemplateError refuses an object that names a template which the catalog lacks.
type UnknownTemplateError struct {
	Name string
	// Nearest are known names that look like it.
	Nearest []string
}

func (e *UnknownTemplateError) Error() string { return (*mutate.UnknownTemplateError)(e).Error() }

// NotReadyError refuses an object that names a template with problems. Its message names the first three.
type NotReadyError struct {
	Name     string
	Problems []Problem
}

func (e *NotReadyError) Error() string {
	return fmt.Sprintf("template %q is not Ready: %s", e.Name, source.Summarize(e.Problems))
}

// Unwrap returns an [UnknownTemplateError] if a template beneath this one is missing.
func (e *NotReadyError) Unwrap() error {
	for _, problem := range e.Problems {
		if problem.missingTemplate != "" {
			return &UnknownTemplateError{Name: problem.missingTemplate}
		}
	}
	return nil
}

// publicError gives a refusal the type that programs can look for.
func publicError(err error) error {
	if unknown, ok := errors.AsType[*mutate.UnknownTemplateError](err); ok {
		return (*UnknownTemplateError)(unknown)
	}
	if notReady, ok := errors.AsType[*mutate.NotReadyError](err); ok {
		return &NotReadyError{Name: notReady.Name, Problems: convertAll(notReady.Problems, problemOf)}
	}
	return err
}
