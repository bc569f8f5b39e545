package jsontree

import (
	"encoding/json"
	"strings"
	"testing"
)

// Every text that is one edit away from these is tried, which reaches each branch of the grammar.
var grammarSamples = []string{
	`{"a":[1,-0.5e+10,2E-3,0,true,false,null],"":{},"b" : [ ] }`,
	`["\"\\\/\b\f\n\r\t\u00e9\uD800","é, and more than eight bytes"]`,
	`"0123456789abcdef"`, `-10.25e7`, " \t\r\nnull ", `[[{}],{"a":{"b":""}}]`,
}

func TestParseAcceptsExactlyWhatTheLibrariesDo(t *testing.T) {
	check := func(text string) {
		data := []byte(text)
		valid := json.Valid(data)
		node, err := Parse(data)
		if (err == nil) != valid || (syntaxError(data) == nil) != valid {
			t.Fatalf("%q: valid is %t, Parse gives %v, and syntaxError %v", text, valid, err, syntaxError(data))
		}
		if valid && !json.Valid([]byte(node.String())) {
			t.Fatalf("%q was split into %s", text, node)
		}
	}
	for _, sample := range grammarSamples {
		for at := range len(sample) {
			before, after := sample[:at], sample[at+1:]
			check(before)
			check(before + after)
			for c := range 256 {
				other := string([]byte{byte(c)})
				check(before + other + after)
				check(before + other + sample[at:])
			}
		}
	}
}

func TestTheLimitOnValuesIsExact(t *testing.T) {
	const text, values = `{"a":[1,2,{}],"b":"[,,]"}`, 6
	if _, err := new(Arena).Parse([]byte(text), values); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := new(Arena).Parse([]byte(text), values-1); err == nil || !strings.Contains(err.Error(), "limit of 5 JSON values") {
		t.Errorf("over the limit: %v", err)
	}
}
