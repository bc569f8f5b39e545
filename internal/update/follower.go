package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Follower follows many paths through the same objects. It holds the children of each long map and list
// on the way by their names, so that none is searched again.
type Follower map[*jsontree.Node]map[string]*jsontree.Node

// Follow is [authorship.Follow].
func (f Follower) Follow(node *jsontree.Node, path kube.Path) *jsontree.Node {
	for i, step := range path {
		name, kind := step.Key, jsontree.Object
		if step.Item != nil {
			name, kind = step.Item.Get("name").Text(), jsontree.Array
		}
		if name != "" && node.Kind() == kind && node.Len() >= long {
			node = f.childrenOf(node)[name]
		} else {
			node = authorship.Follow(node, path[i:i+1])
		}
	}
	return node
}

func (f Follower) childrenOf(node *jsontree.Node) map[string]*jsontree.Node {
	if f[node] == nil {
		children := make(map[string]*jsontree.Node, node.Len())
		for _, member := range slices.Backward(node.Members()) {
			children[member.Key] = member.Value
		}
		for _, item := range slices.Backward(node.Items()) {
			children[item.Get("name").Text()] = item
		}
		f[node] = children
	}
	return f[node]
}
