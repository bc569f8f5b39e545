// Package v1alpha1 holds Undercoat's two kinds, ClusterBaseTemplate and BaseTemplate.
//
// +kubebuilder:object:generate=true
// +groupName=undercoat.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of both kinds.
var GroupVersion = schema.GroupVersion{Group: "undercoat.dev", Version: "v1alpha1"}

// AddToScheme registers both kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ClusterBaseTemplate{}, &ClusterBaseTemplateList{}, &BaseTemplate{}, &BaseTemplateList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

const (
	// TemplateAnnotation names the templates that an object uses, separated by commas. Later ones win.
	TemplateAnnotation = "undercoat.dev/template"
	// ParamsAnnotation picks a parameter set, as in "size=large, tier=gold".
	ParamsAnnotation = "undercoat.dev/params"
	// KeepAnnotation lists field names or JSON pointers whose values count as the author's, even
	// where they equal the API server's default.
	KeepAnnotation = "undercoat.dev/keep"
	// AppliedAnnotation is written by Undercoat: name@revision for each template applied.
	AppliedAnnotation = "undercoat.dev/applied"
	// OverriddenAnnotation is written by Undercoat: a short hash of each value that an override
	// replaced in a field that can never change, so that the same manifest is recognised later.
	OverriddenAnnotation = "undercoat.dev/overridden"
	// StampAnnotation is written by Undercoat on a sandbox's pod template: name@revision for each
	// template that went into it. Controllers copy it to what they make of that pod template.
	StampAnnotation = "undercoat.dev/stamp"
	// InheritedAnnotation is written by Undercoat: the first items of AppliedAnnotation, which the
	// object took from its stamp when it was created. They take no part in its updates.
	InheritedAnnotation = "undercoat.dev/inherited"
	// SandboxParamsAnnotation is written by Undercoat on a sandbox's pod template: a copy of the
	// sandbox's ParamsAnnotation, for the templates that its Pods get.
	SandboxParamsAnnotation = "undercoat.dev/sandbox-params"
)

// PartialRevision takes the place of the revision in AppliedAnnotation where an object has only a
// part of a template, such as the labels of one that was named on a stored Pod.
const PartialRevision = "partial"

// OffAnnotation makes Undercoat keep the MutatingWebhookConfiguration that has it empty.
const OffAnnotation = "undercoat.dev/off"

// ParamsLabel marks the ConfigMaps in Undercoat's namespace that hold parameter sets.
const ParamsLabel = "undercoat.dev/params"

// ConditionReady is true while a template can be used.
const ConditionReady = "Ready"

// ConditionWarning is there, and true, while a part of a template cannot do what it seems to. It
// does not stop the template from being Ready.
const ConditionWarning = "Warning"
