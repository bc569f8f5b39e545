package patch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// fitsManifest reports whether a partial object makes exactly this edit, apart from its guards.
func fitsManifest(e edit) bool {
	if e.verb == remove || e.verb == insert || !mergesAlong(e) {
		return false
	}
	shape := e.path.shape()
	if e.verb == put {
		join := shape.List().Join
		return join == kube.ByKey && !e.startsList() || join == kube.ByField && !e.appends
	}
	kind := e.value.kind
	if e.value.computed != nil {
		kind = structureKind(e.value.computed, shape)
	}
	switch {
	case e.path.last().kind != atKey:
		return false
	case e.verb == mergeInto:
		return kind == jsontree.Object || shape.List().Join != kube.Whole
	case kind == jsontree.Array:
		// Without a schema, it is not known whether the list would be joined.
		return shape.Schema() != nil && shape.List().Join == kube.Whole && (len(e.value.items) > 0 || e.value.computed != nil)
	case kind == jsontree.Object:
		return shape.Schema() != nil && shape.Whole(nil)
	}
	return true
}

// mergesAlong reports whether a merge keeps the rest of each map and list on the way to an edit.
func mergesAlong(e edit) bool {
	for at := 1; at < len(e.path); at++ {
		s, parent := e.path[at], e.path[at-1].shape
		if s.kind != atKey {
			rule := parent.List()
			// A manifest would add a named item that is missing, unless it is a container with no image.
			mayAdd := s.kind == namedItem && (!rule.Containers || e.path.last().key == "image")
			if s.kind == atPosition || rule.Join != kube.ByField || mayAdd {
				return false
			}
			continue
		}
		// A profile with any type but Localhost has no other field.
		isWholeProfile := strings.HasSuffix(parent.TypeName(), "Profile") && s.key == "type" && e.value.text() != "" && e.value.text() != "Localhost"
		if parent.Whole(nil) && !isWholeProfile || slices.Contains(parent.Alternatives(), s.key) {
			return false
		}
		// A CRD usually declares selectors and references atomic.
		name := strings.ToLower(e.path[at-1].key)
		if parent.Schema() == nil && (strings.HasSuffix(name, "selector") || strings.HasSuffix(name, "ref") || s.key == "matchLabels") {
			return false
		}
	}
	return true
}

// manifestOf returns the partial object of the edits, or nil. It has their guards in its values.
func (c *converter) manifestOf(edits []edit, isOnTop bool) (*jsontree.Node, error) {
	var manifest *jsontree.Node
	for _, e := range edits {
		guards := e.guards
		if isOnTop {
			guards = c.guardsWithAbsence(e)
		}
		written, err := c.guardedValue(e, allOf(guards...))
		if err != nil {
			return nil, err
		}
		if manifest, err = c.place(manifest, e, 1, written); err != nil {
			return nil, err
		}
	}
	return manifest, nil
}

// place returns node, which is what the manifest has before one step of an edit's path, with the edit's value in it.
func (c *converter) place(node *jsontree.Node, e edit, at int, written *jsontree.Node) (*jsontree.Node, error) {
	if at == len(e.path) {
		if e.verb == put {
			return jsontree.NewArray(append(slices.Clone(node.Items()), written)...), nil
		}
		return written, nil
	}
	s := e.path[at]
	if s.computedKey != nil {
		return nil, errNeedsText
	}
	if s.kind == atKey {
		inner, err := c.place(node.Get(s.key), e, at+1, written)
		return cmp.Or(node, jsontree.NewObject()).With(s.key, inner), err
	}

	key, name := e.path[at-1].shape.List().Keys[0].Field, jsontree.NewString(kube.Star)
	if s.kind == namedItem {
		var err error
		if name, err = c.nodeOf(s.name, s.shape.Field(key)); err != nil {
			return nil, err
		}
	}
	items := slices.Clone(node.Items())
	index := slices.IndexFunc(items, func(item *jsontree.Node) bool { return jsontree.Equal(item.Get(key), name) })
	if index < 0 {
		index, items = len(items), append(items, jsontree.NewObject().With(key, name))
	}
	var err error
	items[index], err = c.place(items[index], e, at+1, written)
	return jsontree.NewArray(items...), err
}

// guardedValue returns an edit's value. With a guard, it is a computed one that is empty unless that holds.
func (c *converter) guardedValue(e edit, g guard) (*jsontree.Node, error) {
	if err := c.checkItems(e); err != nil {
		return nil, err
	}
	written, err := c.nodeOf(e.value, e.target().shape())
	if err != nil || g.alwaysHolds() {
		return written, err
	}
	if g.goErr != nil || written.Text() == "" {
		return nil, cmp.Or(g.goErr, g.celErr, errEntangled)
	}
	c.usesGo = true
	return jsontree.NewString(g.code.Setup + "{{ if " + g.code.Pipeline + " }}" + written.Text() + "{{ end }}"), nil
}

// nodeOf returns a value as JSON, with Go templates for its variables.
func (c *converter) nodeOf(v *value, at kube.Shape) (*jsontree.Node, error) {
	switch {
	case v.computed != nil:
		if isStructure(v.computed, at) {
			return nil, errNeedsText
		}
		c.usesGo = true
		text, err := v.computed.Template()
		return jsontree.NewString(text), err
	case v.scalar != nil && c.escapes:
		return draft.Literals(v.scalar), nil
	case v.scalar != nil:
		return v.scalar, nil
	case v.kind == jsontree.Array:
		items := make([]*jsontree.Node, len(v.items))
		for i, item := range v.items {
			var err error
			if items[i], err = c.nodeOf(item, at.Item()); err != nil {
				return nil, err
			}
		}
		return jsontree.NewArray(items...), nil
	}
	node := jsontree.NewObject()
	// People write an item's name first, and a JSON patch has lost its order in parsing.
	if v.get("name") != nil {
		node = node.With("name", jsontree.NewNull())
	}
	for _, m := range v.members {
		if m.computedKey != nil {
			return nil, errNeedsText
		}
		inner, err := c.nodeOf(m.value, at.Field(m.key))
		if err != nil {
			return nil, err
		}
		node = node.With(m.key, inner)
	}
	return node, nil
}
