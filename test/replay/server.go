package replay

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	// patience is how long a server may take to start or to answer on a busy machine.
	patience = time.Minute
	// connections is how many a server's client keeps open, so that load causes no handshakes.
	connections = 16
)

// keyPair is the certificate of every server of this process, as PEM.
type keyPair struct{ certificate, key []byte }

var loopbackKeyPair = sync.OnceValues(func() (keyPair, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	return keyPair{certificate, key}, err
})

// Server is a binary that runs serve --standalone on loopback.
type Server struct {
	address, dir string
	client       *http.Client
	process      *os.Process
	exited       chan struct{}
}

// ExitError says that a binary ended before it served, as it does when a template is invalid.
type ExitError struct{ Output string }

func (e *ExitError) Error() string { return "serve ended at its start: " + e.Output }

// Serve starts a binary with the scenario's templates, and returns once it listens.
func Serve(ctx context.Context, binary string, scenario Scenario) (*Server, error) {
	binary, pathErr := filepath.Abs(binary)
	pair, pairErr := loopbackKeyPair()
	address, addressErr := localcluster.FreeAddress()
	if err := errors.Join(pathErr, pairErr, addressErr); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "undercoat-replay-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, "serve", "--standalone", "--cert-dir", ".",
		"--listen", address, "--metrics-listen", "0", "--health-listen", "0",
		"--cluster-name", ClusterName, "--cluster-label", ClusterLabelKey+"="+ClusterLabelValue)
	var output bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &output
	files := map[string][]byte{"tls.crt": pair.certificate, "tls.key": pair.key}
	for i, layer := range scenario.Layers {
		files[layerFile(i)] = []byte(layer)
		cmd.Args = append(cmd.Args, "-t", layerFile(i))
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pair.certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: connections}
	s := &Server{
		address: address, dir: dir, process: cmd.Process, exited: make(chan struct{}),
		client: &http.Client{Transport: transport, Timeout: patience},
	}
	go func() {
		_ = cmd.Wait() // the output says more than the exit code
		close(s.exited)
	}()
	if err := s.awaitListener(ctx, &output); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) awaitListener(ctx context.Context, output *bytes.Buffer) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if connection, err := net.Dial("tcp", s.address); err == nil {
			return connection.Close()
		}
		select {
		case <-s.exited:
			return &ExitError{Output: output.String()}
		case <-ctx.Done():
			return fmt.Errorf("waiting for serve to listen: %w", ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// PID returns the id of the server's process.
func (s *Server) PID() int { return s.process.Pid }

// Send makes one call. It is safe for concurrent use.
func (s *Server) Send(ctx context.Context, call Call) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+s.address+call.Path, strings.NewReader(call.Review))
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	body, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Body: body}, errors.Join(err, response.Body.Close())
}

// Stop ends the process and deletes its files.
func (s *Server) Stop() {
	s.client.CloseIdleConnections()
	_ = s.process.Kill() // it may have ended already
	<-s.exited
	_ = os.RemoveAll(s.dir) // a leftover temporary folder harms no result
}
