package gatekeeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/kube"
)

// whyDeclined returns nil for a mutator that a template can stand for.
func (m *mutator) whyDeclined(all []*mutator) error {
	if m.spec.Parameters.Assign.ExternalData != nil {
		return errors.New("externalData asks a provider over the network, which a template cannot do")
	}
	return cmp.Or(m.unselectable, m.whyNoPointer(), m.whyNeverRuns(), m.schemaConflict(all), m.whyNoVariable(), m.whyValueMisfits())
}

// whyNeverRuns returns an error for path tests under which Gatekeeper changes nothing, which is likely a mistake.
func (m *mutator) whyNeverRuns() error {
	if m.mustNotExist != none && (m.prunes() || slices.ContainsFunc(m.location[m.mustNotExist:], step.isGlob)) {
		return errors.New("it changes nothing, since it needs the items of a list that must not exist: correct its pathTests, or delete it")
	}
	return nil
}

// whyNoPointer returns an error for a name that a path or a partial manifest would read as something else.
func (m *mutator) whyNoPointer() error {
	for _, s := range m.location {
		isSpecial := s.name == kube.Star || s.name == "-" || s.name == "" || strings.HasPrefix(s.name, "[")
		if isSpecial || s.isKeyed() && (strings.ContainsAny(s.name, ".=") || s.value.Text() == kube.Star) {
			return errors.New("its location has a name that an override's path cannot spell")
		}
	}
	return nil
}

// whyNoVariable returns an error for an Assign that replaces a variable with one that refers to its own name.
func (m *mutator) whyNoVariable() error {
	at := m.location.afterLastItem() - 1
	if m.kind != assign || m.value == nil || at < 1 || m.location[at-1].name != "env" || !m.location[at].isKeyed() || m.mustNotExist != none && m.mustNotExist <= at {
		return nil
	}
	if kube.RefersToItself(m.location.wrap(at, m.value)) {
		return errors.New("it replaces a variable with one that refers to its own name, which an override would add after the old one instead")
	}
	return nil
}

// whyValueMisfits returns an error for a value that its field cannot hold. The check of the finished
// template would find that too, but would decline every mutator that shares the template.
func (m *mutator) whyValueMisfits() error {
	for _, s := range m.selections {
		if problems := m.location.shapeIn(s.shape()).Check(m.value, nil); len(problems) > 0 {
			field := strings.Join(append([]string{m.spec.Location}, problems[0].Path...), ".")
			return fmt.Errorf("its value does not fit a %s: %s: %s", s.target.Kind, field, problems[0].Message)
		}
	}
	return nil
}
