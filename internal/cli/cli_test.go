package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	templateHead = "apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\n"
	podSpec      = "{containers: [{name: app, image: nginx}]}"
	service      = "# untouched\napiVersion: v1\nkind: Service\nmetadata: {name: s}   # as written\n"
)

func pod(annotations string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: shop, annotations: {" + annotations + "}}\nspec: " + podSpec + "\n"
}

// files are in the folder where each command line runs.
var files = map[string]string{
	"policy.yaml": templateHead + "metadata: {name: all}\nspec: {match: {}, template: {spec: {subdomain: all}}}\n",
	"templates/web.yaml": templateHead + `metadata: {name: web}
spec:
  template:
    spec: {hostname: web}
  overrides:
  - clusterName: prod-eu
    patch: [{path: /spec/nodeSelector/region, value: eu}]
  - clusterSelector: {matchLabels: {env: prod, tier: gold}}
    patch: [{path: /spec/nodeSelector/pool, value: gold}]
`,
	"templates/team.YML": "apiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\nmetadata: {name: team, namespace: a}\nspec: {template: {spec: {hostname: team}}}\n",
	"broken.yaml": templateHead + `metadata: {name: broken}
spec:
  template:
    spec:
      hostnme: x
      hostNetwork: "true"
`,
	"widget.yaml": templateHead + "metadata: {name: widget}\nspec:\n  target: {group: example.com, kind: Widget}\n  template: {spec: {size: 1}}\n",
	"crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`,
	"sees.yaml": templateHead + `metadata: {name: sees}
spec:
  goTemplate: true
  match: {}
  template:
    metadata:
      annotations:
        user: '{{ .user.name }} in {{ join "," .user.groups }}.'
        pod: '{{ range .object.metadata.ownerReferences }}{{ .kind }} {{ .name }}{{ end }} makes {{ .object.metadata.name | default .object.metadata.generateName }}.'
        labels: 'with {{ range $key, $_ := .object.metadata.labels }}{{ $key }} {{ end }}.'
`,
	"tolerates.yaml": templateHead + `metadata: {name: tolerates}
spec:
  match: {}
  template:
    spec:
      tolerations:
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
      - {key: node.kubernetes.io/network-unavailable, operator: Exists, effect: NoSchedule}
`,
	"named.yaml": templateHead + "metadata: {name: named}\nspec: {match: {conditions: [{name: has-name, expression: 'request.name != \"\"'}]}}\n",
	"gold.yaml":  goldTemplate,
	"by-name.yaml": templateHead + "metadata: {name: by-name}\n" +
		"spec: {match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop, tier: gold}}}}\n",
	"gilds.yaml": templateHead + "metadata: {name: gilds}\n" +
		"spec: {target: {kind: Namespace}, match: {namespaceSelector: {matchLabels: {paid: fully}}}, template: {metadata: {labels: {tier: gold}}}}\n",
	"tab.yaml":        "spec:\n\thostname: x\n",
	"empty/notes.txt": "",
	"pods/pod.yaml":   pod("undercoat.dev/template: web"),
}

// commandLine is one run. Each of stdout and stderr must hold its texts in order, or else be empty.
type commandLine struct {
	name, args, stdin string
	exit              int
	stdout, stderr    []string
}

func enterFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func execute(t *testing.T, args, stdin string) (exit int, stdout, stderr string) {
	var out, errOut strings.Builder
	exit = Run(t.Context(), strings.Fields(args), strings.NewReader(stdin), &out, &errOut)
	return exit, out.String(), errOut.String()
}

func runCommandLines(t *testing.T, lines []commandLine) {
	enterFolder(t)
	for _, line := range lines {
		t.Run(line.name, func(t *testing.T) {
			exit, stdout, stderr := execute(t, line.args, line.stdin)
			if exit != line.exit {
				t.Errorf("exit status %d, want %d", exit, line.exit)
			}
			expectTexts(t, "standard output", stdout, line.stdout)
			expectTexts(t, "standard error", stderr, line.stderr)
		})
	}
}

func expectTexts(t *testing.T, stream, got string, want []string) {
	t.Helper()
	rest, found := got, got == ""
	for _, text := range want {
		if _, rest, found = strings.Cut(rest, text); !found {
			break
		}
	}
	if !found {
		t.Errorf("%s should hold %q, but is:\n%s", stream, want, got)
	}
}

func texts(texts ...string) []string { return texts }

func TestUsage(t *testing.T) {
	runCommandLines(t, []commandLine{
		{name: "no arguments print the help", stdout: texts("Examples:", "check", "render")},
		{name: "a command's help has examples", args: "render --help", stdout: texts("Examples:", "--use NAMES")},
		{name: "a misspelt command gets the nearest", args: "rendr", exit: 2, stderr: texts(`error: unknown command "rendr": did you mean render?`)},
		{name: "an unknown flag", args: "render --nope -", exit: 2, stderr: texts("error: unknown flag: --nope", "undercoat render --help")},
		{name: "render needs a file", args: "render", exit: 2, stderr: texts("error: name a file")},
		{name: "check needs a path", args: "check", exit: 2, stderr: texts("error: name a file")},
		{name: "standard input twice", args: "render - -", exit: 2, stderr: texts("only once")},
		{name: "an unknown format", args: "render -o xml -", exit: 2, stderr: texts(`"xml"`, "json, patch, yaml")},
		{name: "a bad namespace", args: "render -n A_B -", exit: 2, stderr: texts(`--namespace "A_B"`)},
		{name: "a bad excluded namespace", args: "render --exclude-namespace A_B -", exit: 2, stderr: texts(`--exclude-namespace "A_B"`)},
		{name: "one label with two values", args: "render --cluster-label a=1,a=2 -", exit: 2, stderr: texts("give each key once")},
		{
			name: "every bad engine flag is reported", args: "check --cluster-label env --sandbox-kind Box --annotation a/b=[ templates", exit: 2,
			stderr: texts("error: --cluster-label", "error: --sandbox-kind", "error: annotation a/b"),
		},
	})
}

func TestCheck(t *testing.T) {
	runCommandLines(t, []commandLine{
		{name: "valid templates are counted", args: "check templates", stdout: texts("2 templates are valid")},
		{name: "standard input is a layer", args: "check -", stdin: files["templates/web.yaml"], stdout: texts("1 template is valid")},
		{
			name: "every problem has its file, line and field", args: "check tab.yaml gone.yaml broken.yaml", exit: 1,
			stderr: texts("error: tab.yaml:2: a tab", "error: gone.yaml: no such file",
				`error: broken.yaml:7: template "broken": spec.template.spec.hostnme`, "error: broken.yaml:8:", "hostNetwork"),
		},
		{
			name: "a warning leaves the template valid", args: "check -", stdin: templateHead + "metadata: {name: a}\nspec: {skipContainers: [b*]}\n",
			stdout: texts("1 template is valid"), stderr: texts("warning: ", `:4: template "a": spec.skipContainers[0]`),
		},
		{name: "a missing CRD is an error", args: "check widget.yaml", exit: 1, stderr: texts("error: widget.yaml:", "Widget")},
		{name: "a CRD may come from any path", args: "check widget.yaml crd.yaml", stdout: texts("1 template is valid")},
		{name: "a folder without templates gets a warning", args: "check empty", stderr: texts("warning: no templates")},
	})
}
