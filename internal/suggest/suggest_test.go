package suggest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	for _, tc := range []struct{ sentence, name, known, want string }{
		{"a missing letter", "contaners", "volumes containers", "containers"},
		{"swapped letters are one mistake", "wbe", "web db", "web"},
		{"case is no mistake", "NODESELECTOR", "nodeName nodeSelector", "nodeSelector"},
		{"a part suggests the whole, after typing mistakes", "restricted", "builtin.restricted restrictd", "restrictd builtin.restricted"},
		{"ties are in order, three at most, each once", "web", "web4 web2 web1 web3 web1", "web1 web2 web3"},
		{"nothing near gives nothing", "gpu", "web database", ""},
		{"the name itself is no suggestion", "web", "web", ""},
		{"a huge name gives nothing", strings.Repeat("a", 1<<20), "aaa", ""},
		{"lower case may be longer than the limit", strings.Repeat("Ⱥ", 160), strings.Repeat("Ⱥ", 159) + "x", ""},
	} {
		t.Run(tc.sentence, func(t *testing.T) {
			known := strings.Fields(tc.known)
			for range 2 {
				if got := strings.Join(Nearest(tc.name, known), " "); got != tc.want {
					t.Errorf("got %q, want %q", got, tc.want)
				}
				slices.Reverse(known)
			}
		})
	}
}

func TestTheBandGivesTheSameDistanceAsTheWholeTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		letters := make([]byte, random.IntN(10))
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 5000 {
		a, b, limit := word(), word(), 1+random.IntN(maxEdits)
		if got, want := min(distance(a, b, limit), limit+1), min(distance(a, b, 20), limit+1); got != want {
			t.Fatalf("distance(%q, %q, %d) = %d, want %d", a, b, limit, got, want)
		}
	}
}
