package jsontree

import (
	"slices"
	"strings"
)

// Equal reports whether two trees hold the same values. Key order and spelling do not count.
func Equal(a, b *Node) bool {
	switch {
	case a == b:
		return true
	case a.Kind() != b.Kind():
		return false
	case a.IsNull(), a.raw != "" && a.raw == b.raw:
		return true
	}
	switch a.kind {
	case String:
		return a.Text() == b.Text()
	case Number:
		return equalNumbers(a, b)
	case Array:
		return slices.EqualFunc(a.Items(), b.Items(), Equal)
	case Object:
		return equalMembers(a.Members(), b.Members())
	default:
		return false
	}
}

func equalMembers(a, b []Member) bool {
	if len(a) != len(b) {
		return false
	}
	index := IndexOf(b)
	for i, member := range a {
		if b[i].Key != member.Key {
			i = index.Find(b, member.Key)
		}
		if i < 0 || !Equal(member.Value, b[i].Value) {
			return false
		}
	}
	return true
}

// equalNumbers lets 1.0 equal 1, but never compares two integers through a float.
func equalNumbers(a, b *Node) bool {
	if !strings.ContainsAny(a.raw, ".eE") && !strings.ContainsAny(b.raw, ".eE") {
		return false
	}
	return a.float() == b.float()
}

func (n *Node) float() float64 {
	if i, ok := n.Int(); ok {
		return float64(i)
	}
	f, _ := n.Value().(float64)
	return f
}
