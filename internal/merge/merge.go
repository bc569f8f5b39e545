// Package merge puts templates underneath an object.
//
// The object wins over every partial, and a higher partial over a lower one. All partials are merged in
// one walk, so that a "*" in any of them reaches the items that the others add. What no partial
// touches is shared with the object and never read. Merging the result again changes nothing.
package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Partial is one template's partial object, which holds no nulls.
type Partial struct {
	Root *jsontree.Node
	// ReplaceLists makes each list of Root give way whole to a list above it, instead of joining it.
	ReplaceLists bool
	// SkipContainers names the containers that a "*" does not reach.
	SkipContainers []string
	// Variants holds what a "*" item of Root comes to for each item's key, where it is computed.
	Variants map[*jsontree.Node]map[string]*jsontree.Node
	// PodTemplateAt is where Root goes when it is a Pod's and the object is a sandbox.
	PodTemplateAt []string
	// TemplateID is for the caller, and Growth is set by Under: the bytes that the partial's "*" items came to.
	TemplateID uint64
	Growth     int
}

// Placed returns Root where it stands in the object.
func (p *Partial) Placed() *jsontree.Node {
	if p.PodTemplateAt == nil {
		return p.Root
	}
	return jsontree.NewObject().WithAt(p.PodTemplateAt, p.Root)
}

// part is what one partial has at one position.
type part struct {
	node    *jsontree.Node
	partial *Partial
}

// merger is the state of one call of Under.
type merger struct {
	object        *jsontree.Node
	author        *authorship.Author
	claimed       []string
	pod           podSpec
	podTemplateAt []string
	// path and parts are stacks that the levels of the walk share, which saves allocating at each.
	path  kube.Path
	parts []part
	// growth counts the bytes that "*" items have added, and overflow is the item that passed the limit.
	growth   int
	overflow *jsontree.Node
}

// Under merges the partials, lowest first, underneath the object. If the "*" items come to more than
// jsontree.MaxGrowth, it returns the one that was too much, and the result is of no use.
// claimedVolumes are those that the controller of a Pod has yet to add to it.
func Under(object *jsontree.Node, shape kube.Shape, partials []Partial, author *authorship.Author, claimedVolumes ...string) (merged, overflow *jsontree.Node) {
	m := merger{object: object, author: author, claimed: claimedVolumes, path: kube.NewPath(), parts: make([]part, 0, 8)}
	for i := range slices.Backward(partials) {
		partial := &partials[i]
		partial.Growth = 0
		if partial.Root.Len() == 0 {
			continue
		}
		if partial.PodTemplateAt != nil {
			m.podTemplateAt = partial.PodTemplateAt
		}
		m.parts = append(m.parts, part{partial.Placed(), partial})
	}
	if len(m.parts) == 0 {
		return object, nil
	}
	merged = m.value(object, m.parts, shape)
	return merged, m.overflow
}

// value merges parts, highest first, under own. It returns own when there is nothing to add.
func (m *merger) value(own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	top := parts[0].node
	switch {
	case !own.IsNull() && own.Kind() != top.Kind():
		return own
	case top.Kind() == jsontree.Object:
		if m.podTemplateAt != nil && m.path.Is(m.podTemplateAt) {
			shape = shape.AsPodTemplate()
		}
		if shape = shape.Seeing(own).Seeing(top); shape.IsPodSpec() {
			return m.podSpec(own, parts, shape)
		}
		if !shape.Whole(top) {
			return m.members(own, parts, shape)
		}
	case top.Kind() == jsontree.Array:
		return m.list(own, parts, shape)
	}
	// A scalar, or a map that is one choice, comes whole from the highest source.
	if own.IsNull() {
		return top
	}
	return own
}
