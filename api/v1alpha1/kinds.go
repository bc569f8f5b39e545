package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterBaseTemplate is a partial manifest that is merged underneath objects, in any namespace,
// when they are created or updated. An object names it in the annotation undercoat.dev/template.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cbt,categories=undercoat
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.status.target`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterBaseTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what goes underneath an object and what goes on top.
	// +optional
	Spec TemplateSpec `json:"spec,omitzero"`
	// Status says whether the template can be used. Undercoat writes it.
	// +optional
	Status TemplateStatus `json:"status,omitzero"`
}

// ClusterBaseTemplateList is a list of ClusterBaseTemplates.
//
// +kubebuilder:object:root=true
type ClusterBaseTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterBaseTemplate `json:"items"`
}

// BaseTemplate is a partial manifest that is merged underneath Pods and sandboxes of its own
// namespace when they are created or updated. An object names it in the annotation undercoat.dev/template.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=bt,categories=undercoat
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.status.target`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type BaseTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what goes underneath an object and what goes on top.
	// +optional
	Spec TemplateSpec `json:"spec,omitzero"`
	// Status says whether the template can be used. Undercoat writes it.
	// +optional
	Status TemplateStatus `json:"status,omitzero"`
}

// BaseTemplateList is a list of BaseTemplates.
//
// +kubebuilder:object:root=true
type BaseTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BaseTemplate `json:"items"`
}

// TemplateStatus says whether a template can be used.
type TemplateStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Target is the kind that the template is shaped like. Several are separated by commas.
	// +optional
	Target string `json:"target,omitempty"`

	// Mode is spec.mode, or Apply where that is left out.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// Revision is a hash of everything that the template applies. Objects carry it in the
	// annotation undercoat.dev/applied.
	// +optional
	Revision string `json:"revision,omitempty"`

	// Conditions holds Ready. A template that is not Ready refuses the objects that name it.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
