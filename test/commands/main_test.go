// Package commands runs real command lines of the built binary, the live ones on a real API server.
package commands

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// The tests share one cluster and run one after another. Each leaves Undercoat running.
var (
	cluster *localcluster.Cluster
	replica *localcluster.Webhook
	values  = localcluster.Values{"clusterName": "prod-eu", "clusterLabels": map[string]string{"env": "prod"}}
)

func TestMain(m *testing.M) {
	code := m.Run()
	if cluster != nil {
		if err := cluster.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// needCluster starts the cluster for the first test that asks.
func needCluster(t testing.TB) {
	t.Helper()
	if replica != nil {
		return
	}
	var err error
	ctx := context.Background()
	if cluster == nil {
		cluster, err = localcluster.Start(ctx, localcluster.Options{})
		check(t, err)
	}
	check(t, cluster.InstallChart(ctx, values))
	replica, err = cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
	check(t, err)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// run is what a command line gave.
type run struct {
	stdout, stderr string
	status         int
}

// undercoat runs the binary with no home, and no cluster but one that the arguments name.
func undercoat(t testing.TB, stdin string, args ...string) run {
	t.Helper()
	binary, err := localcluster.Binary()
	check(t, err)
	var stdout, stderr bytes.Buffer
	command := exec.Command(binary, args...)
	command.Env = []string{"HOME=" + t.TempDir()}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	return run{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// undercoatLive is undercoat with the shared cluster's kubeconfig.
func undercoatLive(t testing.TB, stdin string, args ...string) run {
	t.Helper()
	needCluster(t)
	return undercoat(t, stdin, append(args, "--kubeconfig", cluster.Kubeconfig)...)
}

// gives returns an error unless the run ended with this status and printed all these words.
func (r run) gives(status int, words ...string) error {
	if r.status != status {
		return fmt.Errorf("exit status %d, want %d\n%s%s", r.status, status, r.stdout, r.stderr)
	}
	for _, word := range words {
		if !strings.Contains(r.stdout+r.stderr, word) {
			return fmt.Errorf("no %q in:\n%s%s", word, r.stdout, r.stderr)
		}
	}
	return nil
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
