// Package server wires the webhook's handlers to their ports and to their source of templates.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/undercoat-dev/undercoat/internal/apiserver"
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
	// ReadOwners lets a replica in a cluster read the workloads that make Pods.
	ReadOwners bool
}

// backend supplies the templates and the certificate: a cluster, or files alone.
type backend interface {
	webhook.Catalogs
	webhook.History
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Ready(context.Context) error
	Off(context.Context) bool
	Rejected() (chart, paths bool)
	progress
}

// Run serves until ctx has ended and the drain is over. It logs to the logger in ctx.
func Run(ctx context.Context, options Options) (err error) {
	log := logr.FromContextOrDiscard(ctx)
	if options.Cluster != nil {
		options.Cluster = withReach(options.Cluster, log)
	}
	mgr, source, err := newManager(ctx, options)
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registerGauges(registry, source)
	stopping := drain{signalled: ctx}
	ctx, cancel := stopping.outlive(options.Drain)
	defer cancel()

	var servers []*manager.Server
	defer func() {
		for _, server := range servers {
			err = errors.Join(err, closePort(server))
		}
	}()
	for _, p := range []port{
		{
			name:    "webhook",
			address: options.Listen,
			handler: stopping.handOver(catchUpFirst(webhook.NewHandler(source, log, registry), source, log, registry)),
			// The API server can use no part of an answer early, so small first records would only add writes.
			tls: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: source.GetCertificate, DynamicRecordSizingDisabled: true},
		},
		{name: "metrics", address: options.MetricsListen, handler: metricsHandler(registry)},
		{name: "health", address: options.HealthListen, handler: healthHandler(stopping.ready(source.Ready))},
	} {
		if p.address == off {
			continue
		}
		server, err := p.open(ctx)
		if err != nil {
			return err
		}
		servers = append(servers, server)
		if err := mgr.Add(server); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

// newManager returns a manager that runs everything but the ports, and the backend that it keeps current.
func newManager(ctx context.Context, options Options) (manager.Manager, backend, error) {
	var apiServer *apiserver.Reader
	if options.Cluster != nil {
		var err error
		if apiServer, err = apiserver.NewReader(options.Cluster, options.Names.Namespace); err != nil {
			return nil, nil, err
		}
	}
	catalogs, err := controller.NewCatalogs(ctx, options.Engine, options.Paths, apiServer)
	if err != nil {
		return nil, nil, err
	}
	settings, err := controller.ManagerOptions(options.Names)
	if err != nil {
		return nil, nil, err
	}
	settings.Logger = logr.FromContextOrDiscard(ctx)
	// The manager ends each runnable's context itself, in its own order.
	settings.BaseContext = func() context.Context { return context.WithoutCancel(ctx) }
	settings.Metrics.BindAddress = off
	mgr, err := manager.New(cmp.Or(options.Cluster, noCluster()), settings)
	if err != nil {
		return nil, nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	var source backend
	if options.Cluster != nil {
		source, err = newCluster(mgr, options, catalogs)
	} else {
		source, err = newStandalone(mgr, options.CertDir, catalogs)
	}
	if err != nil {
		return nil, nil, err
	}
	return mgr, source, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		catalogs.WatchFiles(ctx)
		return nil
	}))
}

func newCluster(mgr manager.Manager, options Options, catalogs *controller.Catalogs) (*controller.Cluster, error) {
	cluster, err := controller.NewCluster(mgr, options.Names, catalogs)
	if err == nil && options.ReadOwners {
		err = cluster.ReadOwners()
	}
	return cluster, err
}
