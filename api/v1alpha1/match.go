package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Match selects objects of a template's target kind. All of its parts must hold.
type Match struct {
	// Names selects by the object's name, with globs such as web-* and db-[0-9]. An entry that starts with ! excludes.
	// An object that has only a generateName is matched by that prefix.
	// +listType=atomic
	// +optional
	Names []string `json:"names,omitempty"`

	// Namespaces selects by the name of the object's namespace, with the same globs as names.
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// NamespaceSelector selects by the labels of the object's namespace. It always holds for an
	// object outside namespaces, and for a Namespace it reads that one's own labels.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// ObjectSelector selects by the object's labels, those that other templates add included.
	// +optional
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`

	// Conditions are CEL expressions over object, oldObject and request, as in a webhook's matchConditions.
	// +listType=map
	// +listMapKey=name
	// +optional
	Conditions []Condition `json:"conditions,omitempty"`

	// FailurePolicy says what happens when the template fails on an object, or Undercoat is down.
	// Fail, the default, refuses the object. Ignore admits it without the template.
	// +optional
	FailurePolicy FailurePolicy `json:"failurePolicy,omitempty"`
}

// Condition is one CEL test.
type Condition struct {
	// Name identifies the condition in messages.
	Name string `json:"name"`

	// Expression must give a boolean.
	Expression string `json:"expression"`
}

// FailurePolicy says what happens when a matching template fails.
// +kubebuilder:validation:Enum=Fail;Ignore
type FailurePolicy string

// The values of FailurePolicy.
const (
	FailurePolicyFail   FailurePolicy = "Fail"
	FailurePolicyIgnore FailurePolicy = "Ignore"
)
