package glob

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestWhatAListSelects(t *testing.T) {
	for _, test := range []struct{ list, selected, others string }{
		{"", "web", ""},
		{"web", "web", "web-1 we"},
		{"web-* db-?", "web- web-a-b db-1", "web db- db-12"},
		{"!kube-* !*-system", "shop kube", "kube-public istio-system"},
		{"!team-red team-*", "team-blue", "team-red shop"},
		{"* !a", "b", "a"},
		{"!*", "", "a"},
		{"system:* a.b+(c)", "system:node:x a.b+(c)", "system axb+(c) a.bbc"},
		{"db-[0-2x] *-[a-c]z !db-[1]", "db-0 db-x web-bz", "db-1 db-3 db-00 db-[0-2x] web-dz"},
		{"*??", "ab €€", "€"},
	} {
		list := NewList(strings.Fields(test.list))
		for names, want := range map[string]bool{test.selected: true, test.others: false} {
			for name := range strings.FieldsSeq(names) {
				if got := list.Selects(name); got != want {
					t.Errorf("[%s] on %s: got %t", test.list, name, got)
				}
			}
		}
	}
}

func TestBadEntriesAreRefusedWithTheirFix(t *testing.T) {
	for entry, want := range map[string]string{
		"": "has no name", "!": "has no name", "!!a": "two !", "{a,b}": "its own entry", `a\`: "write ?",
		"web-[0": "no class", "a]": "no class", "[]": "no class", "[^a]": "no class", "[!a]": "no class", "[9-0]": "no class", "[[a]]": "no class",
		"shop/web": "match.namespaces", strings.Repeat("a", MaxLength+1): "over the limit",
	} {
		if err := Check(entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", entry, err, want)
		}
	}
}

func TestTheIndexAndTheRegexpAgreeWithTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(characters string) string {
		from, text := []rune(characters), ""
		for range 1 + random.IntN(5) {
			text += string(from[random.IntN(len(from))])
		}
		return text
	}
	lists := make([]List, 1100) // more than fit on the stack
	for i := range lists {
		var entries []string
		for range random.IntN(4) {
			entries = append(entries, []string{"", "", "!"}[random.IntN(3)]+strings.ReplaceAll(draw("aa.€**?c"), "c", "[a-c]"))
		}
		lists[i] = NewList(entries)
	}
	index := NewIndex(lists)
	for range 100 {
		name, unmet := draw("aab.€"), make([]int32, len(lists))
		index.CountUnmet(unmet, name)
		for i, list := range lists {
			if (unmet[i] == 0) != list.Selects(name) {
				t.Fatalf("%q on %s: the index counts %d", list, name, unmet[i])
			}
			if i < 100 && regexp.MustCompile(Regexp(list.Included)).MatchString(name) != (FirstMatch(list.Included, name) != "") {
				t.Fatalf("%q on %s: %s disagrees", list.Included, name, Regexp(list.Included))
			}
		}
	}
}
