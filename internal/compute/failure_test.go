package compute

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// markedValues has a value of each type. Each holds CANARY or 7654321, and the text is no valid pattern.
var markedValues = []string{`"CANARY(:%z\u007f"`, `7654321`, `-7654321.5`, `["CANARY", 7654321]`, `{"CANARY": "CANARY", "host": 7654321}`}

func TestNoErrorOfAnyFunctionOrActionShowsAValue(t *testing.T) {
	texts := []string{
		`{{ range .object.a }}{{ end }}`, `{{ range $i, $v := .object.a }}{{ end }}`, `{{ .object.a.b.c }}`, `{{ .object.a 1 }}`,
		`{{ fail (printf "bad: %v" .object.a) }}`, `{{ (semver "1.0.0").Compare .object.a }}`, `{{ .object.a | toJson | fail }}`,
	}
	for _, name := range slices.Sorted(maps.Keys(standard())) {
		for _, args := range []string{".object.a", ".object.a .object.b", ".object.a .object.b .object.b", ".object.a .object.a .object.b"} {
			texts = append(texts, fmt.Sprintf("{{ $_ := %s %s }}", name, args))
		}
	}
	failures := 0
	for _, text := range texts {
		partial := compileString(t, &Compiler{}, text)
		for _, a := range markedValues {
			for _, b := range markedValues {
				e := round(newSession(t), fmt.Sprintf(`{"a": %s, "b": %s}`, a, b))
				if e.Value(partial); e.Err == nil {
					continue
				}
				failures++
				if message := e.Err.Error(); strings.Contains(message, "CANARY") || strings.Contains(message, "654321") {
					t.Fatalf("%s: %s", text, message)
				}
			}
		}
	}
	if failures < len(texts) {
		t.Errorf("only %d runs failed, which shows too little", failures)
	}
}

func TestAFailureNamesItsActionAndItsKind(t *testing.T) {
	for text, want := range map[string]string{
		`{{ "give a size" | fail }}`:                              `at <fail>: error calling fail: give a size`,
		`{{ fail (print "bad: " .object.text) }}`:                 `at <fail (print "bad: " .object.text)>: error calling fail: bad: <value>`,
		`{{ printf "team %q has no quota" .object.text | fail }}`: `at <fail>: error calling fail: team <value> has no quota`,
		`{{ print .object.text " or " 1 " is taken" | fail }}`:    `at <fail>: error calling fail: <value> or <value> is taken`,
		`{{ .object.text | trimSuffix "N" | fail }}`:              `at <fail>: error calling fail: <value>`,
		`{{ semverCompare ">1" .object.text }}`:                   `at <semverCompare ">1" .object.text>: error calling semverCompare: ` + errVersion.Error(),
		`{{ (print .object.text).size }}`:                         `at <.object.text>: can't evaluate field size in type string`,
		`{{ range .object.number }}{{ end }}`:                     `cannot range over a fraction or a boolean: give it a list, a map or a count`,
	} {
		e := round(newSession(t), `{"text": "CANARY", "number": 1.5}`)
		expect(t, outcome(e, e.Value(compileString(t, &Compiler{}, text))), "error: "+want)
	}
}
