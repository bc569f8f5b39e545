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

func TestARequestThatFollowsFromAnInheritedLimitIsADefault(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{})
	current := catalog.TemplatesNamed("", "builtin.sandbox")[0].Revision
	for _, test := range []struct {
		name, annotation, revision string
		cpu, memory                Origin
		pointsToDrift              bool
	}{
		{"inherited", `"undercoat.dev/inherited":"ITEM","undercoat.dev/stamp":"ITEM"`, current, FromDefault, FromObject, false},
		{"inherited before an edit", `"undercoat.dev/inherited":"ITEM","undercoat.dev/stamp":"ITEM"`, "1", FromDefault, FromUnknown, true},
		{"named on the Pod", `"undercoat.dev/template":"builtin.sandbox"`, current, FromObject, FromObject, false},
	} {
		annotations := strings.ReplaceAll(test.annotation+`,"undercoat.dev/applied":"ITEM"`, "ITEM", "builtin.sandbox@"+test.revision)
		pod := jsontree.MustParse(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","annotations":{` + annotations + `},
			"managedFields":[{"manager":"controller","operation":"Update","fieldsV1":{"f:spec":{"f:containers":{
				"k:{\"name\":\"app\"}":{"f:resources":{"f:requests":{"f:cpu":{},"f:memory":{}}}}}}}}]},
			"spec":{"containers":[{"name":"app","image":"app:1",
				"resources":{"limits":{"cpu":"1","memory":"1Gi"},"requests":{"cpu":"1","memory":"64Mi"}}}]}}`)
		report := Stored(t.Context(), catalog, templates.Request{Parsed: pod})
		requests := map[string]Origin{}
		for _, field := range report.Fields {
			requests[strings.TrimPrefix(field.Path, "/spec/containers/0/resources/requests/")] = field.Origin
		}
		if requests["cpu"] != test.cpu || requests["memory"] != test.memory {
			t.Errorf("%s: cpu comes from %q, and memory from %q", test.name, requests["cpu"], requests["memory"])
		}
		if notes := strings.Join(report.Notes, "\n"); strings.Contains(notes, "undercoat drift") != test.pointsToDrift {
			t.Errorf("%s: got the notes:\n%s", test.name, notes)
		}
	}
}

func TestARefusedObjectIsNotSaidToHaveNoTemplate(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pod := jsontree.MustParse(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p",
		"annotations":{"undercoat.dev/template":"gone","undercoat.dev/applied":"gone@1"}},"spec":{"containers":[{"name":"app"}]}}`)
	text := Stored(t.Context(), compiler.Compile(templates.Contents{}), templates.Request{Parsed: pod}).Text(false)
	if strings.Contains(text, "No template applies") || !strings.Contains(text, "Its templates cannot be traced") {
		t.Errorf("got\n%s", text)
	}
}
