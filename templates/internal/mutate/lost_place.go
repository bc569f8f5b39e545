package mutate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// place is one position in the object as it arrived, in each stage, and in the result.
type place struct {
	shape         kube.Shape
	path          kube.Path
	inputPointer  string
	input, result *jsontree.Node
	staged        []*jsontree.Node
	// origin is that of the result's value, or of the nearest new value around it.
	origin *jsontree.Origin
	// rival wrote the list or the alternative that keeps a value out of this place. Nil stands for the object.
	rival *jsontree.Origin
	// isWhole says that the merge takes the value here from one source.
	isWhole bool
}

// descend returns the place at which pick finds a value in each version of this one.
func (p place) descend(shape kube.Shape, pick func(*jsontree.Node) *jsontree.Node) place {
	child := place{shape: shape, input: pick(p.input), result: pick(p.result)}
	for _, node := range p.staged {
		child.staged = append(child.staged, pick(node))
	}
	child.origin = cmp.Or(child.result.Origin(), p.origin)
	if p.result.IsNull() {
		child.rival = p.rival
	}
	return child
}

func (p place) field(key string) place {
	child := p.descend(p.shape.Field(key), func(node *jsontree.Node) *jsontree.Node { return node.Get(key) })
	child.path, child.inputPointer = p.path.With(key), p.inputPointer+"/"+jsontree.EscapeKey(key)
	if alternatives := p.shape.Alternatives(); slices.Contains(alternatives, key) {
		child.isWhole = true
		for _, chosen := range alternatives {
			child.rival = cmp.Or(p.result.Get(chosen).Origin(), child.rival)
		}
	}
	return child
}

// item descends to the items that have the key of this one.
func (p place) item(item *jsontree.Node) place {
	rule := p.shape.List()
	key := rule.KeyOf(item)
	indexIn := func(list *jsontree.Node) int {
		// Several items can have one key, and then the one from the same source is meant.
		first := -1
		for i, other := range list.Items() {
			if rule.KeyOf(other) != key {
				continue
			}
			if other.Origin() == item.Origin() {
				return i
			}
			if first < 0 {
				first = i
			}
		}
		return first
	}
	child := p.descend(p.shape.Item(), func(list *jsontree.Node) *jsontree.Node {
		if i := indexIn(list); i >= 0 {
			return list.Items()[i]
		}
		return nil
	})
	// Conflicts count items as they stand after the merge. One that never arrived would have come last.
	index := indexIn(p.staged[0])
	if index < 0 {
		index = p.staged[0].Len()
	}
	child.path = append(slices.Clip(p.path), kube.Step{Item: item, Index: index})
	child.inputPointer = p.inputPointer + "/" + strconv.Itoa(indexIn(p.input))
	child.isWhole = rule.Join != kube.ByField
	if !p.result.IsNull() {
		child.rival = p.origin
	}
	return child
}

// holds reports whether the result's value here is the offered one, perhaps with changes inside.
func (p place) holds(offered *jsontree.Node) bool {
	return !p.result.IsNull() && p.origin != nil && p.origin == offered.Origin()
}

// holdsUnderAnotherKey reports whether an item of the offered list is in the result with its key
// changed, as a volume that was given a new name is.
func (p place) holdsUnderAnotherKey(item, offered *jsontree.Node) bool {
	rule := p.shape.List()
	if item.IsScalar() || rule.Join == kube.ByField {
		return false
	}
	return slices.ContainsFunc(p.result.Items(), func(kept *jsontree.Node) bool {
		if kept.Origin() == nil || kept.Origin() != item.Origin() {
			return false
		}
		if len(rule.Keys) == 0 {
			return !slices.Contains(offered.Items(), kept)
		}
		// Without line numbers all of a template's items have one origin, so the content must tell.
		return rule.KeyOf(kept) != rule.KeyOf(item) && jsontree.Equal(rule.WithKeyOf(item, kept), item) &&
			!slices.ContainsFunc(offered.Items(), func(other *jsontree.Node) bool { return rule.KeyOf(other) == rule.KeyOf(kept) })
	})
}
