package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	// off is the address that switches a listener off.
	off = "0"
	// maxConnections bounds their buffers. An API server keeps a few dozen.
	maxConnections = 2048
	// requestTimeout is the longest that an API server waits for a webhook.
	requestTimeout = 30 * time.Second
	// idleTimeout is above the API server's 90 seconds, so that it never reuses a connection as we close it.
	idleTimeout = 2 * time.Minute
	// shutdownTimeout leaves a margin inside a Pod's default grace period.
	shutdownTimeout = 15 * time.Second
)

// listener is one of the server's ports.
type listener struct {
	name    string
	address string
	handler http.Handler
	tls     *tls.Config
}

// serve answers until ctx ends, and then finishes the requests in flight.
func (l listener) serve(ctx context.Context) error {
	if l.address == off {
		return nil
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", l.address)
	if err != nil {
		return fmt.Errorf("opening the %s port: %w", l.name, err)
	}
	socket = netutil.LimitListener(socket, maxConnections)
	if l.tls != nil {
		// With no protocol offered, clients speak HTTP/1.1, which has no rapid-reset attack.
		socket = tls.NewListener(socket, l.tls)
	}
	log := logr.FromContextOrDiscard(ctx).WithValues("port", l.name)
	log.Info("Listening", "address", socket.Addr().String())
	server := &http.Server{
		Handler:           l.handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(log), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(socket) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving the %s port: %w", l.name, err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return errors.Join(fmt.Errorf("closing the %s port: %w", l.name, err), server.Close())
	}
	return nil
}

func healthHandler(ready func(context.Context) error) http.Handler {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := ready(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
	return mux
}

func metricsHandler(own *prometheus.Registry) http.Handler {
	own.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, own}, promhttp.HandlerOpts{}))
	return mux
}
