package mutate

import (
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// inputs is what selectors, conditions and computed values read besides the object. Each is worked
// out when it is first needed, and most requests need none.
type inputs struct {
	namespace        *namespaceMetadata
	admissionRequest *jsontree.Node
	// conditions holds what CEL sees, for each version of the object that it has been asked about.
	conditions map[*jsontree.Node]condition.Input
	where      *whereInputs
	sender     *kube.Sender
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
			old = a.objectForConditions(a.request.OldObject)
		}
		input = condition.NewInput(a.objectForConditions(object), old, a.admissionRequest)
		a.inputs.conditions[object] = input
	}
	return input
}

// objectAsInput is the object as conditions and computed values read it. It never shows whether it
// has been here before (law 3), and one from a file gets what it would have on reaching the webhook (law 5).
func (a *admission) objectAsInput(object *jsontree.Node) *jsontree.Node {
	object = a.withoutRecords(object)
	if a.arrival == authorship.Admitted {
		return object
	}
	if a.namespace != "" {
		object = object.WithAt([]string{"metadata", "namespace"}, jsontree.NewString(a.namespace))
	}
	return kube.AsSent(object, a.shape)
}

// objectForValues is the object as a template's computed values read it. One from a file has the defaults of
// what templates have added, so it gets them in the webhook too (law 5), if the template needs them.
func (a *admission) objectForValues(object *jsontree.Node, template *compile.Template) *jsontree.Node {
	if a.arrival != authorship.Admitted || !template.ReadsDefaults || a.hasAllDefaults(object) {
		return a.objectAsInput(object)
	}
	return a.sender().AsSent(a.withoutRecords(object), a.shape)
}

// hasAllDefaults reports whether the object is as the API server sent it. An update takes values out of
// the object before its pass, and some of those have defaults.
func (a *admission) hasAllDefaults(object *jsontree.Node) bool {
	return a.arrival == authorship.Admitted && object == a.object && a.request.OldObject == nil
}

// sender remembers the defaults of the parts that the versions of the object share.
func (a *admission) sender() *kube.Sender {
	if a.inputs.sender == nil {
		a.inputs.sender = kube.NewSender()
	}
	return a.inputs.sender
}

// objectForConditions also gives a Pod from a file the list items that plugins add. Computed values do
// not see those, because they could copy them into the output.
func (a *admission) objectForConditions(object *jsontree.Node) *jsontree.Node {
	object = a.objectAsInput(object)
	if a.arrival != authorship.Admitted && a.kind == kube.Pod {
		return kube.WithPluginItems(object)
	}
	return object
}

// selectedLabels returns the labels that an object selector sees on the result so far.
func (a *admission) selectedLabels(sofar *jsontree.Node) objectLabels {
	if a.arrival == authorship.Admitted {
		return labelsOf(sofar)
	}
	return objectLabels{node: kube.SentLabels(sofar, a.object, a.shape)}
}

// withoutRecords takes out all annotations that an admission of the object may have added.
func (a *admission) withoutRecords(object *jsontree.Node) *jsontree.Node {
	object = withoutApplied(withText(object, nil, inheritedPath, ""))
	if a.podTemplateAt == nil {
		return object
	}
	return withText(withText(object, nil, a.inPodTemplate(stampPath), ""), nil, a.inPodTemplate(sandboxParamsPath), "")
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
