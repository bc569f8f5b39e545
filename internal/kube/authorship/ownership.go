package authorship

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Ownership is what managedFields says about one position of a stored object, or of an update to it.
// The API server records the owners before admission, so a value that nobody owns is admission's.
//
// An atomic list or map has one owner, even if admission added to it, and a client that does not use
// server-side apply also owns the defaults. For kubectl apply, its last-applied annotation tells these
// apart: what the annotation has counts as written, and nothing else that its manager owns.
type Ownership struct {
	// managers is what every manager but that of kubectl apply owns here.
	managers fieldSets
	// LastApplied is the value at this position in the last-applied annotation, or nil.
	LastApplied *jsontree.Node
}

// fieldSets is one position in the fieldsV1 of some managers.
type fieldSets struct {
	sets []*jsontree.Node
	// whole is set at and beneath a value that is owned as one piece.
	whole bool
	// keys are the fields that identify an owned list item. They are owned with it, even by a manager
	// that has only changed another field of an item that admission added.
	keys []string
}

var lastAppliedPath = kube.Path{{Key: "metadata"}, {Key: "annotations"}, {Key: kube.LastAppliedAnnotation}}

// OwnershipOf returns the root of an object. Without managedFields, all of it counts as owned whole.
func OwnershipOf(object *jsontree.Node) Ownership {
	o := Ownership{LastApplied: lastAppliedOf(object)}
	entries := object.At("metadata", "managedFields").Items()
	o.managers.whole = len(entries) == 0
	for _, entry := range entries {
		set := entry.Get("fieldsV1")
		isApplier := o.LastApplied != nil && entry.Get("operation").Text() == "Update" && manages([]*jsontree.Node{set}, lastAppliedPath)
		if !isApplier && set != nil {
			o.managers.sets = append(o.managers.sets, set)
		}
	}
	if kind := kube.KindOf(object); kind.Group == "" && kind.Kind == "Secret" {
		return o.withStringDataAsData()
	}
	return o
}

// withStringDataAsData follows the API server, which moves a Secret's stringData into its data, and
// leaves the records of who wrote it as they are.
func (o Ownership) withStringDataAsData() Ownership {
	for _, set := range o.managers.sets {
		if keys := set.Get("f:stringData"); keys != nil {
			o.managers.sets = append(o.managers.sets, jsontree.NewObject().With("f:data", keys))
		}
	}
	if texts := o.LastApplied.Get("stringData"); texts.Len() > 0 {
		data := texts.MapMembers(func(_ string, text *jsontree.Node) *jsontree.Node {
			return jsontree.NewString(base64.StdEncoding.EncodeToString([]byte(text.Text())))
		}).Members()
		// Where both have a key, stringData wins.
		members, index := slices.Clone(data), jsontree.IndexOf(data)
		for _, member := range o.LastApplied.Get("data").Members() {
			if index.Find(data, member.Key) < 0 {
				members = append(members, member)
			}
		}
		o.LastApplied = o.LastApplied.With("stringData", nil).With("data", jsontree.NewObject(members...))
	}
	return o
}

// lastAppliedOf returns the object as kubectl apply last sent it, or nil.
func lastAppliedOf(object *jsontree.Node) *jsontree.Node {
	text := object.At("metadata", "annotations", kube.LastAppliedAnnotation).Text()
	if text == "" {
		return nil
	}
	// A controller may have copied its own object's annotation.
	written, err := jsontree.Parse([]byte(text))
	if err != nil || written.Get("kind").Text() != object.Get("kind").Text() {
		return nil
	}
	return written
}

// IsServerSideApplied reports whether a manifest that was sent with server-side apply has this very field.
func IsServerSideApplied(object *jsontree.Node, path kube.Path) bool {
	return slices.ContainsFunc(object.At("metadata", "managedFields").Items(), func(entry *jsontree.Node) bool {
		return entry.Get("operation").Text() == "Apply" && manages([]*jsontree.Node{entry.Get("fieldsV1")}, path)
	})
}

// IsOwned reports whether somebody wrote this value, or any part of it.
func (o Ownership) IsOwned() bool {
	return o.managers.holdsAny() || o.LastApplied != nil
}

// IsOnlyApplied reports whether kubectl apply wrote this value and nobody else has since, so that
// only admission can have made it differ from LastApplied.
func (o Ownership) IsOnlyApplied() bool { return o.LastApplied != nil && !o.managers.holdsAny() }

// IsWhole reports whether the value is owned as one piece or lies inside such a piece, so that
// nothing tells admission's part in it from the author's.
func (o Ownership) IsWhole() bool { return o.managers.whole }

func (f fieldSets) holdsAny() bool { return f.whole || len(f.sets) > 0 }

// Field descends to a key of a map. The shape and the value are those at the key.
func (o Ownership) Field(key string, shape kube.Shape, value *jsontree.Node) Ownership {
	find := func(set *jsontree.Node) *jsontree.Node { return set.Get("f:" + key) }
	managers := o.managers.descend(find, IsAtomic(shape, value))
	managers.whole = managers.whole || slices.Contains(o.managers.keys, key)
	return Ownership{managers: managers, LastApplied: o.LastApplied.Get(key)}
}

// Items descends into the list at this position. It returns a function that gives the ownership of an item by its index.
func (o Ownership) Items(shape kube.Shape, list *jsontree.Node) func(int) Ownership {
	lastApplied := shape.Pair(list, o.LastApplied)
	managers := o.managers.indexItems()
	hasKeys := shape.List().Join != kube.Whole
	var extensions map[int]bool
	if shape.List().Env {
		extensions = kube.Extensions(list)
	}
	return func(i int) Ownership {
		item := list.Items()[i]
		owner := Ownership{managers: managers.find(item), LastApplied: lastApplied[i]}
		// Whoever writes one name twice owns its entries as one piece. An owner of single fields wrote only the first.
		if extensions[i] && !owner.managers.whole {
			owner.managers = fieldSets{}
		}
		// If the items cannot be told apart, any of them may be the author's.
		if !hasKeys && lastApplied[i] == nil && o.IsOwned() {
			owner.managers.whole = true
		}
		return owner
	}
}

// descend takes one step in each set. A set that ends at an atomic value owns all of it. One that
// ends at any other map or list owns only the empty shell.
func (f fieldSets) descend(find func(*jsontree.Node) *jsontree.Node, isAtomic bool) fieldSets {
	next := fieldSets{whole: f.whole}
	for _, set := range f.sets {
		if child := find(set); child != nil {
			next.sets = append(next.sets, child)
			next.whole = next.whole || isAtomic && child.Len() == 0
		}
	}
	return next
}

// IsAtomic reports whether the API server gives a list or map one owner, and replaces it whole.
func IsAtomic(shape kube.Shape, value *jsontree.Node) bool {
	served := shape.Served()
	if value.Kind() == jsontree.Array {
		return served == nil || served.ListType != "map" && served.ListType != "set"
	}
	return value.Kind() == jsontree.Object && served != nil && served.Atomic
}

// itemSets finds the items of one list in fieldsV1, in time that does not grow with the list.
type itemSets struct {
	whole bool
	// keyFields holds each combination of fields by which the sets name items. There is mostly one.
	keyFields [][]string
	byKey     map[string][]*jsontree.Node
}

func (f fieldSets) indexItems() itemSets {
	index := itemSets{whole: f.whole, byKey: map[string][]*jsontree.Node{}}
	for _, set := range f.sets {
		for _, member := range set.Members() {
			form, text, _ := strings.Cut(member.Key, ":")
			identity, err := jsontree.Parse([]byte(text))
			if err != nil || form != "k" && form != "v" {
				continue
			}
			var fields []string
			for _, field := range identity.Members() {
				fields = append(fields, field.Key)
			}
			if !slices.ContainsFunc(index.keyFields, func(known []string) bool { return slices.Equal(known, fields) }) {
				index.keyFields = append(index.keyFields, fields)
			}
			key := itemKey(identity, fields)
			index.byKey[key] = append(index.byKey[key], member.Value)
		}
	}
	return index
}

func (x itemSets) find(item *jsontree.Node) fieldSets {
	found := fieldSets{whole: x.whole}
	for _, fields := range x.keyFields {
		for _, set := range x.byKey[itemKey(item, fields)] {
			found.sets, found.keys = append(found.sets, set), fields
			// An item that is owned field by field lists at least one of them.
			found.whole = found.whole || set.Len() == 0
		}
	}
	return found
}

func itemKey(item *jsontree.Node, fields []string) string {
	key := item.Text()
	for _, field := range fields {
		key += "\x00" + field + "=" + item.TextOf(field)
	}
	return key
}
