package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	// baselineCommand makes this program a baseline, so that each has its own process to measure.
	baselineCommand = "serve-baseline"

	bareHandler     = "bare TLS handler"
	emptyWebhook    = "empty webhook"
	textbookWebhook = "textbook webhook"
)

func serveBaseline(name, address, certDir string) (err error) {
	ctrllog.SetLogger(logr.Discard())
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	if handle, found := map[string]admission.HandlerFunc{emptyWebhook: allow, textbookWebhook: editAndDiff}[name]; found {
		handler, err = admission.StandaloneWebhook(&admission.Webhook{Handler: handle}, admission.StandaloneOptions{MetricsPath: "/mutate"})
		if err != nil {
			return err
		}
	}
	return http.ListenAndServeTLS(address, filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key"), handler)
}

func allow(context.Context, admission.Request) admission.Response { return admission.Allowed("") }

func editAndDiff(_ context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	applyPolicy(&pod)
	edited, err := json.Marshal(&pod)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, edited)
}

func (b *bench) writeCertificate() (err error) {
	var key []byte
	if b.certificate, key, err = cert.GenerateSelfSignedCertKey("localhost", nil, nil); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(b.dir, "tls.crt"), b.certificate, 0o600),
		os.WriteFile(filepath.Join(b.dir, "tls.key"), key, 0o600),
	)
}

func trusting(bundle []byte, serverName string) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return &tls.Config{RootCAs: roots, ServerName: serverName}
}

// servers are the child processes of one section.
type servers struct {
	*bench
	running []*exec.Cmd
}

func (s *servers) stop() {
	for _, cmd := range s.running {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
	}
}

func (s *servers) baseline(ctx context.Context, name string) (endpoint, error) {
	self, selfErr := os.Executable()
	address, err := localcluster.FreeAddress()
	if err := errors.Join(selfErr, err); err != nil {
		return endpoint{}, err
	}
	e := endpoint{name: name, address: address, reads: name != bareHandler, mutates: name == textbookWebhook}
	return s.launch(ctx, e, self, baselineCommand, name, address, s.dir)
}

func (s *servers) undercoat(ctx context.Context, templates string) (endpoint, error) {
	path := filepath.Join(s.dir, fmt.Sprintf("templates-%d.yaml", len(s.running)))
	if err := os.WriteFile(path, []byte(templates), 0o600); err != nil {
		return endpoint{}, err
	}
	return s.serving(ctx, path)
}

func (s *servers) serving(ctx context.Context, path string) (endpoint, error) {
	address, addressErr := localcluster.FreeAddress()
	metrics, metricsErr := localcluster.FreeAddress()
	if err := errors.Join(addressErr, metricsErr); err != nil {
		return endpoint{}, err
	}
	return s.launch(ctx, endpoint{name: "Undercoat", address: address, reads: true, mutates: true}, s.binary,
		"serve", "--standalone", "--cert-dir", s.dir, "-t", path, "--listen", address, "--metrics-listen", metrics, "--health-listen", "0")
}

func (s *servers) launch(ctx context.Context, e endpoint, program string, args ...string) (endpoint, error) {
	log, err := os.CreateTemp(s.dir, "log-")
	if err != nil {
		return e, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, args...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return e, err
	}
	s.running = append(s.running, cmd)
	e.pid, e.tls = cmd.Process.Pid, trusting(s.certificate, "localhost")
	err = waitFor(ctx, func() error {
		c, err := e.dial(nil)
		if err == nil {
			c.close()
		}
		return err
	})
	if err != nil {
		printed, _ := os.ReadFile(log.Name()) // only to explain the failure
		return e, fmt.Errorf("starting %s: %w\n%.2000s", e.name, err, printed)
	}
	return e, nil
}
