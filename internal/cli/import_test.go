package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func kyvernoPolicy(name, rule string) string {
	return "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: " + name + "}\nspec:\n  rules:\n  - {name: r, " + rule + "}\n"
}

func kyvernoTest(policy, rest string) string {
	return "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\npolicies: [" + policy + "]\nresources: [pods.yaml]\n" + rest
}

func importedPod(name, namespace, labels, env string) string {
	return "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", namespace: " + namespace + ", labels: {" + labels +
		"}}, spec: {containers: [{name: app, image: app, env: [" + env + "]}]}}\n"
}

var importFiles = func() map[string]string {
	const own, added = "{name: OWN, value: a}", "{name: PROXY, value: b}"
	pods := importedPod("web", "shop", "app: a", own) + importedPod("db", "lab", "app: a", own)
	return map[string]string{
		"proxy/policy.yaml": kyvernoPolicy("proxy", `match: {resources: {kinds: [Pod], namespaceSelector: {matchLabels: {env: prod}}}}, `+
			`mutate: {patchStrategicMerge: {spec: {containers: [{(name): "*", env: [`+added+`]}]}}}`),
		"proxy/.kyverno-test/kyverno-test.yaml": kyvernoTest("../policy.yaml", `variables: values.yaml
results:
- {policy: proxy, rule: r, kind: Pod, resources: [shop/web], result: pass, patchedResources: patched.yaml}
- {policy: proxy, rule: r, kind: Pod, resources: [db], result: skip}`),
		"proxy/.kyverno-test/values.yaml":  "namespaceSelector: [{name: shop, labels: {env: prod}}]",
		"proxy/.kyverno-test/pods.yaml":    pods,
		"proxy/.kyverno-test/patched.yaml": importedPod("web", "shop", "app: a", added+", "+own),

		"owner/policy.yaml": kyvernoPolicy("owner", `match: {resources: {kinds: [Pod]}}, context: [{name: site, configMap: {name: site, namespace: ops}}], `+
			`mutate: {patchStrategicMerge: {metadata: {labels: {by: "{{ request.userInfo.username }}", zone: "{{ site.data.zone }}"}}}}`),
		"owner/kyverno-test.yaml": kyvernoTest("policy.yaml", `userinfo: user.yaml
values:
  policies:
  - {name: owner, rules: [{name: r, values: {site.data.zone: eu}}], resources: [{name: db, values: {request.object.spec.hostname: x}}]}
results:
- {policy: owner, rule: r, kind: Pod, resources: [web, db], result: pass, patchedResources: patched.yaml}`),
		"owner/user.yaml":    "userInfo: {username: ann}",
		"owner/pods.yaml":    pods,
		"owner/patched.yaml": importedPod("web", "shop", "app: a, by: ann, zone: eu", own),

		"wrong/kyverno-test.yaml": kyvernoTest("../owner/policy.yaml", `values: {globalValues: {site: {data: {zone: us}}, request.userInfo.username: ann}}
results: [{policy: owner, rule: r, resources: [web], result: pass, patchedResources: ../owner/patched.yaml}]`),
		"wrong/pods.yaml":        pods,
		"lost/kyverno-test.yaml": kyvernoTest("../owner/policy.yaml", ""),
		"any-kind.yaml":          kyvernoPolicy("any-kind", `match: {resources: {kinds: ["*"]}}, mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}`),
		"misspelt.yaml":          kyvernoPolicy("misspelt", `mach: {}`),
	}
}()

func writeImportFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestImport(t *testing.T) {
	t.Chdir(t.TempDir())
	writeImportFiles(t, importFiles)
	for _, line := range []commandLine{
		{name: "a folder", args: "import proxy", stdout: texts("# Imported from ClusterPolicy proxy, rule r.", "kind: ClusterBaseTemplate"),
			stderr: texts("policy.yaml:6: ClusterPolicy proxy, rule r: converted to proxy", "1 converted, 0 declined")},
		{name: "standard input", args: "import -", stdin: importFiles["proxy/policy.yaml"], stdout: texts("name: proxy"), stderr: texts("stdin:6:")},
		{name: "a declined rule fails the command, and the rest is written", args: "import any-kind.yaml proxy", exit: 1,
			stdout: texts("name: proxy"), stderr: texts("declined", "converted to proxy", "error: 1 rule could not be converted")},
		{name: "so does a malformed policy", args: "import misspelt.yaml proxy", exit: 1, stdout: texts("name: proxy"), stderr: texts("error: misspelt.yaml:6:", "mach")},
		{name: "no policy", args: "import wrong/pods.yaml", exit: 1, stderr: texts("no policies found")},
		{name: "no test", args: "import --tests -", stdin: importFiles["proxy/policy.yaml"], stdout: texts("name: proxy"), stderr: texts("hint: no kyverno-test.yaml")},
		{name: "a test whose objects are missing", args: "import --tests lost", exit: 1, stdout: texts("name: owner"), stderr: texts("error: lost/kyverno-test.yaml:4: resources:")},
	} {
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

func TestImportedTestsRun(t *testing.T) {
	t.Chdir(t.TempDir())
	writeImportFiles(t, importFiles)
	run := func(output string, wantExit int, want ...string) {
		t.Helper()
		writeImportFiles(t, map[string]string{"out/imported.yaml": output})
		exit, stdout, stderr := execute(t, "test out", "")
		if exit != wantExit {
			t.Errorf("exit status %d, want %d: %s\n%s", exit, wantExit, stderr, output)
		}
		expectTexts(t, "the verdicts of the cases", stdout+stderr, want)
	}

	// Both policies select the same Pods, and each case must see only its own.
	_, output, stderr := execute(t, "import --tests proxy/policy.yaml owner", "")
	expectTexts(t, "standard error", stderr, texts("owner on Pod lab/db: no case: a case has no place for the test's value of request.object.spec.hostname", "cases: 3 written, 1 left out"))
	run(output, 0, "owner on Pod shop/web", "proxy on Pod shop/web", "proxy on Pod lab/db", "3 passed, 0 failed")
	run(strings.Replace(output, "env: prod", "env: dev", 1), 1, "FAIL", "proxy on Pod shop/web", "2 passed, 1 failed")
	run(strings.ReplaceAll(output, "- proxy\n", "- prixy\n"), 1, `no ClusterBaseTemplate or BaseTemplate is named "prixy"`)

	// A test that is given alone brings its policy, and what it expects is kept where the templates give something else.
	_, output, stderr = execute(t, "import --tests wrong/kyverno-test.yaml", "")
	expectTexts(t, "standard error", stderr, texts("the case will fail: the templates give another metadata.labels.zone"))
	run(output, 1, "FAIL", "zone: eu", "zone: us")
}

func TestCheckSuggestsImportAndNothingElseForAPolicysFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const mutator = "---\n{apiVersion: mutations.gatekeeper.sh/v1, kind: Assign, metadata: {name: a}, spec: {}}\n"
	writeImportFiles(t, map[string]string{"in/mutators.yaml": mutator + mutator, "in/broken.yaml": "a: ["})
	exit, _, stderr := execute(t, "check in", "")
	expectTexts(t, "standard error", stderr, texts("in/broken.yaml:1:", "convert it with undercoat import in/mutators.yaml"))
	if exit != 1 || strings.Count(stderr, "error:") != 2 {
		t.Errorf("want exit status 1 and two errors, got %d:\n%s", exit, stderr)
	}
}
