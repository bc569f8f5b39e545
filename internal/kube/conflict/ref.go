package conflict

import (
	"iter"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// ref is a value that a rule looks at. Its node is nil if the value is absent.
type ref struct {
	node *jsontree.Node
	// path starts at the scope's parent. Paths cost memory and conflicts are rare, so it is nil
	// until a rule has found a conflict and runs again.
	path kube.Path
}

// at follows keys into a map.
func (r ref) at(keys ...string) ref {
	r.node = r.node.At(keys...)
	if r.path != nil {
		for _, key := range keys {
			r.path = r.path.With(key)
		}
	}
	return r
}

// member is at for a member that is already in hand, which spares the search.
func (r ref) member(member jsontree.Member) ref {
	r.node = member.Value
	if r.path != nil {
		r.path = r.path.With(member.Key)
	}
	return r
}

// items yields the items of a list.
func (r ref) items() iter.Seq[ref] {
	return func(yield func(ref) bool) {
		for i, node := range r.node.Items() {
			item := ref{node: node}
			if r.path != nil {
				item.path = append(slices.Clip(r.path), kube.Step{Item: node, Index: i})
			}
			if !yield(item) {
				return
			}
		}
	}
}

// or returns fallback in place of an absent value.
func (r ref) or(fallback ref) ref {
	if r.node.IsNull() {
		return fallback
	}
	return r
}

// is reports whether a scalar is written as one of these, where "" also stands for an absent one.
func (r ref) is(values ...string) bool { return slices.Contains(values, r.node.Text()) }

func intOr(value ref, fallback int64) int64 {
	if number, ok := value.node.Int(); ok {
		return number
	}
	return fallback
}

func nameOf(item ref) string { return item.node.Get("name").Text() }

// named returns the list's item of this name, or an absent value.
func named(list ref, name string) ref {
	for item := range list.items() {
		if nameOf(item) == name {
			return item
		}
	}
	return ref{}
}
