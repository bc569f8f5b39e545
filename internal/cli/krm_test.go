package cli

import (
	"strings"
	"testing"
)

func resourceList(config string, items ...string) string {
	return strings.Replace(list(items...), "v1\nkind: List", "config.kubernetes.io/v1\nkind: ResourceList", 1) + "functionConfig: " + config + "\n"
}

func TestFunction(t *testing.T) {
	const unplaced = "{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: web}, spec: {template: {spec: {hostname: mine}}}}"
	web := pod("undercoat.dev/template: web")
	runCommandLines(t, []commandLine{
		{name: "items hold templates", args: "render -", stdin: resourceList("{}", service, web, files["templates/web.yaml"]), stdout: texts("kind: ResourceList", "# as written", "hostname: web", "kind: ClusterBaseTemplate")},
		{name: "the functionConfig is a template, in the namespace of -n", args: "render -n a -", stdin: resourceList(unplaced, web), stdout: texts("hostname: mine\n")},
		{name: "a template that is also an item counts once", args: "render -", stdin: resourceList(unplaced, web, unplaced), stdout: texts("hostname: mine\n")},
		{name: "a ConfigMap sets flags", args: "render -", stdin: resourceList("{kind: ConfigMap, data: {templates: templates, use: web, cluster-name: prod-eu}}", pod("")), stdout: texts("region: eu")},
		{name: "a ConfigMap holds files", args: "render -", stdin: resourceList("{kind: ConfigMap, data: {web.yaml: 'spec: {hostname: inline}'}}", web), stdout: texts("hostname: inline\n")},
		{name: "an item is the ConfigMap that a generator names", args: "render -", stdout: texts("hostname: squid\n"), stdin: resourceList("{}", web,
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: platform}, data: {host: squid}}`,
			`{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: web}, spec: {goTemplate: true, `+
				`generators: [{configMap: {namespace: platform, name: proxy}}], template: {spec: {hostname: "{{ .params.host }}"}}}}`)},
		{name: "no items are no error", args: "render -", stdin: resourceList("{}"), stdout: texts("kind: ResourceList")},
		{name: "an unknown key is an error", args: "render -", stdin: resourceList("{kind: ConfigMap, data: {live: 'true'}}", web), exit: 1, stdout: texts("severity: error"), stderr: texts("unknown key data.live")},
		{name: "a refusal is a result", args: "render -", stdin: resourceList("{}", web), exit: 1, stdout: texts("kind: Pod", "results:", "severity: error"), stderr: texts("error:", `"web"`)},
	})
}
