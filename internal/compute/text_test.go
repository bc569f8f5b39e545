package compute

import (
	"errors"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestTemplateText(t *testing.T) {
	const object = `{"name":"web","seconds":"5","yaml":"x\nspec: {hostPID: true}","star":"*","labels":{"b":"2","a":"1"}}`
	for _, c := range []struct{ name, text, want string }{
		{"a range makes structure", "metadata:\n  labels:\n{{- range $k, $v := .object.labels }}\n    {{ $k }}: {{ $v }}\n{{- end }}",
			`{"metadata":{"labels":{"a":"1","b":"2"}}}`},
		{"a value takes its field's type", "spec:\n  activeDeadlineSeconds: {{ .object.seconds }}", `{"spec":{"activeDeadlineSeconds":5}}`},
		{"a printed value stays one scalar", "metadata:\n  annotations:\n    a: {{ .object.yaml }}",
			`{"metadata":{"annotations":{"a":"x\nspec: {hostPID: true}"}}}`},
		{"quoting a whole scalar is undone", "spec:\n  hostname: {{ .object.name | quote }}", `{"spec":{"hostname":"web"}}`},
		{"quoting a part of one is kept", "spec:\n  hostname: a{{ .object.name | squote }}", `{"spec":{"hostname":"a'web'"}}`},
		{"the later of two equal keys wins, and an empty key is left out",
			"metadata:\n  labels:\n    web: a\n    {{ .object.name }}: b\n    {{ .object.none }}: c", `{"metadata":{"labels":{"web":"b"}}}`},
		{"apiVersion and kind are left out", "apiVersion: v1\nkind: Pod\nspec: {hostname: h}", `{"spec":{"hostname":"h"}}`},
		{"no text gives no document", "{{ if .object.none }}spec: {}{{ end }}", `nothing`},
		{"two documents fail", "a: 1\n---\nb: 2", `error at text: gives more than one YAML document: take out the ---`},
		{"a value of the wrong type fails", "spec:\n  priority: {{ .object.name }}", `error at text: spec.priority: the computed value must be an integer`},
		{"an input cannot become a star", "spec:\n  containers:\n  - name: {{ .object.star }}",
			`error at text: spec.containers.0.name: is "*", which only the template's author may write: check the input`},
		{"bad YAML is shown without the printed values", "a: {{ .object.name }}\nb: c: d",
			"error at text: gives bad YAML at line 2: invalid YAML: mapping values are not allowed in this context; " +
				"check the indentation, and quote a value that holds \": \"\n   1 | a: <value>\n   2 | b: c: d"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := round(newSession(t), object)
			expect(t, outcome(e, e.Render(compileText(t, &Compiler{}, c.text, builtinShape("Pod")))), c.want)
		})
	}
}

func TestADocumentIsCheckedAfterItIsFilled(t *testing.T) {
	text := compileText(t, &Compiler{}, "spec: {hostname: {{ 1 }} }", builtinShape("Pod"))
	text.Check = func(document *jsontree.Node, _ func(string) bool) error {
		return errors.New("refused " + document.String())
	}
	e := round(newSession(t), `{}`)
	expect(t, outcome(e, e.Render(text)), `error at text: refused {"spec":{"hostname":"1"}}`)
}
