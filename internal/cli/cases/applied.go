package cases

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// This file keeps the applied annotation, which says only which templates ran, out of the cases that do not ask about it.

// mentionsApplied reports whether the annotation stands anywhere in a value, such as in a pod template.
func mentionsApplied(n *jsontree.Node) bool {
	return slices.ContainsFunc(n.Items(), mentionsApplied) || slices.ContainsFunc(n.Members(), func(m jsontree.Member) bool {
		return m.Key == v1alpha1.AppliedAnnotation || mentionsApplied(m.Value)
	})
}

// resultFor returns the result as it is compared with want: without the annotation, unless want or the input has it.
func (o *outcome) resultFor(want *jsontree.Node) *jsontree.Node {
	if mentionsApplied(want) || mentionsApplied(o.input) {
		return o.object
	}
	return withoutApplied(o.object, want)
}

// withoutApplied removes the annotation everywhere. A map that this leaves empty goes too, unless want has it.
func withoutApplied(n, want *jsontree.Node) *jsontree.Node {
	if n.Kind() == jsontree.Array {
		return n.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if wanted := want.Items(); i < len(wanted) {
				return withoutApplied(item, wanted[i])
			}
			return withoutApplied(item, nil)
		})
	}
	return n.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if key == v1alpha1.AppliedAnnotation {
			return nil
		}
		rest := withoutApplied(value, want.Get(key))
		if rest != value && rest.Len() == 0 && want.Get(key).Len() == 0 {
			return want.Get(key)
		}
		return rest
	})
}
