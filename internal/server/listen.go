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
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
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

// port is one of the server's ports.
type port struct {
	name    string
	address string
	handler http.Handler
	tls     *tls.Config
}

// open binds the port and returns its server, for the manager to run. The manager's ready-made
// webhook, metrics and health servers have no limit on connections and no read or write timeout.
func (p port) open(ctx context.Context) (*manager.Server, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", p.address)
	if err != nil {
		return nil, fmt.Errorf("opening the %s port: %w", p.name, err)
	}
	socket = netutil.LimitListener(socket, maxConnections)
	if p.tls != nil {
		// With no protocol offered, clients speak HTTP/1.1, which has no rapid-reset attack.
		socket = tls.NewListener(socket, p.tls)
	}
	log := logr.FromContextOrDiscard(ctx).WithValues("port", p.name)
	log.Info("Listening", "address", socket.Addr().String())
	return &manager.Server{
		Name:            p.name,
		Listener:        socket,
		ShutdownTimeout: new(shutdownTimeout),
		Server: &http.Server{
			Handler:           p.handler,
			ReadHeaderTimeout: 10 * time.Second,
			ReadTimeout:       requestTimeout,
			WriteTimeout:      requestTimeout,
			IdleTimeout:       idleTimeout,
			MaxHeaderBytes:    64 << 10,
			ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(log), slog.LevelWarn),
		},
	}, nil
}

// closePort frees a port after the manager has stopped, or has never started. It returns an error if
// requests were still in flight, which the manager only logs.
func closePort(server *manager.Server) error {
	_ = server.Listener.Close() // A server that ran has closed it already.
	now, cancel := context.WithTimeout(context.Background(), 0)
	defer cancel()
	if err := server.Server.Shutdown(now); errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(fmt.Errorf("closing the %s port: %w", server.Name, err), server.Server.Close())
	}
	return nil
}

func healthHandler(ready healthz.Checker) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		healthz.CheckHandler{Checker: healthz.Ping}.ServeHTTP(w, r)
		// The library writes a bare "ok", and scripts may compare the whole line.
		_, _ = io.WriteString(w, "\n")
	})
	// The library answers a failed check with 500 and withholds the reason. /readyz gives 503 and says why.
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := ready(r); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

// metricsHandler serves our own metrics and controller-runtime's, which include those of Go and the process.
func metricsHandler(own *prometheus.Registry) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, own}, promhttp.HandlerOpts{}))
	return mux
}
