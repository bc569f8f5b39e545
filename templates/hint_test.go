package templates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/templates"
)

const hintedCRD = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s},
 spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s}, versions: [
  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

func hintedCatalog(t *testing.T, further map[string]string) *templates.Catalog {
	text := fmt.Sprintf(hintedCRD, "agents.x-k8s.io", "Sandbox", "sandboxes") +
		fmt.Sprintf(hintedCRD, "extensions.agents.x-k8s.io", "SandboxTemplate", "sandboxtemplates") +
		fmt.Sprintf(hintedCRD, "extensions.agents.x-k8s.io", "SandboxClaim", "sandboxclaims")
	for _, specs := range []map[string]string{further, {
		"web":      `template: {spec: {hostname: web}}`,
		"orphan":   `extends: [gone]`,
		"fenced":   `usableIn: {matchLabels: {stage: prod}}`,
		"services": `target: {kind: Service}`,
		"sized":    `match: {objectSelector: {matchLabels: {sized: "yes"}}}, extends: [builtin.sizes]`,
		"options":  `template: {spec: {dnsConfig: {options: [{name: ndots, value: "2"}]}}}`,
		"resolver": `template: {spec: {dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}}`,
		"cluster":  `template: {spec: {dnsPolicy: ClusterFirst}}`,
		"token":    `template: {spec: {automountServiceAccountToken: true}}`,
		"config":   `template: {spec: {containers: [{name: "*", envFrom: [{configMapRef: {name: c}}]}]}}`,
	}} {
		for name, spec := range specs {
			text += "---\n" + header + "metadata: {name: " + name + "}\nspec: {" + spec + "}\n"
		}
	}
	return catalogOf(t, text)
}

// hinted returns an object with these fields in its metadata and spec.
func hinted(t *testing.T, kind, metadata, spec string) []byte {
	t.Helper()
	group := map[string]string{"Deployment": "apps", "CronJob": "batch", "Sandbox": "agents.x-k8s.io",
		"BatchSandbox": "sandbox.opensandbox.io", "Pool": "sandbox.opensandbox.io", "SandboxSnapshot": "sandbox.opensandbox.io"}[kind]
	if group == "" {
		group = "extensions.agents.x-k8s.io"
	}
	object, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: %s/v1, kind: %s, metadata: {name: x, namespace: shop, %s}, spec: {%s}}", group, kind, metadata, spec))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func asking(names, params string) string {
	var entries []string
	for key, value := range map[string]string{"template": names, "params": params} {
		if value != "" {
			entries = append(entries, fmt.Sprintf("undercoat.dev/%s: %q", key, value))
		}
	}
	return "annotations: {" + strings.Join(entries, ", ") + "}"
}

func podsAt(key, metadata string) string {
	return key + `: {metadata: {` + metadata + `}, spec: {containers: [{name: app, image: "app:1"}]}}`
}

// warningsAtSave takes an object through both webhooks, as the API server does.
func warningsAtSave(t *testing.T, catalog *templates.Catalog, request templates.Request) []string {
	t.Helper()
	result, err := catalog.Apply(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	request.Object = result.Object()
	hints, _ := catalog.Hints(t.Context(), request)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(result.Warnings, hints))))
}

func TestAnAnnotationWorksOrSaysWhyNot(t *testing.T) {
	const (
		refused = "will be refused: "
		owned   = `ownerReferences: [{apiVersion: example.com/v1, kind: Operator, name: o, controller: true}], `
	)
	catalog := hintedCatalog(t, nil)
	agentPods := podsAt("podTemplate", "")
	for _, test := range []struct {
		name, kind, metadata, spec string
		// want has a part of each warning, in the warnings' alphabetical order.
		want []string
	}{
		{"a name on a warm pool", "SandboxWarmPool", asking("web", ""), "", []string{"put it on the pool's SandboxTemplate"}},
		{"an unknown name on one", "SandboxWarmPool", asking("wbe", ""), "", []string{"a pool does not pass its annotations on"}},
		{"both on a claim", "SandboxClaim", asking("web", "size=large"), "", []string{`template "web" in a SandboxClaim's metadata`, "undercoat.dev/params in a"}},
		{"a claim's pod metadata", "SandboxClaim", "", "additionalPodMetadata: {" + asking("", "size=large") + "}", []string{"not a warm one"}},
		{"a claim that a controller made", "SandboxClaim", owned + asking("web", "size=large"), "", nil},
		{"a snapshot", "SandboxSnapshot", asking("web", ""), "", []string{"a snapshot does not pass"}},
		{"a job template", "CronJob", "", "jobTemplate: {metadata: {" + asking("web", "") + "}}", []string{"a Job does not pass"}},
		{"parameters on a workload", "Deployment", asking("", "size=large"), podsAt("template", asking("web", "")), []string{"move it to spec.template.metadata"}},
		{"a label", "Pool", "labels: {undercoat.dev/template: web}", podsAt("template", ""), []string{"make it an annotation"}},

		{"a pooled sandbox's pod template", "BatchSandbox", "", `poolRef: "*", ` + podsAt("template", asking("wbe", "")), []string{"spec.template.metadata reaches no Pod"}},
		{"a pooled sandbox's parameters", "BatchSandbox", asking("", "size=large"), "poolRef: warm", []string{"params in metadata reaches no Pod"}},
		{"a pooled sandbox's shard", "BatchSandbox", "", "poolRef: warm, shardPatches: [{metadata: {" + asking("web", "") + "}}]", []string{"shardPatches reaches no Pod"}},

		{"a good name and size", "Deployment", "", podsAt("template", asking("web, builtin.sizes", "size=large")), nil},
		{"each misspelt name", "Deployment", "", podsAt("template", asking("wbe, web, nothing", "")), []string{`"nothing" does not exist`, refused + `template "wbe" does not exist`}},
		{"a template that is not Ready", "Sandbox", "", podsAt("podTemplate", asking("orphan", "")), []string{"is not Ready"}},
		{"one that is not usable there", "Pool", "", podsAt("template", asking("fenced", "")), []string{"cannot be used here"}},
		{"one for another kind", "SandboxTemplate", "", podsAt("podTemplate", asking("services", "")), []string{"targets Service"}},
		{"a size that no set has", "CronJob", "", "jobTemplate: {spec: {" + podsAt("template", asking("builtin.sizes", "size=huge")) + "}}", []string{"size=huge"}},
		{"a key that no set has", "Deployment", "", podsAt("template", asking("builtin.sizes", "sise=large")), []string{`"sise"`}},
		{"a size for a Pod policy", "Sandbox", "", podsAt("podTemplate", `labels: {sized: "yes"}, `+asking("", "size=large")), nil},
		{"a size that the policy lacks", "Sandbox", "", podsAt("podTemplate", `labels: {sized: "yes"}, `+asking("", "size=huge")), []string{"size=huge"}},
		{"a size for no template", "Deployment", "", podsAt("template", asking("", "size=large")), []string{"get no template"}},
		{"a sandbox's size for no template", "Sandbox", asking("", "size=large"), agentPods, []string{"get no template"}},
		{"a sandbox's size for its template", "Sandbox", asking("builtin.sizes", "size=large"), agentPods, nil},
		{"a shard's size", "BatchSandbox", "", podsAt("template", asking("builtin.sizes", "")) + ", shardPatches: [{}, {metadata: {" + asking("", "size=huge") + "}}]",
			[]string{"spec.shardPatches[1] will be refused"}},

		{"dnsConfig", "SandboxTemplate", asking("options", ""), agentPods, []string{`"options": spec.podTemplate.spec.dnsConfig is replaced`}},
		{"dnsConfig with a dnsPolicy", "SandboxTemplate", asking("resolver", ""), agentPods, nil},
		{"dnsConfig with a network policy", "SandboxTemplate", asking("options, cluster", ""), "networkPolicy: {}, " + agentPods, nil},
		{"dnsConfig with an unmanaged network", "SandboxTemplate", asking("options", ""), "networkPolicyManagement: Unmanaged, " + agentPods, nil},
		{"dnsConfig on a plain Sandbox", "Sandbox", asking("options", ""), agentPods, nil},
		{"the author's own dnsConfig", "SandboxTemplate", asking("web", ""), "podTemplate: {spec: {dnsConfig: {searches: [a]}, containers: [{name: app}]}}", nil},
		{"an addition to it", "SandboxTemplate", asking("options", ""), "podTemplate: {spec: {dnsConfig: {searches: [a]}, containers: [{name: app}]}}", []string{"is replaced"}},
		{"the cluster's DNS", "SandboxTemplate", asking("cluster", ""), agentPods, []string{"default network policy blocks"}},
		{"envFrom where claims add variables", "SandboxTemplate", asking("config", ""), "envVarsInjectionPolicy: Allowed, " + agentPods, []string{"containers[app].envFrom makes"}},
		{"envFrom where they override them", "SandboxTemplate", asking("config", ""), "envVarsInjectionPolicy: Overrides, " + agentPods, nil},
		{"what works on the Pod", "SandboxTemplate", "", "envVarsInjectionPolicy: Allowed, " + podsAt("podTemplate", asking("config, options, builtin.sandbox", "")), nil},
		{"what the controller sets first", "SandboxTemplate", "", podsAt("podTemplate", asking("resolver, token", "")),
			[]string{`"resolver": dnsConfig.nameservers has no effect`, `"token": automountServiceAccountToken has no effect`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			request := templates.Request{Object: hinted(t, test.kind, test.metadata, test.spec)}
			online := warningsAtSave(t, catalog, request)
			if !slices.EqualFunc(online, test.want, strings.Contains) {
				t.Fatalf("the warnings are %q, want %q", online, test.want)
			}
			// A preview shows the Pods too, so it fails where they are refused, and for the same reason.
			preview, err := catalog.Preview(t.Context(), request)
			if err != nil {
				reason, _, _ := strings.Cut(err.Error(), " (no Namespace")
				if !slices.ContainsFunc(online, func(warning string) bool { return strings.HasSuffix(warning, refused+reason) }) {
					t.Errorf("a preview fails with %q, and the warnings are %q", err, online)
				}
			} else if offline := slices.Sorted(slices.Values(preview.Warnings)); !slices.Equal(offline, online) {
				t.Errorf("a preview warns %q, and the webhook %q", offline, online)
			}
		})
	}
}

func TestAnUpdateIsToldOnlyOfWhatItChanges(t *testing.T) {
	catalog := hintedCatalog(t, nil)
	misspelt, pods := podsAt("template", asking("wbe", "")), podsAt("template", asking("web", ""))
	for _, test := range []struct{ name, kind, metadata, before, after, want string }{
		{"a new misspelling", "Deployment", "", pods, misspelt, "does not exist"},
		{"an old one", "Deployment", "", misspelt, "replicas: 2, " + misspelt, ""},
		{"an old name in the wrong place", "Deployment", asking("web", "a=b"), "", pods, ""},
		{"parameters that lose their template", "Deployment", "", podsAt("template", asking("builtin.sizes", "size=large")), podsAt("template", asking("", "size=large")), "get no template"},
		{"a new poolRef", "BatchSandbox", "", pods, "poolRef: warm, " + pods, "reaches no Pod"},
		{"a pool that the controller picks", "BatchSandbox", "", `poolRef: "*", ` + pods, "poolRef: warm, " + pods, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			request := templates.Request{OldObject: hinted(t, test.kind, test.metadata, test.before), Object: hinted(t, test.kind, test.metadata, test.after)}
			warnings, _ := catalog.Hints(t.Context(), request)
			if got := strings.Join(warnings, "\n"); !strings.Contains(got, test.want) || test.want == "" && got != "" {
				t.Errorf("the warnings are %q, want %q", got, test.want)
			}
		})
	}
}

func TestHintsNameTheMissingTemplates(t *testing.T) {
	request := templates.Request{Object: hinted(t, "Deployment", "", podsAt("template", asking("wbe, web, orphan", "")))}
	if _, missing := hintedCatalog(t, nil).Hints(t.Context(), request); !slices.Equal(missing, []string{"wbe", "gone"}) {
		t.Errorf("got %q", missing)
	}
}

func TestTemplatesForThePlatformsOwnKinds(t *testing.T) {
	const sizes = `goTemplate: true, generators: [{list: {elements: [{tier: a}, {tier: b}]}}], template: {metadata: {labels: {tier: "{{ .params.tier }}"}}}`
	catalog := hintedCatalog(t, map[string]string{
		"claims":    `target: {group: extensions.agents.x-k8s.io, kind: SandboxClaim}, ` + sizes,
		"sandboxes": `target: {group: agents.x-k8s.io, kind: Sandbox}, ` + sizes,
		"dns":       `target: {group: extensions.agents.x-k8s.io, kind: SandboxTemplate}, template: {spec: {podTemplate: {spec: {dnsConfig: {searches: [a]}}}}}`,
	})
	for _, test := range []struct{ name, kind, metadata, spec, want string }{
		{"a claim's own template works", "SandboxClaim", asking("claims", "tier=b"), "", ""},
		{"a Pod template beside it does not", "SandboxClaim", asking("claims, web", ""), "", `template "web" in a SandboxClaim's metadata does nothing`},
		{"a sandbox's template does not work on its pod template", "Sandbox", "", podsAt("podTemplate", asking("sandboxes", "")), "is not for Pods"},
	} {
		got := strings.Join(warningsAtSave(t, catalog, templates.Request{Object: hinted(t, test.kind, test.metadata, test.spec)}), "\n")
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: the warnings are %q, want %q", test.name, got, test.want)
		}
	}
	if info := infoOf(t, catalog, "dns"); !info.Ready() || !strings.Contains(fmt.Sprint(info.Warnings), "dnsConfig is replaced") {
		t.Errorf("the template's problems are %v, and its warnings %v", info.Problems, info.Warnings)
	}
}
