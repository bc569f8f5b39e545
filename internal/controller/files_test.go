package controller

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/internal/chartconfig"
	"github.com/undercoat-dev/undercoat/templates"
)

func clusterTemplateText(name, spec string) string {
	return "apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\nmetadata: {name: " + name + "}\nspec: " + spec + "\n"
}

// specs maps a template's name to its spec in YAML.
type specs map[string]string

func (s specs) value() chartconfig.Value {
	value := chartconfig.Value{}
	for name, spec := range s {
		value[name+".yaml"] = clusterTemplateText(name, spec)
	}
	return value
}

func hasPolicy(catalog *templates.Catalog, name string) bool {
	return slices.ContainsFunc(catalog.Templates(), func(info templates.Info) bool { return info.Name == name && info.Match != nil })
}

func TestWhichChangesOfFilesAreRejected(t *testing.T) {
	const policy, widgets = "{match: {}, extends: [base]}", "{match: {}, target: {group: example.com, kind: Widget}}"
	before := specs{"base": "{}", "guard": policy, "named": "{}", "orphan": "{match: {}, extends: [nowhere]}"}
	for _, test := range []struct {
		name string
		// An empty spec in the change deletes the template.
		change      specs
		fault, wait string
	}{
		{name: "a template that was not Ready before blocks nothing", change: specs{"named": "{lists: Replace}"}},
		{name: "a policy may be deleted", change: specs{"guard": ""}},
		{name: "a policy may lose its match", change: specs{"guard": "{}"}},
		{name: "a parent may come in the same change", change: specs{"guard": "{match: {}, extends: [next]}", "next": "{}", "base": ""}},
		{name: "a new policy may wait for its CRD", change: specs{"widgets": widgets}},
		{name: "a new policy may wait for its parent", change: specs{"new": "{match: {}, extends: [late]}"}},
		{name: "a misspelt field", change: specs{"named": "{template: {spec: {nodeSelectr: {}}}}"}, fault: "nodeSelectr"},
		{name: "a cycle", change: specs{"base": "{extends: [guard]}"}, fault: "cycle"},
		{name: "a misspelt built-in parent", change: specs{"guard": "{match: {}, extends: [builtin.restrictd]}"}, fault: "did you mean builtin.restricted"},
		{name: "a policy's parent is deleted", change: specs{"base": ""}, fault: `switch off the policy "guard"`},
		{name: "a policy's parent is unknown", change: specs{"guard": "{match: {}, extends: [bse]}"}, wait: `"bse" does not exist`},
		{name: "its parent's parent is unknown", change: specs{"base": "{extends: [late]}"}, wait: `switch off the policy "guard"`},
		{name: "a policy gets a target without a CRD", change: specs{"guard": widgets}, wait: "no CRD defines"},
	} {
		t.Run(test.name, func(t *testing.T) {
			after := before.value()
			for name, spec := range test.change {
				after[name+".yaml"] = clusterTemplateText(name, spec)
				if spec == "" {
					delete(after, name+".yaml")
				}
			}
			review := newEmptyCatalogs(t).reviewFiles(t.Context(), templates.Contents{}, parseChart(before.value(), nil).sources(), parseChart(after, nil).sources())
			checkMentions(t, "fault", errors.Join(review.faults...), test.fault)
			checkMentions(t, "wait", errors.Join(review.waits...), test.wait)
		})
	}
}

// checkMentions wants no error for an empty text.
func checkMentions(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("the %s is %v, want %q", what, err, want)
	}
}

func TestAReloadWithAMisspeltParentKeepsThePolicy(t *testing.T) {
	folder := t.TempDir()
	write := func(file, name, spec string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(folder, file), []byte(clusterTemplateText(name, spec)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("guard.yaml", "guard", "{match: {}}")
	catalogs, err := NewCatalogs(t.Context(), templates.Options{}, []string{folder}, nil)
	if err != nil {
		t.Fatal(err)
	}
	catalogs.UseFilesAlone()
	first := catalogs.Current()
	awaitRejected := func(want bool) {
		t.Helper()
		for deadline := time.Now().Add(30 * time.Second); catalogs.files.pathsRejected.Load() != want; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the files are rejected: %t, want %t", !want, want)
			}
		}
	}

	// The policy also moves to another file, which must not make it a new one.
	if err := os.Remove(filepath.Join(folder, "guard.yaml")); err != nil {
		t.Fatal(err)
	}
	write("moved.yaml", "guard", "{match: {}, extends: [base]}")
	go catalogs.WatchFiles(t.Context())
	awaitRejected(true)
	if catalogs.Current() != first {
		t.Error("the rejected files are in force")
	}

	write("base.yaml", "base", "{}")
	awaitRejected(false)
	if now := catalogs.Current(); now == first || !hasPolicy(now, "guard") {
		t.Error("the policy with its parent is not in force")
	}
}
