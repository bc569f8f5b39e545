package expr

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextsGiveWhatKyvernosDo(t *testing.T) {
	for _, test := range readCases(t, "values.yaml") {
		v, err := podScope.Substitute(test.TextOf("text"), nil)
		if err != nil {
			t.Errorf("%s: %v", test.TextOf("text"), err)
			continue
		}
		printed := Value{v.with(leaves(v.term, func(leaf *term) *term {
			if leaf.typ == Null {
				return failure
			}
			return asText(leaf)
		}))}
		for i, want := range test.Get("gives").Items() {
			if want.IsNull() {
				want = nil
			}
			expectValue(t, test.TextOf("text"), printed, pods[i], want)
		}
	}
}

func TestTemplatesReadAsIfWrittenByHand(t *testing.T) {
	scope, _ := enter(withConfigMap, "~.containers")
	for text, want := range map[string]string{
		"{{element.image}}":                               `{{ .item.image }}`,
		"mirror/{{ element.image }}":                      `mirror/{{ .item.image }}`,
		"{{ $.metadata.labels.team || 'none' }}":          `{{ .object.metadata.labels.team | default "none" }}`,
		"team-{{ $.metadata.labels.team }}":               `{{ if hasKey .object.metadata.labels "team" }}team-{{ .object.metadata.labels.team }}{{ end }}`,
		`{{ settings.data."a.b" }}`:                       `{{ index .params "a.b" }}`,
		"{{ request.namespace }}":                         `{{ .namespace.name }}`,
		"{{ ~.priority }}":                                `{{ .object.spec.priority }}`,
		"{{ @ }}":                                         `{{ .object.spec.nodeName }}`,
		`\{{ fail }} {{ request.namespace }}`:             `{{ "{{" }} fail }} {{ .namespace.name }}`,
		"{{ replace_all('{{element.name}}','a','') }}":    `{{ replace "a" "" .item.name }}`,
		`{{ images.containers."{{element.name}}".name }}`: `{{ base (image .item.image).repository }}`,
	} {
		expect(t, text, must(must(scope.Substitute(spelledOut.Replace(text), []string{"spec", "nodeName"})).Template()), want)
	}
}

func TestAnActionLeavesNoTextForTheYAMLParser(t *testing.T) {
	v := must(podScope.InRange().Substitute("a: #{{ request.namespace }}", nil))
	expect(t, "action", must(v.Action()), `{{ "a: #" }}{{ $.namespace.name }}`)
}

func TestConstantsFold(t *testing.T) {
	scope := podScope.WithContext(fromYAML(`
- {name: inner, variable: {value: "\\{{ to_upper('a') }}"}}
- {name: sizes, variable: {value: {small: 1Gi}}}
- {name: unused, apiCall: {urlPath: /api}}`))
	for text, want := range map[string]string{
		"{{ multiply(sizes.small, `2`) }}": `"2Gi"`,
		"{{ sizes }}":                      `{"small":"1Gi"}`,
		"is {{ sizes }}":                   `"is {\"small\":\"1Gi\"}"`,
		"x{{ inner }}":                     `"xA"`,
		"x{{- inner }}":                    `"x{{ to_upper('a') }}"`,
		"{{ sizes.{{ 'small' }} }}":        `"1Gi"`,
		"{{ sizes.small || unused }}":      `"1Gi"`,
		"{{ no end":                        `"{{ no end"`,
	} {
		expect(t, text, must(scope.Substitute(text, nil)).Constant().String(), want)
	}
}

func TestValuesSayWhatTheyAre(t *testing.T) {
	scope, _ := enter(podScope, "~.containers")
	copied := must(scope.Substitute("{{ element.resources.limits }}", nil))
	field, _ := copied.Field()
	expect(t, "field", field, Field{Depth: 0, Path: []string{"resources", "limits"}})
	expect(t, "type", copied.Type(), Object)
	if _, err := copied.Template(); err == nil {
		t.Error("a map can be printed")
	}
	if _, isField := must(scope.Substitute("{{ element.args || `[\"a\"]` }}", nil)).Field(); isField {
		t.Error("a value with a fallback is a plain copy")
	}
	segments := must(scope.Substitute("/spec/containers/{{elementIndex}}/env", nil)).Segments()
	_, isIndex := segments[1].IndexOf()
	expect(t, "segments", []any{segments[0].Constant().Text(), isIndex, segments[2].Constant().Text()}, []any{"/spec/containers/", true, "/env"})
	for _, pod := range pods {
		expectHolds(t, "empty", must(podScope.Substitute("{{ request.object.metadata.labels.app }}", nil)).Empty(), pod, nameOf(pod) == "empty")
	}
}

func TestWhatCannotBeTranslatedIsNamed(t *testing.T) {
	entries := `
- {name: call, apiCall: {urlPath: /api}}
- {name: registry, imageRegistry: {reference: nginx}}
- {name: own, configMap: {name: a, namespace: "{{ request.namespace }}"}}
- {name: v0, variable: {value: "{{ request.namespace }}"}}`
	for i := range 40 {
		entries += fmt.Sprintf("\n- {name: v%d, variable: {value: '{{ v%d }}{{ v%d }}'}}", i+1, i, i)
	}
	scope := podScope.WithContext(fromYAML(entries))
	for text, want := range map[string]string{
		"{{ time_now_utc() }}":                        "time_now_utc() reads the clock",
		"a-{{ random('[a-z]{4}') | to_upper(@) }}":    "random()",
		"{{ call.items[0] || 'x' }}":                  `"call" is an apiCall`,
		"{{ to_upper('{{ registry.configData }}') }}": `"registry" is an imageRegistry`,
		"{{ own.data.a }}":                            `"own" picks its ConfigMap at admission`,
		"{{ request.roles }}":                         "request.roles",
		"{{ element.name }}":                          `"element" is not defined`,
		"{{ a[ }}":                                    "is not valid JMESPath",
		"{{ length() }}":                              "length() takes 1 arguments",
		"{{ regex_match('(', 'a') }}":                 "regular expression is not valid",
		"{{ request.object.spec.noSuchField }}":       "missing in every object",
		"{{ divide('1Gi', `2`) }}":                    "divide() has a counterpart only for numbers",
		"{{ merge(" + strings.Repeat("request.object.metadata.labels, ", 30) + "`{}`) }}": "too large",
		"{{ v40 }}": "too large",
	} {
		if _, err := scope.Substitute(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestDrawnTextsAreDeclinedOrRun(t *testing.T) {
	pieces := strings.Fields(`{{ }} {{ }} {{- \ ' " ^ [ ] [] [? * . | || && ! == ( ) , @ & : 0 -1 { } ~ $ .metadata .name .containers
		images request keys( length( join( sum( split( merge( items( lookup( add( map(`)
	random, ran := rand.New(rand.NewPCG(3, 4)), 0
	for range 20_000 {
		text := "{{"
		for range 1 + random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		v, err := podScope.Substitute(spelledOut.Replace(text+"}}"), nil)
		if err != nil || v.Constant() != nil {
			continue
		}
		code, err := v.Go()
		if err == nil {
			ran++
			runTemplate(t, code.Setup+"{{ toJson ("+code.Pipeline+") }}", pods[random.IntN(len(pods))])
		}
	}
	if ran < 50 {
		t.Errorf("only %d texts were run", ran)
	}
}

func TestReferencesAreResolvedInThePatch(t *testing.T) {
	patch := fromYAML(`{spec: {+(a): one, b: "$(./../a)-x", c: '\$(HOME)/bin'}}`)
	expect(t, "patch", must(ResolveReferences(patch)).String(), `{"spec":{"+(a)":"one","b":"one-x","c":"$(HOME)/bin"}}`)
	if _, err := ResolveReferences(fromYAML(`{a: "$(HOME)"}`)); err == nil {
		t.Error("a reference to nothing is accepted")
	}
}
