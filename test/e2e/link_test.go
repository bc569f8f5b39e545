package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// link is one replica's way to the API server, with the chart's rights. A test can hold back some of
// its requests or watches, or cut it.
type link struct {
	t       *testing.T
	address string
	proxy   *httputil.ReverseProxy
	// cut ends every connection and refuses new ones.
	cut func()

	mutex  sync.Mutex
	holds  []*hold
	writes []write
}

// hold keeps back the requests with a method whose path has some text. For the method WATCH, it keeps back the events.
type hold struct {
	method, path string
	released     chan struct{}
	release      func()
	// reached is closed once something waits.
	reached   chan struct{}
	onReached func()
}

// write is a request that the API server has answered, other than a read.
type write struct {
	path, body string
	code       int
}

func newLink(t *testing.T) *link {
	t.Helper()
	config := cluster.ConfigAs("system:serviceaccount:" + localcluster.Namespace + ":" + localcluster.Release)
	transport, err := rest.TransportFor(config)
	check(t, err)
	target, err := url.Parse(config.Host)
	check(t, err)
	l := &link{t: t, address: freeAddress(t), proxy: httputil.NewSingleHostReverseProxy(target)}
	l.proxy.Transport, l.proxy.FlushInterval, l.proxy.ErrorLog = linkTransport{link: l, next: transport}, -1, log.New(io.Discard, "", 0)
	l.connect()
	t.Cleanup(func() { l.cut() })
	return l
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := localcluster.FreeAddress()
	check(t, err)
	return address
}

func (l *link) connect() {
	listener, err := net.Listen("tcp", l.address)
	check(l.t, err)
	server := &http.Server{Handler: l.proxy, ReadHeaderTimeout: patience}
	l.cut = func() { _, _ = listener.Close(), server.Close() }
	go func() { _ = server.Serve(listener) }()
}

// start runs a replica that uses the link, until the test ends.
func (l *link) start(options localcluster.WebhookOptions) *localcluster.Webhook {
	l.t.Helper()
	kubeconfig := filepath.Join(l.t.TempDir(), "kubeconfig")
	check(l.t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": "http://%s"}}]}`, l.address), 0o600))
	options.Args = append(options.Args, "--kubeconfig="+kubeconfig)
	return startFurtherReplica(l.t, options)
}

// startFurtherReplica runs a replica until the test ends.
func startFurtherReplica(t *testing.T, options localcluster.WebhookOptions) *localcluster.Webhook {
	t.Helper()
	further, err := cluster.StartWebhook(t.Context(), options)
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("The log of the replica at %s:\n%s", further.Address, further.Logs())
		}
		check(t, further.Stop())
	})
	return further
}

func (l *link) hold(method, path string) *hold {
	h := &hold{method: method, path: path, released: make(chan struct{}), reached: make(chan struct{})}
	h.release, h.onReached = sync.OnceFunc(func() { close(h.released) }), sync.OnceFunc(func() { close(h.reached) })
	l.t.Cleanup(h.release)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.holds = append(l.holds, h)
	return h
}

func (h *hold) awaitReached(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	select {
	case <-h.reached:
	case <-ctx.Done():
		t.Fatalf("no %s of %s came", h.method, h.path)
	}
}

func (l *link) pass(method, path string) {
	l.mutex.Lock()
	holds := l.holds
	l.mutex.Unlock()
	for _, h := range holds {
		if h.method == method && strings.Contains(path, h.path) {
			h.onReached()
			<-h.released
		}
	}
}

// writesTo returns the writes so far whose path has the text, in order.
func (l *link) writesTo(path string) []write {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(l.writes), func(w write) bool { return !strings.Contains(w.path, path) })
}

type linkTransport struct {
	link *link
	next http.RoundTripper
}

func (t linkTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	path := request.URL.Path
	if request.Method == http.MethodGet {
		t.link.pass(request.Method, path)
		response, err := t.next.RoundTrip(request)
		if err == nil && request.URL.Query().Get("watch") == "true" {
			response.Body = heldBody{ReadCloser: response.Body, pass: func() { t.link.pass("WATCH", path) }}
		}
		return response, err
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	t.link.pass(request.Method, path)
	// A write that is on its way arrives, also if its sender has given up.
	request = request.Clone(context.WithoutCancel(request.Context()))
	request.Body = io.NopCloser(bytes.NewReader(body))
	response, err := t.next.RoundTrip(request)
	if err == nil {
		t.link.mutex.Lock()
		defer t.link.mutex.Unlock()
		t.link.writes = append(t.link.writes, write{path: path, body: string(body), code: response.StatusCode})
	}
	return response, err
}

type heldBody struct {
	io.ReadCloser
	pass func()
}

func (b heldBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.pass()
	return n, err
}
