package jsontree

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	oracle "gomodules.xyz/jsonpatch/v2"
	serverpatch "gopkg.in/evanphx/json-patch.v4"
)

// dice makes trees from few words, so that edits often undo each other or change nothing.
type dice struct{ random *rand.Rand }

func (d dice) key() string { return []string{"a", "b", "a/b", "~0", "0", "-", "é"}[d.random.IntN(7)] }

func (d dice) value(depth int) *Node {
	switch roll := d.random.IntN(4); {
	case depth > 0 && roll == 0:
		items := make([]*Node, d.random.IntN(6))
		for i := range items {
			items[i] = d.value(depth - 1)
		}
		return NewArray(items...)
	case depth > 0 && roll < 3:
		return d.object(depth)
	}
	return MustParse([]string{`1`, `2`, `2.5`, `"x"`, `"\u0078"`, `""`, `true`, `null`}[d.random.IntN(8)])
}

func (d dice) object(depth int) *Node {
	object := NewObject()
	for range d.random.IntN(5) {
		object = object.With(d.key(), d.value(depth-1))
	}
	return object
}

// edit makes one change somewhere in the tree, in the ways that the engine does.
func (d dice) edit(n *Node) *Node {
	descend := n.Len() > 0 && d.random.IntN(3) > 0
	switch n.Kind() {
	case Object:
		if descend {
			member := n.Members()[d.random.IntN(n.Len())]
			return n.With(member.Key, d.edit(member.Value))
		}
		if d.random.IntN(3) == 0 {
			return n.With(d.key(), nil)
		}
		return n.With(d.key(), d.value(2))
	case Array:
		return n.WithItems(d.editItems(slices.Clone(n.Items()), descend))
	default:
		return d.value(1)
	}
}

func (d dice) editItems(items []*Node, descend bool) []*Node {
	roll := d.random.IntN(5)
	if len(items) == 0 || roll == 0 {
		return slices.Insert(items, d.random.IntN(len(items)+1), d.value(2))
	}
	i, j := d.random.IntN(len(items)), d.random.IntN(len(items))
	switch {
	case roll == 1:
		return slices.Delete(items, i, i+1)
	case roll == 2:
		items[i], items[j] = items[j], items[i]
	case roll == 3:
		return slices.Insert(items, j, items[i])
	case descend:
		items[i] = d.edit(items[i])
	default:
		items[i] = Freeze(items[i]) // the same value, and no longer an edit of the old one
	}
	return items
}

// applied returns the decoded result of a patch, by the API server's own library.
func applied(t *testing.T, document, encoded []byte) (result any) {
	t.Helper()
	if encoded != nil {
		patch, err := serverpatch.DecodePatch(encoded)
		if err == nil {
			document, err = patch.Apply(document)
		}
		if err != nil {
			t.Fatalf("applying %s: %v", encoded, err)
		}
	}
	if err := json.Unmarshal(document, &result); err != nil {
		t.Fatal(err)
	}
	return result
}

func TestPatchAgreesWithAnIndependentDiff(t *testing.T) {
	const rounds = 5000
	d, arena, unchanged := dice{rand.New(rand.NewPCG(1, 2))}, NewArena(), 0
	for range rounds {
		document := d.object(4).Append(nil)
		before := parseInto(t, arena, string(document))
		after := before
		for range 1 + d.random.IntN(5) {
			after = d.edit(after)
		}
		if d.random.IntN(8) == 0 {
			after = Freeze(after)
		}
		target, ours := after.Append(nil), Patch(before, after)
		operations, err := oracle.CreatePatch(document, target)
		if err != nil {
			t.Fatal(err)
		}
		var theirs []byte
		if len(operations) == 0 {
			unchanged++
		} else if theirs, err = json.Marshal(operations); err != nil {
			t.Fatal(err)
		}
		got := applied(t, document, ours)
		if (ours == nil) != (theirs == nil) || !reflect.DeepEqual(got, applied(t, document, theirs)) || !reflect.DeepEqual(got, applied(t, target, nil)) {
			t.Fatalf("from %s\nto %s\nours   %s\ntheirs %s", document, target, ours, theirs)
		}
		arena.Reset()
	}
	if unchanged < rounds/100 || unchanged > rounds/2 {
		t.Errorf("%d of %d edits changed nothing, want some and not most", unchanged, rounds)
	}
}
