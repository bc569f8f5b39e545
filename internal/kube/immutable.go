package kube

import (
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Change is what the API server lets an update do to a field.
type Change uint8

// The changes that a field can allow.
const (
	// AnyChange is for a field that can be set, changed and removed.
	AnyChange Change = iota
	// NoChange is for a field that must stay as it was created, set or not.
	NoChange
	// OnlySetOnce is for a field that can be set where it is absent, and must then stay.
	OnlySetOnce
	// OnlyAdditions is for a list or map that can gain items or keys. Those that it has must stay.
	OnlyAdditions
	// OnlyDecrease is for a number or quantity that can be set or lowered.
	OnlyDecrease
	// OnlyIncrease is for a number or quantity that can be raised.
	OnlyIncrease
)

// changeRule holds for a field and everything beneath it, unless a rule with a longer path says otherwise.
type changeRule struct {
	// path has dots between its keys, and * for a list's items.
	path string
	// keyPrefix, if it is set, limits the rule to those keys of the map at path that start with it.
	keyPrefix string
	// keys, if it is set, limits the rule to the keys that it finds for the stored object.
	keys   func(stored *jsontree.Node) []string
	change Change
	// when limits the rule to some updates. It is nil for all.
	when func(stored, updated *jsontree.Node) bool
}

// Mutability says what an update may do at one position of an object. The zero value allows any change.
type Mutability struct {
	Change Change
	// node is nil where no rule lies beneath.
	node *mutabilityNode
}

// mutabilityNode is one key in the tree of a kind's rules. It has no rule of its own if it only
// lies on the way to others.
type mutabilityNode struct {
	hasRule bool
	change  Change
	beneath map[string]*mutabilityNode
	// byPrefix holds the rules that have a keyPrefix.
	byPrefix []changeRule
}

// MutabilityOf returns the root of an object's rules, for an update from stored to updated.
func MutabilityOf(stored, updated *jsontree.Node) Mutability {
	root := &mutabilityNode{}
	for _, rule := range changeRules[KindOf(updated).GroupKind()] {
		if rule.when != nil && !rule.when(stored, updated) {
			continue
		}
		node := root
		for key := range strings.SplitSeq(rule.path, ".") {
			node = node.child(key)
		}
		switch {
		case rule.keyPrefix != "":
			node.byPrefix = append(node.byPrefix, rule)
		case rule.keys != nil:
			for _, key := range rule.keys(stored) {
				child := node.child(key)
				child.hasRule, child.change = true, rule.change
			}
		default:
			node.hasRule, node.change = true, rule.change
		}
	}
	return Mutability{node: root}
}

// child returns the node of a key, which it adds if there is none.
func (n *mutabilityNode) child(key string) *mutabilityNode {
	if n.beneath == nil {
		n.beneath = map[string]*mutabilityNode{}
	}
	if n.beneath[key] == nil {
		n.beneath[key] = &mutabilityNode{}
	}
	return n.beneath[key]
}

// Child descends to a key of a map, or with Star to a list's items. The shape is the child's, in
// which a CRD can declare it immutable.
func (m Mutability) Child(key string, shape Shape) Mutability {
	child := Mutability{Change: m.Change}
	switch m.Change {
	case OnlyAdditions:
		child.Change = OnlySetOnce
	case OnlySetOnce:
		// Callers descend only into a value that is set, which must stay whole.
		child.Change = NoChange
	}
	if m.node != nil {
		for _, rule := range m.node.byPrefix {
			if strings.HasPrefix(key, rule.keyPrefix) {
				child.Change = rule.change
			}
		}
		if child.node = m.node.beneath[key]; child.node != nil && child.node.hasRule {
			child.Change = child.node.change
		}
	}
	if child.Change == AnyChange && shape.served != nil && shape.served.Immutable {
		child.Change = OnlySetOnce
		if shape.served.FixedPresence {
			child.Change = NoChange
		}
	}
	return child
}
