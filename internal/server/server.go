// Package server wires the webhook's handlers to their ports and to their source of templates.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/undercoat-dev/undercoat/internal/controller"
	"github.com/undercoat-dev/undercoat/templates"
	"github.com/undercoat-dev/undercoat/webhook"
)

// Options configure a server.
type Options struct {
	// Listen, MetricsListen and HealthListen are addresses, or 0 for none.
	Listen, MetricsListen, HealthListen string

	// Drain is how long the server keeps answering after it is told to stop.
	Drain time.Duration

	Engine templates.Options
	// Paths hold templates, lowest layer first.
	Paths []string

	// Cluster is the API server to work with. Without one, templates come from Paths alone and
	// the certificate from CertDir.
	Cluster *rest.Config
	Names   controller.Names
	CertDir string
}

// backend supplies the templates and the certificate: a cluster, or files alone.
type backend interface {
	webhook.Catalogs
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Ready(context.Context) error
	Off(context.Context) bool
	Run(context.Context) error
}

// Run serves until ctx has ended and the drain is over. It logs to the logger in ctx.
func Run(ctx context.Context, options Options) error {
	catalogs, err := controller.NewCatalogs(options.Engine, options.Paths)
	if err != nil {
		return err
	}
	var source backend
	if options.Cluster != nil {
		source, err = controller.NewCluster(options.Cluster, options.Names, catalogs)
	} else {
		source, err = newStandalone(options.CertDir, catalogs)
	}
	if err != nil {
		return err
	}

	registry := prometheus.NewRegistry()
	registerGauges(registry, source)
	stopping := drain{ctx}
	ctx, cancel := stopping.outlive(options.Drain)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, port := range []listener{
		{
			name:    "webhook",
			address: options.Listen,
			handler: stopping.handOver(webhook.NewHandler(source, logr.FromContextOrDiscard(ctx), registry)),
			tls:     &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: source.GetCertificate},
		},
		{name: "metrics", address: options.MetricsListen, handler: metricsHandler(registry)},
		{name: "health", address: options.HealthListen, handler: healthHandler(stopping.ready(source.Ready))},
	} {
		group.Go(func() error { return port.serve(ctx) })
	}
	group.Go(func() error { return source.Run(ctx) })
	group.Go(func() error {
		catalogs.WatchFiles(ctx)
		return nil
	})
	go paceCollector(ctx)
	return group.Wait()
}

// standalone is the backend that needs no cluster.
type standalone struct {
	*controller.Catalogs
	*certwatcher.CertWatcher
}

func newStandalone(certDir string, catalogs *controller.Catalogs) (standalone, error) {
	certificate, err := certwatcher.New(filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key"))
	if err != nil {
		return standalone{}, fmt.Errorf("--cert-dir %s must hold tls.crt and tls.key: %w", certDir, err)
	}
	catalogs.UseFilesAlone()
	return standalone{catalogs, certificate}, nil
}

func (s standalone) Run(ctx context.Context) error { return s.Start(ctx) }

func (standalone) Ready(context.Context) error { return nil }

func (standalone) Off(context.Context) bool { return false }

func (standalone) CRD(context.Context, schema.GroupKind) *templates.CRD { return nil }

func (standalone) Find(context.Context, *templates.Catalog, string, string) bool { return false }

func (s standalone) Latest(context.Context) (*templates.Catalog, error) { return s.Current(), nil }

// Namespace leaves the answer to the Namespaces in the files.
func (standalone) Namespace(context.Context, string) (*metav1.ObjectMeta, error) { return nil, nil }
