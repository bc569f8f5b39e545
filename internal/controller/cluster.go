// Package controller keeps the catalog, the certificates, the templates' status and the webhooks'
// registration current. Each job is one loop that reads the whole state and corrects it.
package controller

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/certs"
)

// Names are Undercoat's own objects in the cluster.
type Names struct {
	Namespace   string
	Service     string
	ServicePort int32
	CASecret    string
	// CertSecret, if set, holds a certificate that another issues, and takes CASecret's place.
	CertSecret string
	// CALifetime and CertLifetime are those of the certificates that Undercoat makes.
	CALifetime, CertLifetime time.Duration
	Lease                    string
	// Configuration names both the mutating and the validating webhook configuration.
	Configuration string
	// Timeout is how long the API server waits for the webhook.
	Timeout time.Duration
}

// Cluster is one replica's side of a cluster. Every replica keeps a catalog and a certificate.
// The one that holds the lease also writes status and registration.
type Cluster struct {
	*Catalogs
	config *rest.Config
	names  Names
	live   client.Client
	cached cache.Cache
	keeper *certs.Keeper

	early *earlyReads
	// Each kind of read has its own budget, so that a tenant's misspelt names starve no other.
	liveReads, namespaceReads, reviewReads *rate.Limiter

	building sync.Mutex // guards the next two, and keeps catalogs in order
	crds     crdReader
	targets  []schema.GroupKind

	certify, rotate, rebuild, publish trigger
	wasReady                          atomic.Bool
}

// NewCluster returns a Cluster that adds the cluster's templates to the catalogs once it runs.
func NewCluster(config *rest.Config, names Names, catalogs *Catalogs) (*Cluster, error) {
	live, cached, err := connect(config, names)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Cluster{
		Catalogs:       catalogs,
		config:         config,
		names:          names,
		live:           live,
		cached:         cached,
		keeper:         certs.NewKeeper(live, names.certificates()),
		crds:           crdReader{cached: cached, live: live},
		early:          newEarlyReads(),
		liveReads:      rate.NewLimiter(liveReadsPerSecond, liveReadBurst),
		namespaceReads: rate.NewLimiter(liveReadsPerSecond, liveReadBurst),
		reviewReads:    rate.NewLimiter(liveReadsPerSecond, liveReadBurst),
		certify:        newTrigger(),
		rotate:         newTrigger(),
		rebuild:        catalogs.reloaded,
		publish:        catalogs.swapped,
	}, nil
}

// Run does the replica's jobs until ctx ends.
func (c *Cluster) Run(ctx context.Context) error {
	if err := errors.Join(
		watch(ctx, c.cached, &corev1.Secret{}, c.certify),
		watch(ctx, c.cached, &registrationv1.MutatingWebhookConfiguration{}, c.publish, c.rotate),
		watch(ctx, c.cached, &registrationv1.ValidatingWebhookConfiguration{}, c.publish, c.rotate),
		watch(ctx, c.cached, crdMetadata(), c.rebuild),
		watch(ctx, c.cached, &corev1.ConfigMap{}, c.rebuild),
		watch(ctx, c.cached, namespaceMetadata()),
		handle(ctx, c.cached, &v1alpha1.ClusterBaseTemplate{}, c.templateEvents()),
		handle(ctx, c.cached, &v1alpha1.BaseTemplate{}, c.templateEvents()),
	); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	start := func(t trigger, job string, pass func(context.Context) error) {
		group.Go(func() error {
			if c.cached.WaitForCacheSync(ctx) {
				t.loop(ctx, job, pass)
			}
			return nil
		})
	}
	group.Go(func() error { return c.cached.Start(ctx) })
	start(c.certify, "certificate Secret", c.certify.timed(c.syncSecret))
	start(c.rotate, "serving certificate", c.rotate.timed(c.rotateCertificate))
	start(c.rebuild, "catalog", c.rebuildCatalog)
	group.Go(func() error {
		// A replica that cannot read the cluster must not take the lease from one that can.
		if !c.cached.WaitForCacheSync(ctx) {
			return nil
		}
		lease := client.ObjectKey{Namespace: c.names.Namespace, Name: c.names.Lease}
		return whileLeading(ctx, c.config, lease, func(ctx context.Context) {
			c.publish.loop(ctx, "registration and status", c.publishCatalog)
		})
	})
	return group.Wait()
}

// GetCertificate returns the replica's serving certificate.
func (c *Cluster) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.keeper.GetCertificate(hello)
}

// Ready returns an error until the catalog is loaded and the API server trusts the certificate.
// It stays nil from then on: damage to what the replicas share would take them all out at once.
func (c *Cluster) Ready(ctx context.Context) error {
	if c.wasReady.Load() {
		return nil
	}
	if c.Current() == nil {
		return errors.New("the cluster's templates have not been read yet")
	}
	if err := c.checkTrust(ctx); err != nil {
		return err
	}
	c.wasReady.Store(true)
	return nil
}
