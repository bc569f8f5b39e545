package manifest

import (
	"strings"
	"testing"
)

func TestALayoutGivesTheLinesOfItsDocument(t *testing.T) {
	for name, text := range map[string]string{
		"t.yaml": "# note\na:\n  b: 1\n  \"0\": 2\nb:\n- x\n- a:\n    b: [1,\n      2]\n",
		"t.json": "\n{\"a\": {\n\"b\": 1,\n\"0\": 2},\n\"b\": [\n\"x\",\n{\"a\":\n{\"b\": [1,\n2]}}]}",
	} {
		documents, err := Parse(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		lines := map[int]bool{}
		for _, dotted := range []string{"", "a", "a.b", "a.0", "a.missing.b", "b", "b.0", "b.1.a.b.1", "b.2", "b.a"} {
			path := strings.FieldsFunc(dotted, func(r rune) bool { return r == '.' })
			got, want := documents[0].Layout().LineOf(path...), documents[0].LineOf(path...)
			if lines[got] = true; got != want {
				t.Errorf("%s: %q is on line %d, want %d", name, dotted, got, want)
			}
		}
		if len(lines) != 6 {
			t.Errorf("%s: the fields are on the lines %v, want six", name, lines)
		}
	}
}
