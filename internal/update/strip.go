package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Strip returns a version of an object without the values that templates gave it earlier, so that a
// pass can give them afresh. Left in, they would count as the author's: a newer revision could not
// replace them, and no conflict rule could take them out.
//
// A value goes if nobody owns it, and one of the given results has a value there whose origin counts.
// What other webhooks and the API server added has no owner either, and stays.
func Strip(object *jsontree.Node, shape kube.Shape, given []*jsontree.Node, counts func(*jsontree.Origin) bool) *jsontree.Node {
	return stripper{counts: counts}.value(object, shape, authorship.OwnershipOf(object), given, false).AsArrived()
}

// A built-in pod spec has the name of its service account in two fields.
const accountField, oldAccountField = "serviceAccountName", "serviceAccount"

type stripper struct{ counts func(*jsontree.Origin) bool }

func (s stripper) value(node *jsontree.Node, shape kube.Shape, owner authorship.Ownership, given []*jsontree.Node, isItem bool) *jsontree.Node {
	if owner.IsWhole() || !slices.ContainsFunc(given, (*jsontree.Node).IsTouched) {
		return node
	}
	shape = shape.Seeing(node)
	isGiven := slices.ContainsFunc(given, s.isGiven)
	if isGiven && !owner.IsOwned() && (isItem || isOnePiece(node, shape)) {
		return nil
	}
	var stripped *jsontree.Node
	if node.Kind() == jsontree.Array {
		stripped = s.items(node, shape, owner, given)
	} else {
		stripped = s.members(node, shape, owner, given)
	}
	if shape.IsPodSpec() && shape.IsBuiltin() && node.Get(accountField) != nil && stripped.Get(accountField) == nil {
		// Left in, the API server's copy would pass for the author's choice of account.
		stripped = stripped.With(oldAccountField, nil)
	}
	if isGiven && !owner.IsOwned() && hasOnlyDefaults(stripped, node, shape) {
		return nil
	}
	return stripped
}

// hasOnlyDefaults reports whether all that is left of a list or map is what the API server filled in.
func hasOnlyDefaults(stripped, whole *jsontree.Node, shape kube.Shape) bool {
	if stripped.Kind() != jsontree.Object {
		return stripped.Kind() == jsontree.Array && stripped.Len() == 0
	}
	return !slices.ContainsFunc(stripped.Members(), func(member jsontree.Member) bool {
		at := shape.Field(member.Key)
		return !same(at, member.Value, at.DefaultIn(whole))
	})
}

func (s stripper) isGiven(value *jsontree.Node) bool {
	return !value.IsOwn() && s.counts(value.Origin())
}

// isOnePiece reports whether the merge takes the value from a single source.
func isOnePiece(node *jsontree.Node, shape kube.Shape) bool {
	switch node.Kind() {
	case jsontree.Object:
		return shape.Whole(node)
	case jsontree.Array:
		return shape.List().Join == kube.Whole
	}
	return true
}

func (s stripper) members(node *jsontree.Node, shape kube.Shape, owner authorship.Ownership, given []*jsontree.Node) *jsontree.Node {
	inGiven := make([]fields, len(given))
	for i, result := range given {
		inGiven[i] = fieldsOf(result)
	}
	// A newer revision may choose another of a map's alternatives, such as a probe's exec for its httpGet.
	alternatives := shape.Alternatives()
	isChoiceGiven := slices.ContainsFunc(alternatives, func(key string) bool {
		return slices.ContainsFunc(inGiven, func(result fields) bool { return s.isGiven(result.get(key)) })
	})
	return node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if isChoiceGiven && slices.Contains(alternatives, key) && !owner.Field(key, shape.Field(key), value).IsOwned() {
			return nil
		}
		beneath := make([]*jsontree.Node, len(given))
		for i := range given {
			beneath[i] = inGiven[i].get(key)
		}
		if !slices.ContainsFunc(beneath, (*jsontree.Node).IsTouched) {
			return value
		}
		at := shape.Field(key)
		return s.value(value, at, owner.Field(key, at, value), beneath, false)
	})
}

func (s stripper) items(list *jsontree.Node, shape kube.Shape, owner authorship.Ownership, given []*jsontree.Node) *jsontree.Node {
	ownerOf := owner.Items(shape, list)
	inGiven := make([][]*jsontree.Node, len(given))
	for i, result := range given {
		inGiven[i] = shape.Pair(list, result)
	}
	return list.MapItems(func(at int, item *jsontree.Node) *jsontree.Node {
		beneath := make([]*jsontree.Node, len(given))
		for i := range given {
			beneath[i] = inGiven[i][at]
		}
		return shape.List().WithKeyOf(item, s.value(item, shape.Item(), ownerOf(at), beneath, true))
	})
}
