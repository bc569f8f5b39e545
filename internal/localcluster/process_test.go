package localcluster

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The test runs itself as the parent. The child's log is a named pipe, which ends when the child does.
func TestChildEndsWhenItsParentIsKilled(t *testing.T) {
	const logVariable = "UNDERCOAT_TEST_CHILD_LOG"
	if log := os.Getenv(logVariable); log != "" {
		_, err := startProcess(log, nil, "/bin/sh", "-c", "for _ in $(seq 200); do sleep 0.1; done; echo survived")
		must(t, err)
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	log := filepath.Join(t.TempDir(), "log")
	must(t, syscall.Mkfifo(log, 0o600))
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), logVariable+"="+log)
	must(t, parent.Start())
	printed, err := os.ReadFile(log)
	must(t, err)
	if err := parent.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the parent should have been killed, got %v", err)
	}
	if len(printed) > 0 {
		t.Errorf("the child %s", printed)
	}
}

func TestEarlyExitIsReportedWithTheLog(t *testing.T) {
	process, err := startProcess(filepath.Join(t.TempDir(), "log"), nil, "/bin/sh", "-c", "echo unknown flag; exit 2")
	must(t, err)
	err = process.waitUntil(t.Context(), func(context.Context) error { return errors.New("not yet") })
	if err == nil || !strings.Contains(err.Error(), "exit status 2") || !strings.Contains(err.Error(), "unknown flag") {
		t.Errorf("got %v", err)
	}
}

func TestChildSeesNoAmbientCluster(t *testing.T) {
	t.Setenv("KUBECONFIG", "ambient")
	t.Setenv("KUBERNETES_SERVICE_HOST", "ambient")
	process, err := startProcess(filepath.Join(t.TempDir(), "log"), []string{"OWN=own"},
		"/bin/sh", "-c", `printf %s "$KUBECONFIG$KUBERNETES_SERVICE_HOST$OWN"`)
	must(t, err)
	<-process.Exited()
	if got := process.Logs(); got != "own" {
		t.Errorf("the child saw %q", got)
	}
}
