package kube

import (
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// MaxTargets is how many kinds one template may target. It is compiled once for each.
const MaxTargets = 32

// TargetsOf returns the kinds that a template is for, in the order that they were written. The spec
// may be nil or invalid, and there is still at least one kind, none twice, and at most [MaxTargets].
func TargetsOf(spec *v1alpha1.TemplateSpec) []runtimeschema.GroupKind {
	switch {
	case spec == nil || spec.Target == nil && len(spec.Targets) == 0:
		return []runtimeschema.GroupKind{Pod}
	case len(spec.Targets) == 0:
		return []runtimeschema.GroupKind{runtimeschema.GroupKind(*spec.Target)}
	}
	var kinds []runtimeschema.GroupKind
	for _, target := range spec.Targets[:min(len(spec.Targets), MaxTargets)] {
		if kind := runtimeschema.GroupKind(target); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
