package controller

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/registration"
)

// dropRejectedConditions finds, by dry runs, the policies whose conditions the API server rejects.
func (c *Cluster) dropRejectedConditions(ctx context.Context, want registration.Config) error {
	var suspects []*registration.Policy
	for i, policy := range want.Policies {
		if policy.Namespace == "" && len(policy.Match.Conditions) > 0 {
			suspects = append(suspects, &want.Policies[i])
		}
	}
	return c.bisect(ctx, want, suspects)
}

func (c *Cluster) bisect(ctx context.Context, trial registration.Config, suspects []*registration.Policy) error {
	if len(suspects) == 0 {
		return nil
	}
	trial.Policies = nil
	for _, policy := range suspects {
		trial.Policies = append(trial.Policies, *policy)
	}
	configuration := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: c.names.Configuration}}
	patch := client.MergeFrom(configuration.DeepCopy())
	configuration.Webhooks = trial.Mutating()
	if err := c.live.Patch(ctx, configuration, patch, client.DryRunAll); !apierrors.IsInvalid(err) {
		return err
	}
	if half := len(suspects) / 2; half > 0 {
		return errors.Join(c.bisect(ctx, trial, suspects[:half]), c.bisect(ctx, trial, suspects[half:]))
	}
	logr.FromContextOrDiscard(ctx).Info("The API server rejects a template's match conditions: registering only its selectors", "template", suspects[0].Name)
	suspects[0].Match.Conditions = nil
	return nil
}
