package kube

import (
	"maps"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// WithDefaults returns the object as a webhook would see it, less what plugins add.
func WithDefaults(object *jsontree.Node, shape Shape) *jsontree.Node {
	return (*Sender)(nil).withDefaults(object, shape)
}

func (s *Sender) addDefaults(object *jsontree.Node, shape Shape) *jsontree.Node {
	if shape.served == nil {
		return object
	}
	if object.Kind() == jsontree.Array {
		return s.eachItem(defaulting, object, shape, (*Sender).withDefaults)
	}
	if object.Kind() != jsontree.Object {
		return object
	}
	written := object
	for _, key := range slices.Sorted(maps.Keys(shape.served.Fields)) {
		if at := shape.Field(key); at.Absent(written.Get(key)) || at.Drops(written.Get(key)) {
			if value := at.DefaultIn(written); value != nil {
				object = object.With(key, value)
			}
		} else if at.builtin && written.Get(key).Kind() == jsontree.Object {
			// Built-in defaults also complete a map that is written in part.
			for _, member := range at.DefaultIn(written).Members() {
				if object.At(key, member.Key).IsNull() {
					object = object.WithAt([]string{key, member.Key}, member.Value)
				}
			}
		}
	}
	if spread := spreadDefaults[shape.TypeName()]; spread != nil && shape.builtin {
		object = spread(shape, object)
	}
	return object.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node { return s.withDefaults(value, shape.Field(key)) })
}

// Drops reports whether the API server would store nothing for this value.
func (s Shape) Drops(value *jsontree.Node) bool {
	switch {
	case s.Absent(value):
		return true
	case !s.builtin || s.served == nil:
		return false
	case value.Kind() == jsontree.Object:
		return s.served.Values != nil && value.Len() == 0
	}
	text := value.Text()
	return s.served.OmitsZero && (value.IsFalse() || value.Kind() == jsontree.String && text == "" || value.Kind() == jsontree.Number && text == "0")
}

// Same reports whether two values here are one to the API server: 1000m is 1, and what is not
// written equals its default.
func (s Shape) Same(a, b *jsontree.Node) bool {
	switch {
	case a == b, s.Drops(a) && s.Drops(b):
		return true
	case s.rules != nil && s.rules.Type == schema.Quantity:
		x, okX := quantityOf(a)
		y, okY := quantityOf(b)
		return okX && okY && x.Cmp(y) == 0 || jsontree.Equal(a, b)
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == jsontree.Array:
		return slices.EqualFunc(a.Items(), b.Items(), s.Item().Same)
	case a.Kind() != jsontree.Object || s.rules == nil || len(s.rules.Fields) == 0 && s.rules.Values == nil:
		return jsontree.Equal(a, b)
	}
	return s.covers(a, b, true) && s.covers(b, a, false)
}

// covers reports whether each key of the map a has the same value in b. The keys that both have are
// compared only if shared is set, so that the second direction does not compare them again.
func (s Shape) covers(a, b *jsontree.Node, shared bool) bool {
	index := jsontree.IndexOf(b.Members())
	for _, member := range a.Members() {
		at := s.Field(member.Key)
		var other *jsontree.Node
		if i := index.Find(b.Members(), member.Key); i >= 0 {
			other = b.Members()[i].Value
		}
		if !shared && other != nil {
			continue
		}
		if !at.Same(at.OrDefault(member.Value, a), at.OrDefault(other, b)) {
			return false
		}
	}
	return true
}

// OrDefault returns the value that the API server would store at this position of parent.
func (s Shape) OrDefault(value, parent *jsontree.Node) *jsontree.Node {
	if !s.Drops(value) {
		return value
	}
	if s.builtin && s.field == (FieldID{"core/v1.Container", "resources"}) {
		return emptyMap // The API server always sends it, even if nobody wrote it.
	}
	return s.DefaultIn(parent)
}

var emptyMap = jsontree.MustParse("{}")

// Normalize quotes fractional quantities, such as cpu: 0.5, which a Pod takes and a CRD does not.
func (s Shape) Normalize(value *jsontree.Node) *jsontree.Node {
	s = s.Seeing(value)
	if _, whole := value.Int(); value.Kind() == jsontree.Number && !whole && s.rules != nil && s.rules.Type == schema.Quantity {
		return jsontree.NewString(value.Text())
	}
	value = value.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return s.Item().Normalize(item) })
	return value.MapMembers(func(key string, child *jsontree.Node) *jsontree.Node { return s.Field(key).Normalize(child) })
}
