package templates

import (
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

type listKey struct{ path, fields []string }

func (u *unit) readListKeys() {
	for i, written := range u.spec.ListKeys {
		at := []string{"spec", "listKeys", strconv.Itoa(i)}
		if !strings.HasPrefix(written.Path, "/") || len(written.Keys) == 0 {
			u.report(at, "needs a path that starts with a slash and at least one key, as in {path: /spec/groups, keys: [name]}")
			continue
		}
		key := listKey{fields: written.Keys}
		for token := range strings.SplitSeq(written.Path[1:], "/") {
			key.path = append(key.path, jsontree.UnescapeKey(token))
		}
		if len(key.path) > jsontree.MaxDepth {
			u.report(at, "%v", jsontree.ErrTooDeep)
			continue
		}
		u.problems = append(u.problems, u.inSomeVersion(func(shape kube.Shape) []Problem {
			if fault := key.check(shape.Schema()); fault != "" {
				return []Problem{u.problem(at, "%s %s", written.Path, fault)}
			}
			return nil
		})...)
		u.listKeys = append(u.listKeys, key)
	}
}

func (k listKey) check(s *schema.Schema) string {
	unknown := func() bool { return s == nil || s.Type == schema.Any || s.Open }
	for _, token := range k.path {
		switch {
		case s != nil && s.Type == schema.Array && token == kube.Star:
			s = s.Item()
		case s.Child(token) != nil:
			s = s.Child(token)
		case unknown():
			return ""
		default:
			return "has " + strconv.Quote(token) + ", which the target lacks there: name a field, or * for a list's items"
		}
	}
	if unknown() {
		return ""
	}
	if s.Type != schema.Array {
		return "is not a list: point at one"
	}
	s = s.Item()
	for _, field := range k.fields {
		if !unknown() && s.Child(field) == nil {
			return "has items with no field " + strconv.Quote(field) + ": name one that they have"
		}
	}
	return ""
}

// shape is the root of one version of the target, with the template's own list keys.
func (u *unit) shape(version string) kube.Shape {
	return withListKeys(kube.ShapeOf(u.kind, version), u)
}

// withListKeys takes the units lowest first, so a higher one's keys win.
func withListKeys(shape kube.Shape, units ...*unit) kube.Shape {
	var tree *kube.ListKeys
	for _, u := range units {
		for _, key := range u.listKeys {
			tree = tree.With(key.path, key.fields)
		}
	}
	return shape.WithListKeys(tree)
}
