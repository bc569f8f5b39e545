package kube

import (
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Difference is a field or a list item that two versions of an object do not have in common.
type Difference struct {
	// Pointer leads into the later version, or into the earlier one if After is nil.
	Pointer       string
	Before, After *jsontree.Node
}

// Differences compares two versions of the value at this position, for people to read. Unlike a patch,
// it pairs list items by their keys, so an item that is gone shows as that and not as a new list.
func (s Shape) Differences(before, after *jsontree.Node) []Difference {
	return s.appendDifferences(nil, located{node: before}, located{node: after})
}

// located is a value with its JSON pointer. An item can have another position in each version.
type located struct {
	node    *jsontree.Node
	pointer string
}

func (l located) field(key string, value *jsontree.Node) located {
	return located{value, l.pointer + "/" + jsontree.EscapeKey(key)}
}

func (l located) item(at int) located {
	return located{l.node.Items()[at], l.pointer + "/" + strconv.Itoa(at)}
}

func (s Shape) appendDifferences(all []Difference, before, after located) []Difference {
	switch {
	case before.node.Kind() == jsontree.Object && after.node.Kind() == jsontree.Object:
		return s.Seeing(after.node).appendFieldDifferences(all, before, after)
	case before.node.Kind() == jsontree.Array && after.node.Kind() == jsontree.Array:
		return s.appendItemDifferences(all, before, after)
	case jsontree.Equal(before.node, after.node):
		return all
	case after.node == nil:
		return append(all, Difference{Pointer: before.pointer, Before: before.node})
	}
	return append(all, Difference{Pointer: after.pointer, Before: before.node, After: after.node})
}

func (s Shape) appendFieldDifferences(all []Difference, before, after located) []Difference {
	earlier, later := before.node.Members(), after.node.Members()
	inEarlier, inLater := jsontree.IndexOf(earlier), jsontree.IndexOf(later)
	for _, member := range later {
		var old *jsontree.Node
		if at := inEarlier.Find(earlier, member.Key); at >= 0 {
			old = earlier[at].Value
		}
		if old != member.Value {
			all = s.Field(member.Key).appendDifferences(all, before.field(member.Key, old), after.field(member.Key, member.Value))
		}
	}
	for _, member := range earlier {
		if inLater.Find(later, member.Key) < 0 {
			all = s.appendDifferences(all, before.field(member.Key, member.Value), located{})
		}
	}
	return all
}

func (s Shape) appendItemDifferences(all []Difference, before, after located) []Difference {
	rule := s.List()
	keyOf := rule.KeyOf
	switch {
	case rule.Join != Whole:
	case before.node.Len() == after.node.Len():
		// With one key for all, the items pair by position.
		keyOf = func(*jsontree.Node) string { return "" }
	default:
		keyOf = (*jsontree.Node).String
	}
	unpaired := map[string][]int{}
	for at, item := range before.node.Items() {
		key := keyOf(item)
		unpaired[key] = append(unpaired[key], at)
	}
	isKept := make([]bool, before.node.Len())
	for at, item := range after.node.Items() {
		var old located
		if key := keyOf(item); len(unpaired[key]) > 0 {
			first := unpaired[key][0]
			old, isKept[first], unpaired[key] = before.item(first), true, unpaired[key][1:]
		}
		if old.node != item {
			all = s.Item().appendDifferences(all, old, after.item(at))
		}
	}
	for at, kept := range isKept {
		if !kept {
			all = s.appendDifferences(all, before.item(at), located{})
		}
	}
	return all
}
