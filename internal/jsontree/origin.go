package jsontree

import "strconv"

// Origin says where a value was written. The object's own values have none. To ask whose a value
// is, use its Provenance.
type Origin struct {
	TemplateID uint64 // tells apart the templates that share a name
	Template   string
	File       string // empty for a template from the cluster
	Line       int
	Override   bool
	Inherited  bool // written into the pod template that the object was made from
	// FromRequests marks an override's value that was computed from the object's resource requests.
	FromRequests bool
}

// Origin returns where the value was written, or nil.
func (n *Node) Origin() *Origin {
	if n == nil {
		return nil
	}
	return n.origin
}

// IsFromRequests reports whether an override computed the value from the object's resource requests.
func (n *Node) IsFromRequests() bool { return n.Origin() != nil && n.origin.FromRequests }

// WithOrigin returns a copy of the node alone, not of its children, that has this origin.
// The copy is not an edit of the node.
func (n *Node) WithOrigin(origin *Origin) *Node {
	clone := *n
	clone.origin, clone.base = origin, nil
	return &clone
}

// Freeze returns a compact copy of the tree that many goroutines may read, and whose every node
// is already encoded. It holds on to no part of the input, and every node of it is Untouched.
func Freeze(n *Node) *Node {
	return Stamp(n, func([]string) *Origin { return nil })
}

// Stamp is Freeze that also gives each node an origin, by its path of keys and decimal indexes.
// The path is valid only during the call.
func Stamp(n *Node, originOf func(path []string) *Origin) *Node {
	if n == nil {
		return nil
	}
	root := noArena.rootOf(string(n.appendCompact(nil)))
	root.stamp(make([]string, 0, 16), originOf)
	return root
}

func (n *Node) stamp(path []string, originOf func([]string) *Origin) {
	n.origin = originOf(path)
	for _, member := range n.Members() {
		member.Value.stamp(append(path, member.Key), originOf)
	}
	for i, item := range n.Items() {
		item.stamp(append(path, strconv.Itoa(i)), originOf)
	}
}
