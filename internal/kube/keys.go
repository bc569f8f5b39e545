package kube

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Key is a field that identifies a list's items.
type Key struct {
	// Field may have dots, as in metadata.name, to reach into a map of the item.
	Field   string
	Default string
}

// KeyPath returns the keys that a dotted field stands for in an item, or nil if the item lacks it.
// A key may have dots of its own, as a label's does, so the item decides where the field is split.
func KeyPath(item *jsontree.Node, field string) []string {
	if item.Get(field) != nil {
		return []string{field}
	}
	for _, member := range item.Members() {
		if rest, inside := cutKey(field, member.Key); inside {
			if path := KeyPath(member.Value, rest); path != nil {
				return append([]string{member.Key}, path...)
			}
		}
	}
	return nil
}

// cutKey returns the rest of a dotted field that leads into the map at key.
func cutKey(field, key string) (rest string, inside bool) {
	if rest, inside = strings.CutPrefix(field, key); !inside {
		return "", false
	}
	return strings.CutPrefix(rest, ".")
}

// KeySchema follows a dotted field through an item's schema. It reports false if no item can have the field.
func KeySchema(item *schema.Schema, field string) (*schema.Schema, bool) {
	if child := item.Child(field); child != nil {
		return child, true
	}
	if item == nil || item.Type == schema.Any || item.Open {
		return nil, true
	}
	if first, rest, dotted := strings.Cut(field, "."); dotted && item.Child(first) != nil {
		return KeySchema(item.Child(first), rest)
	}
	return nil, false
}

func (k Key) isDotted() bool { return strings.Contains(k.Field, ".") }

// In returns the key's value in an item, or nil.
func (k Key) In(item *jsontree.Node) *jsontree.Node {
	if !k.isDotted() {
		return item.Get(k.Field)
	}
	if path := KeyPath(item, k.Field); path != nil {
		return item.At(path...)
	}
	return nil
}

// Copy returns to with the value that the key has in from.
func (k Key) Copy(from, to *jsontree.Node) *jsontree.Node {
	if path := KeyPath(from, k.Field); path != nil {
		return to.WithAt(path, from.At(path...))
	}
	return k.Remove(to)
}

// Remove returns the item without the key.
func (k Key) Remove(item *jsontree.Node) *jsontree.Node {
	if !k.isDotted() {
		return item.With(k.Field, nil)
	}
	if path := KeyPath(item, k.Field); path != nil {
		return item.WithAt(path, nil)
	}
	return item
}

// of returns the key's text in an item, or else its default.
func (k Key) of(item *jsontree.Node) string {
	text := item.TextOf(k.Field)
	if text == "" && k.isDotted() {
		text = k.In(item).Text()
	}
	switch {
	case text == "":
		return k.Default
	case k.Field == "mountPath":
		return strings.TrimSuffix(text, "/")
	}
	return text
}

// Reaches reports whether the key is this member of an item, or lies inside it.
func (k Key) Reaches(member string) bool {
	_, inside := cutKey(k.Field, member)
	return inside || k.Field == member
}

// Inside returns the rule as a member of an item sees it: metadata.name is name inside metadata.
// The keys keep their order, and one that lies elsewhere has no field.
func (r ListRule) Inside(member string) ListRule {
	if !slices.ContainsFunc(r.Keys, Key.isDotted) {
		return ListRule{}
	}
	r.Keys = slices.Clone(r.Keys)
	for i, key := range r.Keys {
		rest, inside := cutKey(key.Field, member)
		if !inside {
			rest = ""
		}
		r.Keys[i].Field = rest
	}
	return r
}

// claimRule has an optional key, since a template whose claim has no name must stay Ready.
var claimRule = ListRule{Join: ByField, Keys: keys("metadata.name"), KeyOptional: true}

// HoldsClaims reports whether this position is a list of PersistentVolumeClaims, as a StatefulSet's
// volumeClaimTemplates is. Some operators give that name to items of another form.
func (s Shape) HoldsClaims() bool {
	if s.field.Name != "volumeClaimTemplates" {
		return false
	}
	if item := s.rules.Item(); item != nil && len(item.Fields) > 0 {
		return item.Fields["metadata"] != nil && item.Fields["name"] == nil
	}
	return slices.ContainsFunc(Sandboxes, func(sandbox Holder) bool { return sandbox.Kind == s.kind })
}
