package jsontree

import "testing"

// inEachState returns the same map or list with each provenance.
func inEachState(text string) map[Provenance]*Node {
	edited := MustParse(text)
	if edited.Kind() == Array {
		edited = edited.WithItems(edited.Items())
	} else {
		edited = edited.WithMembers(edited.Members())
	}
	return map[Provenance]*Node{
		Untouched:    MustParse(text),
		Edited:       edited,
		FromTemplate: Stamp(MustParse(text), func([]string) *Origin { return &Origin{} }),
		FromOverride: Stamp(MustParse(text), func([]string) *Origin { return &Origin{Override: true} }),
	}
}

func TestEachProvenanceAnswersThePredicates(t *testing.T) {
	type answers struct{ touched, own, edited, fromTemplate bool }
	want := map[Provenance]answers{
		Untouched:    {own: true},
		Edited:       {touched: true, own: true, edited: true},
		FromTemplate: {touched: true, fromTemplate: true},
		FromOverride: {touched: true},
	}
	for state, n := range inEachState(`{}`) {
		if got := (answers{n.IsTouched(), n.IsOwn(), n.IsEdited(), n.IsFromTemplate()}); n.Provenance() != state || got != want[state] {
			t.Errorf("a value that is %s says %s and %+v", state, n.Provenance(), got)
		}
	}
	if got := (*Node)(nil).Provenance(); got != Untouched {
		t.Errorf("an absent value is %s", got)
	}
}

func TestProvenanceAfterEachOperation(t *testing.T) {
	// Each array holds the result for a node that was Untouched, Edited, FromTemplate and FromOverride.
	kept := [4]Provenance{Untouched, Edited, FromTemplate, FromOverride}
	edits := [4]Provenance{Edited, Edited, FromTemplate, FromOverride}
	all := func(p Provenance) [4]Provenance { return [4]Provenance{p, p, p, p} }
	const aMap, aList = `{"a":{"b":1}}`, `[1]`
	two := NewInt(2)
	inArena, err := NewArena().Parse([]byte(aMap), 100)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, text string
		operation  func(*Node) *Node
		want       [4]Provenance
	}{
		{"With edits", aMap, func(n *Node) *Node { return n.With("c", two) }, edits},
		{"removing a key edits", aMap, func(n *Node) *Node { return n.With("a", nil) }, edits},
		{"With the same value changes nothing", aMap, func(n *Node) *Node { return n.With("a", n.Get("a")) }, kept},
		{"WithAt edits every parent", aMap, func(n *Node) *Node { return n.WithAt([]string{"a", "b"}, two) }, edits},
		{"WithMembers edits", aMap, func(n *Node) *Node { return n.WithMembers(n.Members()) }, edits},
		{"WithItems edits", aList, func(n *Node) *Node { return n.WithItems(n.Items()) }, edits},
		{"MapMembers edits", aMap, func(n *Node) *Node { return n.MapMembers(func(string, *Node) *Node { return two }) }, edits},
		{"MapMembers with the same values changes nothing", aMap, func(n *Node) *Node { return n.MapMembers(func(_ string, v *Node) *Node { return v }) }, kept},
		{"MapItems edits", aList, func(n *Node) *Node { return n.MapItems(func(int, *Node) *Node { return two }) }, edits},
		{"MapItems with the same items changes nothing", aList, func(n *Node) *Node { return n.MapItems(func(_ int, v *Node) *Node { return v }) }, kept},
		{"moving into an arena edits", aMap, func(n *Node) *Node { return n.In(inArena) }, edits},
		{"a value keeps its own inside another map", aMap, func(n *Node) *Node { return MustParse(aMap).With("c", n).Get("c") }, kept},
		{"WithOrigin gives a template's", aMap, func(n *Node) *Node { return n.WithOrigin(&Origin{}) }, all(FromTemplate)},
		{"WithOrigin gives an override's", aMap, func(n *Node) *Node { return n.WithOrigin(&Origin{Override: true}) }, all(FromOverride)},
		{"WithOrigin leaves the children alone", aMap, func(n *Node) *Node { return n.WithOrigin(&Origin{}).Get("a") }, [4]Provenance{Untouched, Untouched, FromTemplate, FromOverride}},
		{"Stamp reaches the children", aMap, func(n *Node) *Node { return Stamp(n, func([]string) *Origin { return &Origin{} }).At("a", "b") }, all(FromTemplate)},
		{"Freeze loses it", aMap, Freeze, all(Untouched)},
		{"Freeze loses the children's", aMap, func(n *Node) *Node { return Freeze(n).Get("a") }, all(Untouched)},
		{"encoding and parsing loses it", aMap, func(n *Node) *Node { return MustParse(n.String()) }, all(Untouched)},
		{"rebuilding a map loses it", aMap, func(n *Node) *Node { return NewObject(n.Members()...) }, all(Untouched)},
		{"a parent that WithAt makes is untouched", aMap, func(n *Node) *Node { return MustParse(`{}`).WithAt([]string{"x", "y"}, n).Get("x") }, all(Untouched)},
	} {
		t.Run(c.name, func(t *testing.T) {
			for state, n := range inEachState(c.text) {
				if got := c.operation(n).Provenance(); got != c.want[state] {
					t.Errorf("a value that was %s is %s, want %s", state, got, c.want[state])
				}
				if n.Provenance() != state {
					t.Errorf("the operand changed from %s to %s", state, n.Provenance())
				}
			}
		})
	}
}

func TestAnEditOfAnEditRemembersHowTheValueArrived(t *testing.T) {
	arrived := MustParse(`{"a":1}`)
	if got := arrived.With("b", NewInt(2)).With("c", NewInt(3)).Base(); got != arrived {
		t.Errorf("the base is %s, want %s", got, arrived)
	}
}
