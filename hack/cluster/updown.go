package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	stateDir       = ".local"
	clusterDir     = stateDir + "/cluster"
	binDir         = stateDir + "/bin"
	kubeconfigFile = stateDir + "/kubeconfig"
	logFile        = stateDir + "/supervisor.log"
	// pidFile is locked for as long as the supervisor lives, so a stale id is never signalled.
	pidFile = stateDir + "/supervisor.pid"
	// readyFile is written by the supervisor each time it has deployed.
	readyFile = stateDir + "/ready"
)

const upMessage = `The cluster is up, with the chart installed and the webhook running.

  .local/bin/kubectl get clusterbasetemplates    # or: export KUBECONFIG=$PWD/.local/kubeconfig
  ls .local/cluster/logs
  make up      # again, to run your changes
  make down
`

func up(ctx context.Context) error {
	// A first installation is slow, so it happens here, where it can be seen.
	if _, err := localcluster.FindPrograms(ctx); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(stateDir, 0o700), os.RemoveAll(readyFile)); err != nil {
		return err
	}
	running, err := signalSupervisor(syscall.SIGHUP)
	if err == nil && !running {
		err = startSupervisor()
	}
	if err != nil {
		return err
	}
	err = poll(ctx, func() (bool, error) {
		if !supervisorRuns() {
			log, _ := os.ReadFile(logFile)
			return false, fmt.Errorf("the cluster did not come up; its logs are in %s/logs\n%s", clusterDir, log)
		}
		_, err := os.Stat(readyFile)
		return err == nil, nil
	})
	if ctx.Err() != nil && !running {
		return errors.Join(err, down(context.WithoutCancel(ctx)))
	}
	if err == nil {
		fmt.Print(upMessage)
	}
	return err
}

func down(ctx context.Context) error {
	if _, err := signalSupervisor(syscall.SIGTERM); err != nil {
		return err
	}
	if err := poll(ctx, func() (bool, error) { return !supervisorRuns(), nil }); err != nil {
		return err
	}
	fmt.Println("The cluster is down.")
	return removeAll(clusterDir, binDir, kubeconfigFile, readyFile, logFile, pidFile)
}

// startSupervisor runs this program again in a session of its own, and hands it the lock.
func startSupervisor() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	lock, err := os.OpenFile(pidFile, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("another `make up` is starting: %w", err)
	}
	if err := lock.Truncate(0); err != nil {
		return err
	}
	log, err := os.Create(logFile)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	supervisor := exec.Command(self, superviseCommand)
	supervisor.Stdout, supervisor.Stderr = log, log
	supervisor.ExtraFiles = []*os.File{lock}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return supervisor.Start()
}

func supervisorRuns() bool {
	lock, err := os.Open(pidFile)
	if err != nil {
		return false
	}
	defer func() { _ = lock.Close() }()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

func signalSupervisor(signal syscall.Signal) (running bool, err error) {
	if !supervisorRuns() {
		return false, nil
	}
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return true, err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return true, errors.New("another `make up` is starting: try again")
	}
	return true, syscall.Kill(pid, signal)
}

func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func removeAll(paths ...string) error {
	var errs []error
	for _, path := range paths {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}
