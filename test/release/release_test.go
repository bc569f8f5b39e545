// Package release tests what hack/release.sh builds and publishes.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkout(t *testing.T) string {
	t.Helper()
	root, err := localcluster.Root()
	must(t, err)
	return root
}

// script returns a command that runs a script in hack/ with these further variables.
func script(t *testing.T, variables []string, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(checkout(t), "hack", name), args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, variables...)
	return cmd
}

// run returns what a command prints, and fails the test if the command fails.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func version(t *testing.T) string {
	t.Helper()
	return run(t, script(t, nil, "version.sh"))
}

func startCluster(t *testing.T) *localcluster.Cluster {
	t.Helper()
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	return cluster
}

func kubectl(t *testing.T, cluster *localcluster.Cluster, args ...string) string {
	t.Helper()
	return run(t, cluster.Command(t.Context(), cluster.Programs.Kubectl, args...))
}

func checkDeploymentImage(t *testing.T, cluster *localcluster.Cluster, want string) {
	t.Helper()
	deployment, err := cluster.Client.AppsV1().Deployments(localcluster.Namespace).Get(t.Context(), localcluster.Release, metav1.GetOptions{})
	must(t, err)
	if got := deployment.Spec.Template.Spec.Containers[0].Image; got != want {
		t.Errorf("the Deployment names the image %s, want %s", got, want)
	}
}

// checkMutates starts a replica of the installed Deployment, and sends it a Pod that names a built-in template.
func checkMutates(t *testing.T, cluster *localcluster.Cluster, options localcluster.WebhookOptions) {
	t.Helper()
	replica, err := cluster.StartWebhook(t.Context(), options)
	must(t, err)
	t.Cleanup(replica.Kill)
	applied := kubectl(t, cluster, "run", "probe", "--namespace=default", "--image=app", "--dry-run=server",
		"--annotations=undercoat.dev/template=builtin.restricted", `--output=jsonpath={.metadata.annotations.undercoat\.dev/applied}`)
	if !strings.HasPrefix(applied, "builtin.restricted@") {
		t.Errorf("the Pod did not get its template: it has %q", applied)
	}
}
