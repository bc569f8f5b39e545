package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// members merges the maps of parts, highest first, under the map own, key by key.
func (m *merger) members(own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	edit := newEditor(own, m.object)
	// Alternatives, such as a probe's handlers, all come from the highest map that has any of them.
	alternatives := shape.Alternatives()
	chosen := hasAny(own, alternatives)
	holders := holdersByKey(parts)
	for i, p := range parts {
		higher, lower := parts[:i], parts[i+1:]
		for _, member := range p.node.Members() {
			if slices.Contains(alternatives, member.Key) {
				if !chosen {
					m.member(&edit, p, member, nil, &shape)
				}
				continue
			}
			// A key is merged once, with all the lower parts, when the highest part that has it is reached.
			if holders == nil && !hasKey(higher, member.Key) {
				m.member(&edit, p, member, lower, &shape)
			} else if held := holders[member.Key]; len(held) > 0 {
				m.member(&edit, p, member, held[1:], &shape)
				delete(holders, member.Key)
			}
		}
		chosen = chosen || hasAny(p.node, alternatives)
	}
	return edit.result(parts[0].node)
}

// fewParts is how many parts are quicker to look through than to index.
const fewParts = 8

// holdersByKey lists the parts that have each key, highest first, so that a key does not cost a look
// at every part. It returns nil for a few parts.
func holdersByKey(parts []part) map[string][]part {
	if len(parts) <= fewParts {
		return nil
	}
	holders := map[string][]part{}
	for _, p := range parts {
		for _, member := range p.node.Members() {
			holders[member.Key] = append(holders[member.Key], p)
		}
	}
	return holders
}

// member merges one member of the part top, and what the lower parts have at its key, into edit.
func (m *merger) member(edit *editor, top part, member jsontree.Member, lower []part, mapShape *kube.Shape) {
	mark := len(m.parts)
	m.parts = append(m.parts, part{member.Value, top.partial})
	for _, p := range lower {
		if node := p.node.Get(member.Key); node.Kind() == member.Value.Kind() {
			m.parts = append(m.parts, part{node, p.partial})
		}
	}
	m.path = append(m.path, kube.Step{Key: member.Key})
	at, current := edit.find(member.Key)
	if merged := m.field(edit.own, current, m.parts[mark:], mapShape.Field(member.Key)); merged != current {
		edit.set(at, member.Key, merged, top.node.Len())
	}
	m.path, m.parts = m.path[:len(m.path)-1], m.parts[:mark]
}

// field is value for one key of the map parent. It also deals with what the API server has done to
// the key: a value that the server filled in gives way, and some absent keys must stay absent.
func (m *merger) field(parent, own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	if m.inheritsFromPod(shape.FieldID()) {
		return own
	}
	top := parts[0].node
	if own.IsNull() {
		if m.author.Reserves(shape, m.path, parent, top) {
			return own
		}
		return m.value(own, parts, shape)
	}

	// A map with no default of its own may hold defaults, but those are dealt with key by key.
	keyByKey := top.Kind() == jsontree.Object && shape.DefaultIn(parent).Len() == 0
	alreadyEqual := top.IsScalar() && shape.Same(own, top)
	if keyByKey || alreadyEqual {
		return m.value(own, parts, shape)
	}

	if m.author.Filled(shape, m.path, parent, own) || m.author.Vanishes(shape, m.path, own) {
		if top.Kind() == jsontree.Object {
			// The default goes beneath the templates, to supply the keys that they leave out.
			parts = append(slices.Clip(parts), part{own, &Partial{ReplaceLists: true}})
		}
		if merged := m.value(nil, parts, shape); merged != nil && !shape.Same(own, merged) {
			m.author.Replaces(m.path, merged)
			return merged
		}
	}
	return m.value(own, parts, shape)
}

func hasAny(node *jsontree.Node, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return !node.Get(key).IsNull() })
}

func hasKey(parts []part, key string) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return p.node.Get(key) != nil })
}

// editor copies a map's members when the first one changes.
type editor struct {
	own *jsontree.Node
	// object lends the memory for the copy, since own may be absent.
	object  *jsontree.Node
	index   jsontree.Index
	members []jsontree.Member
	changed bool
}

func newEditor(own, object *jsontree.Node) editor {
	return editor{own: own, object: object, index: jsontree.IndexOf(own.Members())}
}

// find returns the position and the value of a key in the object's own map, or -1 and nil.
func (e *editor) find(key string) (int, *jsontree.Node) {
	members := e.own.Members()
	if at := e.index.Find(members, key); at >= 0 {
		return at, members[at].Value
	}
	return -1, nil
}

// set takes a position from find. The first call makes room for this many new keys.
func (e *editor) set(at int, key string, value *jsontree.Node, room int) {
	if !e.changed {
		own := e.own.Members()
		e.members, e.changed = append(e.object.NewMembers(len(own)+room), own...), true
	}
	if at < 0 {
		e.members = append(e.members, jsontree.Member{Key: key, Value: value})
	} else {
		e.members[at].Value = value
	}
}

// result returns the merged map. top is the highest template's, which is credited with a new map.
func (e *editor) result(top *jsontree.Node) *jsontree.Node {
	switch {
	case e.changed && !e.own.IsNull():
		return e.own.WithMembers(e.members)
	case e.changed && slices.Equal(e.members, top.Members()):
		return top // The template's node is already encoded, which a new one would not be.
	case e.changed:
		return jsontree.NewObject(e.members...).WithOrigin(top.Origin())
	case e.own.IsNull() && top.Len() == 0:
		return top // An empty map, such as emptyDir: {}, says something.
	default:
		return e.own
	}
}
