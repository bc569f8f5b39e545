package authorship

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Follow finds a path in another copy of the object, where lists may have fewer items.
func Follow(node *jsontree.Node, path kube.Path) *jsontree.Node {
	for _, step := range path {
		if step.Item == nil {
			node = node.Get(step.Key)
			continue
		}
		items, name := node.Items(), step.Item.Get("name").Text()
		at := step.Index
		if name != "" {
			at = slices.IndexFunc(items, func(item *jsontree.Node) bool { return item.Get("name").Text() == name })
		}
		if at < 0 || at >= len(items) {
			return nil
		}
		node = items[at]
	}
	return node
}

// manages reports whether any of these fieldsV1 sets from managedFields holds the path.
func manages(sets []*jsontree.Node, path kube.Path) bool {
	return slices.ContainsFunc(sets, func(set *jsontree.Node) bool {
		for _, step := range path {
			switch {
			case set == nil:
				return false
			case step.Item == nil:
				set = set.Get("f:" + step.Key)
			case set.Len() == 0:
				return true // The list is owned whole.
			default:
				set = managedItem(set, step.Item)
			}
		}
		return set != nil
	})
}

// managedItem returns the part of a list's fieldsV1 set that is about one item, or nil. Most lists
// are keyed by name alone, which needs no parsing.
func managedItem(set, item *jsontree.Node) *jsontree.Node {
	if found := set.Get(`k:{"name":` + item.Get("name").String() + "}"); found != nil {
		return found
	}
	for _, member := range set.Members() {
		text, isKey := strings.CutPrefix(member.Key, "k:")
		if !isKey || strings.HasPrefix(text, `{"name":`) && !strings.Contains(text, ",") {
			continue
		}
		keys, err := jsontree.Parse([]byte(text))
		if err == nil && !slices.ContainsFunc(keys.Members(), func(key jsontree.Member) bool { return !jsontree.Equal(key.Value, item.Get(key.Key)) }) {
			return member.Value
		}
	}
	return nil
}

// AddedInAdmission reports whether managedFields shows that a field of an object that is being
// created came from a plugin or a webhook.
func AddedInAdmission(object *jsontree.Node, keys ...string) bool {
	var path kube.Path
	for _, key := range keys {
		path = path.With(key)
	}
	a := New(object, Admitted)
	return a.hasManagedFields() && !manages(a.applied, path) && !manages(a.other, path)
}
