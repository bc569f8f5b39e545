package jsontree

import (
	"fmt"
	"strings"
	"testing"
)

// readOrPanic returns what read does, or "panic".
func readOrPanic(read func() string) (text string) {
	defer func() {
		if recover() != nil {
			text = "panic"
		}
	}()
	return read()
}

func TestPoisonCatchesWhatIsKeptPastAReset(t *testing.T) {
	for name, test := range map[string]struct {
		keep func(tree *Node) (read func() string)
		want string
	}{
		"a string": {func(tree *Node) func() string { return tree.Get("text").Text }, poisonText},
		"a number": {func(tree *Node) func() string { return tree.Get("number").Text }, poisonText},
		"an item":  {func(tree *Node) func() string { return tree.Get("list").Items()[0].Text }, poisonText},
		"a map":    {func(tree *Node) func() string { return tree.Get("map").String }, "panic"},
		"a list":   {func(tree *Node) func() string { return tree.Get("list").String }, "panic"},
		"an edit":  {func(tree *Node) func() string { return tree.With("new", NewInt(1)).String }, "panic"},
		"a built map that holds a part of the tree": {
			func(tree *Node) func() string { return NewObject(Member{"k", tree.Get("text")}).String }, poisonText,
		},
		"the root": {func(tree *Node) func() string {
			tree.Members()
			return func() string { return tree.Get("text").Text() }
		}, poisonText},
		"a patch": {func(tree *Node) func() string {
			patch := Patch(tree, tree.With("number", nil))
			return func() string { return string(patch) }
		}, poisonText},
	} {
		t.Run(name, func(t *testing.T) {
			readAfterReset := func() string {
				const text = `{"text":%q,"number":1,"list":[true],"map":{"k":"v"},"padding":"so that the patch fits in the arena"}`
				arena := NewArena()
				read := test.keep(parseInto(t, arena, fmt.Sprintf(text, "first")))
				arena.Reset()
				_ = parseInto(t, arena, fmt.Sprintf(text, "second")).String()
				return readOrPanic(read)
			}
			if got := readAfterReset(); strings.Contains(got, test.want) {
				t.Errorf("with no poison got %q, want the mistake to go unnoticed", got)
			}
			defer PoisonArenas()()
			if got := readAfterReset(); !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestPoisonSparesWhatMayOutliveTheArena(t *testing.T) {
	defer PoisonArenas()()
	t.Run("text and frozen copies", TestTextAndFrozenCopiesOutliveTheArena)
	t.Run("a frozen node that was edited in it", TestAFrozenNodeIsEditedInAnotherTreesArena)
	t.Run("the next tree", TestATreeShowsNothingOfTheOneBeforeIt)
}
