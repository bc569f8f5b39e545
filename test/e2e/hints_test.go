package e2e

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// hintKinds has the API group and the plural of each platform kind that the hints know.
var hintKinds = map[string][2]string{
	"Sandbox":         {"agents.x-k8s.io", "sandboxes"},
	"SandboxTemplate": {"extensions.agents.x-k8s.io", "sandboxtemplates"},
	"SandboxWarmPool": {"extensions.agents.x-k8s.io", "sandboxwarmpools"},
	"SandboxClaim":    {"extensions.agents.x-k8s.io", "sandboxclaims"},
	"BatchSandbox":    {"sandbox.opensandbox.io", "batchsandboxes"},
	"Pool":            {"sandbox.opensandbox.io", "pools"},
}

func defineHintKinds(t *testing.T) {
	t.Helper()
	var crds string
	for kind, names := range hintKinds {
		crds += "\n---" + crd(names[0], kind, names[1])
	}
	check(t, apply("default", crds).err)
	check(t, kubectl(crds, "wait", "--for=condition=Established", "-f", "-").err)
}

func hintObject(kind, annotations, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s/v1, kind: %s, metadata: {name: box, annotations: {%s}}, spec: {%s}}\n", hintKinds[kind][0], kind, annotations, spec)
}

func hintPods(key, annotations string) string {
	return key + `: {metadata: {annotations: {` + annotations + `}}, spec: {containers: [{name: app, image: "app:1"}]}}`
}

// warnsOf returns an error unless the request passed with a warning that has the text, or with none for "".
func (r reply) warnsOf(text string) error {
	if text == "" && r.stderr != "" {
		return errors.New("want no warning, got: " + r.stderr)
	}
	return errors.Join(r.err, mentions(r.stderr, text))
}

// hintCalls is how often the API server has called the entry for hints.
func hintCalls(t *testing.T) (calls int) {
	t.Helper()
	metrics, err := cluster.Kubectl(t.Context(), "get", "--raw", "/metrics")
	check(t, err)
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "apiserver_admission_webhook_request_total{") && strings.Contains(line, `"hint.undercoat.dev"`) {
			count, err := strconv.Atoi(strings.Fields(line)[1])
			check(t, err)
			calls += count
		}
	}
	return calls
}

func TestAnAnnotationWorksOrSaysWhyNot(t *testing.T) {
	const names, large = "undercoat.dev/template: ", "undercoat.dev/params: size=large"
	ns := newNamespace(t, "says-why")
	defineHintKinds(t)
	installTemplates(t, map[string]string{
		"why-dns":      `template: {spec: {dnsConfig: {options: [{name: ndots, value: "2"}]}}}`,
		"why-env":      `template: {spec: {containers: [{name: "*", envFrom: [{configMapRef: {name: c}}]}]}}`,
		"why-token":    `template: {spec: {automountServiceAccountToken: true}}`,
		"why-fenced":   `usableIn: {matchLabels: {never: "true"}}`,
		"why-services": `target: {kind: Service}`,
	})
	check(t, apply(ns, template("BaseTemplate", "why-orphan", `{extends: [nowhere]}`)).err)
	awaitReady(t, "False", "-n", ns, "basetemplate", "why-orphan")
	agentPods := hintPods("podTemplate", "")

	var manifests string
	var warnings []string
	for _, c := range []struct{ name, manifest, want string }{
		{"a name on a warm pool", hintObject("SandboxWarmPool", names+"builtin.sizes", ""), "put it on the pool's SandboxTemplate"},
		{"parameters on a claim", hintObject("SandboxClaim", large, ""), "a claim does not pass its annotations on"},
		{"a claim's pod metadata", hintObject("SandboxClaim", "", "additionalPodMetadata: {annotations: {"+large+"}}"), "not a warm one"},
		{"a pooled sandbox's pod template", hintObject("BatchSandbox", "", `poolRef: "*", `+hintPods("template", names+"builtin.sizes")), "reaches no Pod"},
		{"a pooled sandbox's parameters", hintObject("BatchSandbox", large, "poolRef: warm"), "reaches no Pod"},
		{"a good name and size", hintObject("Pool", "", hintPods("template", names+"builtin.sizes, "+large)), ""},
		{"a misspelt name", "---" + deployment("shop", "", "builtin.sises") + "\n", "did you mean builtin.sizes"},
		{"a template that is not Ready", hintObject("Sandbox", "", hintPods("podTemplate", names+"why-orphan")), "is not Ready"},
		{"one that is not usable there", hintObject("Pool", "", hintPods("template", names+"why-fenced")), "cannot be used here"},
		{"one for another kind", hintObject("SandboxTemplate", "", hintPods("podTemplate", names+"why-services")), "targets Service"},
		{"a size that no set has", hintObject("BatchSandbox", "", hintPods("template", names+"builtin.sizes, undercoat.dev/params: size=huge")), "size=huge"},
		{"a shard's name", hintObject("BatchSandbox", "", hintPods("template", "")+", shardPatches: [{metadata: {annotations: {"+names+"typo}}}]"), "shardPatches[0]"},
		{"a size for no template", hintObject("Sandbox", large, agentPods), "get no template"},
		{"dnsConfig", hintObject("SandboxTemplate", names+"why-dns", agentPods), "dnsConfig is replaced"},
		{"dnsConfig beside a network policy", hintObject("SandboxTemplate", names+"why-dns", "networkPolicy: {}, "+agentPods), ""},
		{"envFrom", hintObject("SandboxTemplate", names+"why-env", "envVarsInjectionPolicy: Allowed, "+agentPods), "reject every claim"},
		{"a value that the controller sets first", hintObject("SandboxTemplate", "", hintPods("podTemplate", names+"why-token")), "has no effect"},
	} {
		got := dryRun(ns, c.manifest)
		if err := got.warnsOf(c.want); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		manifests += c.manifest
		warnings = append(warnings, strings.Split(strings.TrimSpace(got.stderr), "\n")...)
	}

	t.Run("render gives the same reasons", func(t *testing.T) {
		binary, err := localcluster.Binary()
		check(t, err)
		command := cluster.Command(t.Context(), binary, "render", "--live", "-n", ns, "-")
		command.Stdin = strings.NewReader(manifests)
		output, err := command.CombinedOutput()
		if err == nil {
			t.Error("render passes although Pods will be refused")
		}
		for _, warning := range warnings {
			if _, reason, isRefusal := strings.Cut(warning, " will be refused: "); isRefusal {
				warning = reason
			}
			check(t, mentions(string(output), strings.TrimPrefix(warning, "Warning: ")))
		}
	})

	t.Run("an update is told what it changes, and a bystander is not sent", func(t *testing.T) {
		check(t, apply(ns, deployment("shop", "", "why-late")).warnsOf("will be refused"))
		before := hintCalls(t)
		check(t, apply(ns, deployment("shop", "", "why-late")+"\n  replicas: 0").warnsOf(""))
		bystanders := "---" + deployment("plain", "", "") + "\n"
		for kind := range hintKinds {
			bystanders += hintObject(kind, "example.com/template: x", "poolRef: warm, "+agentPods)
		}
		check(t, dryRun(ns, bystanders).warnsOf(""))
		if calls := hintCalls(t) - before; calls != 0 {
			t.Errorf("they cost %d calls", calls)
		}
		check(t, apply(ns, deployment("shop", "", "why-later")).warnsOf("why-later"))
		if calls := hintCalls(t) - before; calls != 1 {
			t.Errorf("a changed name costs %d calls", calls)
		}

		check(t, apply(ns, hintObject("BatchSandbox", "", hintPods("template", names+"builtin.sizes"))).warnsOf(""))
		check(t, mergePatch(ns, "batchsandbox/box", `{"spec": {"poolRef": "warm"}}`).warnsOf("reaches no Pod"))
		check(t, apply(ns, hintObject("SandboxTemplate", names+"why-dns", "networkPolicy: {}, "+agentPods)).warnsOf(""))
		check(t, mergePatch(ns, "sandboxtemplate/box", `{"spec": {"networkPolicy": null}}`).warnsOf("dnsConfig is replaced"))
	})

	t.Run("one sync may hold the template before or after its workload", func(t *testing.T) {
		sets := func(name string) string {
			return template("BaseTemplate", name, `{template: {spec: {hostname: `+name+`}}}`) + "\n"
		}
		check(t, apply(ns, sets("why-first")+"---"+deployment("first", "", "why-first")).warnsOf(""))
		check(t, apply(ns, deployment("last", "", "why-last")+"\n"+sets("why-last")).warnsOf("will be refused"))
		check(t, dryRun(ns, pod("last", "why-last")).has("spec.hostname", "why-last"))
	})

	t.Run("an outage blocks none of it", func(t *testing.T) {
		stopReplica(t)
		check(t, apply(ns, deployment("shop", "", "why-down")+"\n"+
			hintObject("SandboxClaim", names+"builtin.sizes", "additionalPodMetadata: {annotations: {"+large+"}}")+
			hintObject("SandboxWarmPool", large, "")+hintObject("Pool", "", hintPods("template", names+"typo"))).warnsOf(""))
	})
	check(t, kubectl("", "delete", "-n", ns, "--wait=false", "--all", "deployments,basetemplates,sandboxtemplates,batchsandboxes,pools,sandboxclaims,sandboxwarmpools").err)
}
