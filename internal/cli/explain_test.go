package cli

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// explainWith runs explain on an object, with the templates low and high in t.yaml. Their specs are on lines 4 and 9.
func explainWith(t *testing.T, low, high, flags, object string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	text := templateHead + "metadata: {name: low}\nspec: {" + low + "}\n---\n" + templateHead + "metadata: {name: high}\nspec: {" + high + "}\n"
	if err := os.WriteFile("t.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	exit, stdout, stderr := execute(t, "explain -t t.yaml "+flags+" -", object)
	if exit != 0 {
		t.Fatalf("exit status %d: %s", exit, stderr)
	}
	return stdout
}

func podWith(spec, container string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: app, image: a, " + container + "}], " + spec + "}}"
}

func TestExplainShowsWhatLost(t *testing.T) {
	const from = " from template low (t.yaml:4) lost to "
	const hostname = "template: {spec: {hostname: low}}"
	inEvery := func(fields string) string { return `template: {spec: {containers: [{name: "*", ` + fields + `}]}}` }
	for _, c := range []struct{ name, low, high, object, want string }{
		{"nothing where the values apply", inEvery("tty: true, env: [{name: A, value: b}], args: [a]"), hostname, podWith("", ""), ""},
		{"nothing where they are equal", inEvery("resources: {limits: {cpu: 1000m}}"), "", podWith("", "resources: {limits: {cpu: 1}}"), ""},
		{"nothing where there is no container to fill in", "template: {spec: {containers: [{name: other, tty: true}]}}", "", podWith("", ""), ""},
		{"nothing in a skipped container", "skipContainers: [app], " + inEvery("workingDir: /a"), "", podWith("", "workingDir: /b"), ""},
		{"nothing where an override only appends", inEvery("args: [a]"), "overrides: [{patch: [{op: add, path: /spec/containers/*/args/-, value: b}]}]", podWith("", ""), ""},
		{
			"nothing where a volume arrives under a new name",
			"template: {spec: {volumes: [{name: v, configMap: {name: a}}], containers: [{name: side, image: s, volumeMounts: [{name: v, mountPath: /s}]}]}}", "",
			podWith("volumes: [{name: v, secret: {secretName: b}}]", "volumeMounts: [{name: v, mountPath: /a}]"), "",
		},
		{
			"to the Pod's own user", inEvery("securityContext: {runAsUser: 1}"), "", podWith("securityContext: {runAsUser: 2}", ""),
			"spec.containers[app].securityContext.runAsUser: 1" + from + "the object",
		},
		{"to the author", hostname, "", podWith("hostname: mine", ""), "spec.hostname: low" + from + "the object, which has mine"},
		{"to a higher template", hostname, "template: {spec: {hostname: high}}", podWith("", ""), "spec.hostname: low" + from + "template high (t.yaml:9), which has high"},
		{"to an override", hostname, "overrides: [{patch: [{path: /spec/hostname, value: top}]}]", podWith("", ""), "spec.hostname: low" + from + "override of high (t.yaml:9), which has top"},
		{"to a manifest on top", hostname, "overrides: [{template: {spec: {\n  hostname: top}}}]", podWith("", ""), "spec.hostname: low" + from + "override of high (t.yaml:10), which has top"},
		{"to a removal", hostname, "overrides: [{patch: [{op: remove, path: /spec/hostname}]}]", podWith("", ""), "spec.hostname: low" + from + "override of high, which removes it"},
		{
			"to a conflict", inEvery("resources: {limits: {memory: 1Mi}}"), "", podWith("", "resources: {requests: {memory: 1Gi}}"),
			"spec.containers[app].resources.limits.memory: 1Mi" + from + "a conflict",
		},
		{
			"an override to a later one", "overrides: [{patch: [{path: /spec/hostname, value: low}]}]", "overrides: [{patch: [{path: /spec/hostname, value: top}]}]", podWith("", ""),
			"spec.hostname: low from override of low (t.yaml:4) lost to override of high (t.yaml:9), which has top",
		},
		{"a whole list", inEvery("args: [a]"), "", podWith("", "args: [b]"), `spec.containers[app].args: ["a"]` + from + `the object, which has ["b"]`},
		{
			"an item of a keyed list", inEvery("env: [{name: A, value: t}, {name: B, value: t}]"), "", podWith("", "env: [{name: A, value: own}]"),
			`spec.containers[app].env[A]: {"name":"A","value":"t"}` + from + `the object, which has {"name":"A","value":"own"}`,
		},
		{
			"a list that is replaced", "lists: Replace, template: {spec: {imagePullSecrets: [{name: a}]}}", "", podWith("imagePullSecrets: [{name: b}]", ""),
			`spec.imagePullSecrets[a]: {"name":"a"}` + from + "the object",
		},
		{
			"an alternative", inEvery("livenessProbe: {tcpSocket: {port: 1}}"), inEvery("livenessProbe: {grpc: {port: 2}}"), podWith("", ""),
			`spec.containers[app].livenessProbe.tcpSocket: {"port":1}` + from + "template high (t.yaml:9)",
		},
		{
			"a computed value", "goTemplate: true, " + inEvery(`workingDir: "/{{ .item.name }}"`), "", podWith("", "workingDir: /own"),
			"spec.containers[app].workingDir: /app" + from + "the object, which has /own",
		},
		{
			"in a workload's Pods", hostname, "", "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {hostname: mine, containers: [{name: a, image: a}]}}}}",
			"spec.hostname: low" + from + "the object, which has mine",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, lost, _ := strings.Cut(explainWith(t, c.low, c.high, "--use low,high", c.object), "# Lost:\n#   ")
			if lost, _, _ = strings.Cut(lost, "\n\n"); strings.TrimSpace(lost) != c.want {
				t.Errorf("\n got %s\nwant %s", lost, c.want)
			}
		})
	}
}

func TestExplainGivesWhatLostAsJSON(t *testing.T) {
	out := explainWith(t, "template: {spec: {hostname: low}}", "template: {spec: {hostname: high}}", "--use low,high -o json", podWith("", ""))
	const want = `"lost":[{"path":"spec.hostname","value":"low","origin":"template","template":"low","file":"t.yaml","line":4,` +
		`"to":{"origin":"template","template":"high","file":"t.yaml","line":9,"value":"high"}}]`
	if !strings.Contains(out, want) {
		t.Errorf("%s lacks %s", out, want)
	}
}

func TestExplainChangedLeavesOutUntouchedObjects(t *testing.T) {
	for flags, want := range map[string][]string{"-o json": {"Service", "Pod"}, "-o json --changed": {"Pod"}} {
		var kinds []string
		for line := range strings.Lines(explainWith(t, "match: {}, template: {spec: {hostname: a}}", "", flags, service+"---\n"+pod(""))) {
			var report struct{ Kind string }
			if err := json.Unmarshal([]byte(line), &report); err != nil {
				t.Fatal(err)
			}
			kinds = append(kinds, report.Kind)
		}
		if !slices.Equal(kinds, want) {
			t.Errorf("%s explains %q, want %q", flags, kinds, want)
		}
	}
}
