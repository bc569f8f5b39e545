package gatekeeper

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// writer adds what a mutator does to the template for one kind.
type writer struct {
	*mutator
	selection selection
	shape     kube.Shape
	template  *draft.Template
	// isOrdered is set when other mutators interfere. Only overrides run in an order.
	isOrdered bool
}

// write picks the plainest form that does the same as the mutator.
func (w writer) write() {
	for _, difference := range w.differences {
		w.differ(difference)
	}
	if w.location.hasPrefix(location{{name: "spec"}, {name: "ephemeralContainers"}}) {
		w.differ("Only a debug container that is being added changes, in a Pod that already has this template.")
	}
	w.noteDerivedValues()
	switch {
	case w.fitsUnderneath():
		w.writeUnderneath()
	case w.fitsOnTop():
		w.writeOnTop()
	case w.prunes():
		w.writePrune()
	case w.kind == modifySet && w.mustNotExist == none:
		w.writeMerge()
	default:
		w.addPatch(append(w.setOperations(w.valueAtLocation()), w.createOperations()...))
	}
}

// derivedFrom says what the API server works out from a field before any webhook. Gatekeeper leaves that
// as it is when it changes the field, and Undercoat lets it follow.
var derivedFrom = map[kube.FieldID]string{
	{Owner: "core/v1.Container", Name: "image"}:                     "A pull policy that the API server derived from the old tag follows the new one.",
	{Owner: "core/v1.ResourceRequirements", Name: "limits"}:         "A request that the API server copied from the old limit follows the new one.",
	{Owner: kube.PodSpecType, Name: "serviceAccountName"}:           "The Pod gets the pull secrets of its new service account in place of those of the old one.",
	{Owner: kube.PodSpecType, Name: "automountServiceAccountToken"}: "With false, the token volume that the API server has already mounted is removed.",
	{Owner: kube.PodSpecType, Name: "priorityClassName"}:            "The priority follows the new class.",
	{Owner: kube.PodSpecType, Name: "runtimeClassName"}:             "The overhead, node selector and tolerations of an old runtime class are removed.",
	{Owner: "apps/v1.DeploymentStrategy", Name: "type"}:             "The defaults of a rolling update follow the new strategy.",
}

func (w writer) noteDerivedValues() {
	keepsTag := w.kind == assignImage && w.spec.Parameters.AssignTag == ""
	for i := range w.location {
		field := w.location[:i+1].shapeIn(w.shape).FieldID()
		// Nothing was derived from a container's field that was absent.
		wasAbsent := w.mustNotExist != none && (field.Name == "image" || field.Name == "limits")
		if difference := derivedFrom[field]; difference != "" && w.shape.IsBuiltin() && !keepsTag && !wasAbsent {
			w.differ(difference)
		}
	}
}

func (w writer) differ(difference string) { w.template.AddDifference(difference) }

func (w writer) addPatch(operations []v1alpha1.Operation) {
	w.template.Spec.Overrides = append(w.template.Spec.Overrides, v1alpha1.Override{Patch: operations})
}

func (m *mutator) prunes() bool { return m.spec.Parameters.Operation == "prune" }

func (m *mutator) isComputed() bool {
	return m.kind == assignImage || m.spec.Parameters.Assign.FromMetadata != nil
}

// path returns the location up to the step that must not exist. The mutator creates all beneath that as one value.
func (m *mutator) path() location {
	if m.mustNotExist == none {
		return m.location
	}
	return m.location[:m.mustNotExist+1]
}

// valueAtLocation returns what the mutator writes at the end of its location. For a ModifySet that is the list
// which it creates.
func (w writer) valueAtLocation() *jsontree.Node {
	from := w.spec.Parameters.Assign.FromMetadata
	switch {
	case w.kind == assignImage:
		return w.computedImage()
	case from == nil:
		return w.literal(w.value)
	case from.Field == "name":
		w.differ("A new object with only a generateName gets no value, where Gatekeeper wrote an empty one. Its first update gives it the name.")
		return jsontree.NewString("{{ .object.metadata.name }}")
	case w.shape.Kind() == "Namespace":
		return jsontree.NewString("")
	case !w.selection.isNamespaced() && w.spec.Match.Scope != "Namespaced":
		w.differ("An object outside namespaces gets no value, where Gatekeeper wrote an empty one.")
	}
	return jsontree.NewString("{{ .namespace.name }}")
}

// literal keeps a policy's text from being run in a template that has computed values.
func (w writer) literal(value *jsontree.Node) *jsontree.Node {
	if w.template.Spec.GoTemplate {
		return draft.Literals(value)
	}
	return value
}

// wrap is [location.wrap] with the keys of items as literals.
func (w writer) wrap(i int, value *jsontree.Node) *jsontree.Node {
	steps := slices.Clone(w.location)
	for at, s := range steps {
		if s.isKeyed() {
			steps[at].value = w.literal(s.value)
		}
	}
	return steps.wrap(i, value)
}
