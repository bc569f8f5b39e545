package cli

import (
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

const (
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d}\nspec:\n  template:\n    spec: " + podSpec + "\n"
	box        = "apiVersion: example.com/v1\nkind: Box\nmetadata: {name: b, annotations: {undercoat.dev/template: web}}\nspec: {pod: {spec: " + podSpec + "}}\n"
)

func list(items ...string) string {
	text := "apiVersion: v1\nkind: List\nitems:\n"
	for _, item := range items {
		text += "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n"
	}
	return text
}

func TestRender(t *testing.T) {
	const render = "render -t templates "
	web, team := pod("undercoat.dev/template: web"), pod("undercoat.dev/template: team")
	runCommandLines(t, []commandLine{
		{name: "a Pod gets its template", args: render + "pods/pod.yaml", stdout: texts("kind: Pod\n", "  containers: [{name: app, image: nginx}]\n", "  hostname: web\n")},
		{name: "a folder is read", args: render + "pods", stdout: texts("hostname: web")},
		{name: "untouched documents come out as written", args: render + "pods -", stdin: service + "---\n" + service, stdout: texts("hostname: web\n---\n" + service + "---\n" + service)},
		{name: "documents of comments alone stay", args: render + "-", stdin: "# a\n---\n" + web + "---\n# b\n---\n" + service + "---\n# c\n", stdout: texts("# a\n---\napiVersion", "---\n# b\n---\n"+service+"---\n# c\n")},
		{name: "a changed list keeps its comments", args: render + "-", stdin: list(service, "# mine\n"+web), stdout: texts(list(service)+"- # mine\n", "hostname: web")},
		{name: "a diff shows each changed object", args: render + "-o diff -", stdin: list(service, web), stdout: texts("diff -u -N original/v1.Pod.shop rendered/v1.Pod.shop\n--- ", "@@", "\n+  hostname: web\n")},
		{
			name: "wrong quoting in an object gets a warning", args: "render -o patch -", stdout: texts("[]"),
			stdin:  "apiVersion: v1\nkind: Pod\nspec:\n  hostname: on\n  containers: [{ports: [{containerPort: '80'}]}]\n",
			stderr: texts("warning: stdin:4: spec.hostname: must be a string", "stdin:5: spec.containers[0].ports[0].containerPort:", "remove the quotes"),
		},
		{name: "no change is no diff", args: render + "-o diff -", stdin: service},
		{name: "JSON has one line a document", args: render + "-o json - pods", stdin: service, stdout: texts(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"s"}}`+"\n{", `"hostname":"web"`)},
		{name: "no change is an empty patch", args: render + "-o patch -", stdin: service, stdout: texts("[]\n")},
		{name: "large integers survive", args: render + "-", stdin: web + "future: 9007199254740993\n", stdout: texts("future: 9007199254740993\n")},
		{name: "the cluster's name picks overrides", args: render + "--cluster-name prod-eu pods", stdout: texts("region: eu")},
		{name: "the cluster's labels pick overrides", args: render + "--cluster-label env=prod --cluster-label tier=gold pods", stdout: texts("pool: gold")},
		{name: "--use shows what a workload's Pods get", args: render + "--use web -", stdin: deployment, stdout: texts("  template:\n", "      hostname: web\n")},
		{name: "-n finds a namespace's templates", args: render + "-n a -", stdin: team, stdout: texts("hostname: team")},
		{name: "an object's own namespace beats -n", args: render + "-n b -", stdin: strings.Replace(team, "name: shop", "name: shop, namespace: a", 1), stdout: texts("hostname: team")},
		{name: "another namespace's template is unknown", args: render + "-", stdin: team, exit: 1, stderr: texts("error:", `"team"`)},
		{name: "--annotation adds a key", args: render + "--annotation example.com/use=w* -", stdin: pod("example.com/use: web"), stdout: texts("hostname: web")},
		{name: "--annotation limits the names", args: render + "--annotation example.com/use=x* -", stdin: pod("example.com/use: web"), exit: 1, stderr: texts("error:", "x*")},
		{name: "--sandbox-kind adds a kind", args: render + "--sandbox-kind Box.example.com=spec.pod -", stdin: box, stdout: texts("  pod:\n", "      hostname: web\n")},
		{name: "match skips kube-system", args: "render -t policy.yaml -n kube-system -o patch -", stdin: pod(""), stdout: texts("[]\n")},
		{name: "--exclude-namespace excludes", args: "render -t policy.yaml --exclude-namespace a --exclude-namespace b -n a -o patch -", stdin: pod(""), stdout: texts("[]\n")},
		{name: "an empty --exclude-namespace excludes none", args: "render -t policy.yaml --exclude-namespace= -n kube-system -", stdin: pod(""), stdout: texts("subdomain: all")},
		{name: "a list stays a list", args: render + "-", stdin: list(service, web), stdout: texts("kind: List", "kind: Service", "kind: Pod", "hostname: web")},
		{
			name: "a refusal hides neither the next nor the admitted", args: render + "-", exit: 1,
			stdin:  pod("undercoat.dev/template: wep") + "---\n" + web + "---\n" + team,
			stdout: texts("hostname: web"), stderr: texts(`error: stdin:1: Pod "shop": `, "did you mean web?", "error: stdin:11: "),
		},
		{name: "a refused item refuses its list", args: render + "-", stdin: list(web, team), exit: 1, stderr: texts("error: stdin:8: Pod")},
		{name: "a broken template that nothing uses is a warning", args: render + "-t broken.yaml pods", stdout: texts("hostname: web"), stderr: texts("warning: broken.yaml:7:")},
		{name: "a broken template refuses what names it", args: render + "-t broken.yaml --use broken pods", exit: 1, stderr: texts("error: pods/pod.yaml:1:", "broken.yaml:7:")},
		{name: "unreadable files stop everything", args: render + "-t gone pods tab.yaml", exit: 1, stderr: texts("error: gone:", "error: tab.yaml:2:")},
		{name: "an object needs a kind", args: render + "-", stdin: "spec: {}", exit: 1, stderr: texts("error: stdin:1:", "kind")},
		{name: "empty input gets a warning", args: render + "-", stderr: texts("warning: no objects")},
	})
}

func TestRenderedOutputRendersToItself(t *testing.T) {
	enterFolder(t)
	const args = "render -t templates --use web --cluster-name prod-eu -"
	_, first, _ := execute(t, args, strings.Join([]string{pod(""), service, deployment, list(pod(""))}, "---\n"))
	_, second, _ := execute(t, args, first)
	if strings.Count(first, "region: eu") != 3 || second != first {
		t.Errorf("first:\n%s\nsecond:\n%s", first, second)
	}
}

func TestThePatchGivesTheJSON(t *testing.T) {
	enterFolder(t)
	for name, input := range map[string]string{"a Pod": pod(""), "a workload": deployment, "a list": list(pod(""), service, deployment)} {
		t.Run(name, func(t *testing.T) {
			_, before, _ := execute(t, "render -o json -", input)
			_, after, _ := execute(t, "render -t templates --use web -o json -", input)
			_, text, _ := execute(t, "render -t templates --use web -o patch -", input)
			patch, err := jsonpatch.DecodePatch([]byte(text))
			if err != nil || len(patch) == 0 {
				t.Fatalf("the patch is %q: %v", text, err)
			}
			if patched, err := patch.Apply([]byte(before)); err != nil || !jsonpatch.Equal(patched, []byte(after)) {
				t.Errorf("got %s (%v), want %s", patched, err, after)
			}
		})
	}
}
