package source

import (
	"cmp"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const (
	// ClusterKind is the kind of a template that belongs to no namespace.
	ClusterKind    = "ClusterBaseTemplate"
	namespacedKind = "BaseTemplate"
)

// IdentityFields are the fields of metadata that belong to one object, never to a template.
var IdentityFields = []string{
	"name", "namespace", "generateName", "uid", "resourceVersion", "generation", "selfLink",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
}

// Key identifies a template within one layer. The namespace is empty for all but BaseTemplates.
type Key struct{ Namespace, Name string }

// IsTenant reports whether the template is a BaseTemplate, which whoever can edit its namespace
// may write. Such a template is trusted less than the cluster's.
func (k Key) IsTenant() bool { return k.Namespace != "" }

func (k Key) String() string {
	if !k.IsTenant() {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Definition is one template as it was written, in a file or in the cluster.
type Definition struct {
	Key Key
	// Spec is nil for an empty file.
	Spec *v1alpha1.TemplateSpec
	// DecodeProblems are the fields of a file that the CRD would have refused in a cluster.
	DecodeProblems []schema.Problem

	// File is set for a template from a file, and Builtin too for one of the library.
	File    string
	Builtin bool
	// Stored marks a template from the cluster, which has a UID, a generation and a time of creation.
	Stored     bool
	UID        types.UID
	Generation int64
	Created    metav1.Time

	// Kindless marks a plain manifest without a kind, which fits whatever object names it.
	Kindless bool
	// IsPlainManifest says that the whole document is spec.template.
	IsPlainManifest bool
	// ConfigMap is set for a plain manifest of a ConfigMap with a name. If a generator names that, the
	// catalog takes it as data, and not as a template.
	ConfigMap *corev1.ConfigMap

	layout *manifest.Layout
	// namesNoNamespace marks a BaseTemplate whose file leaves its namespace to the command line.
	namesNoNamespace bool
	// whole is the definition that this one was cut from, or nil.
	whole *Definition
}

// FromCluster returns the definition of a stored template. The namespace is empty for a
// ClusterBaseTemplate. It shares the spec's content, and keeps nothing else of the object alive.
func FromCluster(meta *metav1.ObjectMeta, namespace string, spec *v1alpha1.TemplateSpec) *Definition {
	return &Definition{
		Key: Key{Namespace: namespace, Name: meta.Name}, Spec: new(*spec),
		Stored: true, UID: meta.UID, Generation: meta.Generation, Created: meta.CreationTimestamp,
	}
}

// Cut returns a copy whose spec has only the targets and the behavior.
func (d *Definition) Cut() *Definition {
	cut := *d
	cut.whole = d
	if d.Spec != nil {
		cut.Spec = &v1alpha1.TemplateSpec{Target: d.Spec.Target, Targets: d.Spec.Targets, Behavior: d.Spec.Behavior}
	}
	return &cut
}

// Whole undoes [Definition.Cut], so that the template can be compiled once there is room for it.
func (d *Definition) Whole() *Definition { return cmp.Or(d.whole, d) }

// Same reports whether two definitions of one key are the same text. A stored template is known by
// its UID and generation, and any other by its pointer.
func (d *Definition) Same(other *Definition) bool {
	return d.Whole() == other.Whole() || d.UID != "" && d.UID == other.UID && d.Generation == other.Generation
}

// fromResource reads a ClusterBaseTemplate or a BaseTemplate in a file. It fails only if the
// template has no usable name: any other fault is a problem of that template alone.
func fromResource(document *manifest.Document) (*Definition, error) {
	root := document.Root
	kind, name := kube.KindOf(root), root.At("metadata", "name").Text()
	fail := func(format string, args ...any) (*Definition, error) {
		return nil, fmt.Errorf("%s:%d: %s", document.File, document.Line, fmt.Sprintf(format, args...))
	}
	switch {
	case kind.GroupVersion() != v1alpha1.GroupVersion:
		return fail("apiVersion is %q: write %s", kind.GroupVersion(), v1alpha1.GroupVersion)
	case kind.Kind != ClusterKind && kind.Kind != namespacedKind:
		return fail("kind is %q: write %s or %s", kind.Kind, ClusterKind, namespacedKind)
	case name == "":
		return fail("the %s has no metadata.name: give it one", kind.Kind)
	}

	d := &Definition{Key: Key{Name: name}, Spec: &v1alpha1.TemplateSpec{}, File: document.File, layout: document.Layout()}
	if kind.Kind == namespacedKind {
		d.Key.Namespace = root.At("metadata", "namespace").Text()
		if d.Key.Namespace == "" {
			d.Key.Namespace, d.namesNoNamespace = metav1.NamespaceDefault, true
		}
	}
	d.DecodeProblems = resourceSchema().Check(root, schema.CheckOptions{})
	if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
		d.DecodeProblems = append(d.DecodeProblems, schema.Problem{Path: []string{"metadata", "name"}, Message: faults[0]})
	}
	// After a wrong type the decoder goes on, so the other fields are still checked.
	if err := json.Unmarshal(root.Get("spec").Append(nil), d.Spec); err != nil && len(d.DecodeProblems) == 0 {
		d.DecodeProblems = []schema.Problem{{Path: []string{"spec"}, Message: err.Error()}}
	}
	return d, nil
}

// fromPlainManifest leaves out what identifies one object, so that any saved manifest can serve as
// a template.
func fromPlainManifest(name string, document *manifest.Document) *Definition {
	root := document.Root.With("status", nil)
	for _, field := range IdentityFields {
		root = root.WithAt([]string{"metadata", field}, nil)
	}
	for _, annotation := range []string{
		kube.LastAppliedAnnotation, v1alpha1.TemplateAnnotation, v1alpha1.ParamsAnnotation, v1alpha1.AppliedAnnotation, v1alpha1.OverriddenAnnotation,
		v1alpha1.StampAnnotation, v1alpha1.InheritedAnnotation, v1alpha1.SandboxParamsAnnotation,
	} {
		root = root.WithAt([]string{"metadata", "annotations", annotation}, nil)
	}
	kind := kube.KindOf(root)
	d := &Definition{
		Key:             Key{Name: name},
		Spec:            &v1alpha1.TemplateSpec{Template: &runtime.RawExtension{Raw: root.Append(nil)}},
		File:            document.File,
		Kindless:        kind.Kind == "",
		layout:          document.Layout(),
		IsPlainManifest: true,
	}
	if !d.Kindless {
		d.Spec.Target = &v1alpha1.Target{Group: kind.Group, Kind: kind.Kind}
	}
	return d
}

// Targets returns the kinds that the template is shaped like. There is at least one.
func (d *Definition) Targets() []runtimeschema.GroupKind { return kube.TargetsOf(d.Spec) }

// TargetsPath returns the field that names the template's kinds.
func (d *Definition) TargetsPath() []string {
	if d.Spec != nil && len(d.Spec.Targets) > 0 {
		return []string{"spec", "targets"}
	}
	return []string{"spec", "target"}
}

// Extends returns the names of the template's parents.
func (d *Definition) Extends() []string {
	if d.Spec == nil {
		return nil
	}
	return d.Spec.Extends
}

// Behavior returns how the template meets one of the same name in a lower layer.
func (d *Definition) Behavior() v1alpha1.Behavior {
	if d.Spec == nil || d.Spec.Behavior == "" {
		return v1alpha1.BehaviorCreate
	}
	return d.Spec.Behavior
}

// ConfigMapKey returns the name of the definition's ConfigMap, which must be set.
func (d *Definition) ConfigMapKey() types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(d.ConfigMap.Namespace, metav1.NamespaceDefault), Name: d.ConfigMap.Name}
}

// HasLines reports whether the template's fields have line numbers.
func (d *Definition) HasLines() bool { return d.layout != nil }

// LineOf returns the line of a field, given its path in a template resource, or 0 for a template
// from the cluster.
func (d *Definition) LineOf(path ...string) int {
	switch {
	case d.layout != nil:
		return d.layout.LineOf(d.pathInDocument(path)...)
	case d.File != "":
		return 1
	}
	return 0
}

// pathInDocument turns a path in a template resource into the path that the author wrote. The two
// differ for a plain manifest, whose root is spec.template and whose kind is spec.target.
func (d *Definition) pathInDocument(path []string) []string {
	switch {
	case !d.IsPlainManifest || len(path) < 2:
		return path
	case path[1] == "target":
		return []string{"kind"}
	}
	return path[2:]
}

// Location says where the template was written, for a message.
func (d *Definition) Location() string {
	switch {
	case d.Builtin:
		return "the library"
	case d.File != "":
		return fmt.Sprintf("%s:%d", d.File, d.LineOf())
	}
	return "the cluster"
}
