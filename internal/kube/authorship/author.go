// Package authorship tells what an object's author wrote from what the API server and its admission
// plugins filled in. A filled value counts as absent, so a template may take its place.
//
// The evidence is the annotation undercoat.dev/keep, kubectl's last-applied annotation, managedFields,
// and the workload that made a Pod (workload.go). plugins.go lists what the plugins add, and refresh.go
// takes back what was derived from a value that a template or an override has since changed. calls.go
// holds what depends on whether the plugins will run again.
package authorship

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Arrival says what an object went through before it got here.
type Arrival uint8

// The arrivals.
const (
	Admitted     Arrival = iota // the API server has defaulted it and run its plugins
	Applied                     // from a file, as with kubectl apply: all of it is the author's
	FromWorkload                // a pod template in a file, of which a controller will make Pods
)

// Author tells what an object's author wrote from what the API server filled in.
type Author struct {
	object  *jsontree.Node
	arrival Arrival
	// circumstances is nil if nothing is known beyond the object.
	circumstances Circumstances

	// LeftOut lists the values that Refresh has taken out again.
	LeftOut []LeftOut
	// Replaced lists the written values that will pass for defaults once a controller makes the Pod.
	Replaced []Replacement

	// The evidence below is filled in by load, since most requests never need it.
	loaded         bool
	keep           []string
	lastApplied    *jsontree.Node
	applied, other []*jsontree.Node // managedFields, by operation
}

// Circumstances is what an object does not show by itself. It is asked only when the answer matters.
type Circumstances interface {
	// WrittenPodTemplate returns what the author wrote in the workload that made this Pod, or nil.
	WrittenPodTemplate() *jsontree.Node
	// RuntimeClassSelector returns the node selector that a runtime class gives its Pods, or nil if that is not known.
	RuntimeClassSelector(name string) map[string]string
	// Call returns which of the API server's calls this is.
	Call() Call
	// DefaultTolerationSeconds returns the seconds of the API server's default tolerations, or 0 for the usual ones.
	DefaultTolerationSeconds() int
}

// field is a key of this package's tables.
type field kube.FieldID

// Replacement is a written value that a template takes the place of.
type Replacement struct {
	Path     string
	Template string
}

// New returns the Author of an object as it arrived. It reads nothing until it is asked.
func New(object *jsontree.Node, arrival Arrival) *Author {
	return &Author{object: object, arrival: arrival}
}

// In gives a new Author the circumstances of its object.
func (a *Author) In(circumstances Circumstances) *Author {
	a.circumstances = circumstances
	return a
}

// Filled reports whether the value at path, in the map parent, is the API server's and not the
// author's, so that it counts as absent.
func (a *Author) Filled(at kube.Shape, path kube.Path, parent, value *jsontree.Node) bool {
	if a.arrival == Applied || !value.IsOwn() {
		return false
	}
	if fromPlugin := pluginFields[field(at.FieldID())]; fromPlugin != nil && a.arrival == Admitted && at.IsBuiltin() {
		return fromPlugin(a, at, path, value) && !a.sent(path)
	}
	if a.arrival == Admitted && a.fromLimitRange(at, path) {
		return !a.sent(path)
	}
	fallback := at.DefaultIn(parent.Base())
	return fallback != nil && at.Same(value, fallback) && !a.decidedElsewhere(at, path, parent) &&
		!a.wrote(path) && !a.wroteInWorkload(at, path, value)
}

// Replaces notes that a template's value takes the place of a Filled one.
func (a *Author) Replaces(path kube.Path, value *jsontree.Node) {
	if origin := value.Origin(); a.arrival == FromWorkload && origin != nil {
		a.Replaced = append(a.Replaced, Replacement{path.String(), origin.Template})
	}
}

// Reserves reports whether an absent field must stay so rather than take a template's value.
func (a *Author) Reserves(at kube.Shape, path kube.Path, parent, value *jsontree.Node) bool {
	switch {
	case a.decidedElsewhere(at, path, parent):
		return true
	case !at.IsBuiltin() || at.Served() == nil:
		return false
	case a.arrival == Admitted && at.Drops(value):
		return true // The API server would drop it, and every later pass would add it again.
	case !value.IsScalar():
		return false
	case a.arrival == Admitted:
		// The author wrote false, 0 or "", which the API server has dropped.
		if !at.Served().OmitsZero || !parent.IsOwn() {
			return false
		}
		// The owner of an atomic list, such as volumeClaimTemplates, did not write the items that a template adds.
		if slices.ContainsFunc(path, func(step kube.Step) bool { return step.Item.IsFromTemplate() }) {
			return false
		}
		return a.wrote(path) || parent != nil && value.Kind() != jsontree.String && a.wroteInWorkload(at, path, nil)
	}
	return a.kept(path) && (at.Served().OmitsZero || at.DefaultIn(parent) != nil)
}

// Vanishes reports whether a written zero will be gone once a controller makes the Pod.
func (a *Author) Vanishes(at kube.Shape, path kube.Path, value *jsontree.Node) bool {
	return a.arrival == FromWorkload && value.IsOwn() && at.Drops(value) && !a.kept(path) && !a.wroteInWorkload(at, path, value)
}

// decidedElsewhere reports whether a field follows from something else in the object.
func (a *Author) decidedElsewhere(at kube.Shape, path kube.Path, parent *jsontree.Node) bool {
	switch field(at.FieldID()) {
	case field{kube.PodSpecType, "restartPolicy"}:
		_, owned := kube.ControllerOf(a.object)
		return at.Kind() == kube.Pod.Kind && at.IsBuiltin() && (owned || a.arrival == FromWorkload)
	case field{kube.PodSpecType, "serviceAccountName"}:
		return parent.Base().Get("serviceAccount").Text() != ""
	case field{kube.PodSpecType, "serviceAccount"}:
		return parent.Base().Get("serviceAccountName").Text() != ""
	}
	return at.InPod() && a.derivedFromLimits(at, path)
}

// derivedFromLimits reports whether path is a resource that Kubernetes derives from the object's limits.
func (a *Author) derivedFromLimits(at kube.Shape, path kube.Path) bool {
	n := len(path)
	if n < 4 || path[n-3].Key != "resources" {
		return false
	}
	name, isRequest := path[n-1].Key, path[n-2].Key == "requests"
	if container := path[n-4].Item; container != nil {
		limit := container.At("resources", "limits", name)
		return isRequest && !limit.IsNull() && !limit.IsFromTemplate()
	}
	if at.Server().DerivesPodResourcesLate() {
		return false // The Pod's own resources are still unset when a template's arrive.
	}
	spec := a.object
	for _, step := range path[:n-3] {
		if spec = spec.Get(step.Key); step.Item != nil {
			spec = step.Item
		}
	}
	if !isRequest {
		return kube.PodLimits(spec).Get(name) != nil
	}
	_, derived := kube.DerivedPodRequest(spec, name)
	return derived
}

func (a *Author) load() {
	if a.loaded {
		return
	}
	a.loaded = true
	metadata := a.object.Get("metadata")
	for entry := range strings.SplitSeq(metadata.At("annotations", v1alpha1.KeepAnnotation).Text(), ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			a.keep = append(a.keep, entry)
		}
	}
	if a.arrival != Admitted {
		return
	}
	a.lastApplied = lastAppliedOf(a.object)
	for _, entry := range metadata.Get("managedFields").Items() {
		if entry.Get("operation").Text() == "Apply" {
			a.applied = append(a.applied, entry.Get("fieldsV1"))
		} else {
			a.other = append(a.other, entry.Get("fieldsV1"))
		}
	}
}

// wrote reports whether the request shows that the author wrote this field.
func (a *Author) wrote(path kube.Path) bool {
	return a.kept(path) || !Follow(a.lastApplied, path).IsNull() || manages(a.applied, path)
}

// sent reports whether the field was in the request before the plugins ran. They run after
// managedFields is made, so any entry counts, whereas defaults are in the entries of an Update.
func (a *Author) sent(path kube.Path) bool { return a.wrote(path) || manages(a.other, path) }

func (a *Author) hasManagedFields() bool {
	a.load()
	return len(a.applied)+len(a.other) > 0
}

// kept reports whether the keep annotation lists the field, by a key or by a JSON pointer.
func (a *Author) kept(path kube.Path) bool {
	a.load()
	return slices.ContainsFunc(a.keep, func(entry string) bool {
		if !strings.HasPrefix(entry, "/") {
			return slices.ContainsFunc(path, func(step kube.Step) bool { return step.Key == entry })
		}
		tokens := strings.Split(entry[1:], "/")
		return len(tokens) <= len(path) && slices.EqualFunc(path[:len(tokens)], tokens, isCalled)
	})
}

// isCalled reports whether a token of a JSON pointer names this step.
func isCalled(s kube.Step, token string) bool {
	if s.Item == nil {
		return s.Key == jsontree.UnescapeKey(token)
	}
	return token == kube.Star || token == strconv.Itoa(s.Index) || token == "[name="+s.Item.Get("name").Text()+"]"
}
