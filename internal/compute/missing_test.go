package compute

import (
	"regexp"
	"strings"
	"testing"
)

func TestAMissingListIsAnEmptyOne(t *testing.T) {
	for text, want := range map[string]string{
		`concat .object.missing .object.args .object.none | join ","`: `"x,y"`,
		`append .object.missing "a" | join ","`:                       `"a"`,
		`mustPrepend .object.missing "a" | join ","`:                  `"a"`,
		`without .object.missing "a" | toJson`:                        `"[]"`,
		`first .object.missing`:                                       `nothing`,
		`slice .object.missing 1 | join ","`:                          `nothing`,
		`substr 1 3 .object.missing`:                                  `nothing`,
		`dig "a" "b" "fallback" .object.missing`:                      `"fallback"`,
		`dig "labels" "a" "fallback" .object`:                         `"1"`,
		`div 4 .object.missing`:                                       `error: at <div 4 .object.missing>: error calling div: the divisor is 0 or missing: give it a default, or test it with if`,
	} {
		t.Run(text, func(t *testing.T) {
			e := round(newSession(t), sample)
			expect(t, outcome(e, e.Value(compileString(t, &Compiler{}, "{{ "+text+" }}"))), want)
		})
	}
}

func TestNoFunctionAnswersInTheWordsOfGosRuntime(t *testing.T) {
	goText := regexp.MustCompile(`runtime error|nil pointer|reflect|interface conversion`)
	values := []func() any{
		func() any { return nil }, func() any { return "a" }, func() any { return 2 },
		func() any { return []any{nil} }, func() any { return map[string]any{"a": nil, "host": nil} },
	}
	for name, f := range standard() {
		// Each number picks up to three arguments, as its digits do.
		for count, combinations := 1, len(values); count <= 3; count, combinations = count+1, combinations*len(values) {
			for number := range combinations {
				var args []any
				for rest := number; len(args) < count; rest /= len(values) {
					args = append(args, values[rest%len(values)]())
				}
				if _, err := f.call(newSession(t).Budget, args); err != nil && goText.MatchString(err.Error()) {
					t.Errorf("%s %v: %v", name, args, err)
				}
			}
		}
	}
}

func TestATextTellsAnEmptyResultFromALiteralEmptyValue(t *testing.T) {
	const kept = `{"name":"A","value":""},`
	for value, want := range map[string]string{
		`""`:                                   kept,
		`''`:                                   kept,
		`"{{ if .object.on }}x{{ end }}"`:      `{"name":"A","value":"x"},`,
		`"{{ if .object.missing }}x{{ end }}"`: ``,
		`'{{ with .object.none }}x{{ end }}'`:  ``,
		`{{ if .object.missing }}x{{ end }}`:   ``,
		`{{ .object.missing | quote }}`:        ``,
	} {
		t.Run(value, func(t *testing.T) {
			text := strings.Join([]string{"spec:", " containers:", " - name: c", "   env:", "   - name: A", "     value: " + value, "   - name: B"}, "\n")
			e := round(newSession(t), sample)
			expect(t, outcome(e, e.Render(compileText(t, &Compiler{}, text, builtinShape("Pod")))),
				`{"spec":{"containers":[{"name":"c","env":[`+want+`{"name":"B"}]}]}}`)
		})
	}
}
