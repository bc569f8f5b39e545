package localcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// startTimeout is generous, because a busy machine is no reason to fail.
	startTimeout = 2 * time.Minute
	// stopTimeout is a Pod's default grace period.
	stopTimeout  = 30 * time.Second
	pollInterval = 100 * time.Millisecond
	loggedLines  = 20
)

// Process is a running program. It ends at the latest when the process that started it does.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	exitErr error
}

func startProcess(logPath string, env []string, program string, args ...string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, args...)
	cmd.Env = append(isolatedEnv(), env...)
	cmd.Stdout, cmd.Stderr = log, log
	// Ctrl-C goes to the parent alone, which stops its children in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss, err := startWatchdog(cmd.Process.Pid)
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	p := &Process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	go func() {
		p.exitErr = cmd.Wait()
		dismiss()
		close(p.exited)
	}()
	return p, nil
}

// startWatchdog kills pid when this process ends, however it ends: the shell's pipe then closes
// with no line in it. Pdeathsig would do on Linux only, and follows a thread rather than a process.
func startWatchdog(pid int) (dismiss func(), err error) {
	shell := exec.Command("/bin/sh", "-c", `read -r line || kill -9 "$0"`, strconv.Itoa(pid))
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return func() {
		_, _ = fmt.Fprintln(pipe)
		_ = shell.Wait()
	}, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop sends SIGTERM and waits, as a kubelet does. It fails unless the process exits with status 0
// within the grace period.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	select {
	case <-p.exited:
		if p.exitErr != nil {
			return p.failure(p.exitErr)
		}
		return nil
	case <-time.After(stopTimeout):
		p.Kill()
		return p.failure(fmt.Errorf("still running %s after SIGTERM", stopTimeout))
	}
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// Logs returns all that the process has printed so far.
func (p *Process) Logs() string {
	logs, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(logs)
}

// waitUntil polls check until it passes, and gives up at once if the process ends.
func (p *Process) waitUntil(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.failure(fmt.Errorf("ended early: %s", p.cmd.ProcessState))
		case <-ctx.Done():
			return p.failure(fmt.Errorf("not ready: %w: %w", ctx.Err(), err))
		case <-time.After(pollInterval):
		}
	}
}

func (p *Process) failure(cause error) error {
	lines := strings.Split(strings.TrimSpace(p.Logs()), "\n")
	tail := strings.Join(lines[max(0, len(lines)-loggedLines):], "\n")
	return fmt.Errorf("%s: %w\nits log ends:\n%s", filepath.Base(p.cmd.Path), cause, tail)
}

// isolatedEnv is this process's environment without whatever could lead a program to another cluster.
func isolatedEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "KUBE") || strings.HasPrefix(entry, "HELM_") || strings.HasPrefix(entry, "ETCD_")
	})
}

// output runs cmd and returns its standard output. An error holds its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(stdout), err
}
