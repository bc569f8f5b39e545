package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// makeTree creates empty files, and links written as "name -> target".
func makeTree(t *testing.T, entries []string) string {
	t.Helper()
	root := t.TempDir()
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFiles(t *testing.T) {
	for _, test := range []struct {
		name, path    string
		tree          []string
		want, wantErr string
	}{
		{name: "a folder gives its manifests, sorted", path: "~", tree: []string{"z.json", "b/c.YAML", "a.yml", "README.md", ".x.yaml", ".git/d.yaml"}, want: "a.yml b/c.YAML z.json"},
		{name: "a file may have any name", path: "~/.notes", tree: []string{".notes"}, want: ".notes"},
		{name: "a mounted ConfigMap gives each file once", path: "~", tree: []string{"..2024/a.yaml", "..data -> ..2024", "a.yaml -> ..data/a.yaml"}, want: "a.yaml"},
		{name: "links are followed, but not in circles", path: "~/in", tree: []string{"out/b.yaml", "in/a.yaml", "in/more -> ../out", "in/self -> ."}, want: "in/a.yaml in/more/b.yaml"},
		{name: "a broken link to a manifest is an error", path: "~", tree: []string{"a.yaml -> gone", "other -> gone"}, wantErr: "a.yaml: no such file"},
		{name: "a missing path is an error", path: "~/gone", wantErr: "gone: no such file"},
	} {
		t.Run(test.name, func(t *testing.T) {
			root := makeTree(t, test.tree)
			t.Setenv("HOME", root)
			files, err := Files(test.path)
			if (err != nil) != (test.wantErr != "") || err != nil && !strings.Contains(err.Error(), test.wantErr) {
				t.Fatalf("got error %v, want %q", err, test.wantErr)
			}
			if got := strings.ReplaceAll(strings.Join(files, " "), root+"/", ""); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
