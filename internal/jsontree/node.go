// Package jsontree is an immutable JSON tree that costs nothing for the parts nobody looks at.
//
// A parsed node is a slice of the input until its children are asked for. An edit returns a new
// node that shares everything else and remembers what it was made from, so Diff visits only
// what changed. Numbers keep their text, and keys their order.
//
// Reading a parsed node fills in its children, so a tree belongs to one goroutine until Freeze.
// A request's tree also ends with the request, when its Arena is reset: to keep a node, freeze it.
// Every reading method accepts a nil node, which stands for an absent value.
package jsontree

import (
	"slices"
	"strconv"
)

// Kind is a JSON type.
type Kind uint8

// The kinds. A nil node is Null too.
const (
	Null Kind = iota
	Bool
	Number
	String
	Object
	Array
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a map", "a list"}[k]
}

// Node is one JSON value.
type Node struct {
	raw     string // JSON text; empty in a map or list that was built or edited
	members []Member
	items   []*Node
	base    *Node
	origin  *Origin
	arena   *Arena // where its children and edits go; nil if it was built
	extent  int32  // this map's or list's place in the arena's outline
	kind    Kind
	unsplit bool // the children are still only in raw
	plain   bool // a string that is known to be what stands between its quotes
}

// Member is one key of a map.
type Member struct {
	Key   string
	Value *Node
}

// NewString returns a string node.
func NewString(s string) *Node {
	raw := string(AppendQuoted(make([]byte, 0, 128), s))
	return &Node{kind: String, raw: raw, plain: len(raw) == len(s)+2}
}

// NewInt returns a number node.
func NewInt(i int64) *Node { return &Node{kind: Number, raw: strconv.FormatInt(i, 10)} }

// NewBool returns a boolean node.
func NewBool(b bool) *Node { return &Node{kind: Bool, raw: strconv.FormatBool(b)} }

// NewNull returns an explicit null.
func NewNull() *Node { return &Node{raw: "null"} }

// NewObject returns a map node, which takes over the slice.
func NewObject(members ...Member) *Node { return &Node{kind: Object, members: members} }

// NewArray returns a list node, which takes over the slice.
func NewArray(items ...*Node) *Node { return &Node{kind: Array, items: items} }

// Kind returns the node's type.
func (n *Node) Kind() Kind {
	if n == nil {
		return Null
	}
	return n.kind
}

// IsNull reports whether the value is absent or null.
func (n *Node) IsNull() bool { return n.Kind() == Null }

// IsScalar reports whether the value is neither a map nor a list. Null and an absent value are scalars.
func (n *Node) IsScalar() bool { return n.Kind() < Object }

// IsTrue reports whether the value is the boolean true.
func (n *Node) IsTrue() bool { return n.Kind() == Bool && n.raw == "true" }

// IsFalse reports whether the value is the boolean false.
func (n *Node) IsFalse() bool { return n.Kind() == Bool && n.raw == "false" }

// Text returns a string's content, or a number or boolean as written. Anything else gives "".
func (n *Node) Text() string {
	switch n.Kind() {
	case String:
		return unquote(n.raw, n.plain)
	case Number, Bool:
		return n.raw
	default:
		return ""
	}
}

// Int returns the value of a number that is a 64-bit integer.
func (n *Node) Int() (int64, bool) {
	if n.Kind() != Number {
		return 0, false
	}
	i, err := strconv.ParseInt(n.raw, 10, 64)
	return i, err == nil
}

// Members returns a map's keys in order. The caller must not change the slice.
func (n *Node) Members() []Member {
	if n == nil {
		return nil
	}
	if n.unsplit {
		n.split()
	}
	return n.members
}

// Items returns a list's items. The caller must not change the slice.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	if n.unsplit {
		n.split()
	}
	return n.items
}

// Len counts a map's keys or a list's items.
func (n *Node) Len() int { return len(n.Members()) + len(n.Items()) }

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	members := n.Members()
	if at := position(members, key); at >= 0 {
		return members[at].Value
	}
	return nil
}

// At follows a path of keys.
func (n *Node) At(keys ...string) *Node {
	for _, key := range keys {
		n = n.Get(key)
	}
	return n
}

// Base returns the node that this one is an edit of, or the node itself if it is none.
// An edit of an edit has the same base as that. To ask whether a value was edited, use its Provenance.
func (n *Node) Base() *Node {
	if n == nil || n.base == nil {
		return n
	}
	return n.base
}

// WithMembers returns an edit of the map with these members, and takes over the slice.
func (n *Node) WithMembers(members []Member) *Node {
	if n.Kind() != Object {
		return NewObject(members...)
	}
	edit := n.editIn(n.memory())
	edit.members = members
	return edit
}

// WithItems returns an edit of the list with these items, and takes over the slice.
func (n *Node) WithItems(items []*Node) *Node {
	if n.Kind() != Array {
		return NewArray(items...)
	}
	edit := n.editIn(n.memory())
	edit.items = items
	return edit
}

func (n *Node) editIn(arena *Arena) *Node {
	edit := &arena.nodes.take(1)[0]
	edit.kind, edit.base, edit.origin, edit.arena = n.kind, n.Base(), n.origin, arena
	return edit
}

// CopyMembers returns a map's members in a slice for WithMembers, with room for more.
func (n *Node) CopyMembers(room int) []Member {
	members := n.Members()
	return append(n.NewMembers(len(members)+room), members...)
}

// NewMembers returns an empty slice for a new map that lives as long as this node does.
func (n *Node) NewMembers(room int) []Member { return n.memory().members.take(room)[:0] }

// With returns the map with key set to value, or without the key when value is nil.
// It returns n itself when that changes nothing.
func (n *Node) With(key string, value *Node) *Node {
	members := n.Members()
	i := position(members, key)
	switch {
	case i < 0 && value == nil, i >= 0 && members[i].Value == value:
		return n
	case i < 0:
		return n.WithMembers(append(n.CopyMembers(1), Member{key, value}))
	case value == nil:
		return n.WithMembers(slices.Delete(n.CopyMembers(0), i, i+1))
	}
	members = n.CopyMembers(0)
	members[i].Value = value
	return n.WithMembers(members)
}

// WithAt is With along a path of keys. It creates missing parents.
func (n *Node) WithAt(keys []string, value *Node) *Node {
	if len(keys) == 0 {
		return value
	}
	return n.With(keys[0], n.Get(keys[0]).WithAt(keys[1:], value))
}

// MapItems returns the list with each item replaced by edit's result, less those for which that
// is nil. It returns n itself when no item changes.
func (n *Node) MapItems(edit func(i int, item *Node) *Node) *Node {
	items := n.Items()
	var edited []*Node
	for i, item := range items {
		result := edit(i, item)
		if result != item && edited == nil {
			edited = append(n.memory().items.take(len(items))[:0], items[:i]...)
		}
		if edited != nil && result != nil {
			edited = append(edited, result)
		}
	}
	if edited == nil {
		return n
	}
	return n.WithItems(edited)
}

// MapMembers is MapItems for a map's values.
func (n *Node) MapMembers(edit func(key string, value *Node) *Node) *Node {
	members := n.Members()
	var edited []Member
	for i, member := range members {
		result := edit(member.Key, member.Value)
		if result != member.Value && edited == nil {
			edited = append(n.NewMembers(len(members)), members[:i]...)
		}
		if edited != nil && result != nil {
			edited = append(edited, Member{member.Key, result})
		}
	}
	if edited == nil {
		return n
	}
	return n.WithMembers(edited)
}
