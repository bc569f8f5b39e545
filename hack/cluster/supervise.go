package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	superviseCommand = "supervise"
	// lockDescriptor is the locked pidFile, inherited from up.
	lockDescriptor = 3
)

// supervise owns the cluster's processes until SIGTERM. On SIGHUP it upgrades the chart and
// restarts the webhook, and the cluster's objects stay.
func supervise(ctx context.Context) (err error) {
	syscall.CloseOnExec(lockDescriptor)
	redeploy := make(chan os.Signal, 1)
	signal.Notify(redeploy, syscall.SIGHUP)
	if err := os.WriteFile(pidFile, []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	if err := removeAll(clusterDir, binDir, kubeconfigFile); err != nil {
		return err
	}
	cluster, err := localcluster.Start(ctx, localcluster.Options{Dir: clusterDir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := writeTools(cluster); err != nil {
		return err
	}
	for {
		webhook, err := deploy(ctx, cluster)
		if err != nil {
			return err
		}
		if err := os.WriteFile(readyFile, nil, 0o600); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-redeploy:
		}
		// A graceful stop hands the lease to the next replica. One that crashed is replaced all the same.
		if err := webhook.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "warning:", err)
		}
	}
}

// writeTools writes the kubeconfig, and a kubectl and a helm that use it and leave ~/.kube alone.
func writeTools(cluster *localcluster.Cluster) error {
	kubeconfig, err := os.ReadFile(cluster.Kubeconfig)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(kubeconfigFile, kubeconfig, 0o600), os.MkdirAll(binDir, 0o700)); err != nil {
		return err
	}
	for _, program := range []string{cluster.Programs.Kubectl, cluster.Programs.Helm} {
		script := fmt.Sprintf("#!/bin/sh\nexport %s\nexec %s \"$@\"\n", shellWords(cluster.Env()...), shellWords(program))
		if err := os.WriteFile(filepath.Join(binDir, filepath.Base(program)), []byte(script), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
