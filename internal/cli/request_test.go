package cli

import (
	"os"
	"strings"
	"testing"
)

func workload(apiVersion, kind, spec string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: w}, spec: {" + spec + "}}"
}

func TestAWorkloadsPodsAreThoseOfItsController(t *testing.T) {
	const render, template = "render -t sees.yaml --user jane -o json -", "template: {spec: " + podSpec + "}"
	const controller = "system:serviceaccount:kube-system:"
	runCommandLines(t, []commandLine{
		{name: "a Deployment", args: render, stdin: deployment,
			stdout: texts(controller+"replicaset-controller", "ReplicaSet d-xxxxxxxxxx makes d-xxxxxxxxxx-.", "with pod-template-hash .")},
		{name: "a DaemonSet", args: render, stdin: workload("apps/v1", "DaemonSet", template),
			stdout: texts(controller+"daemon-set-controller", "DaemonSet w makes w-.", "controller-revision-hash")},
		{name: "a StatefulSet", args: render, stdin: workload("apps/v1", "StatefulSet", "ordinals: {start: 3}, "+template),
			stdout: texts(controller+"statefulset-controller", "StatefulSet w makes w-3.", "statefulset.kubernetes.io/pod-name")},
		{name: "a CronJob", args: render, stdin: workload("batch/v1", "CronJob", "jobTemplate: {spec: {completionMode: Indexed, "+template+"}}"),
			stdout: texts(controller+"job-controller", "Job w-00000000 makes w-00000000-0-.", "batch.kubernetes.io/job-name")},
		{name: "none of it is printed", args: "render -t templates --use web -o patch -", stdin: workload("apps/v1", "StatefulSet", "serviceName: s, "+template),
			stdout: texts(`[{"op":"add","path":"/spec/template/metadata","value":{"annotations":{"undercoat.dev/applied":"web@`, `"}}}]`)},
		{name: "a DaemonSet's tolerations win, and are not printed", args: "render -t tolerates.yaml -o json -", stdin: workload("apps/v1", "DaemonSet", template),
			stdout: texts(`"tolerations":[{"key":"node.kubernetes.io/network-unavailable","operator":"Exists","effect":"NoSchedule"}]`)},
		{name: "on the host's network it has one more", args: "render -t tolerates.yaml -o json -",
			stdin:  workload("apps/v1", "DaemonSet", "template: {spec: {hostNetwork: true, tolerations: [{key: own}]}}"),
			stdout: texts(`"tolerations":[{"key":"own"}]`)},
		{name: "a generated name is no name", args: "render -t named.yaml -", stdin: deployment, exit: 1, stderr: texts("has-name", "no such key: name")},
	})
}

func TestRenderPreparesTheRequest(t *testing.T) {
	namespace := func(metadata string) string {
		return "---\n{apiVersion: v1, kind: Namespace, metadata: {" + metadata + "}}\n"
	}
	runCommandLines(t, []commandLine{
		{name: "a user and groups", args: "render -t sees.yaml --user jane --group a --group b -", stdin: pod(""), stdout: texts("jane in a,b,system:authenticated.")},
		{name: "a service account", args: "render -t sees.yaml --user system:serviceaccount:ci:bot -o json -", stdin: pod(""),
			stdout: texts("in system:serviceaccounts,system:serviceaccounts:ci,system:authenticated.")},
		{name: "a later Namespace counts", args: "render -t gold.yaml -", stdin: pod("") + namespace("name: default, labels: {tier: gold}"), stdout: texts("subdomain: gold")},
		{name: "it counts as admitted", args: "render -t gold.yaml -t gilds.yaml -", stdin: pod("") + namespace("name: default, labels: {paid: fully}"), stdout: texts("subdomain: gold")},
		{name: "an unknown namespace", args: "render -t gold.yaml -o patch -", stdin: deployment, stdout: texts("[]"), stderr: texts("warning: the namespace default is not known")},
		{name: "its name alone can decide", args: "render -t by-name.yaml -o patch -", stdin: pod(""), stdout: texts("[]")},
		{name: "a nameless Namespace has its own labels", args: "render -t gilds.yaml -o patch -",
			stdin: namespace("generateName: a-") + namespace("generateName: b-, labels: {paid: fully}"), stdout: texts("[]\n", "gold")},
		{name: "--strict passes sound templates", args: "render --strict -t templates pods", stdout: texts("hostname: web")},
		{name: "--strict fails on a broken one", args: "render --strict -t templates -t broken.yaml pods", exit: 1, stderr: texts("error: broken.yaml:7:")},
		{name: "--strict fails on a missing CRD", args: "render --strict -t templates -t widget.yaml pods", exit: 1, stderr: texts("error: widget.yaml:")},
		{name: "a kind in the wrong case", args: "render -o patch -", stdin: strings.Replace(deployment, "Deployment", "deployment", 1),
			stdout: texts("[]"), stderr: texts("warning: stdin:2: kind:", "write Deployment")},
	})
}

func TestTheLastOfARepeatedKeyCounts(t *testing.T) {
	const twice = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - name: a\n  - name: b\n# the one that counts\nspec:\n  containers:\n  - name: c\n"
	runCommandLines(t, []commandLine{
		{name: "YAML keeps its text", args: "render -t templates --use web -", stdin: twice,
			stdout: texts(twice + "  hostname: web\n"), stderr: texts(`warning: stdin:8: duplicate key "spec", first written on line 3`)},
		{name: "YAML as JSON", args: "render -o json -", stdin: twice, stdout: texts(`"Pod","spec":{"containers":[{"name":"c"}]}}`), stderr: texts("warning:")},
		{name: "a flow map that changes", args: "render -t templates --use web -", stdin: "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: a}, {name: b}], containers: [{name: c}]}\n",
			stdout: texts("spec:\n  containers: [{name: c}]\n  hostname: web"), stderr: texts("warning:")},
		{name: "JSON", args: "render -o json -", stdin: `{"apiVersion":"v1","kind":"Service","metadata":{"name":"a","name":"b"}}`,
			stdout: texts(`"metadata":{"name":"b"}}`), stderr: texts(`warning: stdin:1: duplicate key "name"`)},
		{name: "a template stays strict", args: "check -", stdin: twice, exit: 1, stderr: texts("error: stdin:8: duplicate key")},
	})
}

func TestACaseIgnoresTheAppliedAnnotationUnlessItHasIt(t *testing.T) {
	result := func(metadata string) string {
		return "use: [web]; expect: {result: {apiVersion: v1, kind: Pod, metadata: {name: shop" + metadata +
			"}, spec: {hostname: web, containers: [{name: a, image: x}, {name: b, image: z}]}}}"
	}
	for spec, status := range map[string]int{
		result(""): 0,
		result(", annotations: {undercoat.dev/applied: web}"):                                                             0,
		result(", annotations: {undercoat.dev/applied: other}"):                                                           1,
		"templates: [../named.yaml]; expect: {unchanged: true}":                                                           0,
		"templates: [../named.yaml]; expect: {unchanged: false}":                                                          0,
		"templates: [../sees.yaml]; user: {groups: [a]}; expect: {contains: {metadata: {annotations: {user: ' in a.'}}}}": 0,
	} {
		t.Run(spec, func(t *testing.T) {
			saveCases(t, caseHead+"  "+strings.ReplaceAll(spec, "; ", "\n  ")+"\n")
			expectRun(t, "test templates", status, "passed")
		})
	}
}

func TestAResultFileIsComparedAndRecorded(t *testing.T) {
	const text = caseHead + "  use: [web]\n  expect: {resultFile: ../results/shop.yaml}\n"
	saveCases(t, text)
	expectRun(t, "test templates", 1, "spec.expect.resultFile", "--update")
	expectRun(t, "test --update templates", 0, "1 updated")
	expectRun(t, "test templates", 0, "1 passed", "the namespace default is not known")
	recorded := "# kept\n" + readBack(t, "results/shop.yaml")
	if err := os.WriteFile("results/shop.yaml", []byte(strings.Replace(recorded, "hostname: web", "hostname: db", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	expectRun(t, "test templates", 1, "-   hostname: db")
	expectRun(t, "test --update templates", 0, "1 updated")
	if file, saved := readBack(t, "results/shop.yaml"), readBack(t, "templates/test.yaml"); file != recorded || saved != text {
		t.Errorf("the result is:\n%s\nand the case:\n%s", file, saved)
	}
}
