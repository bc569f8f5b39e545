package manifest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func mustParse(t *testing.T, text string) []*Document {
	t.Helper()
	documents, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin: %q", err, text)
	}
	return documents
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestParse(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"an empty file has no documents", "", ""},
		{"empty documents are skipped", "---\n# c\n---\na: 1\n---\nnull\n--- \n", `{"a":1}`},
		{"key order is kept", "b: 1\na: 2", `{"b":1,"a":2}`},
		{"keys stay the text written", "y: 1\non: 2\n0: 3\n010: 4\nnull: 5", `{"y":1,"on":2,"0":3,"010":4,"null":5}`},
		{"large integers stay exact", "a: [9007199254740993, -123456789012345678901234567890]", `{"a":[9007199254740993,-123456789012345678901234567890]}`},
		{"timestamps and = stay strings", "a: [2024-01-02, 2024-01-02T03:04:05Z, =]", `{"a":["2024-01-02","2024-01-02T03:04:05Z","="]}`},
		{"own keys beat merged ones, and earlier merges later ones", "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {p: 0, <<: [*a, *b]}", `{"a":{"p":1,"q":1},"b":{"q":2,"r":2},"c":{"p":0,"q":1,"r":2}}`},
		{"a quoted merge key is a key", `a: {"<<": 1}`, `{"a":{"<<":1}}`},
		{"CRLF is a line break", "a: |\r\n  x\r\n---\r\nb: 1\r\n", `{"a":"x\n"} {"b":1}`},
		{"byte-order marks of joined files are dropped", "\ufeffa: 1\n\ufeff---\n\ufeff{\"b\":1}", `{"a":1} {"b":1}`},
		{"little-endian UTF-16 is decoded", utf16(t, unicode.LittleEndian, "a: é\r\n"), `{"a":"é"}`},
		{"big-endian UTF-16 is decoded", utf16(t, unicode.BigEndian, `{"a":"😀"}`), `{"a":"😀"}`},
		{"JSON is read exactly", "{\n\t\"a\": \"\\ud83d\\ude00\\/\",\n\t\"b\": 1.10\n}", `{"a":"\ud83d\ude00\/","b":1.10}`},
		{"JSON objects may be concatenated", "{\"a\":1}{\"b\":2}\n{\"c\":3}\n", `{"a":1} {"b":2} {"c":3}`},
		{"JSON and YAML may be mixed", "--- # one\n{\"a\":\"\\/\"} # end\n---\nb: 2\n--- {c: 3}", `{"a":"\/"} {"b":2} {"c":3}`},
		{"flow YAML that starts like JSON is YAML", `{"a": yes, b: 2,}`, `{"a":true,"b":2}`},
		{"directives and end markers are allowed", "%YAML 1.1\n---\na: 1\n...\n---\nb: 2\n", `{"a":1} {"b":2}`},
		{"the last line is ended, as kubectl ends it", "a: |\n  x", `{"a":"x\n"}`},
		{"an indented marker is text", "a: |\n  ---\n  x\n", `{"a":"---\nx\n"}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, document := range mustParse(t, test.text) {
				got = append(got, document.Root.String())
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func aliasBomb(first, level string) string {
	text := "a0: &a0 " + first + "\n"
	for i := range 30 {
		text += fmt.Sprintf("a%d: &a%[1]d "+level+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return text
}

func TestParseErrors(t *testing.T) {
	for _, test := range []struct {
		name, text string
		want       []string
	}{
		{"a duplicate key names both lines", "a: 1\nb: 2\na: 3", []string{`f.yaml:3: duplicate key "a", first written on line 1`}},
		{"a duplicate key in JSON", "{\"a\":1,\n\"\\u0061\":2}", []string{`f.yaml:2: duplicate key "a"`}},
		{"a tab", "a:\n  b: 1\n\tc: 2\nd: 3", []string{"f.yaml:3: a tab"}},
		{"a Markdown fence", "```yaml\na: 1\n```", []string{"f.yaml:1: a Markdown code fence"}},
		{"a no-break space", "a:\u00a01\nb: 2", []string{"f.yaml:1: a no-break space"}},
		{"a tab on the first line", "\ta: 1", []string{"f.yaml:1: a tab"}},
		{"bad indentation is found at its own line", "x: 1\n---\na:\n    b: 1\n    c: 1\n  d: 2\ne: 1\n", []string{"f.yaml:6: invalid YAML"}},
		{"an open quote is found where it opens", "a: 1\nb: \"x\nc: 2\n", []string{"f.yaml:2:", "close the quote"}},
		{"an unquoted star", "a:\n- name: *\n", []string{"f.yaml:2:", `name: "*"`}},
		{"an unknown anchor", "a: 1\nb: *c\nd: 1", []string{"f.yaml:2:", "unknown anchor"}},
		{"an unquoted Go template", "a: 1\nb: {{ .x }}", []string{"f.yaml:2:", "quote"}},
		{"every bad document is reported", "- a\n---\nok: 1\n---\ntext\n---\n[", []string{"f.yaml:1: the document is a list", "f.yaml:5: the document is a string", "f.yaml:7: invalid YAML"}},
		{"a list's item must be an object", "kind: List\nitems:\n- {}\n- 3", []string{"f.yaml:4: the document is a number"}},
		{"broken JSON", "{\n\"a\": 1\n\"b\": 2}", []string{"f.yaml:3: invalid JSON"}},
		{"cut-off JSON", "{\"a\": [1,\n2", []string{"f.yaml:2: the JSON ends too soon"}},
		{"infinity", "a: .inf", []string{"f.yaml:1:", "quote it"}},
		{"Latin-1", "a: 1\nb: caf\xe9", []string{"f.yaml:2:", "UTF-8"}},
		{"an alias inside its anchor", "a: &a [*a]", []string{"f.yaml:1:", "its own anchor"}},
		{"a merge of a scalar", "a: {<<: 1}", []string{"f.yaml:1:", "takes a map"}},
		{"aliases that multiply", aliasBomb("lol", "[%s]"), []string{"limit of 1 MiB"}},
		{"merges that multiply and add nothing", aliasBomb("{}", "{<<: [%s]}"), []string{"limit of 1 MiB"}},
		{"aliases that add up over documents", strings.Repeat("---\na: &a "+strings.Repeat("x", 9000)+"\nb: ["+strings.Repeat("*a,", 100)+"]\n", 10), []string{"8 MiB a file"}},
		{"deep YAML", "a: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000), []string{"f.yaml:1:", "1,000 levels"}},
		{"deep JSON", strings.Repeat(`{"a":`, 20000) + "1" + strings.Repeat("}", 20000), []string{"f.yaml:1:", "1,000 levels"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := Parse("f.yaml", []byte(test.text))
			for _, want := range test.want {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
		})
	}
}

func randomText(random *rand.Rand, parts []string) string {
	text := ""
	for range 1 + random.IntN(4) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	scalars := strings.Fields(`y N yes oN On OFF ~ Null 0644 0o17 0x1F 0b11 089 1_000 +1 -0 1.0 1e3 .5 1. 1:30 1.2.3 100m
		18446744073709551615 2024-01-02 "yes" '1' << - + . ._5 .5_0`)
	scalars = append(scalars, "!!str 1", `!!int "1"`, "!!float 1", "!!int x", "!!binary aGk=", "!custom 1", "!!bool yes")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		scalars = append(scalars, randomText(random, strings.Fields("0 1 8 _ . - + e x b o E n")))
	}
	for _, scalar := range scalars {
		text := []byte("a: " + scalar)
		want, wantErr := kubectlyaml.YAMLToJSON(text)
		documents, err := Parse("f.yaml", text)
		if (err != nil) != (wantErr != nil) {
			t.Errorf("%s: got error %v, kubectl's is %v", scalar, err, wantErr)
		} else if err == nil && !jsontree.Equal(documents[0].Root, jsontree.MustParse(string(want))) {
			t.Errorf("%s: got %s, kubectl reads %s", scalar, documents[0].Root, want)
		}
	}
}

func TestToYAMLReadsBack(t *testing.T) {
	parts := []string{"y", "on", "0", "1", ".", ":", " ", "\n", "\t", "\r", "#", "-", "---", "<<", "=", "é", "\u0085", "\u2028", "\ufeff", "\x00", `"`, "{", "*", "~", "a", ""}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		text := randomText(random, parts)
		list := jsontree.NewArray(jsontree.NewString(text), jsontree.NewObject(jsontree.Member{Key: text, Value: jsontree.NewString(text)}))
		want := jsontree.NewObject(jsontree.Member{Key: "list", Value: list})
		written := ToYAML(want)
		if got := mustParse(t, string(written))[0].Root; !jsontree.Equal(got, want) {
			t.Fatalf("%q reads back as %s from:\n%s", text, got, written)
		}
		if got, err := kubectlyaml.YAMLToJSON(written); err != nil || !jsontree.Equal(jsontree.MustParse(string(got)), want) {
			t.Fatalf("kubectl reads %q as %s (%v) from:\n%s", text, got, err, written)
		}
	}
}

func TestToYAMLLooksLikeKubectl(t *testing.T) {
	const text = "z:\n- name: a\n  \"on\": \"1:30\"\n  big: 123456789012345678901234567890\n- null\nb: {}\nc: []\nd: |\n  one\n  two\ne: true\n"
	if got := string(ToYAML(mustParse(t, text)[0].Root)); got != text {
		t.Errorf("got:\n%s\nwant:\n%s", got, text)
	}
}

func TestLineOf(t *testing.T) {
	for name, text := range map[string]string{
		"YAML": "x: 1\n---\nkind: PodList\nitems:\n- {}\n- spec:\n    0: a\n    list:\n    - a\n    - b\n",
		"JSON": "{}\n\n{\"kind\": \"PodList\",\n\"items\": [\n{},\n{\"spec\": {\n\"0\": 1,\n\"list\": [\n1,\n2]}}]}",
	} {
		t.Run(name, func(t *testing.T) {
			list := mustParse(t, text)[1]
			item := list.Items()[1]
			if list.Line != 3 || item.Line != 6 || item.Root.Get("kind").Text() != "Pod" {
				t.Errorf("the list is at line %d, and its item at %d is %s", list.Line, item.Line, item.Root)
			}
			for path, want := range map[string]int{"": 6, "spec 0": 7, "spec list": 8, "spec list 1": 10, "spec list 2": 8, "spec list -1": 8, "spec none 0": 6} {
				if got := item.LineOf(strings.Fields(path)...); got != want {
					t.Errorf("%q is at line %d, want %d", path, got, want)
				}
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	var text strings.Builder
	for i := 0; text.Len() < 1<<20; i++ {
		fmt.Fprintf(&text, "field%d:\n  description: What the field is for, in one plain sentence.\n  items:\n    type: string\n  type: array\n", i)
	}
	documents, err := Parse("f.yaml", []byte(text.String()))
	if err != nil {
		b.Fatal(err)
	}
	for name, data := range map[string][]byte{"YAML": []byte(text.String()), "JSON": documents[0].Root.Append(nil)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := Parse("f", data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
