package templates_test

import (
	"encoding/json"
	"testing"

	serverpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// mustHoldTogether fails if the engine's patch is not one that leads to its result.
func mustHoldTogether(t *testing.T, catalog *templates.Catalog, object []byte) {
	result, err := catalog.Apply(t.Context(), templates.Request{Object: object, Use: []string{"t"}})
	if err != nil || result.Patch == nil {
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

func mustHoldWithSpec(t *testing.T, spec tree) {
	text, err := json.Marshal(tree{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": tree{"name": "t"}, "spec": spec})
	if err != nil {
		t.Fatal(err)
	}
	mustHoldWithFile(t, text)
}

// mustHoldWithFile accepts a file that is refused, as one that is not UTF-8 is.
func mustHoldWithFile(t *testing.T, text []byte) {
	if source, err := templates.Parse("t.yaml", text); err == nil {
		mustHoldTogether(t, compile(t, templates.Options{}, source), pod(`{"a":"b"}`))
	}
}

// FuzzTemplateFile reaches the YAML reader and everything that compiles a template.
func FuzzTemplateFile(f *testing.F) {
	f.Add("spec: {containers: [{name: '*', env: [{name: A, value: $(B)}]}], hostPID: true}\n")
	f.Add(header + "metadata: {name: t}\nspec: {goTemplate: true, extends: [builtin.sizes], generators: [{matrix: {generators: [{cluster: {}}, {list: {elements: [&a {a: 1}, *a]}}]}}]}")
	f.Fuzz(func(t *testing.T, text string) { mustHoldWithFile(t, []byte(text)) })
}

func FuzzOverride(f *testing.F) {
	f.Add("add", "/spec/containers/[name=app]/env/-", `{"name":"A"}`)
	f.Add("replace", "/metadata/annotations/a~1b", `"x"`)
	f.Add("add", "/metadata/annotations/a", "\"\x9e\"")
	f.Add("test", "/spec/containers/*/volumeMounts/[mountPath=/a/b]/name", `null`)
	f.Fuzz(func(t *testing.T, op, path, value string) {
		if _, err := jsontree.Parse([]byte(value)); err == nil && len(value) < 500 {
			patch := []any{tree{"op": op, "path": path, "value": json.RawMessage(jsontree.MustParse(value).String())}}
			mustHoldWithSpec(t, tree{"overrides": []any{tree{"patch": patch}}})
		}
	})
}

func FuzzTemplateText(f *testing.F) {
	f.Add("metadata:\n  annotations:\n  {{- range $k, $v := .object.metadata.annotations }}\n    x{{ $v }}: {{ $k | quote }}\n  {{- end }}")
	f.Add(`{{ define "a" }}{{ printf "%5d" (len .) }}{{ end }}spec: {hostname: "{{ template "a" .object }}"}`)
	f.Fuzz(func(t *testing.T, text string) {
		mustHoldWithSpec(t, tree{"goTemplate": true, "templateText": text})
	})
}

// FuzzAnnotations reaches the readers of the annotations that an author can write.
func FuzzAnnotations(f *testing.F) {
	f.Add("builtin.sandbox, t", "size=large", "dnsPolicy, /spec/containers/0", "LimitRanger plugin set: cpu request for container app", "t@0")
	catalog := catalogOf(f, header+"metadata: {name: t}\nspec: {extends: [builtin.sizes], template: {spec: {dnsPolicy: Default}}}")
	f.Fuzz(func(t *testing.T, names, params, keep, limited, applied string) {
		annotations := jsontree.FromStringMap(map[string]string{
			"undercoat.dev/template": names, "undercoat.dev/params": params, "undercoat.dev/keep": keep, "undercoat.dev/applied": applied,
			"kubernetes.io/limit-ranger": limited, "kubectl.kubernetes.io/last-applied-configuration": keep,
		})
		mustHoldTogether(t, catalog, []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":`+annotations.String()+
			`},"spec":{"dnsPolicy":"ClusterFirst","containers":[{"name":"app","resources":{"requests":{"cpu":"1"}}}]}}`))
	})
}
