package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestOpenSandboxsTemplateFileKeepsItsMounts(t *testing.T) {
	const (
		mounts     = `volumeMounts: [{name: data, mountPath: /data}]`
		fromServer = `[{name: sandbox, image: py}, {name: egress, image: e}]`
		mounted    = `[{name: sandbox, image: py, ` + mounts + `}, {name: egress, image: e}]`
	)
	for _, test := range []struct {
		name, header, file, own, want string
		warns                         bool
	}{
		{name: "from a container named sandbox", file: `[{name: sandbox, image: x, ` + mounts + `}]`, own: fromServer, want: mounted},
		{name: "from one of another name", file: `[{name: main, ` + mounts + `}]`, own: fromServer, want: mounted},
		{name: "from one with no name", file: `[{` + mounts + `}]`, own: fromServer, want: mounted},
		{name: "from one with an image, which gives nothing else", warns: true,
			file: `[{name: main, image: x, args: [a], ` + mounts + `}]`, own: fromServer, want: mounted},
		{name: "in a file that has its kind", header: "apiVersion: sandbox.opensandbox.io/v1alpha1\nkind: BatchSandbox\n",
			file: `[{name: main, ` + mounts + `}]`, own: fromServer, want: mounted},
		{name: "to a container of another name", file: `[{name: sandbox, ` + mounts + `}]`,
			own: `[{name: main, image: py}]`, want: `[{name: main, image: py, ` + mounts + `}]`},
		{name: "only from the first", file: `[{name: a, ` + mounts + `}, {name: b, volumeMounts: [{name: data, mountPath: /b}]}]`,
			own: fromServer, want: mounted},
		{name: "a container that the sandbox has keeps its own", file: `[{name: egress, ` + mounts + `}]`,
			own: fromServer, want: `[{name: sandbox, image: py}, {name: egress, image: e, ` + mounts + `}]`},
		{name: "so does a sidecar beside one named sandbox", file: `[{name: logs, image: l, ` + mounts + `}, {name: sandbox}]`,
			own: `[{name: sandbox, image: py}]`, want: `[{name: sandbox, image: py}, {name: logs, image: l, ` + mounts + `}]`},
		{name: "a sidecar without mounts is added", file: `[{name: logs, image: l}]`,
			own: `[{name: sandbox, image: py}]`, want: `[{name: sandbox, image: py}, {name: logs, image: l}]`},
		{name: "a star reaches every container", file: `[{name: "*", ` + mounts + `}]`,
			own: fromServer, want: `[{name: sandbox, image: py, ` + mounts + `}, {name: egress, image: e, ` + mounts + `}]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			crds, err := templates.Load("../test/cases/testdata/crds")
			if err != nil {
				t.Fatal(err)
			}
			file := fmt.Sprintf("%sspec: {template: {spec: {volumes: [{name: data, emptyDir: {}}], containers: %s}}}", test.header, test.file)
			catalog := compile(t, templates.Options{}, crds, sourceOf(t, "base.yaml", file))
			object := kubetest.Tree(t, `{apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, spec: {template: {spec: {containers: `+test.own+`}}}}`).Append(nil)
			// The second pass must give the same.
			for range 2 {
				result, err := catalog.Preview(t.Context(), templates.Request{Object: object, Use: []string{"base"}})
				if err != nil {
					t.Fatal(err)
				}
				object = result.Object()
				kubetest.WantTree(t, jsontree.MustParse(string(object)).At("spec", "template", "spec", "containers"), kubetest.Tree(t, test.want))
			}
			if warns := strings.Contains(fmt.Sprint(catalog.Templates()), "to make it a sidecar"); warns != test.warns {
				t.Errorf("warns of a sidecar: got %t, want %t", warns, test.warns)
			}
		})
	}
}
