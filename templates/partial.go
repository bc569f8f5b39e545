package templates

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// identityFields of metadata belong to one object, never to a template.
var identityFields = []string{
	"name", "namespace", "generateName", "uid", "resourceVersion", "generation", "selfLink",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
}

// readPartial prepares a partial object for the merge: each value knows its line, and nulls are gone.
func (u *unit) readPartial(at []string, data []byte) *jsontree.Node {
	if len(data) == 0 {
		return nil
	}
	root, err := jsontree.Parse(data)
	switch {
	case err != nil:
		u.report(at, "%v", err)
		return nil
	case root.Kind() != jsontree.Object:
		if len(u.definition.problems) == 0 {
			u.report(at, "is %s: write a map, shaped like the object", root.Kind())
		}
		return nil
	}
	root = withoutNulls(root)
	u.problems = append(u.problems, u.checkIdentity(at, root)...)
	root = u.shape("").Normalize(root.With("apiVersion", nil).With("kind", nil))
	var last *jsontree.Origin
	return jsontree.Stamp(root, func(path []string) *jsontree.Origin {
		if last == nil || u.layout != nil {
			last = u.origin(slices.Concat(at, path)...)
		}
		return last
	})
}

func (u *unit) checkIdentity(at []string, root *jsontree.Node) []Problem {
	var problems []Problem
	refuse := func(why string, path ...string) {
		if root.At(path...) != nil {
			problems = append(problems, u.problem(slices.Concat(at, path), "%s", why))
		}
	}
	for _, field := range identityFields {
		refuse("belongs to each object, not to a template: delete it", "metadata", field)
	}
	refuse("is written by controllers, not by a template: delete it", "status")
	for _, annotation := range u.settings.reserved {
		refuse("steers Undercoat itself, so no template may write it: delete it", "metadata", "annotations", annotation)
	}
	if written := kube.KindOf(root); !u.kindless {
		if written.Kind != u.target.Kind {
			refuse("is not the target, "+u.target.String()+": set spec.target, or delete it", "kind")
		}
		if written.Group != u.target.Group {
			refuse("is not of the target, "+u.target.String()+": set spec.target, or delete it", "apiVersion")
		}
	}
	return problems
}

func (u *unit) checkPartial(at []string, root *jsontree.Node, shape kube.Shape, skip func(*jsontree.Node) bool) []Problem {
	if root == nil {
		return nil
	}
	found := shape.Check(root, skip)
	if shape.Schema() != nil { // without a schema, the lists' keys are not known yet
		found = append(found, merge.Check(root, shape)...)
	}
	return u.problemsUnder(at, found)
}

func withoutNulls(node *jsontree.Node) *jsontree.Node {
	if node.IsNull() {
		return nil
	}
	if node.Kind() == jsontree.Array {
		return node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return withoutNulls(item) })
	}
	return node.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node { return withoutNulls(value) })
}
