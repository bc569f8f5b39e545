package cli

import (
	"os"
	"strings"
	"testing"
)

const (
	smallTemplate = templateHead + `metadata: {name: small}
spec:
  target: {group: apps, kind: Deployment}
  match: {}
  template: {spec: {minReadySeconds: 5}}
  overrides: [{patch: [{path: /spec/replicas, value: 1}]}]
`
	sixReplicas = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d}\nspec:\n  replicas: 6\n  template:\n    spec: " + podSpec + "\n"
)

// gotten is sixReplicas as kubectl get shows it, after an earlier revision of small gave it a minReadySeconds of 3.
func gotten(annotations, metadata string) string {
	return `apiVersion: apps/v1
kind: Deployment
metadata: {name: d, namespace: default, uid: u, annotations: {undercoat.dev/applied: small@0` + annotations + `}` + metadata + `}
spec:
  replicas: 1
  minReadySeconds: 3
  template:
    spec: ` + podSpec + "\n"
}

// withFiles adds to the files of each command line, for the length of the test.
func withFiles(t *testing.T, more map[string]string) {
	for name, text := range more {
		files[name] = text
		t.Cleanup(func() { delete(files, name) })
	}
}

func TestOld(t *testing.T) {
	managed := gotten("", `, managedFields: [{operation: Apply, fieldsV1: {"f:spec": {"f:replicas": {}, "f:template": {"f:spec": {"f:containers": {'k:{"name":"app"}': {}}}}}}}]`)
	applied := gotten(`, kubectl.kubernetes.io/last-applied-configuration: '{"kind":"Deployment","spec":{"replicas":6,"template":{"spec":{"containers":[{"name":"app","image":"nginx"}]}}}}'`, "")
	scaled := func(object string) string { return strings.Replace(object, "replicas: 1", "replicas: 9", 1) }
	web := pod("undercoat.dev/template: web")
	withFiles(t, map[string]string{
		"small.yaml": smallTemplate, "six.yaml": sixReplicas, "managed.yaml": managed, "applied.yaml": applied, "bare.yaml": gotten("", ""),
		"ran.yaml": strings.Replace(pod("undercoat.dev/template: web, undercoat.dev/applied: web@0"), "spec: {", "spec: {hostname: earlier, ", 1),
	})
	const render = "render -t small.yaml -t templates "
	overrides := texts(`warning: `, `template "small" overrides spec.replicas`)
	runCommandLines(t, []commandLine{
		{name: "an override holds against the manifest", args: render + "--old managed.yaml six.yaml", stdout: texts("metadata:", "small@", "replicas: 1", "minReadySeconds: 5"), stderr: overrides},
		{name: "a List may come from standard input", args: render + "-o patch --old - six.yaml", stdin: list(gotten("", "")), stdout: texts(`"/spec/replicas","value":1`), stderr: overrides},
		{name: "an older object does not get a policy", args: render + "-o patch --old six.yaml six.yaml", stdout: texts("[]\n")},
		{name: "a copy that changes nothing passes", args: render + "-o patch --old managed.yaml managed.yaml", stdout: texts("[]\n")},
		{name: "managedFields show a template's value", args: render + "--old managed.yaml -", stdin: scaled(managed), stdout: texts("replicas: 1", "minReadySeconds: 5"), stderr: overrides},
		{name: "so does the last-applied annotation", args: render + "--old applied.yaml -", stdin: scaled(applied), stdout: texts("replicas: 1", "minReadySeconds: 5"), stderr: overrides},
		{name: "without either, a value is the author's", args: render + "--old bare.yaml -", stdin: scaled(gotten("", "")), stdout: texts("replicas: 1", "minReadySeconds: 3"), stderr: overrides},
		{
			name: "the writer owns what the write changes", args: render + "--old managed.yaml -", stdin: strings.Replace(scaled(managed), "Seconds: 3", "Seconds: 8", 1),
			stdout: texts("replicas: 1", "minReadySeconds: 8"), stderr: overrides,
		},
		{name: "a field that cannot change stays", args: render + "--old ran.yaml pods", stdout: texts("hostname: earlier"), stderr: texts("spec.hostname cannot change")},
		{name: "a workload's Pods are new", args: render + "--use web --old six.yaml six.yaml", stdout: texts("replicas: 6", "hostname: web")},
		{name: "--use names a template anew", args: render + "--use web --old - -o patch pods", stdin: web, stdout: texts("[]\n"), stderr: texts(`template "web": spec.hostname cannot change`)},
		{name: "--use needs a template that exists", args: render + "--use wbe --old pods pods", exit: 1, stderr: texts("did you mean web?")},
		{name: "an object that is not stored is new", args: render + "--old six.yaml six.yaml pods", stdout: texts("replicas: 6", "hostname: web")},
		{name: "a stored object left over is a warning", args: render + "--old six.yaml --old pods six.yaml", stdout: texts("replicas: 6"), stderr: texts(`warning: pods/pod.yaml:1: Pod "shop": nothing in the input`)},
		{name: "no pair at all is an error", args: render + "--old six.yaml -", stdin: strings.Replace(sixReplicas, "name: d", "name: e", 1), exit: 1, stderr: texts(`error: six.yaml:1: Deployment "d": nothing in the input`)},
		{name: "another namespace is pointed out", args: render + "-n a --old bare.yaml six.yaml", exit: 1, stderr: texts(`"default"`, `"a"`, "-n")},
		{name: "nothing stored is a warning", args: render + "--old - six.yaml", stdout: texts("replicas: 1"), stderr: texts("warning: no objects found in --old")},
		{name: "a duplicate", args: render + "--old six.yaml --old bare.yaml six.yaml", exit: 1, stderr: texts("error: bare.yaml:1:", "six.yaml:1 too")},
		{name: "a malformed file", args: render + "--old tab.yaml six.yaml", exit: 1, stderr: texts("error: tab.yaml:2:")},
		{name: "a stored object needs a kind", args: render + "--old - six.yaml", stdin: "spec: {}", exit: 1, stderr: texts("error: stdin:1:", "kind is missing")},
		{name: "another version", args: render + "--old - six.yaml", stdin: strings.Replace(sixReplicas, "/v1", "/v2", 1), exit: 1, stderr: texts("is apps/v2", "as apps/v1")},
		{name: "both from standard input", args: render + "--old - -", exit: 2, stderr: texts("only once")},
		{name: "an empty path", args: render + "--old= six.yaml", exit: 2, stderr: texts("--old needs")},
		{name: "explain names what stays", args: "explain -t templates --old ran.yaml pods", stdout: texts("hostname: earlier", "kept from the stored object", "ran.yaml:1")},
		{name: "explain says why a policy stays away", args: "explain -t small.yaml --old six.yaml six.yaml", stdout: texts("small", "onUpdate is Keep")},
		{name: "explain names an override", args: "explain -t small.yaml --old managed.yaml -", stdin: scaled(managed), stdout: texts("replicas: 1", "override of small", "replaces 9")},
		{name: "explain takes no KIND/NAME with it", args: "explain --live --old six.yaml pod/web", exit: 2, stderr: texts("--old is for files")},
	})
}

func TestExplainNamesTheTemplateOfAValueThatASyncKeeps(t *testing.T) {
	withFiles(t, map[string]string{"small.yaml": smallTemplate})
	enterFolder(t)
	_, stored, _ := execute(t, "render -t small.yaml -", sixReplicas)
	if err := os.WriteFile("stored.yaml", []byte(stored), 0o644); err != nil {
		t.Fatal(err)
	}
	_, got, _ := execute(t, "explain -t small.yaml --old stored.yaml -", sixReplicas)
	if !strings.Contains(got, "override of small") || !strings.Contains(got, "replaces 6") || strings.Contains(got, "kept from") {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheSameManifestGivesTheEarlierRenderAgain(t *testing.T) {
	withFiles(t, map[string]string{"small.yaml": smallTemplate})
	enterFolder(t)
	const render = "render -t small.yaml -t templates --use web --cluster-name prod-eu "
	input := sixReplicas + "---\n" + pod("")
	_, first, _ := execute(t, render+"-", input)
	if err := os.WriteFile("stored.yaml", []byte(first), 0o644); err != nil {
		t.Fatal(err)
	}
	exit, second, stderr := execute(t, render+"--old stored.yaml -", input)
	if exit != 0 || second != first || !strings.Contains(first, "replicas: 1") {
		t.Errorf("first:\n%s\nsecond:\n%s%s", first, second, stderr)
	}
}

func TestCasesOfAnUpdate(t *testing.T) {
	withFiles(t, map[string]string{"stored.yaml": pod("")})
	old := func(metadata string) string {
		return "use: [web]; old: {apiVersion: v1, kind: Pod, metadata: {" + metadata + "}, spec: {hostname: web, containers: [{name: a, image: x}, {name: b, image: z}]}}; "
	}
	for _, test := range []struct{ name, spec, failure string }{
		{"a template stays on", old("name: shop, annotations: {undercoat.dev/applied: web}") + "expect: {contains: {spec: {hostname: web}}}", ""},
		{"an older object gets no policy", "templates: [../policy.yaml]; oldFile: ../stored.yaml; expect: {unchanged: true}", ""},
		{"another name", old("name: shoq") + "expect: {unchanged: true}", `spec.old: its name is "shoq"`},
		{"another namespace", old("name: shop, namespace: b") + "expect: {unchanged: true}", `its namespace is "b"`},
		{"no kind", "old: {}; expect: {refusal: kind}", "spec.old: apiVersion or kind is missing"},
		{"a missing file", "oldFile: gone.yaml; expect: {unchanged: true}", "spec.oldFile:"},
		{"both", old("name: shop") + "oldFile: ../stored.yaml; expect: {unchanged: true}", "only one of old and oldFile"},
	} {
		t.Run(test.name, func(t *testing.T) {
			saveCases(t, caseHead+"  "+strings.ReplaceAll(test.spec, "; ", "\n  ")+"\n")
			if test.failure == "" {
				expectRun(t, "test templates", 0, "1 passed, 0 failed")
			} else {
				expectRun(t, "test templates", 1, "FAIL", test.failure)
			}
		})
	}
	t.Run("--update records the result", func(t *testing.T) {
		saveCases(t, caseHead+"  "+strings.ReplaceAll(old("name: shop, annotations: {undercoat.dev/applied: web}"), "; ", "\n  ")+"\n")
		expectRun(t, "test --update templates", 0, "1 updated")
		expectTexts(t, "the file", readBack(t, "templates/test.yaml"), texts("old:", "expect:", "applied: web\n", "hostname: web"))
		expectRun(t, "test templates", 0, "1 passed")
	})
}
