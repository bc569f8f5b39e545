package explain

import (
	"encoding/json"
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
