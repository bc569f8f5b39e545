package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// evidence is what is known of one position in a stored object.
type evidence struct {
	pointer       string
	path          kube.Path
	shape         kube.Shape
	value, parent *jsontree.Node
	offered       *jsontree.Node   // what the templates would write here
	origin        *jsontree.Origin // of the nearest offered value around this one
	offeredLimits *jsontree.Node   // inside a container's resources, the limits that templates would write there
	managed       []*jsontree.Node // each manager's fields from here down
	stale         bool             // a template has changed since it was applied
	inheritsStale bool             // so has one that went into the object's pod template
	whole         bool             // inside a value that managers own whole
	plugin        bool             // inside an item that an admission plugin added
	shared        bool             // inside a list that templates add to, and that a manager owns whole
}

func (r *Report) infer(author *authorship.Author, e evidence) {
	e.shape, e.origin = e.shape.Seeing(e.value), cmp.Or(e.offered.Origin(), e.origin)
	if limits := e.offered.Get("limits"); limits != nil {
		e.offeredLimits = limits
	}
	for _, member := range e.value.Members() {
		child := e.enter(kube.Step{Key: member.Key}, member.Value)
		child.pointer, child.shape, child.offered = keyPointer(e.pointer, member.Key), e.shape.Field(member.Key), e.offered.Get(member.Key)
		r.infer(author, child)
	}
	rule := e.shape.List()
	for i, item := range e.value.Items() {
		child := e.enter(kube.Step{Item: item, Index: i}, item)
		child.pointer, child.shape, child.offered = itemPointer(e.pointer, i), e.shape.Item(), e.offeredItem(rule, item)
		child.plugin = e.plugin || author.AddedItem(e.shape, e.path, e.value, i)
		child.shared = e.shared || rule.Join != kube.Whole && slices.ContainsFunc(e.managed, ownsWhole)
		// The outline that templates were merged into has the key of a container that they added.
		if image := child.offered.Get("image"); rule.Containers && len(child.managed) == 0 && image != nil {
			child.origin = cmp.Or(image.Origin(), child.origin)
		}
		r.infer(author, child)
	}
	if e.value.Len() == 0 {
		r.Fields = append(r.Fields, e.field(author))
	}
}

func (e evidence) enter(step kube.Step, value *jsontree.Node) evidence {
	child := e
	child.path, child.value, child.parent, child.managed = append(slices.Clip(e.path), step), value, e.value, nil
	for _, set := range e.managed {
		if inner := managedAt(set, step); inner != nil && (inner != set || e.atomic()) {
			child.managed, child.whole = append(child.managed, inner), child.whole || inner == set
		}
	}
	return child
}

// atomic tells a value that is owned whole from a map that was sent empty: managedFields spells both {}.
func (e evidence) atomic() bool {
	return e.whole || e.value.Kind() == jsontree.Array || e.shape.Whole(e.value) || e.shape.Schema() != nil && e.shape.Schema().Atomic
}

func ownsWhole(set *jsontree.Node) bool { return set.Len() == 0 }

// managedAt takes one step into a set of managed fields.
func managedAt(set *jsontree.Node, step kube.Step) *jsontree.Node {
	switch {
	case ownsWhole(set):
		return set
	case step.Item == nil:
		return set.Get("f:" + step.Key)
	}
	for _, member := range set.Members() {
		sort, text, _ := strings.Cut(member.Key, ":")
		keys, err := jsontree.Parse([]byte(text))
		differs := func(key jsontree.Member) bool { return !jsontree.Equal(key.Value, step.Item.Get(key.Key)) }
		if err == nil && (sort == "v" && jsontree.Equal(keys, step.Item) || sort == "k" && !slices.ContainsFunc(keys.Members(), differs)) {
			return member.Value
		}
	}
	return nil
}

func (e evidence) offeredItem(rule kube.ListRule, item *jsontree.Node) *jsontree.Node {
	for _, offered := range e.offered.Items() {
		differs := func(key kube.Key) bool { return !jsontree.Equal(key.In(offered), key.In(item)) }
		if rule.Join == kube.ByField && !slices.ContainsFunc(rule.Keys, differs) || e.shape.Item().Same(offered, item) {
			return offered
		}
	}
	return nil
}

// identity is what managedFields never lists.
var identity = map[string]Origin{
	"/apiVersion": FromObject, "/kind": FromObject, "/metadata/name": FromObject, "/metadata/namespace": FromObject,
	"/metadata/uid": FromServer, "/metadata/resourceVersion": FromServer, "/metadata/generation": FromServer,
	"/metadata/creationTimestamp": FromServer, "/metadata/deletionTimestamp": FromServer,
	appliedPointer: FromUndercoat, overriddenPointer: FromUndercoat,
}

// fromPlugins is what the API server's own plugins and the scheduler set on a Pod.
var fromPlugins = []string{
	"/spec/serviceAccount", "/spec/priority", "/spec/preemptionPolicy", "/spec/nodeName",
	"/metadata/annotations/kubernetes.io~1limit-ranger",
}

// field relies on managedFields being made after defaulting and before admission: it lists the
// author's fields and the defaults, and nothing that a plugin or a webhook added.
func (e evidence) field(author *authorship.Author) Field {
	f := Field{Path: e.pointer, Value: e.value}
	managed := len(e.managed) > 0
	fallback := e.shape.DefaultIn(e.parent)
	defaulted := fallback != nil && author.Filled(e.shape, e.path, e.parent, fallback)
	offered := e.offered != nil && e.origin != nil && e.shape.Same(e.offered, e.value)
	switch {
	case identity[e.pointer] != "":
		f.Origin = identity[e.pointer]
	case isPassedOn(e.pointer):
		f.Origin = FromUndercoat
	// A controller owns all that it has copied from a pod template, so there only the value can tell.
	case offered && (e.origin.Inherited || e.origin.Override || !managed || defaulted || e.shared):
		f.Writer = writerOf(e.origin)
		if managed && defaulted && !e.shape.Same(fallback, e.value) {
			f.ReplacesDefault = fallback
		}
	case e.plugin:
		f.Origin = FromServer
	case author.Filled(e.shape, e.path, e.parent, e.value), !managed && (e.shape.Same(fallback, e.value) || e.requestFromLimit()):
		f.Origin = FromDefault
	case e.requestFromInheritedLimit():
		f.Origin = FromDefault
	case managed && defaulted && e.stale:
		f.Origin = FromUnknown // the author's, or a value that a template has since lost
	case managed && e.inheritsStale && !strings.HasPrefix(e.pointer, "/metadata/"):
		f.Origin = FromUnknown // the pod template's own, or a value of the template's older revision
	case managed:
		f.Origin = FromObject
	case slices.Contains(fromPlugins, e.pointer):
		f.Origin = FromServer
	default:
		f.Origin = FromUnknown
	}
	return f
}

// requestFromLimit reports whether this is a container's request that equals its limit.
func (e evidence) requestFromLimit() bool {
	n := len(e.path)
	return n >= 4 && e.path[n-2].Key == "requests" &&
		jsontree.Equal(e.path[n-4].Item.At("resources", "limits", e.path[n-1].Key), e.value)
}

// requestFromInheritedLimit reports whether this is a Pod's request that equals a limit which an inherited
// template gave. That limit was there before defaulting, so managedFields lists the request as the author's.
func (e evidence) requestFromInheritedLimit() bool {
	const depthInPod = 6 // spec, containers, the item, resources, requests, the name
	if len(e.path) != depthInPod || !e.requestFromLimit() {
		return false
	}
	limit := e.offeredLimits.Get(e.path[depthInPod-1].Key)
	origin := cmp.Or(limit.Origin(), e.offeredLimits.Origin(), e.origin)
	return limit != nil && origin != nil && origin.Inherited && e.shape.Same(limit, e.value)
}
