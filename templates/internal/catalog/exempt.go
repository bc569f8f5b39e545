package catalog

import (
	"slices"

	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// maxExempt bounds the names that each part of each entry holds for skipContainersInParents.
const maxExempt = 32

// exemptFrom returns a parent's parts as the entry reaches them. It reports false if that is over the limit.
func (e *Entry) exemptFrom(parts []Part) ([]Part, bool) {
	t := e.Template
	if !t.SkipContainersInParents || len(t.SkipContainers) == 0 {
		return parts, true
	}
	if len(t.SkipContainers) > maxExempt {
		return nil, false
	}
	parts = slices.Clone(parts)
	for i, part := range parts {
		exempt := t.SkipContainers
		if len(part.Exempt) > 0 {
			exempt = slices.Concat(part.Exempt, exempt)
			slices.Sort(exempt)
			exempt = slices.Compact(exempt)
		}
		if len(exempt) > maxExempt {
			return nil, false
		}
		parts[i].Exempt = exempt
	}
	return parts, true
}

func (e *Entry) rejectExemptions() {
	e.reject(source.Invalid, []string{"spec", "skipContainers"},
		"is over the limit of %d containers that skipContainersInParents may exempt, those of the parents included: list fewer", maxExempt)
}

// ExemptInBoth returns the containers that stay exempt from a template which is reached in two ways.
func ExemptInBoth(a, b []string) []string {
	isOnlyInA := func(name string) bool { return !slices.Contains(b, name) }
	if !slices.ContainsFunc(a, isOnlyInA) {
		return a
	}
	return slices.DeleteFunc(slices.Clone(a), isOnlyInA)
}

func (p Part) hasExemptions() bool { return len(p.Exempt) > 0 }
