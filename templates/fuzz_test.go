package templates_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	serverpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// Most fuzzed input is rightly refused, so each target also says what must be accepted: its good
// seeds, and something for every input.

// mustHoldTogether applies the template t, and fails if the patch is not one that leads to the
// result. With want set, the object must be accepted and changed, and the result must hold that text.
func mustHoldTogether(t *testing.T, catalog *templates.Catalog, object []byte, want string) {
	result, err := catalog.Apply(t.Context(), templates.Request{Object: object, Use: []string{"t"}})
	if err != nil && want != "" {
		t.Fatalf("refused, want a result with %s: %v", want, err)
	}
	if err != nil {
		return
	}
	if want != "" && (result.Patch == nil || !bytes.Contains(result.Object(), []byte(want))) {
		t.Fatalf("got %s, want a change and %s", result.Object(), want)
	}
	if result.Patch == nil {
		return
	}
	patch, err := serverpatch.DecodePatch(result.Patch)
	if err != nil {
		t.Fatalf("%v: %s", err, result.Patch)
	}
	// The API server sends no duplicate keys.
	sent := jsontree.MustParse(string(object)).String()
	patched, err := patch.Apply([]byte(sent))
	if err != nil {
		t.Fatalf("%v: %s", err, result.Patch)
	}
	if !jsontree.Equal(jsontree.MustParse(string(patched)), jsontree.MustParse(string(result.Object()))) {
		t.Fatalf("the patch %s\ngives %s\nwant  %s", result.Patch, patched, result.Object())
	}
}

func mustHoldWithSpec(t *testing.T, spec tree, want string) {
	text, err := json.Marshal(tree{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": tree{"name": "t"}, "spec": spec})
	if err != nil {
		t.Fatal(err)
	}
	mustHoldWithFile(t, text, want)
}

// mustHoldWithFile lets a file be refused, as one that is not UTF-8 is, unless want is set.
func mustHoldWithFile(t *testing.T, text []byte, want string) {
	source, err := templates.Parse("t.yaml", text)
	if err != nil && want != "" {
		t.Fatalf("the file is refused: %v", err)
	}
	if err != nil {
		return
	}
	catalog := compile(t, templates.Options{}, source, sourceOf(t, "bystander.yaml", "spec: {hostname: unharmed}"))
	mustHoldTogether(t, catalog, pod(`{"a":"b"}`), want)

	// However bad the file is, it harms no object that does not use it. No match applies in kube-system.
	if !bytes.Contains(text, []byte("bystander")) {
		result, err := catalog.Apply(t.Context(), templates.Request{Object: pod(`{}`), Namespace: "kube-system", Use: []string{"bystander"}})
		if err != nil || !bytes.Contains(result.Patch, []byte("unharmed")) {
			t.Fatalf("another template has stopped working: %v", err)
		}
	}
}

// FuzzTemplateFile reaches the YAML reader and everything that compiles a template.
func FuzzTemplateFile(f *testing.F) {
	wants := map[string]string{
		"spec: {containers: [{name: '*', env: [{name: A, value: $(B)}]}], hostPID: true}\n":                                                                                            `"hostPID":true`,
		header + "metadata: {name: t}\nspec: {goTemplate: true, extends: [builtin.sizes], generators: [{matrix: {generators: [{cluster: {}}, {list: {elements: [&a {a: 1}, *a]}}]}}]}": `"requests":`,
	}
	for text := range wants {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { mustHoldWithFile(t, []byte(text), wants[text]) })
}

func FuzzOverride(f *testing.F) {
	type operation struct{ op, path, value string }
	wants := map[operation]string{
		{"add", "/spec/containers/[name=app]/env/-", `{"name":"A"}`}:              `"env":[{"name":"A"}]`,
		{"replace", "/metadata/annotations/a~1b", `"x"`}:                          `"a/b":"x"`,
		{"add", "/metadata/annotations/a", "\"\x9e\""}:                            "",
		{"add", "/metadata/annotations/a", ""}:                                    "",
		{"test", "/spec/containers/*/volumeMounts/[mountPath=/a/b]/name", `null`}: "",
	}
	for seed := range wants {
		f.Add(seed.op, seed.path, seed.value)
	}
	specOf := func(op, path string, value any) tree {
		return tree{"overrides": []any{tree{"patch": []any{tree{"op": op, "path": path, "value": value}}}}}
	}
	f.Fuzz(func(t *testing.T, op, path, value string) {
		if len(value) >= 500 {
			return
		}
		if _, err := jsontree.Parse([]byte(value)); err == nil {
			mustHoldWithSpec(t, specOf(op, path, json.RawMessage(jsontree.MustParse(value).String())), wants[operation{op, path, value}])
		}
		// Any text that is no Go template can be written to an annotation.
		if utf8.ValidString(value) && !strings.Contains(value, "{{") {
			mustHoldWithSpec(t, specOf("add", "/metadata/annotations/written", value), `"written":`)
		}
	})
}

func FuzzTemplateText(f *testing.F) {
	wants := map[string]string{
		"metadata:\n  annotations:\n  {{- range $k, $v := .object.metadata.annotations }}\n    x{{ $v }}: {{ $k | quote }}\n  {{- end }}": "",
		"metadata:\n  labels:\n  {{- range .object.spec.containers }}\n    {{ .name }}: {{ .name | upper | quote }}\n  {{- end }}":        `"app":"APP"`,
		`{{ define "a" }}{{ printf "%5d" (len .) }}{{ end }}spec: {hostname: "{{ template "a" .object.spec.containers }}"}`:               `"hostname":"    1"`,
	}
	for text := range wants {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mustHoldWithSpec(t, tree{"goTemplate": true, "templateText": text}, wants[text])
	})
}

// FuzzAnnotations reaches the readers of the annotations that an author can write.
func FuzzAnnotations(f *testing.F) {
	type choices struct{ names, params, keep string }
	wants := map[choices]string{
		{"builtin.sandbox, t", "size=large", "dnsPolicy, /spec/containers/0"}: `"dnsPolicy":"ClusterFirst"`,
		{"builtin.sandbox", "size=large", ""}:                                 `"dnsPolicy":"Default"`,
	}
	for seed := range wants {
		f.Add(seed.names, seed.params, seed.keep, "LimitRanger plugin set: cpu request for container app", "t@0")
	}
	catalog := catalogOf(f, header+"metadata: {name: t}\nspec: {extends: [builtin.sizes], template: {spec: {dnsPolicy: Default, hostname: h}}}")
	podWith := func(annotations map[string]string) []byte {
		return []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":` + jsontree.FromStringMap(annotations).String() +
			`},"spec":{"dnsPolicy":"ClusterFirst","containers":[{"name":"app","resources":{"requests":{"cpu":"1"}}}]}}`)
	}
	f.Fuzz(func(t *testing.T, names, params, keep, limited, applied string) {
		// Programs write these three, so nothing in them is a reason to refuse.
		annotations := map[string]string{
			"undercoat.dev/applied": applied, "kubernetes.io/limit-ranger": limited, "kubectl.kubernetes.io/last-applied-configuration": keep,
		}
		mustHoldTogether(t, catalog, podWith(annotations), `"hostname":"h"`)
		annotations["undercoat.dev/template"], annotations["undercoat.dev/params"], annotations["undercoat.dev/keep"] = names, params, keep
		mustHoldTogether(t, catalog, podWith(annotations), wants[choices{names, params, keep}])
	})
}
