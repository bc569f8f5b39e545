package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func (b *bench) start(ctx context.Context) error {
	programs, err := localcluster.FindPrograms(ctx)
	template, pod := filepath.Join(b.dir, "template.yaml"), filepath.Join(b.dir, "pod.yaml")
	if err := errors.Join(err, os.WriteFile(template, []byte(plainTemplate), 0o600), os.WriteFile(pod, podYAML, 0o600)); err != nil {
		return err
	}
	commands := []struct {
		args   []string
		prints string
	}{
		{[]string{programs.Kubectl, "version", "--client"}, "Client Version"},
		{[]string{b.binary, "render", "-t", template, pod}, sidecarImage},
	}
	times, err := turns.Measure(b.turns, len(commands), func(i int) (float64, error) {
		cmd := exec.CommandContext(ctx, commands[i].args[0], commands[i].args[1:]...)
		cmd.Env = []string{"HOME=" + b.dir} // so that neither finds a kubeconfig
		began := time.Now()
		output, err := cmd.CombinedOutput()
		if err != nil || !bytes.Contains(output, []byte(commands[i].prints)) {
			return 0, errors.Join(err, fmt.Errorf("%s printed: %s", cmd, output))
		}
		return milliseconds(time.Since(began)), nil
	})
	if err != nil {
		return err
	}
	header("Command", "time", "ratio", "target")
	row("`kubectl version --client` | %.1f ms | 1.00 |", times[0].Median())
	row("`undercoat render` of one Pod | %.1f ms | %.2f | %s", times[1].Median(), times[1].Over(times[0]), atMost(times[1].Over(times[0]), 3))
	return nil
}
