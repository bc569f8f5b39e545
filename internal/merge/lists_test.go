package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

func TestJoiningAllPartsIsJoiningEachInTurn(t *testing.T) {
	random, byName := rand.New(rand.NewPCG(1, 2)), []kube.Key{{Field: "name"}}
	for _, rule := range []kube.ListRule{{Keys: byName}, {Keys: byName, NewFirst: true}, {Keys: byName, Env: true}} {
		for range 300 {
			parts := make([]part, 1+random.IntN(12))
			var want []*jsontree.Node
			for i := range slices.Backward(parts) {
				items := make([]*jsontree.Node, random.IntN(4))
				for at := range items {
					items[at] = jsontree.MustParse(fmt.Sprintf(`{"name":"E%d","value":"%d $(E%d)"}`, random.IntN(15), i, random.IntN(40)))
				}
				parts[i].node, want = jsontree.NewArray(items...), join(items, want, rule)
			}
			if got := joinParts(parts, rule); !slices.Equal(got, want) {
				t.Fatalf("under %+v,\ngot  %s\nwant %s", rule, jsontree.NewArray(got...), jsontree.NewArray(want...))
			}
		}
	}
}
