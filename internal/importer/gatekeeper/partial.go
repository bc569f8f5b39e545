package gatekeeper

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// fitsUnderneath reports whether the mutator adds a value where it is absent, in the way that template does.
func (w writer) fitsUnderneath() bool {
	if w.mustNotExist == none || w.isOrdered || w.kind == assignImage {
		return false
	}
	if w.kind == assignMetadata {
		return true
	}
	path := w.path()
	// A template's volume gets a new name beside one of the author's, where Gatekeeper adds none.
	isVolume := path.last().isItem && path[len(path)-2].name == "volumes"
	return w.mergeReaches(path) && w.mergesWhole(path) && !isVolume && !w.yieldsToPod(path)
}

// fitsOnTop reports whether a partial manifest on top changes the object as the mutator does.
func (w writer) fitsOnTop() bool {
	if w.mustNotExist != none || w.prunes() || w.kind == assignImage || !w.mergeReaches(w.location) {
		return false
	}
	if w.kind == modifySet {
		rule := w.location.shapeIn(w.shape).List()
		keys := sets.New[string]()
		for _, item := range w.value.Items() {
			keys.Insert(rule.KeyOf(item))
		}
		return rule.Join == kube.ByKey && keys.Len() == w.value.Len()
	}
	return w.mergesWhole(w.location)
}

// mergeReaches reports whether a partial manifest gets to the end of the path, leaves all beside it
// alone, and needs no path test on the way. Without a schema that cannot be known.
func (w writer) mergeReaches(path location) bool {
	if !w.shape.IsBuiltin() || w.mustExist >= path[:len(path)-1].afterLastItem() {
		return false
	}
	for i, s := range path {
		parent := path[:i].shapeIn(w.shape)
		if !s.isItem {
			if parent.Schema() == nil || parent.Whole(nil) || slices.Contains(parent.Alternatives(), s.name) {
				return false
			}
			continue
		}
		rule := parent.List()
		isLast := i == len(path)-1
		// A container with no image only fills in, as "*" does. Any other named item would be added.
		fillsIn := s.isGlob() || rule.Containers && !isLast && path[i+1].name != "image"
		if len(rule.Keys) != 1 || rule.Keys[0].Field != s.name || !isLast && (rule.Join != kube.ByField || !fillsIn) {
			return false
		}
	}
	return true
}

// mergesWhole reports whether the merge takes the value at the end of the path from one side alone.
func (w writer) mergesWhole(path location) bool {
	if path.last().isItem {
		return path[:len(path)-1].shapeIn(w.shape).List().Join == kube.ByKey
	}
	shape := path.shapeIn(w.shape)
	if shape.Schema() == nil || w.value != nil && !w.value.IsScalar() && w.value.Len() == 0 {
		return false
	}
	switch shape.Schema().Type {
	case schema.Object:
		return shape.Whole(nil)
	case schema.Array:
		return shape.List().Join == kube.Whole
	}
	return shape.Schema().Type != schema.Any
}

// yieldsToPod reports whether the path leads to a container's security setting that a Pod can have too.
// A template leaves such a container alone when the Pod has the setting, and Gatekeeper does not.
func (w writer) yieldsToPod(path location) bool {
	for i, s := range path {
		if path[:i].shapeIn(w.shape).TypeName() == "core/v1.SecurityContext" && schema.Named("core/v1.PodSecurityContext").Child(s.name) != nil {
			return true
		}
	}
	return false
}

func (w writer) partial() *runtime.RawExtension {
	for i, s := range w.path()[:len(w.path())-1] {
		if s.isKeyed() && i > w.mustExist {
			w.differ(noContainerAdded)
		}
	}
	return &runtime.RawExtension{Raw: w.wrap(none, w.valueAtLocation()).Append(nil)}
}

func (w writer) writeOnTop() {
	if w.kind == modifySet {
		w.noteHowItemsJoin()
	}
	w.template.Spec.Overrides = append(w.template.Spec.Overrides, v1alpha1.Override{Template: w.partial()})
}

func (w writer) writeUnderneath() {
	w.template.Spec.Template = w.partial()
	if w.kind == assignMetadata {
		return
	}
	w.differ("Where the value would make the object invalid or contradict its other fields, it is left out with a warning.")
	path := w.path()
	shape := path.shapeIn(w.shape)
	passes := func(names ...string) bool {
		return slices.ContainsFunc(path, func(s step) bool { return !s.isItem && slices.Contains(names, s.name) })
	}
	switch {
	case shape.FilledIn(jsontree.NewObject()) != nil, passes("resources", "priorityClassName", "storageClassName", "ingressClassName"):
		w.differ("The value also replaces a default from the API server or its plugins, which Gatekeeper took for the author's.")
	case path.last().isItem && path[len(path)-2].name == "env":
		w.differ("The variable goes before the container's own unless it refers to one, so they can now refer to it.")
	case shape.Schema().OmitsZero && shape.Schema().Type == schema.Boolean:
		w.differ("A false that the author is known to have written stays, where Gatekeeper took it for absent.")
	}
	if passes("nodeSelector", "affinity", "topologySpreadConstraints", "nodeName") {
		w.differ("A Pod that is bound to a node, as a DaemonSet's is, gets no requirement on its node.")
	}
}
