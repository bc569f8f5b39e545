package controller

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// No watch announces an upgrade of the API server, so each replica asks this often.
	apiServerInterval = time.Minute
	// retryInterval is short, because a replica whose read has failed can answer differently from the others.
	retryInterval = 5 * time.Second
	// gateInterval is longer, because it takes a dry run for each gate.
	gateInterval = 10 * time.Minute
	// apiServerTimeout allows for a server that has just started, and builds its OpenAPI on the first request.
	apiServerTimeout = 15 * time.Second
)

// followAPIServer rebuilds the catalog when the API server's version, schemas or feature gates change.
func (c *Cluster) followAPIServer(ctx context.Context) error {
	ticker := time.NewTicker(retryInterval)
	defer ticker.Stop()
	asked, probed := time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			if now.Sub(asked) < apiServerInterval && !c.catalogs.retriesAPIServer.Load() {
				continue
			}
			asked = now
			c.catalogs.retriesAPIServer.Store(false)
			probeGates := now.Sub(probed) >= gateInterval
			if probeGates {
				probed = now
			}
			c.catalogs.readAPIServer(ctx, func(ctx context.Context) error { return c.catalogs.apiServer.Refresh(ctx, probeGates) })
			c.rebuildIfServerChanged()
		}
	}
}

// ReadSchemas makes sure that the next catalog has the API server's own schemas of these kinds, if
// they are built in and can be read.
func (c *Cluster) ReadSchemas(ctx context.Context, kinds ...schema.GroupKind) {
	c.catalogs.readSchemas(ctx, kinds)
	c.rebuildIfServerChanged()
}

func (c *Cluster) rebuildIfServerChanged() {
	if _, contents := c.catalogs.snapshot(); contents.APIServer != c.catalogs.server() {
		c.catalogJob.enqueue()
	}
}

// server returns what is known of the API server, or nil without a cluster.
func (c *Catalogs) server() *templates.APIServer {
	if c.apiServer == nil {
		return nil
	}
	return c.apiServer.Server()
}

func (c *Catalogs) readSchemas(ctx context.Context, kinds []schema.GroupKind) {
	c.readAPIServer(ctx, func(ctx context.Context) error { return c.apiServer.Include(ctx, kinds...) })
}

// readAPIServer only logs a failure: the built-in schemas serve until a later read succeeds.
func (c *Catalogs) readAPIServer(ctx context.Context, read func(context.Context) error) {
	if c.apiServer == nil {
		return
	}
	log, before := logr.FromContextOrDiscard(ctx), c.apiServer.Server()
	ctx, cancel := context.WithTimeout(ctx, apiServerTimeout)
	defer cancel()
	if err := read(ctx); err != nil {
		log.Error(err, "Cannot learn all that the API server keeps")
		// A right that is missing stays missing, so that is tried at the usual pace.
		c.retriesAPIServer.Store(!apierrors.IsForbidden(err))
	}
	if now := c.apiServer.Server(); now != before {
		log.Info("Read the API server", "version", now.Version, "ownSchemas", now.OpenAPI != nil, "disabledGates", now.DisabledGates)
	}
}
