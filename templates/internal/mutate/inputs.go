package mutate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/update"
)

// inputs is what selectors, conditions and computed values read besides the object. Each is worked
// out when it is first needed, and most requests need none.
type inputs struct {
	namespace        *namespaceMetadata
	admissionRequest *jsontree.Node
	// conditions holds what CEL sees, for each version of the object that it has been asked about.
	conditions map[*jsontree.Node]condition.Input
}

type namespaceMetadata struct {
	labels      labels.Set
	annotations map[string]string
	// input is .namespace, or nil until a computed value reads it.
	input *jsontree.Node
}

func (a *admission) isNamespace() bool { return a.kind.Group == "" && a.kind.Kind == "Namespace" }

// selectedNamespace is the namespace that selectors look at: for a Namespace object, itself.
func (a *admission) selectedNamespace() string {
	if a.isNamespace() {
		return a.object.At("metadata", "name").Text()
	}
	return a.namespace
}

func (a *admission) namespaceLabels() (labels.Set, error) {
	namespace, err := a.namespaceMetadata()
	if err != nil {
		return nil, err
	}
	return namespace.labels, nil
}

func (a *admission) namespaceMetadata() (*namespaceMetadata, error) {
	if a.inputs.namespace != nil {
		return a.inputs.namespace, nil
	}
	var err error
	a.inputs.namespace, err = a.readNamespace(a.selectedNamespace())
	return a.inputs.namespace, err
}

func (a *admission) readNamespace(name string) (*namespaceMetadata, error) {
	metadata := a.catalog.NamespaceFromFiles(name)
	if a.isNamespace() {
		metadata = a.object.Get("metadata")
	} else if a.request.LookUpNamespace != nil && name != "" {
		live, err := a.request.LookUpNamespace(a.ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the namespace %s, whose labels select templates, cannot be read: %w", name, err)
		}
		if live != nil {
			return &namespaceMetadata{labels: live.Labels, annotations: live.Annotations}, nil
		}
	}
	namespace := &namespaceMetadata{labels: metadata.Get("labels").StringMap(), annotations: metadata.Get("annotations").StringMap()}
	// The API server gives every namespace this label.
	if name != "" {
		namespace.labels[corev1.LabelMetadataName] = name
	}
	return namespace, nil
}

// input returns .cluster, .user or .namespace for a computed value.
func (a *admission) input(name string) (*jsontree.Node, error) {
	switch name {
	case "cluster":
		return a.catalog.Settings().Cluster, nil
	case "user":
		user := a.admissionRequest().Get("userInfo")
		return jsontree.NewObject().With("name", user.Get("username")).With("groups", user.Get("groups")), nil
	}
	namespace, err := a.namespaceMetadata()
	if err != nil {
		return nil, err
	}
	if namespace.input == nil {
		namespace.input = jsontree.NewObject(
			jsontree.Member{Key: "name", Value: jsontree.NewString(a.selectedNamespace())},
			jsontree.Member{Key: "labels", Value: jsontree.FromStringMap(namespace.labels)},
			jsontree.Member{Key: "annotations", Value: jsontree.FromStringMap(namespace.annotations).With(kube.LastAppliedAnnotation, nil)})
	}
	return namespace.input, nil
}

func (a *admission) conditionInput(object *jsontree.Node) condition.Input {
	input, known := a.inputs.conditions[object]
	if !known {
		if a.inputs.conditions == nil {
			a.inputs.conditions = map[*jsontree.Node]condition.Input{}
		}
		var old *jsontree.Node
		if a.request.OldObject != nil {
			old = a.objectAsInput(a.request.OldObject)
		}
		input = condition.NewInput(a.objectAsInput(object), old, a.admissionRequest)
		a.inputs.conditions[object] = input
	}
	return input
}

// objectAsInput is the object as conditions and computed values read it. It never shows whether it
// has been here before (law 3), and one from a file gets what it would have on reaching the webhook (law 5).
func (a *admission) objectAsInput(object *jsontree.Node) *jsontree.Node {
	object = withoutApplied(object)
	if a.arrival == authorship.Admitted {
		return object
	}
	if a.namespace != "" {
		object = object.WithAt([]string{"metadata", "namespace"}, jsontree.NewString(a.namespace))
	}
	if spec := object.Get("spec"); a.kind == kube.Pod && spec.Get("serviceAccountName").Text() == "" {
		account := spec.Get("serviceAccount")
		if account.Text() == "" {
			account = jsontree.NewString("default")
		}
		object = object.With("spec", spec.With("serviceAccountName", account))
	}
	return kube.WithDefaults(object, a.shape)
}

func withoutApplied(object *jsontree.Node) *jsontree.Node {
	if object.At(appliedPath...) == nil {
		return object
	}
	object = object.WithAt(appliedPath, nil).WithAt(update.OverriddenPath, nil)
	if object.At(annotationsPath...).Len() == 0 {
		object = object.WithAt(annotationsPath, nil)
	}
	return object
}

// admissionRequest returns the request around the object.
func (a *admission) admissionRequest() *jsontree.Node {
	if a.inputs.admissionRequest == nil && a.request.AdmissionRequest != nil {
		a.inputs.admissionRequest, _ = jsontree.Parse(a.request.AdmissionRequest())
	}
	if a.inputs.admissionRequest == nil {
		a.inputs.admissionRequest = a.offlineRequest()
	}
	return a.inputs.admissionRequest
}

// offlineRequest stands in where there is no real request: one by nobody.
func (a *admission) offlineRequest() *jsontree.Node {
	quote := func(text string) string { return jsontree.NewString(text).String() }
	resource := ""
	if kind := a.catalog.KindOf(a.kind); kind != nil {
		resource = kind.Resource
	}
	operation := "CREATE"
	if a.request.OldObject != nil {
		operation = "UPDATE"
	}
	group := fmt.Sprintf(`"group":%s,"version":%s`, quote(a.kind.Group), quote(kube.KindOf(a.object).Version))
	return jsontree.MustParse(fmt.Sprintf(`{"kind":{%[1]s,"kind":%[2]s},"requestKind":{%[1]s,"kind":%[2]s},
		"resource":{%[1]s,"resource":%[3]s},"requestResource":{%[1]s,"resource":%[3]s},"name":%[4]s,"namespace":%[5]s,
		"operation":%[6]q,"dryRun":false,"userInfo":{"username":"","groups":[]}}`,
		group, quote(a.kind.Kind), quote(resource), quote(a.object.At("metadata", "name").Text()), quote(a.namespace), operation))
}
