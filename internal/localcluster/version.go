package localcluster

import (
	"context"
	"fmt"
	"os/exec"
)

// KubernetesMinor returns the 34 of the 1.34 that Start would run.
func KubernetesMinor(ctx context.Context) (minor int, err error) {
	programs, err := FindPrograms(ctx)
	if err != nil {
		return 0, err
	}
	text, err := output(exec.CommandContext(ctx, programs.APIServer, "--version"))
	if err == nil {
		_, err = fmt.Sscanf(text, "Kubernetes v1.%d", &minor)
	}
	return minor, err
}
