package templates_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

type tree = map[string]any

func jsonOf(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// computing is a template named t with goTemplate on, and these further fields in its spec.
func computing(spec tree) []byte {
	spec["goTemplate"] = true
	return jsonOf(tree{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": tree{"name": "t"}, "spec": spec})
}

func annotating(expression string) tree {
	return tree{"template": tree{"metadata": tree{"annotations": tree{"out": expression}}}}
}

// Its spec takes any keys and values, so only the engine decides what comes out.
const freeformCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Note, plural: notes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              list: {type: array, items: {type: string}}
              map: {type: object, additionalProperties: {type: string}}
`

func awkwardStrings() []string {
	pieces := []string{
		`"`, `'`, `\`, `\n`, "\n", "\r\n", "\t", " ", ": ", ":", " #", "#", ",", ", ", "- ", "? ", "[", "]", "{", "}", "|", ">", "%", "@", "`",
		"{{", "}}", `{{ fail "ran" }}`, "\n---\n", "\n...\n", "\n  x: y\n", `", "x`, "', 'x", "&a ", "*a", "*", "<<", "!!binary ", "$1", "%s",
		"null", "~", "yes", "no", "true", "0", "010", "0x1f", "1e3", "1.0", ".inf", "2001-01-01", "<no value>", "a", "é", "😀",
		"\x00", "\x01", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd", "\ue000", "\ue001", "\ue0000\ue001", "\ue0001\ue001",
	}
	all, random := append([]string{strings.Repeat("long key ", 200)}, pieces...), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text string
		for range 2 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		all = append(all, text)
	}
	return all
}

func TestAPrintedStringStaysOneScalar(t *testing.T) {
	inList := func(format string) func(string) tree {
		return func(s string) tree { return tree{"list": []any{"first", fmt.Sprintf(format, s), "last"}} }
	}
	asValue := func(s string) tree { return tree{"map": tree{"key": s, "other": "last"}} }
	asKey := func(s string) tree { return tree{"map": tree{s: "value", "other": "last"}} }
	item := func(text string) string { return "list:\n  - first\n  - " + text + "\n  - last" }
	for _, test := range []struct {
		name, text string
		want       func(string) tree
	}{
		{"plain", item("{{ $s }}"), inList("%s")},
		{"inside plain text", item("a {{ $s }} b # {{ $s }}"), inList("a %s b")},
		{"twice in a row", item("{{ $s }}{{ $s }}"), inList("%[1]s%[1]s")},
		{"single quoted", item("'{{ $s }}'"), inList("%s")},
		{"double quoted", item(`"{{ $s }}"`), inList("%s")},
		{"through quote", item("{{ $s | quote }}"), inList("%s")},
		{"through squote", item("{{ squote $s }}"), inList("%s")},
		{"through quote inside a script, where the quotes belong", item("|\n    echo {{ $s | quote }}"), inList("echo %q\n")},
		{"in a literal block", item("|\n    a\n    {{ $s }}\n    b"), inList("a\n%s\nb\n")},
		{"in a folded block", item(">-\n    a\n    {{ $s }}"), inList("a %s")},
		{"from a named template", item(`{{ define "d" }}{{ . }}{{ end }}{{ template "d" $s }}`), inList("%s")},
		{"in a flow list", "list: [first, {{ $s }}, last]", inList("%s")},
		{"in a loop", "list:{{ range list `first` $s `last` }}\n  - {{ . }}{{ end }}", inList("%s")},
		{"in a flow map", "map: {key: {{ $s }}, other: last}", asValue},
		{"in a block map", "map:\n    key: {{ $s }}\n    other: last", asValue},
		{"as a key", "map:\n    {{ $s }}: value\n    other: last", asKey},
		{"as a key through quote", "map:\n    {{ quote $s }}: value\n    other: last", asKey},
		{"as a key in a flow map", "map: { {{ $s }}: value, other: last}", asKey},
	} {
		t.Run(test.name, func(t *testing.T) {
			catalog := compile(t, templates.Options{}, sourceOf(t, "crd.yaml", freeformCRD), sourceOf(t, "t.json", string(computing(tree{
				"target":       tree{"group": "example.com", "kind": "Note"},
				"templateText": "{{ $s := .object.metadata.annotations.in }}\nspec:\n  " + test.text + "\n",
			}))))
			for _, input := range awkwardStrings() {
				result, err := catalog.Apply(t.Context(), templates.Request{Object: jsonOf(tree{
					"apiVersion": "example.com/v1", "kind": "Note", "metadata": tree{"annotations": tree{"in": input, "undercoat.dev/template": "t"}},
				})})
				if err != nil {
					t.Fatalf("%q: %v", input, err)
				}
				var got tree
				if err := json.Unmarshal(result.Object(), &got); err != nil {
					t.Fatalf("%q: %v", input, err)
				}
				if want := test.want(input); len(got) != 4 || !reflect.DeepEqual(got["spec"], want) {
					t.Fatalf("%q: got %s, want the spec %s", input, result.Object(), jsonOf(want))
				}
			}
		})
	}
}

func TestNoFunctionChangesWhatOthersSee(t *testing.T) {
	const view = `{{ toJson (list .object.spec .object.metadata.labels .params .cluster .namespace) }}`
	run := func(t *testing.T, action string) (outputs []string) {
		spec := annotating(view)
		spec["template"].(tree)["metadata"].(tree)["annotations"] = tree{"a": action, "out": view}
		spec["generators"] = []any{tree{"list": tree{"elements": []any{tree{"size": "s", "map": tree{"k": "v"}, "list": []any{"b", "a"}}}}}}
		catalog := compile(t, templates.Options{ClusterLabels: map[string]string{"k": "v"}}, sourceOf(t, "t.json", string(computing(spec))))
		for range 2 {
			result, err := catalog.Apply(t.Context(), templates.Request{Namespace: "shop", Use: []string{"t"}, Object: []byte(
				`{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"k":"v"}},"spec":{"containers":[{"name":"app","image":"app:1","args":["b","a"]}]}}`)})
			if err != nil {
				t.Fatal(err)
			}
			before, after, _ := strings.Cut(string(result.Object()), `"t@`)
			outputs = append(outputs, before+after[strings.IndexByte(after, '"'):])
		}
		return outputs
	}
	want := run(t, `{{ "" }}`)
	for _, call := range []string{
		`set $map "k" "changed"`, `unset $map "k"`, `merge $map (dict "new" "x")`, `mustMerge $map (dict "new" "x")`,
		`mergeOverwrite $map (dict "k" "changed")`, `mustMergeOverwrite $map (dict "k" "changed")`,
		`sortAlpha $list`, `reverse $list`, `append (slice $list 0 1) "x"`, `set (first $.object.spec.containers) "image" "x"`, `unset $ "params"`,
	} {
		t.Run(call, func(t *testing.T) {
			got := run(t, `{{ range $map := list .object.metadata.labels .params.map .cluster.labels .namespace }}`+
				`{{ range $list := list $.params.list (first $.object.spec.containers).args }}{{ $_ := `+call+` }}{{ end }}{{ end }}`)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAnExpressionGivesTheSameBytesEveryTime(t *testing.T) {
	for _, test := range []struct{ name, expression, want string }{
		{"keys", `{{ keys (dict "c" 1 "a" 2 "b" 3) | join "" }}`, "abc"},
		{"values", `{{ values (dict "c" 1 "a" 2 "b" 3) | join "" }}`, "231"},
		{"a range over a map", `{{ range $k, $v := dict "c" 1 "a" 2 }}{{ $k }}{{ $v }}{{ end }}`, "a2c1"},
		{"a merge into a map that is held twice", `{{ $s := dict }}{{ $m := merge (dict "x" $s "y" $s) (dict "x" (dict "k" 1) "y" (dict "k" 2)) }}{{ $m.x.k }}{{ $m.y.k }}`, "12"},
		{"a map that is set into itself", `{{ $d := dict }}{{ len (set $d "d" $d).d }}`, "0"},
		{"a version holds no address", `{{ printf "%d" (list (semver "1.2.3")) | hasPrefix "[{1 2 3" }}`, "true"},
		{"a version has Sprig's parts", `{{ $v := semver "v1.2.3-rc" }}{{ $v }} {{ $v.Minor }} {{ $v.Prerelease }} {{ $v.Compare (semver "2") }}`, "1.2.3-rc 2 rc -1"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var first []byte
			catalog := catalogOf(t, string(computing(annotating(test.expression))))
			for range 50 {
				result, err := catalog.Apply(t.Context(), templates.Request{Object: pod(`{}`), Use: []string{"t"}})
				if err != nil {
					t.Fatal(err)
				}
				if first == nil {
					first = result.Patch
				}
				if !bytes.Equal(result.Patch, first) || !bytes.Contains(result.Object(), []byte(`"out":"`+test.want+`"`)) {
					t.Fatalf("got %s, first %s, want the value %q", result.Patch, first, test.want)
				}
			}
		})
	}
}
