package commands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const renderPod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: shop # mine\n  annotations: {undercoat.dev/template: rendered}\nspec:\n  containers: [{name: app, image: nginx}]\n"

func renderTemplate(kind, hostname string) string {
	return "apiVersion: undercoat.dev/v1alpha1\nkind: " + kind + "\nmetadata:\n  name: rendered\nspec:\n  template: {spec: {hostname: " + hostname + "}}\n"
}

func TestRenderLive(t *testing.T) {
	needCluster(t)
	stored := writeFile(t, "stored.yaml", renderTemplate("ClusterBaseTemplate", "stored")+"  overrides: [{clusterName: prod-eu, patch: [{path: /spec/subdomain, value: eu}]}]\n")
	programs, err := localcluster.FindPrograms(t.Context())
	check(t, err)
	kubectl := func(verb string) {
		if out, err := exec.Command(programs.Kubectl, "--kubeconfig", cluster.Kubeconfig, verb, "-f", stored).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	kubectl("apply")
	defer kubectl("delete")

	check(t, undercoatLive(t, renderPod, "render", "--live", "-").gives(0, "name: shop # mine", "hostname: stored", "subdomain: eu"))
	check(t, undercoatLive(t, renderPod, "render", "-").gives(1, `"rendered"`))
	edited := undercoatLive(t, renderPod, "render", "--live", "-o", "diff", "-t", writeFile(t, "edited.yaml", renderTemplate("ClusterBaseTemplate", "edited")), "-")
	check(t, edited.gives(0, "+  hostname: edited"))
	if strings.Contains(edited.stdout, "subdomain") {
		t.Errorf("the stored template was not replaced:\n%s", edited.stdout)
	}
}

func TestRenderPutsABaseTemplateInTheGivenNamespace(t *testing.T) {
	template := writeFile(t, "t.yaml", renderTemplate("BaseTemplate", "tenant"))
	check(t, undercoat(t, renderPod, "render", "-t", template, "-n", "a", "-").gives(0, "hostname: tenant"))
	elsewhere := strings.Replace(renderPod, "metadata:\n", "metadata:\n  namespace: b\n", 1)
	check(t, undercoat(t, elsewhere, "render", "-t", template, "-n", "a", "-").gives(1, `"rendered"`))
}

func TestRenderUnderKustomize(t *testing.T) {
	kustomize, err := localcluster.FindKustomize(t.Context())
	check(t, err)
	binary, err := localcluster.Binary()
	check(t, err)
	function := "  annotations:\n    config.kubernetes.io/function: 'exec: {path: " + binary + "}'\n"
	configMap := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: undercoat\n" + function
	template := renderTemplate("ClusterBaseTemplate", "kustomized")
	for _, test := range []struct {
		name, resources, config, want string
		fails                         bool
	}{
		{name: "the functionConfig is the template", config: strings.Replace(template, "metadata:\n", "metadata:\n"+function, 1), want: "\n  hostname: kustomized\n"},
		{name: "the template is a resource", resources: "---\n" + template, config: configMap, want: "\n  hostname: kustomized\n"},
		{name: "a ConfigMap names paths and further templates", config: configMap + "data: {templates: t.yaml, use: builtin.restricted}\n", want: "runAsNonRoot: true"},
		{name: "a refusal stops the build", config: configMap, want: `"rendered"`, fails: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range map[string]string{
				"kustomization.yaml": "resources: [all.yaml]\ntransformers: [undercoat.yaml]\n",
				"all.yaml":           renderPod + test.resources, "undercoat.yaml": test.config, "t.yaml": template,
			} {
				check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			}
			out, err := exec.Command(kustomize, "build", "--enable-alpha-plugins", "--enable-exec", dir).CombinedOutput()
			if (err != nil) != test.fails || !strings.Contains(string(out), test.want) {
				t.Errorf("%v; want %q in:\n%s", err, test.want, out)
			}
		})
	}
}
