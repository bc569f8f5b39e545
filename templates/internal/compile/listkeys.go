package compile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// The work for list keys grows faster than their size, so a BaseTemplate has these limits too. Its targets
// have hardly any list that takes keys.
const maxTenantListKeys, maxTenantKeyFields = 100, 16

// listKey is one entry of spec.listKeys.
type listKey struct{ path, fields []string }

// Shape returns the root of one version of the target, with the template's own list keys. An empty
// version is the preferred one.
func (t *Template) Shape(version string) kube.Shape {
	return kube.ShapeOf(t.Kind, version).WithServer(t.server).WithListKeys(t.ListKeys)
}

func (c *compiler) compileListKeys() {
	t := c.template
	hasManyFields := func(written v1alpha1.ListKey) bool { return len(written.Keys) > maxTenantKeyFields }
	if t.Key.IsTenant() && (len(c.spec.ListKeys) > maxTenantListKeys || slices.ContainsFunc(c.spec.ListKeys, hasManyFields)) {
		c.report([]string{"spec", "listKeys"}, "is over the limit of %d entries of %d keys for a BaseTemplate: keep those that it needs", maxTenantListKeys, maxTenantKeyFields)
		return
	}
	for i, written := range c.spec.ListKeys {
		at := []string{"spec", "listKeys", strconv.Itoa(i)}
		if !strings.HasPrefix(written.Path, "/") || len(written.Keys) == 0 {
			c.report(at, "needs a path that starts with a slash and at least one key, as in {path: /spec/groups, keys: [name]}")
			continue
		}
		key := listKey{fields: written.Keys}
		for token := range strings.SplitSeq(written.Path[1:], "/") {
			key.path = append(key.path, jsontree.UnescapeKey(token))
		}
		if len(key.path) > jsontree.MaxDepth {
			c.report(at, "%v", jsontree.ErrTooDeep)
			continue
		}
		c.add(t.checkInSomeVersion(func(shape kube.Shape) []source.Problem {
			if fault := key.faultIn(shape.Schema()); fault != "" {
				return []source.Problem{t.Definition.Problem(at, "%s %s", written.Path, fault)}
			}
			return nil
		}))
		c.listKeys, t.ListKeys = append(c.listKeys, key), t.ListKeys.With(kube.NewListKeys(key.path, key.fields))
	}
}

// faultIn follows the key's path through a schema, and says what is wrong with it, if anything.
func (k listKey) faultIn(s *schema.Schema) string {
	for _, token := range k.path {
		switch {
		case s != nil && s.Type == schema.Array && token == kube.Star:
			s = s.Item()
		case s.Child(token) != nil:
			s = s.Child(token)
		case allowsAnything(s):
			return ""
		default:
			return "has " + strconv.Quote(token) + ", which the target lacks there: name a field, or * for a list's items"
		}
	}
	if allowsAnything(s) {
		return ""
	}
	if s.Type != schema.Array {
		return "is not a list: point at one"
	}
	for _, field := range k.fields {
		if _, exists := kube.KeySchema(s.Item(), field); !exists {
			return "has items with no field " + strconv.Quote(field) + ": name one that they have"
		}
	}
	return ""
}

func allowsAnything(s *schema.Schema) bool { return s == nil || s.Type == schema.Any || s.Open }
