package controller

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/undercoat-dev/undercoat/certs"
)

var certificateExpiry = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "undercoat_certificate_expiry_timestamp_seconds",
	Help: "When the serving certificate, and the CA behind it, expire.",
}, []string{"certificate"})

func (n Names) certificates() certs.Options {
	return certs.Options{
		Secret:       client.ObjectKey{Namespace: n.Namespace, Name: cmp.Or(n.CertSecret, n.CASecret)},
		Provided:     n.CertSecret != "",
		DNSName:      n.Service + "." + n.Namespace + ".svc",
		CALifetime:   n.CALifetime,
		CertLifetime: n.CertLifetime,
	}
}

func (c *Cluster) syncSecret(ctx context.Context) error {
	c.syncing.Lock()
	defer c.syncing.Unlock()
	due, err := c.keeper.Sync(ctx)
	c.secretJob.enqueueAt(due)
	c.certificateJob.enqueue()
	return err
}

// bundleToRegister returns the CAs to publish. A new leader may not have heard of a CA that the last one
// published, so it reads the Secret first. While it cannot, it keeps the CAs that are registered.
func (c *Cluster) bundleToRegister(ctx context.Context, term *term) []byte {
	if !term.hasSecret {
		// The Secret's own job logs a failure.
		term.hasSecret = c.syncSecret(ctx) == nil && c.rotateCertificate(ctx) == nil
	}
	if !term.hasSecret {
		c.registrationJob.enqueueAt(time.Now().Add(retryInterval))
		if stored, err := c.readConfigurations(ctx, c.live); err == nil && len(stored.validating.Webhooks) > 0 {
			return stored.validating.Webhooks[0].ClientConfig.CABundle
		}
	}
	return c.keeper.Bundle()
}

// rotateCertificate reads only the cache, so certificates are renewed while the API server is away.
func (c *Cluster) rotateCertificate(ctx context.Context) error {
	registered, _ := c.registeredBundles(ctx) // An incomplete registration publishes nothing.
	before := c.keeper.Bundle()
	due, err := c.keeper.Rotate(registered)
	if !bytes.Equal(before, c.keeper.Bundle()) {
		c.registrationJob.enqueue()
	}
	if serving, ca := c.keeper.Expiry(); !serving.IsZero() {
		certificateExpiry.WithLabelValues("serving").Set(float64(serving.Unix()))
		certificateExpiry.WithLabelValues("ca").Set(float64(ca.Unix()))
	}
	c.certificateJob.enqueueAt(due)
	return err
}

// registeredBundles returns the caBundle of every webhook, or an error unless both configurations are filled in.
func (c *Cluster) registeredBundles(ctx context.Context) (bundles [][]byte, err error) {
	cached, err := c.readConfigurations(ctx, c.cached, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, err
	}
	mutating, validating := cached.mutating, cached.validating
	if len(validating.Webhooks) == 0 || len(mutating.Webhooks) == 0 && !isOff(mutating) {
		return nil, errors.New("the leader has not registered the webhooks yet")
	}
	for _, hook := range mutating.Webhooks {
		bundles = append(bundles, hook.ClientConfig.CABundle)
	}
	for _, hook := range validating.Webhooks {
		bundles = append(bundles, hook.ClientConfig.CABundle)
	}
	return bundles, nil
}

// checkTrust returns an error unless both configurations hold webhooks that trust this replica.
func (c *Cluster) checkTrust(ctx context.Context) error {
	if c.keeper.Bundle() == nil {
		return errors.New("the Secret " + c.names.certificates().Secret.String() + " has given no usable certificate yet")
	}
	bundles, err := c.registeredBundles(ctx)
	if err != nil {
		return err
	}
	for _, bundle := range bundles {
		if !c.keeper.TrustedBy(bundle) {
			return errors.New("the webhooks' caBundle does not trust this replica's certificate yet")
		}
	}
	return nil
}
