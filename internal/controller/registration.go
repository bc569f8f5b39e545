package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
	"github.com/undercoat-dev/undercoat/webhook"
)

// register fills in the two webhook configurations. It never creates them: they belong to the
// chart, so that uninstalling it takes Undercoat out of the API server's path for good.
func (c *Cluster) register(ctx context.Context, want webhook.Registration) error {
	mutating, validating := &registrationv1.MutatingWebhookConfiguration{}, &registrationv1.ValidatingWebhookConfiguration{}
	return errors.Join(
		setWebhooks(ctx, c, mutating, &mutating.Webhooks, want.Mutating()),
		setWebhooks(ctx, c, validating, &validating.Webhooks, want.Validating()),
	)
}

// registeredTargets are the existing kinds that cluster templates target, with those templates' names.
// A BaseTemplate has no say in the registration, and no template may put the webhook in front of templates.
func registeredTargets(infos []templates.Info) map[schema.GroupKind][]string {
	names := map[schema.GroupKind][]string{}
	for _, info := range infos {
		if info.Namespace == "" && info.Resource != "" && info.Target.Group != v1alpha1.GroupVersion.Group {
			names[info.Target] = append(names[info.Target], info.Name)
		}
	}
	return names
}

// setWebhooks reads the configuration, of which webhooks is a field, and writes it if that differs.
func setWebhooks[W any](ctx context.Context, c *Cluster, configuration client.Object, webhooks *[]W, want []W) error {
	if err := c.cached.Get(ctx, client.ObjectKey{Name: c.names.Configuration}, configuration); err != nil {
		return fmt.Errorf("reading the webhook configuration, which the chart creates: %w", err)
	}
	if equality.Semantic.DeepEqual(*webhooks, want) {
		return nil
	}
	patch := client.MergeFrom(configuration.DeepCopyObject().(client.Object))
	*webhooks = want
	if err := c.live.Patch(ctx, configuration, patch); err != nil {
		return fmt.Errorf("registering the webhooks: %w", err)
	}
	logr.FromContextOrDiscard(ctx).Info("Registered the webhooks", "configuration", fmt.Sprintf("%T", configuration))
	return nil
}

// checkTrust returns an error unless both configurations hold webhooks that trust this replica.
func (c *Cluster) checkTrust(ctx context.Context) error {
	key := client.ObjectKey{Name: c.names.Configuration}
	mutating, validating := &registrationv1.MutatingWebhookConfiguration{}, &registrationv1.ValidatingWebhookConfiguration{}
	if err := errors.Join(c.cached.Get(ctx, key, mutating), c.cached.Get(ctx, key, validating)); err != nil {
		return err
	}
	if len(mutating.Webhooks) == 0 || len(validating.Webhooks) == 0 {
		return errors.New("the leader has not registered the webhooks yet")
	}
	if !c.keeper.TrustedBy(mutating.Webhooks[0].ClientConfig.CABundle) || !c.keeper.TrustedBy(validating.Webhooks[0].ClientConfig.CABundle) {
		return errors.New("the webhooks' caBundle does not trust this replica's certificate yet")
	}
	return nil
}

// publishCatalog writes status last, so that Ready also means that the template is registered.
func (c *Cluster) publishCatalog(ctx context.Context) error {
	catalog, bundle := c.Current(), c.keeper.Bundle()
	if catalog == nil || bundle == nil {
		return nil // whichever is missing pulls the trigger when it comes
	}
	infos := catalog.Templates()
	targets := registeredTargets(infos)
	if err := c.register(ctx, webhook.Registration{
		Namespace:   c.names.Namespace,
		Service:     c.names.Service,
		Port:        c.names.ServicePort,
		CABundle:    bundle,
		Annotations: catalog.AnnotationKeys(),
		Kinds:       slices.AppendSeq(catalog.SandboxKinds(), maps.Keys(targets)),
		Templates:   targets,
	}); err != nil {
		return err
	}
	return c.writeStatuses(ctx, infos)
}
