package commands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// installAs copies the binary into an empty folder, and returns a way to run it there.
func installAs(t *testing.T, name string) func(stdin string, args ...string) run {
	t.Helper()
	binary, err := localcluster.Binary()
	check(t, err)
	data, err := os.ReadFile(binary)
	check(t, err)
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, name), data, 0o700))
	return func(stdin string, args ...string) run {
		var stdout, stderr strings.Builder
		command := exec.Command(filepath.Join(folder, name), args...)
		command.Dir, command.Env = folder, []string{"HOME=" + folder}
		command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
		if err := command.Run(); command.ProcessState == nil {
			t.Fatal(err)
		}
		return run{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	}
}

func TestTheBinaryAloneRendersAPod(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: shop}\nspec: {containers: [{name: app, image: nginx}]}\n"
	rendered := installAs(t, "undercoat")(pod, "render", "--use", "builtin.restricted", "-")
	check(t, rendered.gives(0, "runAsNonRoot: true", "allowPrivilegeEscalation: false", "RuntimeDefault"))
}

func TestThePluginGoesByItsKubectlName(t *testing.T) {
	plugin := installAs(t, "kubectl-undercoat")
	check(t, plugin("", "check", "--help").gives(0, "kubectl undercoat check PATH", "kubectl undercoat check templates/"))
	check(t, plugin("", "check").gives(2, "Run 'kubectl undercoat check --help'"))
	check(t, plugin("", "completion", "bash").gives(0, "__start_kubectl-undercoat"))
	check(t, installAs(t, "kubectl_complete-undercoat")("", "rend").gives(0, "render\t"))
}
