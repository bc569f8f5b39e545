package controller

import (
	"context"
	"errors"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// checkTrust returns an error unless both configurations hold webhooks that trust this replica.
func (c *Cluster) checkTrust(ctx context.Context) error {
	key := client.ObjectKey{Name: c.names.Configuration}
	mutating, validating := &registrationv1.MutatingWebhookConfiguration{}, &registrationv1.ValidatingWebhookConfiguration{}
	if err := errors.Join(c.cached.Get(ctx, key, mutating), c.cached.Get(ctx, key, validating)); err != nil {
		return err
	}
	if isOff(mutating) && len(validating.Webhooks) > 0 {
		mutating.Webhooks = []registrationv1.MutatingWebhook{{ClientConfig: validating.Webhooks[0].ClientConfig}}
	}
	if len(mutating.Webhooks) == 0 || len(validating.Webhooks) == 0 {
		return errors.New("the leader has not registered the webhooks yet")
	}
	if !c.keeper.TrustedBy(mutating.Webhooks[0].ClientConfig.CABundle) || !c.keeper.TrustedBy(validating.Webhooks[0].ClientConfig.CABundle) {
		return errors.New("the webhooks' caBundle does not trust this replica's certificate yet")
	}
	return nil
}
