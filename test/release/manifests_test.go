package release

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func TestInstallYAMLWorksInAnEmptyCluster(t *testing.T) {
	cluster := startCluster(t)
	folder := t.TempDir()
	variables := []string{"UNDERCOAT_HELM=" + cluster.Programs.Helm, "REGISTRY=registry.example.com/platform/"}
	run(t, script(t, variables, "release.sh", "manifests", folder))
	file := "--filename=" + filepath.Join(folder, "install.yaml")

	kubectl(t, cluster, "apply", "--warnings-as-errors", file)
	kubectl(t, cluster, "apply", "--server-side", file)
	checkDeploymentImage(t, cluster, "registry.example.com/platform/undercoat:"+version(t))
	if pods := kubectl(t, cluster, "get", "pods", "--all-namespaces", "--output=name"); pods != "" {
		t.Errorf("install.yaml holds a Pod, which only helm test should create: %s", pods)
	}
	if managed := kubectl(t, cluster, "get", "deployments", "--all-namespaces", "--selector=app.kubernetes.io/managed-by", "--output=name"); managed != "" {
		t.Errorf("%s claims to be managed by Helm", managed)
	}

	// The replica binds its Service's address, and only root can bind 443.
	kubectl(t, cluster, "patch", "service", localcluster.Release, "--namespace", localcluster.Namespace, "--type=json",
		fmt.Sprintf(`--patch=[{"op": "replace", "path": "/spec/ports/0/port", "value": %d}]`, cluster.ServicePort()))
	checkMutates(t, cluster, localcluster.WebhookOptions{Args: []string{fmt.Sprintf("--service-port=%d", cluster.ServicePort())}})
}

func TestBadVariablesAreRefusedBeforeAnyWork(t *testing.T) {
	noContext := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(noContext, []byte("apiVersion: v1\nkind: Config\n# current-context: old\ncurrent-context: ''\n"), 0o600))
	const registry = "REGISTRY=registry.example.com"
	for _, test := range []struct {
		name, command string
		variables     []string
		want          string
	}{
		{"no registry", "publish", nil, "give a host"},
		{"a registry with a scheme", "publish", []string{"REGISTRY=oci://registry.example.com"}, "give a host"},
		{"a registry with no host", "publish", []string{"REGISTRY=platform/tools"}, "give a host"},
		{"a registry with capitals", "publish", []string{"REGISTRY=registry.example.com/Platform"}, "in lower case"},
		{"a version that cannot be a tag", "publish", []string{registry, "UNDERCOAT_VERSION=1.2.3+4"}, "give one such as 1.2.3"},
		{"a value that does not turn TLS off", "publish", []string{registry, "PLAIN_HTTP=0"}, "set it to 1"},
		{"only an ambient kubeconfig", "deploy", []string{registry, "KUBECONFIG=" + noContext}, "name the kubeconfig file"},
		{"a kubeconfig that selects no cluster", "deploy", []string{registry, "DEPLOY_KUBECONFIG=" + noContext}, "has no current context"},
	} {
		t.Run(test.name, func(t *testing.T) {
			// Without a helm or an image builder, nothing is contacted even if a check is broken.
			variables := append([]string{"UNDERCOAT_HELM=false", "ENGINE=none"}, test.variables...)
			output, err := script(t, variables, "release.sh", test.command).CombinedOutput()
			if err == nil || !strings.Contains(string(output), test.want) {
				t.Errorf("got %v and %q, want a failure that says %q", err, output, test.want)
			}
		})
	}
}
