package patchcheck

import (
	"errors"
	"strings"
	"testing"
)

func TestVerify(t *testing.T) {
	const input = `{"big":9007199254740993,"list":["secret",null],"one":1.0}`
	with := func(old, replacement string) string { return strings.Replace(input, old, replacement, 1) }
	for _, test := range []struct{ name, patch, result, wantError string }{
		{"no patch leaves the input", "", input, ""},
		{"key order and the spelling of a number do not count", "", `{"one":1,"list":["secret",null],"big":9007199254740993}`, ""},
		{"a right patch passes, and keeps a large integer", `[{"op":"add","path":"/list/1","value":"<&>"}]`, with("null", `"<&>",null`), ""},
		{"a patch may add a null", `[{"op":"add","path":"/a","value":null}]`, with("{", `{"a":null,`), ""},
		{"a missing patch fails", "", with("secret", "other secret"), `"/list/0"`},
		{"integers that are the same float differ", `[{"op":"replace","path":"/big","value":9007199254740992}]`, input, `"/big"`},
		{"a number is not its text", `[{"op":"replace","path":"/one","value":"1.0"}]`, input, `"/one"`},
		{"a null is not an absent key", `[{"op":"add","path":"/a~1b","value":null}]`, input, `"/a~1b"`},
		{"an item in the wrong place fails", `[{"op":"add","path":"/list/0","value":2}]`, with("null", "null,2"), `"/list/0"`},
		{"an item too many fails", `[{"op":"add","path":"/list/-","value":2}]`, input, `"/list"`},
		{"a negative index fails", `[{"op":"remove","path":"/list/-1"}]`, with(",null", ""), "does not fit"},
		{"a missing parent fails", `[{"op":"add","path":"/a/b","value":"secret"}]`, with("{", `{"a":{"b":"secret"},`), "does not fit"},
		{"a malformed patch fails", `[{"op":"put","path":"/a","value":"secret"}]`, input, "not a JSON patch"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var patch []byte
			if test.patch != "" {
				patch = []byte(test.patch)
			}
			err := Verify([]byte(input), patch, []byte(test.result))
			if test.wantError == "" {
				if err != nil {
					t.Fatal(err)
				}
				return
			}
			if !errors.Is(err, ErrWrongPatch) || !strings.Contains(err.Error(), test.wantError) {
				t.Fatalf("got %v, want a wrong patch with %s", err, test.wantError)
			}
			if strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "900719") {
				t.Errorf("the error quotes a value: %v", err)
			}
		})
	}
}
