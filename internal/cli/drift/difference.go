package drift

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// difference is one place where a stored object and its replacement disagree.
type difference struct {
	// path points into the replacement, or for a drop into the stored object.
	path string
	// value is the replacement's, as JSON. It is empty if the replacement has none, or only the default.
	value string
	// name is that of a list item which the replacement lacks.
	name string
}

func (d difference) isDrop() bool { return d.value == "" }

// differences compares two versions of an object value by value. List items pair by their keys.
// [kube.Shape.Differences] is for two results of the engine, where every difference counts. Here one version
// has been through a controller and the API server, so defaults, empty values and spellings must not count.
func differences(stored, replacement *jsontree.Node, shape kube.Shape) []difference {
	d := &differ{isPod: kube.KindOf(stored).GroupKind() == kube.Pod}
	d.members(place{}, stored, replacement, shape)
	return d.found
}

// place is one position as a JSON pointer into each version. They differ where list items have moved.
type place struct{ old, now string }

func (p place) field(key string) place {
	step := "/" + jsontree.EscapeKey(key)
	return place{p.old + step, p.now + step}
}

func (p place) item(old, now int) place {
	return place{p.old + "/" + strconv.Itoa(old), p.now + "/" + strconv.Itoa(now)}
}

type differ struct {
	isPod bool
	found []difference
}

func (d *differ) value(path place, old, now, byDefault *jsontree.Node, at kube.Shape) {
	at = at.Seeing(cmp.Or(old, now))
	hasParts := func(kind jsontree.Kind) bool {
		return (old.Kind() == kind || old.IsNull()) && (now.Kind() == kind || now.IsNull()) && old.Len()+now.Len() > 0
	}
	switch {
	case hasParts(jsontree.Object):
		d.members(path, old, now, at)
	case hasParts(jsontree.Array):
		d.items(path, old, now, at)
	case isUnset(old, at) && isUnset(now, at), at.Same(old, now):
	case isUnset(now, at) || byDefault != nil && at.Same(now, byDefault):
		if !isUnset(old, at) && !at.Same(old, byDefault) {
			d.found = append(d.found, difference{path: path.old})
		}
	case now.Len() > 0:
		// The value has changed its type. It is listed in its parts, so that each can be hidden.
		d.value(path, nil, now, nil, at)
	default:
		d.found = append(d.found, difference{path: path.now, value: now.String()})
	}
}

// isUnset also holds for the empty values that a controller written in Go adds or leaves out when it
// copies a pod template.
func isUnset(value *jsontree.Node, at kube.Shape) bool {
	if !value.IsScalar() {
		return value.Len() == 0
	}
	isZero := value.IsFalse() || value.String() == `""` || value.String() == "0"
	return value.IsNull() || isZero && at.Schema() != nil && at.Schema().OmitsZero
}

func (d *differ) members(path place, old, now *jsontree.Node, shape kube.Shape) {
	compare := func(key string, oldValue, newValue *jsontree.Node) {
		pointer, at := path.field(key), shape.Field(key)
		switch {
		case isRecord(pointer.old) || changesLater(pointer.old) || d.isPod && isGivenToEveryPod(pointer.old, oldValue, newValue):
		case oldValue == nil && newValue.String() == "{}" && slices.Contains(shape.Alternatives(), key):
			// An empty map can be a choice, as emptyDir is.
			d.found = append(d.found, difference{path: pointer.now, value: "{}"})
		default:
			d.value(pointer, oldValue, newValue, at.DefaultIn(cmp.Or(now, old)), at)
		}
	}
	oldMembers, newMembers := old.Members(), now.Members()
	inOld, inNew := jsontree.IndexOf(oldMembers), jsontree.IndexOf(newMembers)
	for _, member := range oldMembers {
		var newValue *jsontree.Node
		if i := inNew.Find(newMembers, member.Key); i >= 0 {
			newValue = newMembers[i].Value
		}
		compare(member.Key, member.Value, newValue)
	}
	for _, member := range newMembers {
		if inOld.Find(oldMembers, member.Key) < 0 {
			compare(member.Key, nil, member.Value)
		}
	}
}

func (d *differ) items(path place, old, now *jsontree.Node, shape kube.Shape) {
	counterparts := shape.Pair(old, now)
	if shape.List().Join == kube.Whole {
		copy(counterparts, now.Items())
	}
	isPaired, positions := map[*jsontree.Node]bool{}, map[*jsontree.Node]int{}
	for i, item := range now.Items() {
		positions[item] = i
	}
	var inOldOrder, inNewOrder []*jsontree.Node
	for i, item := range old.Items() {
		pointer := path.item(i, positions[counterparts[i]])
		switch counterpart := counterparts[i]; {
		case d.isPod && isAddedToEveryPod(shape, item) && counterpart == nil:
		case counterpart == nil:
			d.found = append(d.found, difference{path: pointer.old, name: strings.Clone(cmp.Or(item.TextOf("name"), item.TextOf("key")))})
		default:
			isPaired[counterpart], inOldOrder = true, append(inOldOrder, counterpart)
			d.value(pointer, item, counterpart, nil, shape.Item())
		}
	}
	for i, item := range now.Items() {
		if isPaired[item] {
			inNewOrder = append(inNewOrder, item)
		} else {
			d.value(path.item(i, i), nil, item, nil, shape.Item())
		}
	}
	if orderMatters(shape, now) && !slices.Equal(inOldOrder, inNewOrder) {
		names := now.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return item.Get("name") })
		d.found = append(d.found, difference{path: path.now, value: names.String()})
	}
}

// orderMatters holds for init containers, and for variables that refer to each other.
func orderMatters(shape kube.Shape, list *jsontree.Node) bool {
	refers := func(variable *jsontree.Node) bool { return strings.Contains(variable.TextOf("value"), "$(") }
	return shape.FieldID().Name == "initContainers" || shape.List().Env && slices.ContainsFunc(list.Items(), refers)
}

// isRecord reports whether a field only says who wrote the others, on the object or on its pod template.
func isRecord(pointer string) bool {
	_, key, _ := strings.Cut(pointer, "/metadata/annotations/")
	return pointer == "/metadata/managedFields" || slices.Contains(recordAnnotations, jsontree.UnescapeKey(key))
}

var recordAnnotations = []string{
	v1alpha1.AppliedAnnotation, v1alpha1.InheritedAnnotation, v1alpha1.StampAnnotation, v1alpha1.SandboxParamsAnnotation,
	v1alpha1.OverriddenAnnotation, kube.LastAppliedAnnotation,
}

// Kubernetes gives nearly every Pod the values that the next two functions know. Knowing them saves
// a dry run for each workload, and a dry run would not show those that come with the node.

func isGivenToEveryPod(pointer string, old, now *jsontree.Node) bool {
	switch pointer {
	case "/spec/serviceAccount":
		return true // It is a copy of serviceAccountName.
	case "/spec/serviceAccountName":
		return now == nil && old.Text() == "default"
	case "/spec/priority", "/spec/preemptionPolicy", "/spec/overhead":
		return now == nil // They follow from the Pod's classes, which are compared.
	case "/metadata/labels/" + jsontree.EscapeKey(corev1.LabelTopologyZone), "/metadata/labels/" + jsontree.EscapeKey(corev1.LabelTopologyRegion):
		return now == nil
	}
	return false
}

func isAddedToEveryPod(list kube.Shape, item *jsontree.Node) bool {
	switch list.FieldID().Name {
	case "volumes", "volumeMounts":
		return strings.HasPrefix(item.TextOf("name"), "kube-api-access-")
	case "tolerations":
		key := item.TextOf("key")
		return (key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable) && item.Get("tolerationSeconds").String() == "300"
	}
	return false
}
