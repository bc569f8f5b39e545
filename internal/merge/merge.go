// Package merge puts templates underneath an object.
//
// The object wins over every partial, and a higher partial over a lower one. All partials are merged in
// one walk, so that a "*" in any of them reaches the items that the others add. What no partial
// touches is shared with the object and never read. Merging the result again changes nothing.
package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Partial is one template's partial object, which holds no nulls.
type Partial struct {
	Root           *jsontree.Node
	ReplaceLists   bool
	SkipContainers []string
	// Variants holds what a "*" item of Root comes to for each item's key, where it is computed.
	Variants map[*jsontree.Node]map[string]*jsontree.Node
	// PodTemplateAt is where Root goes when it is a Pod's and the object is a sandbox.
	PodTemplateAt []string
}

// part is what one partial has at one position.
type part struct {
	node    *jsontree.Node
	partial *Partial
}

type merger struct {
	author        *authorship.Author
	growth        int
	overflow      *jsontree.Node
	path          kube.Path
	podTemplateAt []string
	parts         []part // a stack that the levels of the walk share
}

// Under merges the partials, lowest first, underneath the object. If the "*" items come to more than
// jsontree.MaxGrowth, it returns the one that was too much, and the result is of no use.
func Under(object *jsontree.Node, shape kube.Shape, partials []Partial, author *authorship.Author) (merged, overflow *jsontree.Node) {
	m := merger{author: author, path: make(kube.Path, 0, 12), parts: make([]part, 0, 16)}
	for i := range slices.Backward(partials) {
		partial := &partials[i]
		if partial.Root.Len() == 0 {
			continue
		}
		root := partial.Root
		if partial.PodTemplateAt != nil {
			m.podTemplateAt = partial.PodTemplateAt
			root = jsontree.NewObject().WithAt(partial.PodTemplateAt, root)
		}
		m.parts = append(m.parts, part{root, partial})
	}
	if len(m.parts) == 0 {
		return object, nil
	}
	merged = m.value(object, m.parts, shape)
	return merged, m.overflow
}

// value merges parts, highest first, under own. It returns own when there is nothing to add.
func (m *merger) value(own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	top := parts[0].node
	switch {
	case !own.IsNull() && own.Kind() != top.Kind():
		return own
	case top.Kind() == jsontree.Object:
		if m.podTemplateAt != nil && m.path.Is(m.podTemplateAt) {
			shape = shape.AsPodTemplate()
		}
		if shape = shape.Seeing(own).Seeing(top); !shape.Whole(top) {
			return m.members(own, parts, shape)
		}
	case top.Kind() == jsontree.Array:
		return m.list(own, parts, shape)
	}
	if own.IsNull() {
		return top
	}
	return own
}

func (m *merger) members(own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	edit := newEditor(own)
	alternatives := shape.Alternatives()
	chosen := chooses(own, alternatives)
	for i, p := range parts {
		for _, member := range p.node.Members() {
			beneath := parts[i+1:]
			if slices.Contains(alternatives, member.Key) {
				if beneath = nil; chosen {
					continue
				}
			} else if hasKey(parts[:i], member.Key) {
				continue
			}
			mark := len(m.parts)
			m.parts = append(m.parts, part{member.Value, p.partial})
			for _, lower := range beneath {
				if node := lower.node.Get(member.Key); node.Kind() == member.Value.Kind() {
					m.parts = append(m.parts, part{node, lower.partial})
				}
			}
			m.path = append(m.path, kube.Step{Key: member.Key})
			at, current := edit.find(member.Key)
			if merged := m.field(own, current, m.parts[mark:], shape.Field(member.Key)); merged != current {
				edit.set(at, member.Key, merged, p.node.Len())
			}
			m.path, m.parts = m.path[:len(m.path)-1], m.parts[:mark]
		}
		chosen = chosen || chooses(p.node, alternatives)
	}
	top := parts[0].node
	switch {
	case edit.changed && !own.IsNull():
		return own.WithMembers(edit.members)
	case edit.changed && slices.Equal(edit.members, top.Members()):
		return top // already encoded
	case edit.changed:
		return jsontree.NewObject(edit.members...).WithOrigin(top.Origin())
	case own.IsNull() && top.Len() == 0:
		return top // an empty map, such as emptyDir: {}, says something
	}
	return own
}

// field is value for one key of the map parent, where own may be the API server's doing.
func (m *merger) field(parent, own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	top := parts[0].node
	switch {
	case own.IsNull():
		if m.author.Reserves(shape, m.path, parent, top) {
			return own
		}
	case top.Kind() == jsontree.Object && shape.DefaultIn(parent).Len() == 0:
		// The defaults inside are dealt with one by one.
	case top.IsScalar() && shape.Same(own, top):
	case m.author.Filled(shape, m.path, parent, own), m.author.Vanishes(shape, m.path, own):
		if top.Kind() == jsontree.Object {
			parts = append(slices.Clip(parts), part{own, &Partial{ReplaceLists: true}})
		}
		if merged := m.value(nil, parts, shape); merged != nil && !shape.Same(own, merged) {
			m.author.Replaces(m.path, merged)
			return merged
		}
	}
	return m.value(own, parts, shape)
}

func chooses(node *jsontree.Node, alternatives []string) bool {
	return slices.ContainsFunc(alternatives, func(key string) bool { return !node.Get(key).IsNull() })
}

func hasKey(parts []part, key string) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return p.node.Get(key) != nil })
}

// editor copies a map's members when the first one changes.
type editor struct {
	own     *jsontree.Node
	index   jsontree.Index
	members []jsontree.Member
	changed bool
}

func newEditor(own *jsontree.Node) editor {
	return editor{own: own, index: jsontree.IndexOf(own.Members())}
}

func (e *editor) find(key string) (int, *jsontree.Node) {
	members := e.own.Members()
	if at := e.index.Find(members, key); at >= 0 {
		return at, members[at].Value
	}
	return -1, nil
}

func (e *editor) set(at int, key string, value *jsontree.Node, room int) {
	if !e.changed {
		e.members, e.changed = e.own.CopyMembers(room), true
	}
	if at < 0 {
		e.members = append(e.members, jsontree.Member{Key: key, Value: value})
	} else {
		e.members[at].Value = value
	}
}
