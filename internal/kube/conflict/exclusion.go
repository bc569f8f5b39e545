package conflict

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// condition is a test of the field at a path of keys.
type condition struct {
	keys  []string
	holds func(*jsontree.Node) bool
}

// where makes a condition from a dotted path and any test.
func where(path string, holds func(*jsontree.Node) bool) condition {
	return condition{keys: strings.Split(path, "."), holds: holds}
}

// set holds for anything but an absent value, an empty list and an empty string.
func set(path string) condition {
	return where(path, func(n *jsontree.Node) bool {
		switch n.Kind() {
		case jsontree.Array:
			return n.Len() > 0
		case jsontree.String:
			return n.Text() != ""
		default:
			return !n.IsNull()
		}
	})
}

// is holds for one of these values, where "" also stands for an absent one.
func is(path string, values ...string) condition {
	return where(path, func(n *jsontree.Node) bool { return slices.Contains(values, n.Text()) })
}

func not(c condition) condition {
	return condition{keys: c.keys, holds: func(n *jsontree.Node) bool { return !c.holds(n) }}
}

// in returns the condition's field within a map, and whether the condition holds for it.
func (c condition) in(parent ref) (ref, bool) {
	value := parent.at(c.keys...)
	return value, c.holds(value.node)
}

// exclusion is a rule under which none of the others may hold together with first.
type exclusion struct {
	reason string
	first  condition
	others []condition
	paths  pathsStart
}

// pathsStart says where the paths of an exclusion's conditions start.
type pathsStart uint8

const (
	allAtSelf pathsStart = iota
	othersAtContainer
	allAtContainer
	allAtInitContainer
)

// never makes an exclusion whose paths all start at the rule's map.
func never(reason string, first condition, others ...condition) rule {
	return &exclusion{reason: reason, first: first, others: others, paths: allAtSelf}
}

// neverInContainer is never with the first path starting at the pod spec, and the others at each container.
func neverInContainer(reason string, inPod condition, others ...condition) rule {
	return &exclusion{reason: reason, first: inPod, others: others, paths: othersAtContainer}
}

// neverTogether is never with every path starting at each container.
func neverTogether(reason string, first condition, others ...condition) rule {
	return &exclusion{reason: reason, first: first, others: others, paths: allAtContainer}
}

// neverTogetherInInit is neverTogether for the init containers alone.
func neverTogetherInInit(reason string, first condition, others ...condition) rule {
	return &exclusion{reason: reason, first: first, others: others, paths: allAtInitContainer}
}

func (e *exclusion) check(s *scope) {
	switch e.paths {
	case allAtSelf:
		e.checkWithin(s, s.self)
	case othersAtContainer:
		if first, holds := e.first.in(s.self); holds {
			for _, container := range s.containers {
				e.checkOthers(s, first, container)
			}
		}
	case allAtContainer:
		for _, container := range s.containers {
			e.checkWithin(s, container)
		}
	case allAtInitContainer:
		for _, container := range s.containers[:s.initCount] {
			e.checkWithin(s, container)
		}
	}
}

func (e *exclusion) checkWithin(s *scope, parent ref) {
	if first, holds := e.first.in(parent); holds {
		e.checkOthers(s, first, parent)
	}
}

func (e *exclusion) checkOthers(s *scope, first, parent ref) {
	for _, other := range e.others {
		// If neither value could be left out, the object's need not be parsed.
		if !first.node.IsFromTemplate() && !touchedAt(parent.node, other.keys) {
			continue
		}
		if value, holds := other.in(parent); holds {
			s.conflict(e.reason, value, first)
		}
	}
}

// touchedAt reports whether the value at keys is touched. It stops at the first untouched parent,
// since every parent of a template's value is touched too.
func touchedAt(node *jsontree.Node, keys []string) bool {
	for _, key := range keys {
		if node = node.Get(key); !node.IsTouched() {
			return false
		}
	}
	return true
}
