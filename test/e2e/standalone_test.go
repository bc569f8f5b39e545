package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/util/cert"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const goodReview = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
  "uid": "1", "operation": "CREATE", "namespace": "default", "kind": {"version": "v1", "kind": "Pod"},
  "object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"annotations": {"undercoat.dev/template": "base"}},
             "spec": {"containers": [{"name": "app", "image": "app:1"}]}}}}`

// standalone is `undercoat serve --standalone` with the one template file base.yaml.
type standalone struct {
	binary, dir, address string
	client               *http.Client
}

// startStandalone runs it as the chart's Pod would, with 256 MiB of memory.
func startStandalone(t *testing.T) *standalone {
	t.Helper()
	binary, err := localcluster.Binary()
	check(t, err)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	s := &standalone{binary: binary, dir: t.TempDir(), client: &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, ExpectContinueTimeout: patience,
	}}}
	s.address, err = localcluster.FreeAddress()
	check(t, err)
	s.write(t, "tls.crt", string(certificate))
	s.write(t, "tls.key", string(key))
	s.write(t, "base.yaml", "spec: {nodeSelector: {pool: first}}")

	log, err := os.Create(filepath.Join(s.dir, "log"))
	check(t, err)
	// The limit stands for the chart's 256 MiB. It also counts each thread's whole stack, which a container's
	// limit does not, so the stacks are kept small.
	command := cluster.Command(t.Context(), "sh", "-c", `ulimit -s 1024 && ulimit -d 262144 && GOMEMLIMIT=200MiB exec "$@"`, "sh",
		binary, "serve", "--standalone", "--cert-dir", s.dir, "-t", s.dir,
		"--listen", s.address, "--metrics-listen", "0", "--health-listen", "0")
	command.Stderr = log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	check(t, command.Start())
	t.Cleanup(func() {
		if err := command.Wait(); !command.ProcessState.Success() {
			t.Errorf("%v: %s", err, s.log())
		}
		check(t, log.Close())
	})
	eventually(t, func() error { return s.patches("first") })
	return s
}

func (s *standalone) write(t *testing.T, name, content string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s *standalone) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

func (s *standalone) post(contentType, body string) (code int, answer string, err error) {
	request, err := http.NewRequest(http.MethodPost, "https://"+s.address+"/mutate", strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Expect", "100-continue") // so that an early refusal does not race the upload
	response, err := s.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// patches returns an error unless a good review is allowed with a patch that holds the word.
func (s *standalone) patches(word string) error {
	_, answer, err := s.post("application/json", goodReview)
	if err != nil {
		return err
	}
	var review admissionv1.AdmissionReview
	if json.Unmarshal([]byte(answer), &review) != nil || review.Response == nil || !review.Response.Allowed {
		return fmt.Errorf("not allowed: %s", answer)
	}
	return mentions(string(review.Response.Patch), word)
}

func TestBadReviewsGetAClearErrorAndTheServerLivesOn(t *testing.T) {
	s := startStandalone(t)
	without := func(field string) string { return strings.Replace(goodReview, `"`+field+`"`, `"other"`, 1) }
	for _, test := range []struct {
		name, body string
		code       int
		words      string
	}{
		{"an empty body", "", 400, "empty"},
		{"text that is not JSON", "hello", 400, "invalid JSON"},
		{"a body that is cut off", goodReview[:100], 400, "ends too soon"},
		{"JSON that is no review", "[]", 400, "kind AdmissionReview"},
		{"an old version", strings.Replace(goodReview, "io/v1", "io/v1beta1", 1), 400, "admission.k8s.io/v1"},
		{"no request", without("request"), 400, "no request"},
		{"no uid", without("uid"), 400, "request.uid"},
		{"no object", without("object"), 400, "request.object"},
		{"deep nesting", strings.Repeat("[", 2000) + strings.Repeat("]", 2000), 400, "1,000 levels"},
		{"an oversized body", goodReview + strings.Repeat(" ", 7<<20), 413, "7 MiB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			code, answer, err := s.post("application/json", test.body)
			check(t, err)
			if code != test.code || !strings.Contains(answer, test.words) {
				t.Errorf("got %d %q, want %d with %q", code, answer, test.code, test.words)
			}
			check(t, s.patches("first"))
		})
	}
	if code, _, err := s.post("text/plain", goodReview); code != http.StatusUnsupportedMediaType {
		t.Errorf("text/plain: got %d, %v", code, err)
	}
}

func TestABadFileIsReportedWithItsLineAndTheLastGoodOneStays(t *testing.T) {
	s := startStandalone(t)
	s.write(t, "base.yaml", "spec:\n  nodeSelector: {pool: lost}\n  hostname: a: b\n")
	eventually(t, func() error { return mentions(s.log(), "last good ones stay", "base.yaml:3") })
	check(t, s.patches("first"))

	s.write(t, "base.yaml", "spec: {nodeSelector: {pool: second}}")
	eventually(t, func() error { return s.patches("second") })
}
