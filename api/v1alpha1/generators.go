package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Generator yields parameter sets. It has exactly one of list, configMaps, configMap, cluster,
// namespace, matrix, merge and custom.
type Generator struct {
	// List gives one set for each element.
	// +optional
	List *ListGenerator `json:"list,omitempty"`

	// ConfigMaps gives one set for each ConfigMap labelled undercoat.dev/params in Undercoat's
	// namespace, in the order of their names. For cluster templates only.
	// +optional
	ConfigMaps *ConfigMapsGenerator `json:"configMaps,omitempty"`

	// ConfigMap gives one set, from the data of a ConfigMap in any namespace. The chart's
	// readConfigMaps must list it. For cluster templates only.
	// +optional
	ConfigMap *ConfigMapGenerator `json:"configMap,omitempty"`

	// Cluster gives one set, with cluster.name and cluster.labels.
	// +optional
	Cluster *Empty `json:"cluster,omitempty"`

	// Namespace gives one set, with namespace.name and namespace.labels of the object's namespace.
	// +optional
	Namespace *Empty `json:"namespace,omitempty"`

	// Matrix gives the product of two generators.
	// +optional
	Matrix *MatrixGenerator `json:"matrix,omitempty"`

	// Merge gives the first generator's sets, each overlaid by later sets with the same keys.
	// +optional
	Merge *MergeGenerator `json:"merge,omitempty"`

	// Custom calls a generator of a Go program that embeds the engine.
	// +optional
	Custom *CustomGenerator `json:"custom,omitempty"`

	// Selector keeps the sets that it selects. Nested keys are joined with dots, and any text is a value.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// Template is merged over spec.template when one of these sets is picked.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Template *runtime.RawExtension `json:"template,omitempty"`
}

// Empty is written as {}.
type Empty struct{}

// ListGenerator holds parameter sets as they are.
type ListGenerator struct {
	// Elements are maps, whose values may nest.
	// +listType=atomic
	// +optional
	Elements []runtime.RawExtension `json:"elements,omitempty"`
}

// ConfigMapsGenerator reads parameter sets from the data of ConfigMaps.
type ConfigMapsGenerator struct {
	// Selector narrows the ConfigMaps by their labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// ConfigMapGenerator names the ConfigMap whose data is one parameter set.
type ConfigMapGenerator struct {
	// Namespace is where the ConfigMap is.
	Namespace string `json:"namespace"`

	// Name is the ConfigMap's name.
	Name string `json:"name"`
}

// MatrixGenerator combines each set of one generator with each of another.
type MatrixGenerator struct {
	// Generators are exactly two. With goTemplate, the second may use the first's values as
	// {{ .params.x }}. One key with two values is an error.
	// +listType=atomic
	Generators []runtime.RawExtension `json:"generators"`
}

// MergeGenerator overlays sets that share keys.
type MergeGenerator struct {
	// MergeKeys are the keys whose values must be equal.
	// +listType=atomic
	MergeKeys []string `json:"mergeKeys"`

	// Generators are two or more. Later ones win.
	// +listType=atomic
	Generators []runtime.RawExtension `json:"generators"`
}

// CustomGenerator names a generator that a Go program has added.
type CustomGenerator struct {
	// Name is the one under which the program added it.
	Name string `json:"name"`

	// Config is handed to it as JSON.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Config *runtime.RawExtension `json:"config,omitempty"`
}
