package patch

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// path leads from the root of the object to a field. Its first step is the root itself.
type path []step

type step struct {
	kind stepKind
	// key is the key of a map, or the field by which a named item is picked.
	key string
	// computedKey stands in for the key of a map.
	computedKey *expr.Value
	name        *value
	index       int
	cursor      *cursor
	// shape is that of where the step arrives.
	shape kube.Shape
}

type stepKind uint8

const (
	atKey stepKind = iota
	everyItem
	namedItem
	atPosition
)

// cursor stands for each item of a list in turn. Its binding says what code calls the item.
type cursor struct {
	binding expr.Binding
	// keys is the place of the items, such as spec, containers, *. It is nil if they are not the object's.
	keys []string
	// isElement says that it is the element of a foreach.
	isElement bool
}

func rootPath(shape kube.Shape) path { return path{{shape: shape}} }

func (p path) last() step        { return p[len(p)-1] }
func (p path) parent() path      { return p[:len(p)-1] }
func (p path) shape() kube.Shape { return p.last().shape }

func (p path) field(key string) path {
	return append(slices.Clip(p), step{key: key, shape: p.shape().Field(key)})
}

func (p path) member(m member) path {
	longer := p.field(m.key)
	longer[len(p)].computedKey = m.computedKey
	return longer
}

func (p path) item(s step) path {
	s.shape = p.shape().Item()
	return append(slices.Clip(p), s)
}

// schemaType returns the type of the field, which is Any where the schema does not say.
func (p path) schemaType() schema.Type {
	if s := p.shape().Schema(); s != nil {
		return s.Type
	}
	return schema.Any
}

// isAlwaysThere reports whether every valid object has the last step wherever it has the one before.
func (p path) isAlwaysThere() bool {
	if len(p) == 1 || p.last().kind == everyItem {
		return true
	}
	parent, key := p.parent().shape(), p.last().key
	switch {
	case p.last().kind != atKey:
		return p.last().kind == atPosition && p.last().index == 0 && p.parent().last().key == "containers"
	case len(p) == 2 && key == "metadata", key == "image" && parent.TypeName() == "core/v1.Container":
		return true
	}
	return p.shape().IsPodSpec() || p.leadsToPodSpec() || parent.Schema() != nil && slices.Contains(parent.Schema().Required, key)
}

func (p path) leadsToPodSpec() bool {
	return slices.ContainsFunc(kube.Workloads, func(w kube.Holder) bool {
		keys := p.keys()
		return w.Kind == p[0].shape.Kind() && len(keys) <= len(w.Path) && slices.Equal(keys, w.Path[:len(keys)])
	})
}

// keys spells the path with * for any item and for a computed key.
func (p path) keys() []string {
	var keys []string
	for _, s := range p[1:] {
		if s.kind == atKey && s.computedKey == nil {
			keys = append(keys, s.key)
		} else {
			keys = append(keys, kube.Star)
		}
	}
	return keys
}

// String spells the path for people.
func (p path) String() string {
	return strings.ReplaceAll(strings.Join(p.keys(), "."), ".*", "[]")
}

// innermostItem returns the position of the last step into a list, or 0.
func (p path) innermostItem() int {
	for at, s := range slices.Backward(p) {
		if s.kind != atKey {
			return at
		}
	}
	return 0
}

func (p path) passes(c *cursor) bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.cursor == c })
}

// pointer returns the path of an override, and false if a step is computed.
func (p path) pointer() (string, bool) {
	var pointer strings.Builder
	for _, s := range p[1:] {
		token := s.key
		switch {
		case s.computedKey != nil, s.name != nil && s.name.computed != nil:
			return "", false
		case s.kind == everyItem:
			token = kube.Star
		case s.kind == namedItem:
			token = "[" + s.key + "=" + s.name.text() + "]"
		case s.kind == atPosition:
			token = strconv.Itoa(s.index)
		}
		pointer.WriteString("/" + jsontree.EscapeKey(token))
	}
	return pointer.String(), true
}

// overlap reports whether one of two places may be the other, or lie inside it.
func overlap(a, b []string) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] && a[i] != kube.Star && b[i] != kube.Star && !isIndex(a[i]) && !isIndex(b[i]) {
			return false
		}
	}
	return true
}

func isIndex(key string) bool {
	_, err := strconv.Atoi(key)
	return err == nil
}
