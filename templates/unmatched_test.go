package templates_test

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func TestUnmatchedGivesTheReasonThatSelectionFound(t *testing.T) {
	for _, test := range []struct{ name, spec, namespace, want string }{
		{"both selectors", `{match: {objectSelector: {matchLabels: {a: b}}, namespaceSelector: {matchLabels: {c: d}}}}`, "shop",
			"objectSelector wants a=b, and the object has no label a; namespaceSelector wants c=d, and the namespace shop has no label c"},
		{"a namespace that no glob selects", `{match: {namespaces: [team-*, lab]}}`, "shop", `namespaces wants one of ["team-*" "lab"], and the namespace is "shop"`},
		{"a glob that excludes the namespace", `{match: {namespaces: ["!sh?p"]}}`, "shop", `namespaces excludes "sh?p", and the namespace is "shop"`},
		{"a name that no glob selects", `{match: {names: [a1, a2, a3, a4, a5, a6, a7]}}`, "shop", `names wants one of ["a1" "a2" "a3" "a4" "a5"] or 2 more, and the object's name is`},
		{"an excluded namespace", `{match: {}}`, "kube-system", "match never applies in the namespace kube-system"},
		{"the condition that is false, not the one that fails",
			`{match: {conditions: [{name: fails, expression: 'object.nothing == 1'}, {name: never, expression: '1 == 2'}]}}`, "shop",
			`condition "never" is false: 1 == 2`},
		{"a condition that fails", `{match: {failurePolicy: Ignore, conditions: [{name: fails, expression: 'object.nothing == 1'}]}}`, "shop",
			`condition "fails" failed`},
		{"no parameter set", `{match: {}, generators: [{list: {elements: [{a: b}]}, selector: {matchLabels: {a: c}}}]}`, "shop",
			"its generators yield no parameter set"},
		{"an override that fails", `{match: {failurePolicy: Ignore}, overrides: [{patch: [{path: /spec/containers/9/image, value: x}]}]}`, "shop",
			"it failed on this object, and its failurePolicy is Ignore"},
		{"a broken template", `{match: {}, extends: [missing]}`, "shop", "it is not Ready, so its match is not in force"},
	} {
		t.Run(test.name, func(t *testing.T) {
			catalog := catalogOf(t, header+"metadata: {name: policy}\nspec: "+test.spec)
			result, err := catalog.Preview(t.Context(), templates.Request{Object: pod("{}"), Namespace: test.namespace})
			if err != nil {
				t.Fatal(err)
			}
			if got := result.Unmatched(); len(got) != 1 || got[0].Template != "policy" || !strings.HasPrefix(got[0].Reason, test.want) {
				t.Errorf("got %q, want the reason %q", got, test.want)
			}
		})
	}
}
