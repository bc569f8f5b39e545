package templates_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func TestAReloadCompilesOnlyWhatChanged(t *testing.T) {
	var compiled []string
	compiler, err := templates.NewCompiler(templates.Options{Generators: map[string]templates.Generator{
		"note": func(config []byte) ([]map[string]string, error) {
			compiled = append(compiled, strings.Split(string(config), `"`)[3])
			return nil, nil
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	document := func(name, more string) string {
		return fmt.Sprintf("---\n%smetadata: {name: %s}\nspec:\n%s  generators: [{custom: {name: note, config: {of: %[2]s}}}]\n", header, name, more)
	}
	source, err := templates.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		name, file, text string
		compiles, holds  string
		fault            string
	}{
		{name: "a new file", file: "one", text: document("a", "") + document("b", ""), compiles: "a b", holds: "a:2 b:8"},
		{name: "a second file", file: "two", text: document("c", ""), compiles: "c", holds: "a:2 b:8 c:2"},
		{name: "the same text again", file: "two", text: document("c", ""), holds: "a:2 b:8 c:2"},
		{name: "one document of a file", file: "one", text: document("a", "") + document("b", "  mode: Audit\n"), compiles: "b", holds: "a:2 b:8 c:2"},
		{name: "a line that moves fields and documents", file: "one", text: document("a", "  # why\n") + document("b", "  mode: Audit\n"), compiles: "a b", holds: "a:2 b:9 c:2"},
		{name: "a name that an unchanged file has", file: "three", text: document("a", ""), fault: "already defined"},
		{name: "a bad file", file: "three", text: "{", fault: "three.yaml:1"},
		{name: "a bad file that stays", file: "two", text: document("c", ""), fault: "three.yaml:1"},
		{name: "a file that is gone", file: "three", holds: "a:2 b:9 c:2"},
		{name: "another that is gone", file: "one", holds: "c:2"},
	} {
		path := filepath.Join(dir, step.file+".yaml")
		if err = os.WriteFile(path, []byte(step.text), 0o644); step.text == "" {
			err = os.Remove(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		if source, err = source.Reload(); (err != nil) != (step.fault != "") || !strings.Contains(fmt.Sprint(err), step.fault) {
			t.Fatalf("%s: got %v, want %q", step.name, err, step.fault)
		} else if err != nil {
			continue
		}
		compiled = nil
		contents := templates.Contents{Sources: []*templates.Source{source}}
		compiler.Trial(templates.Contents{}) // a trial makes it forget nothing
		compiler.Trial(contents)
		var holds []string
		for _, info := range slices.DeleteFunc(compiler.Compile(contents).Templates(), func(info templates.Info) bool { return info.Builtin }) {
			holds = append(holds, fmt.Sprint(info.Name, ":", info.Line))
		}
		if strings.Join(compiled, " ") != step.compiles || strings.Join(holds, " ") != step.holds {
			t.Errorf("%s: compiled %v and holds %v, want [%s] and [%s]", step.name, compiled, holds, step.compiles, step.holds)
		}
	}
}
