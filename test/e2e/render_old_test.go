package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// renderUpdate runs render --old offline, with a copy of the template render-old.
func renderUpdate(t *testing.T, namespace string, stored *jsontree.Node, write string) reply {
	t.Helper()
	binary, err := localcluster.Binary()
	check(t, err)
	folder := t.TempDir()
	oldFile, templateFile := filepath.Join(folder, "old.json"), filepath.Join(folder, "template.json")
	check(t, os.WriteFile(oldFile, stored.Append(nil), 0o600))
	check(t, os.WriteFile(templateFile, get("cbt", "render-old").object.Append(nil), 0o600))
	var stdout, stderr bytes.Buffer
	command := cluster.Command(t.Context(), binary, "render", "-t", templateFile, "-n", namespace, "--old", oldFile, "-o", "json", "-")
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(write), &stdout, &stderr
	if err := command.Run(); err != nil {
		t.Fatalf("render: %v: %s", err, &stderr)
	}
	return reply{object: jsontree.MustParse(stdout.String()), stderr: stderr.String()}
}

func TestRenderOldAgreesWithTheCluster(t *testing.T) {
	namespace := newNamespace(t, "render-old")
	spec := func(pool string) map[string]string {
		return map[string]string{"render-old": `target: {group: apps, kind: Deployment},
  template: {spec: {minReadySeconds: 5, template: {spec: {nodeSelector: {pool: ` + pool + `}, tolerations: [{key: spot, operator: Exists}],
    containers: [{name: "*", env: [{name: POOL, value: ` + pool + `}]}]}}}},
  overrides: [{patch: [{path: /spec/replicas, value: 0}]}]`}
	}
	manifest := deployment("shop", "render-old", "") + "\n  replicas: 6\n"
	probe := deployment("probe", "render-old", "")
	installTemplates(t, spec("first"))
	eventually(t, func() error { return dryRun(namespace, probe).has("spec.template."+poolPath, "first") })
	check(t, kubectl(manifest, "apply", "-n", namespace, "-f", "-").err)
	installTemplates(t, spec("second"))
	eventually(t, func() error { return dryRun(namespace, probe).has("spec.template."+poolPath, "second") })

	replace := []string{"replace", "--dry-run=server", "-n", namespace, "-o", "json", "-f", "-"}
	apply := append([]string{"apply"}, replace[1:]...)
	// A copy is sent as it is. Without --raw, kubectl would rewrite its last-applied annotation.
	put := []string{"replace", "--raw", "/apis/apps/v1/namespaces/" + namespace + "/deployments/shop?dryRun=All", "-f", "-"}
	for _, showsOwners := range []string{"--show-managed-fields=true", "--show-managed-fields=false"} {
		got := get("-n", namespace, "deployment/shop", showsOwners)
		check(t, got.err)
		// The controller may write the status meanwhile, which must not be a conflict.
		stored := got.object.WithAt([]string{"metadata", "resourceVersion"}, nil)
		with := func(object *jsontree.Node, key string, value int64) *jsontree.Node {
			return object.WithAt([]string{"spec", key}, jsontree.NewInt(value))
		}
		for _, test := range []struct {
			name            string
			args            []string
			write, wantPool string
		}{
			{"the manifest again", replace, manifest, "second"},
			{"an edited manifest", apply, strings.Replace(manifest, "app:1", "app:2", 1), "second"},
			{"a copy that leaves the template alone", put, with(stored, "revisionHistoryLimit", 3).String(), "first"},
			{"a copy that changes the template's values", put, with(with(stored, "replicas", 9), "minReadySeconds", 8).String(), "second"},
		} {
			t.Run(test.name+" "+showsOwners, func(t *testing.T) {
				want := kubectl(test.write, test.args...)
				check(t, want.has("spec.template."+poolPath, test.wantPool))
				rendered := renderUpdate(t, namespace, stored, test.write)

				// A create that names no template adds the API server's defaults, and nothing else.
				plain := rendered.object.With("metadata", jsontree.MustParse(`{"name":"plain"}`))
				defaulted := dryRun(namespace, plain.String())
				check(t, defaulted.err)
				if got, want := defaulted.object.Get("spec"), want.object.Get("spec"); !jsontree.Equal(got, want) {
					t.Errorf("render gives %s\nthe cluster %s", got, want)
				}
				applied := []string{"metadata", "annotations", "undercoat.dev/applied"}
				if got, want := rendered.object.At(applied...), want.object.At(applied...); !jsontree.Equal(got, want) {
					t.Errorf("render gives the applied annotation %s, and the cluster %s", got, want)
				}
				const warning = "overrides spec.replicas"
				if strings.Contains(rendered.stderr, warning) != strings.Contains(want.stderr, warning) {
					t.Errorf("render warns %q, and the cluster %q", rendered.stderr, want.stderr)
				}
			})
		}
	}
}
