package conflict

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// ref is a value that a rule looks at. Conflicts are rare, so it has a path only on a second look.
type ref struct {
	*jsontree.Node
	path kube.Path
}

func (r ref) at(keys ...string) ref {
	r.Node = r.At(keys...)
	if r.path != nil {
		for _, key := range keys {
			r.path = r.path.With(key)
		}
	}
	return r
}

func (r ref) items() iter.Seq[ref] {
	return func(yield func(ref) bool) {
		for i, node := range r.Items() {
			item := ref{Node: node}
			if r.path != nil {
				item.path = append(slices.Clip(r.path), kube.Step{Item: node, Index: i})
			}
			if !yield(item) {
				return
			}
		}
	}
}

func (r ref) or(fallback ref) ref {
	if r.IsNull() {
		return fallback
	}
	return r
}

func (r ref) is(values ...string) bool { return slices.Contains(values, r.Text()) }

// judge is what a rule sees.
type judge struct {
	*Referee
	shape kube.Shape
	key   string
	path  kube.Path

	holder     ref   // the map that holds self
	self       ref   // the map of the rule's type
	metadata   ref   // beside it
	containers []ref // of a pod spec, init containers first
	inits      int

	floor, highest int // the lowest rank that may lose now, and the highest that did
	found          bool
	losers         []kube.Path
	lost           map[string]bool
}

// look starts on holder, with paths if root is not nil.
func (j *judge) look(holder *jsontree.Node, root kube.Path) {
	j.holder = ref{holder, root}
	j.self, j.metadata = j.holder.at(j.key), j.holder.at("metadata")
	j.found, j.losers, j.lost = false, nil, nil
	j.containers = slices.AppendSeq(j.containers[:0], j.self.at("initContainers").items())
	j.inits = len(j.containers)
	j.containers = slices.AppendSeq(j.containers, j.self.at("containers").items())
}

// clash reports values that cannot all stay. The lowest template's goes, and the first of equals.
// When all are the object's own, that is for the API server to say.
func (j *judge) clash(why string, values ...ref) {
	loser := -1
	for i, value := range values {
		if value.Node.IsFromTemplate() && (loser < 0 || j.Rank(value.Origin()) < j.Rank(values[loser].Origin())) {
			loser = i
		}
	}
	if loser < 0 || j.Rank(values[loser].Origin()) < j.floor {
		return
	}
	gone := values[loser]
	j.found, j.highest = true, max(j.highest, j.Rank(gone.Origin()))
	if gone.path == nil || slices.ContainsFunc(values, func(v ref) bool { return j.lost[pointer(v.path)] }) {
		return
	}
	if j.lost == nil {
		j.lost = map[string]bool{}
	}
	j.lost[pointer(gone.path)] = true
	j.losers = append(j.losers, gone.path)
	if why == silently {
		return
	}
	if other := opponent(values, loser); other.Node != nil {
		why += " (" + describe(other, gone.path) + ")"
	}
	j.Conflicts = append(j.Conflicts, Conflict{gone.Origin().Template, slices.Concat(j.path, gone.path).String(), why})
}

// silently is the reason for a value that was only ever meant to fill in.
const silently = ""

// opponent prefers a value of the object's.
func opponent(values []ref, loser int) (found ref) {
	for i, value := range values {
		if i != loser && !value.IsNull() && (found.Node == nil || found.Node.IsFromTemplate() && !value.Node.IsFromTemplate()) {
			found = value
		}
	}
	return found
}

// describe leaves out the container that both values are in, to keep the warning short.
func describe(value ref, beside kube.Path) string {
	path := value.path
	for i, step := range path[:len(path)-1] {
		if i >= len(beside) || step.Key != beside[i].Key || step.Index != beside[i].Index {
			break
		}
		if step.Item != nil {
			path = value.path[i+1:]
		}
	}
	if !value.IsScalar() {
		return path.String() + " is set"
	}
	return path.String() + " is " + value.Text()
}

// condition is a test of one field, by its dotted path from the map that a rule looks at.
type condition struct {
	keys  []string
	holds func(*jsontree.Node) bool
}

func where(path string, holds func(*jsontree.Node) bool) condition {
	return condition{strings.Split(path, "."), holds}
}

func set(path string) condition {
	return where(path, func(n *jsontree.Node) bool {
		return !n.IsNull() && (n.Kind() != jsontree.Array || n.Len() > 0) && (n.Kind() != jsontree.String || n.Text() != "")
	})
}

// is holds for one of these values, where "" also means absent.
func is(path string, values ...string) condition {
	return where(path, func(n *jsontree.Node) bool { return slices.Contains(values, n.Text()) })
}

func not(c condition) condition {
	return condition{c.keys, func(n *jsontree.Node) bool { return !c.holds(n) }}
}

func (c condition) on(scope ref) (ref, bool) {
	value := scope.at(c.keys...)
	return value, c.holds(value.Node)
}

// never makes a rule that refuses any of the others together with first.
func never(why string, first condition, others ...condition) rule {
	return func(j *judge) { j.never(why, j.self, j.self, first, others) }
}

// neverInContainer is never with the others read in each container.
func neverInContainer(why string, inPod condition, others ...condition) rule {
	return func(j *judge) {
		if _, holds := inPod.on(j.self); holds {
			for _, container := range j.containers {
				j.never(why, j.self, container, inPod, others)
			}
		}
	}
}

// neverTogether is never with every condition read in each container.
func neverTogether(why string, first condition, others ...condition) rule {
	return func(j *judge) {
		for _, container := range j.containers {
			j.never(why, container, container, first, others)
		}
	}
}

func (j *judge) never(why string, firstIn, othersIn ref, first condition, others []condition) {
	a, holds := first.on(firstIn)
	if !holds {
		return
	}
	for _, other := range others {
		if !a.Node.IsFromTemplate() && !touchedAt(othersIn.Node, other.keys) {
			continue // neither value could be left out, so the object's need not be read
		}
		if b, holds := other.on(othersIn); holds {
			j.clash(why, b, a)
		}
	}
}

// unique reports each item whose key an earlier one has. Items with no key are passed over.
func (j *judge) unique(why string, items iter.Seq[ref], keyOf func(ref) string) {
	seen := map[string]ref{}
	for item := range items {
		key := keyOf(item)
		if key == "" {
			continue
		}
		if first, taken := seen[key]; taken {
			j.clash(why, item, first)
		} else {
			seen[key] = item
		}
	}
}

func nameOf(item ref) string { return item.Get("name").Text() }

func named(list ref, name string) ref {
	for item := range list.items() {
		if nameOf(item) == name {
			return item
		}
	}
	return ref{}
}

// pointer differs for any two positions, which String need not.
func pointer(p kube.Path) string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString("/" + jsontree.EscapeKey(step.Key) + strconv.Itoa(step.Index))
	}
	return text.String()
}
