package v1alpha1

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// TemplateSpec is the content of both kinds.
type TemplateSpec struct {
	// Target is the kind that the template is shaped like, in any version. Pod when left out.
	// A Pod template can also be named on a sandbox, and then reaches the pod template inside it.
	// +optional
	Target *Target `json:"target,omitempty"`

	// Targets names several kinds in place of target. The template must fit each of them.
	// +listType=atomic
	// +optional
	Targets []Target `json:"targets,omitempty"`

	// Template is a partial object that is merged underneath: the object's own values win.
	// A container named "*" fills in every container. It may not hold the object's name,
	// namespace, generateName or status.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Template *runtime.RawExtension `json:"template,omitempty"`

	// Overrides are applied on top, in order, after the merge: they win over the object.
	// +listType=atomic
	// +optional
	Overrides []Override `json:"overrides,omitempty"`

	// Extends names templates that lie beneath this one. Later ones win. Each keeps its own mode,
	// lists and skipContainers, and none lends its match or usableIn.
	// +listType=atomic
	// +optional
	Extends []string `json:"extends,omitempty"`

	// Match applies the template without an annotation. An empty match selects every object of the
	// target kind, except in Undercoat's own namespace and the excluded ones.
	// +optional
	Match *Match `json:"match,omitempty"`

	// UsableIn selects the namespaces in which an object may name this template, or a BaseTemplate
	// build on it. Everywhere when left out. It does not limit match.
	// +optional
	UsableIn *metav1.LabelSelector `json:"usableIn,omitempty"`

	// Mode is Apply, the default, or Audit, which changes nothing and reports what would change.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// OnUpdate says what an update of a stored object gets. With Keep, the default, an object that has
	// the template keeps it: a write that would undo its values goes through the templates again. With
	// Apply, every update of an object that names or matches the template does. With Ignore, none does.
	// +optional
	OnUpdate OnUpdate `json:"onUpdate,omitempty"`

	// Behavior says how the template meets one of the same name in a lower layer. Create, the
	// default, expects none. Merge goes over it. Replace takes its place, and keeps only the labels
	// and annotations of its template.
	// +optional
	Behavior Behavior `json:"behavior,omitempty"`

	// Lists says what happens to a list that both the object and the template have. Merge, the
	// default, joins them item by item where items have a key. With Replace, the object's list
	// replaces the template's whole.
	// +optional
	Lists ListMode `json:"lists,omitempty"`

	// ListKeys gives keys to lists whose schema declares none, so that their items merge field by
	// field and "*" works.
	// +listType=atomic
	// +optional
	ListKeys []ListKey `json:"listKeys,omitempty"`

	// SkipContainers names containers that "*" passes over, in the template and in its overrides,
	// such as istio-proxy.
	// +listType=atomic
	// +optional
	SkipContainers []string `json:"skipContainers,omitempty"`

	// SkipContainersInParents makes skipContainers hold for the templates that this one extends too.
	// It never weakens the overrides of a template that applies through its own match.
	// +optional
	SkipContainersInParents bool `json:"skipContainersInParents,omitempty"`

	// GoTemplate makes each string in template and each override value a Go template over .object,
	// .item, .params, .namespace, .cluster and .user. A result is one scalar of the field's type,
	// and an empty one leaves the field out. Without it, {{ }} is plain text.
	// +optional
	GoTemplate bool `json:"goTemplate,omitempty"`

	// GoTemplateOptions may hold missingkey=error. By default a missing key is empty.
	// +listType=atomic
	// +optional
	GoTemplateOptions []string `json:"goTemplateOptions,omitempty"`

	// TemplateText is a whole YAML document as one Go template, for if and range over structure.
	// It merges over template, and needs goTemplate. A printed value always stays one scalar.
	// +optional
	TemplateText string `json:"templateText,omitempty"`

	// Generators yield parameter sets, in order. An object picks one with the annotation
	// undercoat.dev/params. The first that fits is used, so the first of all is the default.
	// +listType=atomic
	// +optional
	Generators []Generator `json:"generators,omitempty"`
}

// ListKey says what tells the items of one list apart.
type ListKey struct {
	// Path is a JSON pointer to the list, with * for the items of the lists on the way.
	Path string `json:"path"`

	// Keys are the fields that identify an item.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Keys []string `json:"keys"`
}

// Target names a kind.
type Target struct {
	// Group is the API group, such as batch. Leave it out for the core group.
	// +optional
	Group string `json:"group,omitempty"`

	// Kind is the kind's name, such as Job.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
}

// Mode says whether a template changes objects.
// +kubebuilder:validation:Enum=Apply;Audit
type Mode string

// The values of Mode.
const (
	ModeApply Mode = "Apply"
	ModeAudit Mode = "Audit"
)

// OnUpdate says which updates go through a template.
// +kubebuilder:validation:Enum=Keep;Apply;Ignore
type OnUpdate string

// The values of OnUpdate.
const (
	OnUpdateKeep   OnUpdate = "Keep"
	OnUpdateApply  OnUpdate = "Apply"
	OnUpdateIgnore OnUpdate = "Ignore"
)

// Behavior says how a template meets one of the same name in a lower layer.
// +kubebuilder:validation:Enum=Create;Merge;Replace
type Behavior string

// The values of Behavior.
const (
	BehaviorCreate  Behavior = "Create"
	BehaviorMerge   Behavior = "Merge"
	BehaviorReplace Behavior = "Replace"
)

// ListMode says how a template's lists meet the object's.
// +kubebuilder:validation:Enum=Merge;Replace
type ListMode string

// The values of ListMode.
const (
	ListsMerge   ListMode = "Merge"
	ListsReplace ListMode = "Replace"
)

// Override is one change on top of the object, for some or all clusters.
type Override struct {
	// ClusterName limits the entry to the cluster of this name. A name may appear in one entry only.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`

	// ClusterSelector limits the entry to clusters with these labels. With ClusterName, both must hold.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// Where is a CEL expression over object, oldObject and request. False skips the entry.
	// +optional
	Where string `json:"where,omitempty"`

	// Template is a partial object that is merged on top: its values win over the object's own, and
	// what it does not name stays. It runs before patch.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Template *runtime.RawExtension `json:"template,omitempty"`

	// TemplateText is a partial object as one Go template, for if and range over structure. It is
	// merged on top after template, and needs goTemplate.
	// +optional
	TemplateText string `json:"templateText,omitempty"`

	// Patch lists the operations, which run in order. A failing test skips the whole entry.
	// +listType=atomic
	// +optional
	Patch []Operation `json:"patch,omitzero"`
}

// Operation is a JSON patch operation that is safe to repeat.
type Operation struct {
	// Op is replace (the default), add, remove or test. Replace and add set a map key and create
	// missing parents. Add into a list does nothing when the item is there, and in a keyed list
	// replaces the item with that key. Remove of what is absent does nothing.
	// +optional
	Op string `json:"op,omitempty"`

	// Path is a JSON pointer, with ~1 for a slash in a key. In a list, * is every item,
	// [key=value] and [=value] are the matching ones, and - is the end.
	Path string `json:"path"`

	// Value is what to set, add or test for. A test for null holds where the field is absent.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +nullable
	// +optional
	Value json.RawMessage `json:"value,omitempty"`

	// Where is a CEL expression over object, oldObject, request and item, which is the innermost list
	// item that the path picks. False skips the operation for that item.
	// +optional
	Where string `json:"where,omitempty"`

	// From belongs to move and copy, which are refused because a second pass would repeat them.
	// +optional
	From string `json:"from,omitempty"`
}
