package mutate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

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

// NotReadyError refuses an object that names a template with problems.
type NotReadyError struct {
	Name     string
	Problems []source.Problem
}

func (e *NotReadyError) Error() string {
	return fmt.Sprintf("template %q is not Ready: %s", e.Name, source.Summarize(e.Problems))
}

var errNotConverged = errors.New("did not converge")

// failure is an error that certain templates are responsible for. It ends a pass, and the object is
// refused unless a policy that includes one of them can be skipped.
type failure struct {
	cause error
	// template is the one that the message names first. It is nil if the cause names them itself.
	template    *compile.Template
	responsible []*compile.Template
	// others are the failures that the same step of the pass found after this one.
	others []*failure
}

// addFailure returns the first error of a step, which takes the next along if both are failures.
func addFailure(first, next error) error {
	if first == nil {
		return next
	}
	failed, isFailure := errors.AsType[*failure](first)
	if other, ok := errors.AsType[*failure](next); ok && isFailure {
		failed.others = append(failed.others, other)
	}
	return first
}

func (f *failure) withOthers() []*failure { return append([]*failure{f}, f.others...) }

// isOverBudget reports whether a pass ran into a limit that all of its templates share.
func isOverBudget(err error) bool {
	return compute.IsFinal(err) || errors.Is(err, jsontree.ErrTooLarge) || errors.Is(err, ErrTenantBudget) || errors.Is(err, errWhereBudget)
}

func failureOf(template *compile.Template, cause error) *failure {
	return &failure{cause: cause, template: template, responsible: []*compile.Template{template}}
}

func (f *failure) Error() string {
	if f.template == nil {
		return f.cause.Error()
	}
	return fmt.Sprintf("template %q: %v", f.template.Key, f.cause)
}

func (f *failure) Unwrap() error { return f.cause }

// seenFrom returns the error for a message that has already named this policy.
func (f *failure) seenFrom(policy *catalog.Entry) error {
	if f.template != nil && f.template.Key == policy.Key {
		return f.cause
	}
	return f
}

// overBudget is the failure of a template that has run into a limit. All templates share the budget,
// so tenants' templates share the responsibility when a cluster's runs out. If earlier passes have
// used some of it, no template is responsible, and none is skipped.
func (p *pass) overBudget(template *compile.Template, cause error) error {
	if p.hasReducedBudget {
		return &failure{cause: cause, template: template}
	}
	failed := failureOf(template, cause)
	if !template.Key.IsTenant() {
		for _, s := range slices.Concat(p.plan.merges, p.plan.overrides) {
			if s.template.Key.IsTenant() {
				failed.responsible = append(failed.responsible, s.template)
			}
		}
	}
	return failed
}

// notConverged is the failure of the templates whose values differ between two results.
func (plan *plan) notConverged(before, after *jsontree.Node) error {
	const mostPaths = 5
	var paths, names []string
	var responsible []*compile.Template
	for _, op := range jsontree.Diff(before, after) {
		paths = append(paths, op.Path)
		if template := plan.templateOf(op.Value.Origin()); template != nil && !slices.Contains(responsible, template) {
			responsible = append(responsible, template)
			names = append(names, fmt.Sprintf("%q", template.Key))
		}
	}
	who := "the templates"
	if len(names) > 0 {
		who = "template " + strings.Join(names, " and ")
	}
	cause := fmt.Errorf("%s %w: another pass would change %s; make each value one that stays once it is set",
		who, errNotConverged, strings.Join(paths[:min(mostPaths, len(paths))], ", "))
	return &failure{cause: cause, responsible: responsible}
}
