package controller

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	registrationv1 "k8s.io/api/admissionregistration/v1"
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
	due, err := c.keeper.Sync(ctx)
	c.secretJob.enqueueAt(due)
	c.certificateJob.enqueue()
	return err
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
	key := client.ObjectKey{Name: c.names.Configuration}
	mutating, validating := &registrationv1.MutatingWebhookConfiguration{}, &registrationv1.ValidatingWebhookConfiguration{}
	if err := errors.Join(c.cached.Get(ctx, key, mutating), c.cached.Get(ctx, key, validating)); err != nil {
		return nil, err
	}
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
