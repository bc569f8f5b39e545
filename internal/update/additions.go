package update

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Additions finds the places where the result of a write has only added inside a list or map that
// the client sends whole. The same manifest takes such an addition out each time it is sent, so
// putting it back undoes nothing that the author meant.
type Additions struct {
	write, result *jsontree.Node
	shape         kube.Shape
	follower      Follower
	// isIntact says, for a list or map of the write, whether the result has all of it. Many overrides can
	// add to one list, and it is compared once.
	isIntact map[versions]bool
}

// versions is one place in the write and in the result.
type versions struct{ written, result *jsontree.Node }

// AdditionsTo compares a write with its result.
func AdditionsTo(write, result *jsontree.Node, shape kube.Shape) *Additions {
	return &Additions{write: write, result: result, shape: shape, follower: Follower{}, isIntact: map[versions]bool{}}
}

// Has reports whether the path leads to or into a value that is sent whole, and the result has all that
// was written there.
func (a *Additions) Has(path kube.Path) bool {
	written, result, shape := a.write, a.result, a.shape
	isInWhole := false
	for i, step := range path {
		shape = seeing(shape, written, result)
		if step.Item != nil {
			shape = shape.Item()
		} else {
			shape = shape.Field(step.Key)
		}
		written, result = a.follower.Follow(written, path[i:i+1]), a.follower.Follow(result, path[i:i+1])
		if written == nil {
			return isInWhole
		}
		// Each level is asked, because an item without a name is followed by its position, which an addition can shift.
		isInWhole = isInWhole || a.isSentWhole(path[:i+1], written, shape)
		if isInWhole && a.keepsAll(written, result, shape) {
			return true
		}
	}
	return false
}

// isSentWhole reports whether sending the manifest replaces the stored value with this one. The patches of
// kubectl apply and Helm replace every list of a custom kind, and only server-side apply replaces a map.
func (a *Additions) isSentWhole(path kube.Path, written *jsontree.Node, shape kube.Shape) bool {
	if written.Kind() == jsontree.Array {
		return !a.shape.IsBuiltin() || authorship.IsAtomic(shape, written)
	}
	return authorship.IsAtomic(shape, written) && authorship.IsServerSideApplied(a.write, path)
}

func (a *Additions) keepsAll(written, result *jsontree.Node, shape kube.Shape) bool {
	place := versions{written, result}
	isIntact, isKnown := a.isIntact[place]
	if !isKnown {
		isIntact = includes(result, written, shape)
		a.isIntact[place] = isIntact
	}
	return isIntact
}

// includes reports whether whole has every value of part, with the items of each list in their order.
func includes(whole, part *jsontree.Node, shape kube.Shape) bool {
	if whole == part {
		return true
	}
	shape = seeing(shape, whole, part)
	if part.IsScalar() || whole.Kind() != part.Kind() {
		return same(shape, whole, part)
	}
	if part.Kind() == jsontree.Array {
		missing := part.Items()
		for _, item := range whole.Items() {
			if len(missing) > 0 && includes(item, missing[0], shape.Item()) {
				missing = missing[1:]
			}
		}
		return len(missing) == 0
	}
	inWhole := fieldsOf(whole)
	for _, member := range part.Members() {
		if !member.Value.IsNull() && !includes(inWhole.get(member.Key), member.Value, shape.Field(member.Key)) {
			return false
		}
	}
	return true
}
