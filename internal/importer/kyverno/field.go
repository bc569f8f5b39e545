package kyverno

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// field is a path into the object. It stands for all beneath it too, and does not tell a list's items apart.
type field []string

const (
	// eachItem is the step into a list's items. An expression does not show what is a list, so a read may lack it.
	eachItem = "[]"
	// extent ends a read of only whether a list or a map is there, or how large it is.
	extent = "#"
)

func (f field) child(key string) field { return append(slices.Clip(f), key) }

// isBeneath reports whether a written field lies inside another.
func (f field) isBeneath(outer field) bool {
	return len(f) > len(outer) && slices.Equal(outer, f[:len(outer)])
}

func (f field) overlaps(other field) bool {
	switch {
	case len(f) == 0 || len(other) == 0:
		return true
	case f[0] == extent || other[0] == extent:
		// A write to a key can make a map larger, but one inside the items leaves a list as long as it was.
		return f[0] != eachItem && other[0] != eachItem
	case f[0] == eachItem:
		return f[1:].overlaps(other)
	case other[0] == eachItem:
		return f.overlaps(other[1:])
	}
	return f[0] == other[0] && f[1:].overlaps(other[1:])
}

// overlap reports whether two sets of fields share a value.
func overlap(some, others []field) bool {
	return slices.ContainsFunc(some, func(f field) bool { return slices.ContainsFunc(others, f.overlaps) })
}

// item returns the innermost list item that the field is in, which is what .item and item stand for there.
func (f field) item() field {
	for len(f) > 0 && f[len(f)-1] != eachItem {
		f = f[:len(f)-1]
	}
	return f
}

func children(parents []field, key string) []field {
	return mapped(parents, func(parent field) field { return parent.child(key) })
}

// fieldOfPointer reads the path of an override. The end of a list is the list itself, since it picks no item.
func fieldOfPointer(pointer string) field {
	var path field
	inBrackets := false
	for _, token := range strings.Split(strings.TrimSuffix(pointer, "/-"), "/")[1:] {
		switch {
		case inBrackets:
			// The value in [key=value] may hold slashes.
		case strings.HasPrefix(token, "[") || token == kube.Star || strings.Trim(token, "0123456789") == "":
			path, inBrackets = path.child(eachItem), strings.HasPrefix(token, "[")
		default:
			path = path.child(jsontree.UnescapeKey(token))
		}
		inBrackets = inBrackets && !strings.HasSuffix(token, "]")
	}
	return path
}
