package explain

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestAPartialRevisionIsNoOlderOne(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pod := jsontree.MustParse(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","annotations":{
		"undercoat.dev/template":"builtin.restricted","undercoat.dev/applied":"builtin.restricted@partial","undercoat.dev/overridden":"x"}},
		"spec":{"containers":[{"name":"app","image":"app:1"}]}}`)
	report := Stored(t.Context(), compiler.Compile(templates.Contents{}), templates.Request{Parsed: pod})
	if notes := strings.Join(report.Notes, "\n"); !strings.Contains(notes, `only part of template "builtin.restricted"`) || strings.Contains(notes, "older revision") {
		t.Errorf("got the notes:\n%s", notes)
	}
	if pending, _ := json.Marshal(report.Pending); strings.Contains(string(pending), "undercoat.dev") {
		t.Errorf("our annotations are pending: %s", pending)
	}
}

func TestAPodsValuesAreCreditedToTheTemplatesOfItsSandbox(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const (
		applied   = `"undercoat.dev/applied":"builtin.restricted@1"`
		stamp     = `,"undercoat.dev/stamp":"builtin.restricted@1"`
		named     = `,"undercoat.dev/template":"builtin.restricted"`
		inherited = `,"undercoat.dev/inherited":"builtin.restricted@1"`
	)
	for name, test := range map[string]struct {
		annotations, header string
		isCredited          bool
	}{
		"inherited":                        {applied + stamp + inherited, "# Inherited from its pod template: builtin.restricted@1.", true},
		"named on the sandbox and the Pod": {applied + stamp + named, "# Templates, lowest first: builtin.restricted.", true},
		"named on the Pod alone":           {applied + named, "# Templates, lowest first: builtin.restricted.", false},
	} {
		// Whoever created the Pod owns the field, as a controller does with all that it copies.
		pod := jsontree.MustParse(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","annotations":{` + test.annotations + `},
			"managedFields":[{"manager":"controller","operation":"Update","fieldsV1":{"f:spec":{"f:securityContext":{"f:runAsNonRoot":{}}}}}]},
			"spec":{"securityContext":{"runAsNonRoot":true},"containers":[{"name":"app","image":"app:1"}]}}`)
		text := Stored(t.Context(), compiler.Compile(templates.Contents{}), templates.Request{Parsed: pod}).Text(false)
		isCredited := regexp.MustCompile(`runAsNonRoot: true +# template builtin.restricted`).MatchString(text)
		if isCredited != test.isCredited || !strings.Contains(text, test.header) || strings.Contains(text, "No template applies") {
			t.Errorf("%s: got\n%s", name, text)
		}
	}
}
