package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// editor gives YAML nodes new values, and keeps their comments and quoting. It goes through a
// document in order, so it meets an anchor before its aliases.
type editor struct {
	spoiled map[*yaml.Node]bool // nodes that changed or went, so that their aliases must be written out
}

func (e *editor) spoil(n *yaml.Node) {
	e.spoiled[n] = true
	for _, child := range n.Content {
		e.spoil(child)
	}
}

func (e *editor) usesSpoiled(n *yaml.Node) bool {
	return e.spoiled[n.Alias] || slices.ContainsFunc(n.Content, e.usesSpoiled)
}

func (e *editor) isIntact(n *yaml.Node, before, after *jsontree.Node) bool {
	return jsontree.Equal(before, after) && !e.usesSpoiled(n)
}

func sameShape(n *yaml.Node, value *jsontree.Node) bool {
	return n.Kind == yaml.MappingNode && value.Kind() == jsontree.Object || n.Kind == yaml.SequenceNode && value.Kind() == jsontree.Array
}

// edit returns a node for the value after. A flow collection that changes becomes a block.
func (e *editor) edit(n *yaml.Node, before, after *jsontree.Node) *yaml.Node {
	if e.isIntact(n, before, after) {
		return n
	}
	edited := &yaml.Node{Kind: n.Kind, Anchor: n.Anchor}
	switch {
	case !sameShape(n, after):
		e.spoil(n)
		edited = toNode(after)
	case n.Kind == yaml.MappingNode:
		edited.Content = e.entries(n, before, after)
	default:
		for j, i := range e.align(n, before, after) {
			if now := after.Items()[j]; i < 0 {
				edited.Content = append(edited.Content, toNode(now))
			} else {
				edited.Content = append(edited.Content, asItem(e.edit(n.Content[i], before.Items()[i], now)))
			}
		}
	}
	e.spoiled[n] = e.spoiled[n] || !jsontree.Equal(before, after)
	edited.HeadComment, edited.LineComment, edited.FootComment = n.HeadComment, n.LineComment, n.FootComment
	return edited
}

func (e *editor) entries(n *yaml.Node, before, after *jsontree.Node) (content []*yaml.Node) {
	written, shadowed := map[string]bool{}, shadowedKeys(n)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch name := resolved(key).Value; {
		case isMergeKey(key) && e.keepsMerge(n, value, before, after, written):
			content = append(content, &yaml.Node{Kind: yaml.ScalarNode, Value: key.Value, HeadComment: key.HeadComment}, value)
		case isMergeKey(key), shadowed[key], after.Get(name) == nil:
			e.spoil(value)
		default:
			written[name] = true
			content = append(content, pair(key, e.edit(value, before.Get(name), after.Get(name)))...)
		}
	}
	return append(content, newEntries(after, written)...)
}

// keepsMerge reports whether a map's "<<" can stay, and if so marks the keys that it still supplies.
func (e *editor) keepsMerge(n, merged *yaml.Node, before, after *jsontree.Node, written map[string]bool) bool {
	merges := 0
	for i := 0; i < len(n.Content); i += 2 {
		if isMergeKey(n.Content[i]) {
			merges++
		}
	}
	if merges > 1 || e.usesSpoiled(merged) || slices.ContainsFunc(before.Members(), func(m jsontree.Member) bool { return after.Get(m.Key) == nil }) {
		return false
	}
	for _, member := range before.Members() {
		written[member.Key] = written[member.Key] || jsontree.Equal(member.Value, after.Get(member.Key))
	}
	return true
}

func newEntries(after *jsontree.Node, written map[string]bool) (content []*yaml.Node) {
	for _, member := range after.Members() {
		if !written[member.Key] {
			content = append(content, stringNode(member.Key), toNode(member.Value))
		}
	}
	return content
}

func hasBlockLineComment(n *yaml.Node) bool {
	return n.LineComment != "" && len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0
}

// pair moves the comment beside a block to its key, where the encoder prints it.
func pair(key, value *yaml.Node) []*yaml.Node {
	k, v := *key, *value
	if hasBlockLineComment(value) {
		k.LineComment, v.LineComment = v.LineComment, ""
	}
	return []*yaml.Node{&k, &v}
}

// asItem moves the comment beside a block above it, as an item has no key.
func asItem(n *yaml.Node) *yaml.Node {
	item := *n
	if hasBlockLineComment(n) {
		if item.HeadComment != "" {
			item.HeadComment += "\n"
		}
		item.HeadComment, item.LineComment = item.HeadComment+n.LineComment, ""
	}
	return &item
}

// likenesses tell that two items are one, the surest first.
var likenesses = []func(a, b *jsontree.Node) bool{
	jsontree.Equal,
	func(a, b *jsontree.Node) bool { return label(a) != "" && label(a) == label(b) },
	func(a, b *jsontree.Node) bool { return label(a) == "" && label(b) == "" && a.Kind() == b.Kind() },
}

func label(item *jsontree.Node) string {
	return item.Get("name").Text() + item.Get("key").Text() + item.Get("kind").Text() + item.At("metadata", "name").Text()
}

// align returns, for each item after, the index that it had before, or -1.
func (e *editor) align(n *yaml.Node, before, after *jsontree.Node) []int {
	old, now := before.Items(), after.Items()
	origins, taken := slices.Repeat([]int{-1}, len(now)), make([]bool, len(old))
	for j := range now {
		if len(old) == len(now) && label(old[j]) != "" && label(old[j]) == label(now[j]) {
			origins[j], taken[j] = j, true
		}
	}
	for _, alike := range likenesses {
		for j := range now {
			for i := 0; origins[j] < 0 && i < len(old); i++ {
				if !taken[i] && alike(old[i], now[j]) {
					origins[j], taken[i] = i, true
				}
			}
		}
	}
	for i, kept := range taken {
		if !kept {
			e.spoil(n.Content[i])
		}
	}
	return origins
}
