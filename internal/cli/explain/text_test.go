package explain

import (
	"regexp"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestColourChangesNothingButColour(t *testing.T) {
	r := newReport(jsontree.MustParse(`{"kind":"Pod","a":[[1,2],{"b":{}}]}`))
	r.Fields = []Field{{Path: "/a/1/b", Writer: Writer{FromTemplate, "web", "web\n\x1b.yaml", 3}}}
	plain, coloured := r.Text(false), r.Text(true)
	if want := "a:\n- - 1\n  - 2\n- b: {}  # template web (web\\n\\x1b.yaml:3)\n"; !strings.HasSuffix(plain, want) {
		t.Errorf("got\n%s\nwant it to end with\n%s", plain, want)
	}
	if coloured == plain || regexp.MustCompile(`\x1b\[\d+m`).ReplaceAllString(coloured, "") != plain {
		t.Errorf("%q is not %q in colour", coloured, plain)
	}
}
