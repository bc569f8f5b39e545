package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Kept is a field that cannot change, and that was given its stored value back.
type Kept struct {
	Path string
	// Origin is that of the value which a template wanted there. If it is nil, the author's own value
	// gave way to one from an earlier revision.
	Origin *jsontree.Origin
	// IsUncertain says that nothing shows whether the author changed the value, or an earlier revision did.
	IsUncertain bool
}

// KeepImmutable returns the result with the stored value in each field that the API server would not
// let it change. Where the author changed such a field it stays changed, so that the API server
// refuses the write, as it would without Undercoat.
//
// Outdated says that the stored object has values which today's templates may not give again.
// Partials are the partial objects of those templates.
func KeepImmutable(stored, write, result *jsontree.Node, shape kube.Shape, outdated bool, partials ...*jsontree.Node) (*jsontree.Node, []Kept) {
	k := &keeper{stored: stored, write: write, outdated: outdated, partials: partials, overridden: overriddenIn(stored)}
	root := position{
		stored: stored, write: write, result: result,
		shape: shape, mutability: kube.MutabilityOf(stored, write), owner: authorship.OwnershipOf(stored),
	}
	return k.value(root), k.kept
}

type keeper struct {
	stored, write *jsontree.Node
	outdated      bool
	partials      []*jsontree.Node
	overridden    []string
	kept          []Kept
}

// position is one place in the three versions of the object.
type position struct {
	stored, write, result *jsontree.Node
	// fallback is the API server's default for this place in the write, or nil.
	fallback *jsontree.Node

	path       kube.Path
	shape      kube.Shape
	mutability kube.Mutability
	// owner is the ownership in the stored object.
	owner authorship.Ownership
}

func (k *keeper) value(p position) *jsontree.Node {
	p.shape = seeing(p.shape, p.stored, p.result)
	change := p.mutability.Change
	isLeftAlone := change == kube.AnyChange || change == kube.OnlyAdditions
	switch {
	case same(p.shape, p.result, p.stored):
		return p.result
	case p.stored.IsNull() && (isLeftAlone || change == kube.OnlySetOnce || change == kube.OnlyDecrease):
		return p.result
	case change == kube.AnyChange && p.result.IsNull():
		return p.result
	case p.stored.Kind() == jsontree.Object && allAre(jsontree.Object, p.write, p.result) && !p.isMissingItem() && !p.isMissingEmptyMap():
		return k.members(p)
	case p.stored.Kind() == jsontree.Array && allAre(jsontree.Array, p.write, p.result) && p.hasPairedItems():
		return k.items(p)
	case isLeftAlone, p.isAllowedNumber(), k.isAuthorsChange(p):
		return p.result
	}
	k.noteKept(p)
	return p.stored
}

// isMissingItem reports whether the write lacks a whole item of a list, which is then one change.
// An item that admission added and adds again is not missing, and takes what its fields allow.
func (p position) isMissingItem() bool {
	isAddedAgain := p.result != nil && !p.owner.IsOwned()
	return p.write == nil && !isAddedAgain && len(p.path) > 0 && p.path[len(p.path)-1].Item != nil
}

// isMissingEmptyMap reports whether the result lacks a map that has no keys to put back one by one.
// Such a map can still mean something: an empty label selector selects everything.
func (p position) isMissingEmptyMap() bool { return p.stored.Len() == 0 && p.result.IsNull() }

func (p position) hasPairedItems() bool {
	return p.shape.List().Join != kube.Whole || p.stored.Len() == p.result.Len() && p.stored.Len() == p.write.Len()
}

func (p position) isAllowedNumber() bool {
	stored, isStoredNumber := kube.ParseQuantity(p.stored.Text())
	result, isResultNumber := kube.ParseQuantity(p.result.Text())
	if !isStoredNumber || !isResultNumber {
		return false
	}
	change, order := p.mutability.Change, result.Cmp(stored)
	return change == kube.OnlyDecrease && order < 0 || change == kube.OnlyIncrease && order > 0
}

func (k *keeper) members(p position) *jsontree.Node {
	stored, write, result := fieldsOf(p.stored), fieldsOf(p.write), fieldsOf(p.result)
	return combineMaps(p.result, p.stored, func(key string) *jsontree.Node {
		at := p.shape.Field(key)
		if same(at, at.OrDefault(result.get(key), p.result), at.OrDefault(stored.get(key), p.stored)) && p.result != nil {
			return result.get(key)
		}
		return k.value(position{
			stored: stored.get(key), write: write.get(key), result: result.get(key), fallback: at.DefaultIn(p.write),
			path: p.path.With(key), shape: at, mutability: p.mutability.Child(key, at), owner: p.owner.Field(key, at, stored.get(key)),
		})
	})
}

func (k *keeper) items(p position) *jsontree.Node {
	// The list is put together in the result's order, unless that would be a change which the author did not make.
	first, second := p.result, p.stored
	if p.mutability.Change != kube.AnyChange && keepsOrder(p.shape, p.stored, p.write) {
		first, second = p.stored, p.result
	}
	union, at := unionOf(p.shape, first, second), p.shape.Item()
	stored, write, result := p.shape.Pair(union, p.stored), p.shape.Pair(union, p.write), p.shape.Pair(union, p.result)
	ownerOf := p.owner.Items(p.shape, union)
	items := make([]*jsontree.Node, union.Len())
	for i, item := range union.Items() {
		scratch := result[i].Scratch()
		items[i] = k.value(position{
			stored: stored[i].Scratch(), write: write[i].Scratch(), result: scratch,
			path: append(slices.Clip(p.path), kube.Step{Item: item, Index: i}), shape: at, mutability: p.mutability.Child(kube.Star, at), owner: ownerOf(i),
		})
		if items[i] == scratch {
			items[i] = result[i]
		}
	}
	return listOf(p.result, items)
}

// isAuthorsChange tells an author who edited the manifest from one who sent it again. In both cases
// the write can differ from the stored object, since that also holds what templates gave it.
func (k *keeper) isAuthorsChange(p position) bool {
	if same(p.shape, p.write, p.stored) {
		return false
	}
	if p.writesNothing() && !p.owner.IsOwned() {
		// Admission added the stored value.
		return false
	}
	if p.owner.LastApplied != nil {
		return !same(p.shape, p.write, p.owner.LastApplied)
	}
	if authorship.IsServerSideApplied(k.stored, p.path) && !authorship.IsServerSideApplied(k.write, p.path) && p.writesNothing() {
		// The author took the field out of the manifest.
		return true
	}
	if slices.Contains(k.overridden, fingerprint(p.path, p.write)) {
		return false
	}
	return !k.mayBeATemplates(p)
}

func (p position) writesNothing() bool {
	return p.shape.Drops(p.write) || p.fallback != nil && same(p.shape, p.write, p.fallback)
}

// mayBeATemplates covers the stored values whose owner is known, and that a template may have written
// all the same. Today's templates would have given such a value again, so only an older one can have,
// unless the merge now leaves the value out.
func (k *keeper) mayBeATemplates(p position) bool {
	if p.writesNothing() {
		// A template can add to an atomic list, and replace a default that the client is recorded as owning.
		return (p.owner.IsWhole() || p.fallback != nil) && (k.outdated || !p.result.IsOwn() || k.isInAPartial(p))
	}
	// Without a record of what was overridden, as in an object from an earlier release, an override that
	// is still at work in this field is taken to be what made the difference.
	return k.outdated && len(k.overridden) == 0 && !p.result.IsOwn()
}

// isInAPartial reports whether a template has the stored value in this place. An earlier release may
// have added what this one leaves out of the same revision, such as a toleration that the author's covers.
func (k *keeper) isInAPartial(p position) bool {
	if len(p.path) == 0 {
		return false
	}
	isStored := func(value *jsontree.Node) bool { return same(p.shape, value, p.stored) }
	parentPath, last := p.path[:len(p.path)-1], p.path[len(p.path)-1]
	return slices.ContainsFunc(k.partials, func(partial *jsontree.Node) bool {
		parent := authorship.Follow(partial, parentPath)
		if last.Item != nil {
			return slices.ContainsFunc(parent.Items(), isStored)
		}
		return parent.Get(last.Key) != nil && isStored(parent.Get(last.Key))
	})
}

func (k *keeper) noteKept(p position) {
	origin := firstOrigin(p.result)
	displacesAuthor := p.owner.IsOwned() && !same(p.shape, p.write, p.stored)
	if origin == nil && !displacesAuthor {
		return
	}
	isRecorded := p.owner.LastApplied != nil || slices.Contains(k.overridden, fingerprint(p.path, p.write))
	k.kept = append(k.kept, Kept{Path: p.path.String(), Origin: origin, IsUncertain: displacesAuthor && !isRecorded})
}

// firstOrigin returns the origin of a value, or of the first value inside it that has one.
func firstOrigin(node *jsontree.Node) *jsontree.Origin {
	if !node.IsEdited() {
		return node.Origin()
	}
	for _, member := range node.Members() {
		if origin := firstOrigin(member.Value); origin != nil {
			return origin
		}
	}
	for _, item := range node.Items() {
		if origin := firstOrigin(item); origin != nil {
			return origin
		}
	}
	return nil
}
