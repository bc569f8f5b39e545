package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Writer makes the edits of a merge on top. They are those of an override's patch, so that a value
// means the same in both forms, and both share one budget and the indexes of long maps and lists.
type Writer interface {
	// Get and With are those of [jsontree.Node].
	Get(node *jsontree.Node, key string) *jsontree.Node
	With(node *jsontree.Node, key string, value *jsontree.Node) *jsontree.Node
	// Insert puts an item in place of those with its key, or else at a position, unless the list has it.
	Insert(list *jsontree.Node, shape kube.Shape, item *jsontree.Node, at int) (*jsontree.Node, error)
	// IsComplete reports whether a new item has the fields that its list requires.
	IsComplete(item *jsontree.Node, list kube.Shape) bool
	// Spend pays for the bytes that the merge reads and writes, and fails once they are too many.
	Spend(bytes int) error
}

// topMerger is the state of one call of Over.
type topMerger struct {
	partial *Partial
	writer  Writer
	author  *authorship.Author
	path    kube.Path
	// err is the first failure, after which the walk changes nothing more.
	err error
}

// Over merges a partial on top of the object: its values win, and what it does not name stays.
//
// The rules for keys, choices and "*" are those of [Under]. The walk is its own, because swapping the
// arguments would not do: the result must still be an edit of the object, in the object's order.
// The author may be nil if no admission plugin has seen the object.
func Over(object *jsontree.Node, shape kube.Shape, partial Partial, author *authorship.Author, writer Writer) (*jsontree.Node, error) {
	if partial.Root.Len() == 0 {
		return object, nil
	}
	m := topMerger{partial: &partial, writer: writer, author: author, path: kube.NewPath()}
	merged := m.value(object, partial.Root, shape)
	return merged, m.err
}

// spend reports whether the walk may go on.
func (m *topMerger) spend(bytes int) bool {
	if m.err == nil {
		m.err = m.writer.Spend(bytes)
	}
	return m.err == nil
}

// value merges top over own. It returns own when there is nothing to change.
func (m *topMerger) value(own, top *jsontree.Node, shape kube.Shape) *jsontree.Node {
	const visit = 8 // This bounds a walk that writes nothing.
	if !m.spend(visit) {
		return own
	}
	if !own.IsNull() && own.Kind() != top.Kind() && !top.IsScalar() {
		// A value of another type has nothing to keep.
		if replacement := m.value(nil, top, shape); replacement != nil {
			return replacement
		}
		return own
	}
	switch top.Kind() {
	case jsontree.Array:
		return m.list(own, top, shape)
	case jsontree.Object:
		if shape = shape.Seeing(own).Seeing(top); !shape.Whole(top) {
			return m.members(own, top, shape)
		}
	}
	return m.whole(own, top, shape)
}

// whole puts top in the place of own, unless the API server would store the same for both.
func (m *topMerger) whole(own, top *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if !m.spend(top.Size()) || shape.Same(own, top) {
		return own
	}
	return top
}

// members merges the map top over the map own, key by key.
func (m *topMerger) members(own, top *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if own.IsNull() && top.Len() == 0 {
		return m.whole(own, top, shape) // An empty map, such as emptyDir: {}, says something.
	}
	alternatives := alternativesOnTop(shape)
	chooses := hasAny(top, alternatives)
	if own.IsNull() && !chooses && shape.TypeName() == "core/v1.Probe" {
		return own // Timings alone make no probe.
	}

	merged := own
	for _, key := range alternatives {
		if chooses && top.Get(key) == nil {
			merged = merged.With(key, nil)
		}
	}
	if key := shape.RuledOutBy(top); key != "" {
		merged = merged.With(key, nil)
	}
	for _, member := range top.Members() {
		current, at := m.writer.Get(merged, member.Key), shape.Field(member.Key)
		var value *jsontree.Node
		if slices.Contains(alternatives, member.Key) {
			value = m.whole(current, member.Value, at)
		} else {
			m.path = append(m.path, kube.Step{Key: member.Key})
			value = m.value(current, member.Value, at)
			m.path = m.path[:len(m.path)-1]
		}
		if value != current {
			merged = m.writer.With(merged, member.Key, value)
		}
	}
	return credited(own, merged, top)
}

var variableSources = []string{"value", "valueFrom"}

// alternativesOnTop also covers a variable in a custom kind's own list, whose items merge field by field.
func alternativesOnTop(shape kube.Shape) []string {
	if shape.IsVariable() {
		return variableSources
	}
	return shape.Alternatives()
}

// credited gives a map or a list that the object lacked the origin of top.
func credited(own, merged, top *jsontree.Node) *jsontree.Node {
	if own.IsNull() && merged != own {
		return merged.WithOrigin(top.Origin())
	}
	return merged
}
