package jsontree

import "strings"

// Arena is the memory of one parsed tree at a time. Using it again spares the garbage collector
// the largest part of a request. What does not fit goes on the heap, as all does with the zero Arena.
type Arena struct {
	outline outline
	extents slab[extent]
	nodes   slab[Node]
	members slab[Member]
	items   slab[*Node]
	bytes   slab[byte]

	// borrows says that the text of the tree's maps and lists is the caller's buffer. The keys and
	// scalars are then cut from copies, which is never written over and goes when its last string does.
	borrows bool
	copies  strings.Builder
}

const (
	patchRoom   = 32 << 10
	copiesChunk = 2 << 10
)

// NewArena returns one of 200 KB, which holds the work on a Pod of 20 containers.
func NewArena() *Arena {
	return &Arena{
		extents: make(slab[extent], 0, 4096),
		nodes:   make(slab[Node], 0, 1024),
		members: make(slab[Member], 0, 1024),
		items:   make(slab[*Node], 0, 1024),
		bytes:   make(slab[byte], 0, patchRoom),
	}
}

// Reset ends the life of the tree and of its edits and patches. Text taken from it, and frozen copies, stay.
func (a *Arena) Reset() {
	if poisoning.Load() > 0 {
		a.poison()
		return
	}
	a.outline = nil
	if a.copies.Cap() > copiesChunk {
		a.copies.Reset() // An idle arena must not hold on to a huge value.
	}
	a.nodes.reset()
	a.members.reset()
	a.items.reset()
	// These two hold no pointers and are only ever appended to, so they need no clearing.
	a.extents, a.bytes = a.extents[:0], a.bytes[:0]
}

// own returns a piece of the tree's text that stays valid when the input changes.
func (a *Arena) own(text string) string {
	if !a.borrows {
		return text
	}
	if a.copies.Cap()-a.copies.Len() < len(text) {
		a.copies.Reset()
		a.copies.Grow(max(copiesChunk, len(text)))
	}
	start := a.copies.Len()
	a.copies.WriteString(text)
	return a.copies.String()[start:]
}

// noArena has no room, so goroutines can share it.
var noArena Arena

// memory is where a node's children and edits go.
func (n *Node) memory() *Arena {
	if n == nil || n.arena == nil {
		return &noArena
	}
	return n.arena
}

// In returns an edit of the map or list that changes nothing yet. It and its own edits live in the
// arena of the other tree, if that has one.
func (n *Node) In(other *Node) *Node {
	arena := other.memory()
	if arena == &noArena {
		return n
	}
	edit := n.editIn(arena)
	edit.members, edit.items = n.Members(), n.Items()
	return edit
}

// slab has lent its length. After reset, all of its capacity is zero.
type slab[T any] []T

func (s *slab[T]) take(count int) []T {
	used := len(*s)
	if count == 0 || used+count > cap(*s) {
		return make([]T, count)
	}
	*s = (*s)[:used+count]
	return (*s)[used : used+count : used+count]
}

func (s *slab[T]) reset() {
	clear(*s)
	*s = (*s)[:0]
}
