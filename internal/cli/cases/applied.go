package cases

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// This file keeps the annotations that Undercoat writes for its own use out of the cases that do not ask about them.

var records = []string{v1alpha1.AppliedAnnotation, v1alpha1.StampAnnotation, v1alpha1.InheritedAnnotation, v1alpha1.SandboxParamsAnnotation}

// mentions reports whether an annotation stands anywhere in a value, such as in a pod template.
func mentions(n *jsontree.Node, annotation string) bool {
	inItem := func(item *jsontree.Node) bool { return mentions(item, annotation) }
	return slices.ContainsFunc(n.Items(), inItem) || slices.ContainsFunc(n.Members(), func(m jsontree.Member) bool {
		return m.Key == annotation || mentions(m.Value, annotation)
	})
}

// resultFor returns the result as it is compared with want: without each annotation that neither want nor the input has.
func (o *outcome) resultFor(want *jsontree.Node) *jsontree.Node {
	result := o.object
	for _, annotation := range records {
		if !mentions(want, annotation) && !mentions(o.input, annotation) {
			result = without(annotation, result, want)
		}
	}
	return result
}

// without removes an annotation everywhere. A map that this leaves empty goes too, unless want has it.
func without(annotation string, n, want *jsontree.Node) *jsontree.Node {
	if n.Kind() == jsontree.Array {
		return n.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if wanted := want.Items(); i < len(wanted) {
				return without(annotation, item, wanted[i])
			}
			return without(annotation, item, nil)
		})
	}
	return n.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if key == annotation {
			return nil
		}
		rest := without(annotation, value, want.Get(key))
		if rest != value && rest.Len() == 0 && want.Get(key).Len() == 0 {
			return want.Get(key)
		}
		return rest
	})
}
