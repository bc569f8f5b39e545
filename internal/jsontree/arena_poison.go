package jsontree

import "sync/atomic"

// poisonText stands in every value that is read after its arena's reset.
const poisonText = "USED AFTER ITS ARENA WAS RESET"

// poisoning counts the callers of PoisonArenas that have not stopped yet.
var poisoning atomic.Int32

// PoisonArenas is for tests. Until stop is called, Reset spoils an arena's memory and never uses it
// again. Without that, a node that is kept too long quietly reads as null or as another request's
// value. With it, opening a kept map or list panics, and a kept scalar or patch names the mistake.
// What did not fit in the arena is on the heap, and stays as it was.
func PoisonArenas() (stop func()) {
	poisoning.Add(1)
	return func() { poisoning.Add(-1) }
}

func (a *Arena) poison() {
	// A tree's root is on the heap, so it is spoilt through the slices that hold its children.
	for i := range a.members {
		a.members[i].Value = poisoned(a.members[i].Value.Kind())
	}
	for i := range a.items {
		a.items[i] = poisoned(a.items[i].Kind())
	}
	for i := range a.nodes {
		a.nodes[i] = *poisoned(a.nodes[i].kind)
	}
	for i := range a.bytes {
		a.bytes[i] = poisonText[i%len(poisonText)]
	}
	*a = Arena{
		extents: make(slab[extent], 0, cap(a.extents)),
		nodes:   make(slab[Node], 0, cap(a.nodes)),
		members: make(slab[Member], 0, cap(a.members)),
		items:   make(slab[*Node], 0, cap(a.items)),
		bytes:   make(slab[byte], 0, cap(a.bytes)),
	}
}

// poisoned returns what takes a node's place. A map or list keeps its kind, because reading the
// children of another kind gives nothing, quietly. Its text is no JSON, and splitting it panics
// because it has no arena.
func poisoned(kind Kind) *Node {
	if kind == Object || kind == Array {
		return &Node{kind: kind, raw: poisonText, unsplit: true}
	}
	return &Node{kind: String, raw: `"` + poisonText + `"`, plain: true}
}
