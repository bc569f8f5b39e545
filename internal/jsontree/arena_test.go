package jsontree

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func parseInto(t *testing.T, arena *Arena, text string) *Node {
	t.Helper()
	tree, err := arena.Parse([]byte(text), math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// The sizes lie on both sides of the arena's room, and each tree follows one of another shape.
func TestATreeShowsNothingOfTheOneBeforeIt(t *testing.T) {
	arena := NewArena()
	for round, count := range []int{3, 5000, 1, 340, 341, 342, 0, 1024, 2} {
		item := []string{`{"k":[%d]}`, `{"k":"%d","other":{}}`}[round%2]
		items, edited := make([]string, count), make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(item, i)
			edited[i] = strings.TrimSuffix(items[i], "}") + `,"new":true}`
		}
		text := "[" + strings.Join(items, ",") + "]"
		tree := parseInto(t, arena, text)
		edit := tree.MapItems(func(_ int, item *Node) *Node { return item.With("new", NewBool(true)) })
		if string(edit.Append(nil)) != "["+strings.Join(edited, ",")+"]" || tree.String() != text || strings.Count(string(Patch(tree, edit)), `/new","value":true}`) != count {
			t.Fatalf("%d items: the tree is %.80s and its edit %.80s", count, tree, edit)
		}
		arena.Reset()
	}
}

func TestTextAndFrozenCopiesOutliveTheArena(t *testing.T) {
	arena := NewArena()
	tree := parseInto(t, arena, `{"a":{"b":["first"]}}`)
	text, frozen := tree.At("a", "b").Items()[0].Text(), Freeze(tree.With("c", NewInt(1)))
	editOfFrozen := frozen.With("d", NewInt(2))
	arena.Reset()
	_ = parseInto(t, arena, `{"x":{"y":["other"]},"z":[1,2,3]}`).String()
	if got := text + frozen.String() + editOfFrozen.String(); got != `first{"a":{"b":["first"]},"c":1}{"a":{"b":["first"]},"c":1,"d":2}` {
		t.Errorf("got %s", got)
	}
}

func TestTwoEditsOfOneMapStayApart(t *testing.T) {
	tree := parseInto(t, NewArena(), `{"a":1}`)
	overfilled := tree.CopyMembers(0)
	second := tree.With("c", NewInt(3))
	first := tree.WithMembers(append(overfilled, Member{"b", NewInt(2)}))
	if got := tree.String() + first.String() + second.String(); got != `{"a":1}{"a":1,"b":2}{"a":1,"c":3}` {
		t.Errorf("got %s", got)
	}
}

func TestAFrozenNodeIsEditedInAnotherTreesArena(t *testing.T) {
	arena, frozen := NewArena(), MustParse(`{"a":1}`)
	edit := frozen.In(parseInto(t, arena, `{}`)).With("b", NewInt(2))
	if got := string(edit.Append(nil)); got != `{"a":1,"b":2}` || edit.Base() != frozen || len(arena.nodes) == 0 {
		t.Errorf("got %s, with %d nodes of the arena", got, len(arena.nodes))
	}
	if arena.Reset(); frozen.String() != `{"a":1}` {
		t.Errorf("the frozen node became %s", frozen)
	}
}

// Templates are frozen trees, which every request edits at once.
func TestAFrozenTreeLendsNoMemory(t *testing.T) {
	frozen := MustParse(`{"a":[1]}`)
	frozen.With("a", frozen.Get("a").WithItems(nil))
	if a := frozen.memory(); len(a.nodes)+len(a.members)+len(a.items) > 0 {
		t.Error("reading or editing it wrote to shared memory")
	}
}

func TestNoStringFromATreeChangesWithItsInput(t *testing.T) {
	long := strings.Repeat("x", 2*copiesChunk)
	data := []byte(`{"é":{"plain":"a","escaped":"\n","wide":"é","number":12,"yes":true,"long":"` + long + `"},"list":[{"name":"b"},"c"]}`)
	arena := NewArena()
	tree, err := arena.Parse(data, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	items := tree.Get("list").Items()
	texts := []string{tree.Members()[0].Key, items[0].TextOf("name"), items[1].Text(), items[0].String()}
	for _, member := range tree.Get("é").Members() {
		texts = append(texts, member.Key, member.Value.Text())
	}
	frozen := Freeze(tree.Get("list"))

	arena.Reset()
	clear(data)
	parseInto(t, arena, `{"other":"request"}`).Get("other")
	want := []string{"é", "b", "c", `{"name":"b"}`, "plain", "a", "escaped", "\n", "wide", "é", "number", "12", "yes", "true", "long", long}
	if !slices.Equal(texts, want) || frozen.String() != `[{"name":"b"},"c"]` {
		t.Errorf("got %.40q and %s", texts, frozen)
	}
}
