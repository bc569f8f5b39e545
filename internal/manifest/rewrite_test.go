package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	for _, test := range []struct{ name, text, value, want string }{
		{"comments, blank lines and indentation stay", "--- # a\n# b\nz:   'x'  # c\n\nm:\n    # d\n    k: 1\n\n# e\n", "{z: x, m: {k: 1, j: 2}, a: 3}",
			"--- # a\n# b\nz:   'x'  # c\n\nm:\n    # d\n    k: 1\n    j: 2\na: 3\n\n# e\n"},
		{"a changed value keeps its comments", "# a\nk: 1 # b\n  # c\nj: 2\n", "{k: 'on', j: 2}", "# a\nk: \"on\" # b\n  # c\nj: 2\n"},
		{"comments follow their items", "l:\n  # a\n  - name: a # b\n  # c\n  - name: c\n", "l: [{name: x}, {name: a, k: 1}, {name: c}]",
			"l:\n  - name: x\n  # a\n  - name: a # b\n    k: 1\n  # c\n  - name: c\n"},
		{"an item's first key can go", "l:\n- k: 1\n  name: a # b\n", "l: [{name: a}]", "l:\n- name: a # b\n"},
		{"a dash may stand alone", "l:\n-\n  name: a # b\n", "l: [{name: a, k: 1}]", "l:\n-\n  name: a # b\n  k: 1\n"},
		{"a changed flow map becomes a block", "m: {a: [1, 2]} # c\n", "m: {a: [1, 2], b: 1}", "m: # c\n  a: [1, 2]\n  b: 1\n"},
		{"a flow document keeps its comments", "# a\n{k: 1}\n# b\n", "{k: 1, j: 2}", "# a\nk: 1\nj: 2\n# b\n"},
		{"a block scalar's lines are no comments", "m:\n  s: |\n    a\n    # b\n", "m: {s: \"a\\n# b\\n\", k: 1}", "m:\n  s: |\n    a\n    # b\n  k: 1\n"},
		{"an untouched anchor stays", "a: &x {k: 1}\nb: *x\n", "{a: {k: 1}, b: {k: 1}, c: 1}", "a: &x {k: 1}\nb: *x\nc: 1\n"},
		{"the alias of a changed anchor is written out", "a: &x\n  k: 1\nb: *x # c\n", "{a: {k: 2}, b: {k: 1}}", "a: &x\n  k: 2\nb: # c\n  k: 1\n"},
		{"a merge key stays beneath a change", "a: &x {k: 1, j: 1}\nb:\n  <<: *x # c\n", "{a: {k: 1, j: 1}, b: {k: 1, j: 2}}", "a: &x {k: 1, j: 1}\nb:\n  <<: *x # c\n  j: 2\n"},
		{"an end marker stays last", "k: 1 # a\n...\n", "{k: 1, j: 2}", "k: 1 # a\nj: 2\n...\n"},
		{"JSON becomes YAML", `{"k": 1}`, "{k: 1, j: 2}", "k: 1\nj: 2\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			documents, err := Parse("f", []byte(strings.TrimSuffix(test.text, "\n")+"\n---\n"+test.value))
			if err != nil {
				t.Fatal(err)
			}
			if got := documents[0].Rewrite(documents[1].Root); got != test.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, test.want)
			}
		})
	}
}

func TestPrintableKeepsCommentsAndLayout(t *testing.T) {
	const (
		layout = "# top MARK\nkind: Pod # one\n\nplain: %s # two\nquoted: \"aMARK\"\nlist:\n  # three\n  - %s\nother: [1,   2]\n"
		mark   = "\u202e"
	)
	for _, written := range []string{"aMARK", "'aMARK'", `"aMARK"`} {
		text := strings.ReplaceAll(fmt.Sprintf(layout, written, written), "MARK", mark)
		documents, err := ParseObjects("", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		want := strings.ReplaceAll(fmt.Sprintf(layout, `"aMARK"`, `"aMARK"`), "MARK", `\u202e`)
		if got := Printable(text, documents[0].Root); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
