package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

// Each rewrite makes the API server compile every match condition again, while objects of all namespaces
// wait. So past a burst, the changes of all tenants are gathered into one rewrite an interval.
const (
	tenantRewriteInterval = time.Second
	tenantRewriteBurst    = 10
)

// configurations are the two webhook configurations.
type configurations struct {
	mutating   *registrationv1.MutatingWebhookConfiguration
	validating *registrationv1.ValidatingWebhookConfiguration
}

// confirmation is what a run found or left in the cluster. While all of it holds, the next has nothing to write.
type confirmation struct {
	webhooks                           *webhooks
	record                             record
	mutatingVersion, validatingVersion string
}

// register writes the webhook configurations for the current catalog, and then hands that catalog to
// the status job. Ready therefore also means that the template is registered. It never waits for that job.
func (c *Cluster) register(ctx context.Context, term *term) error {
	if c.Current() == nil || c.keeper.Bundle() == nil {
		return nil // Whichever is missing enqueues this job when it comes.
	}
	if err := errors.Join(c.switchOff(ctx), c.takeOver(ctx, term)); err != nil {
		return err
	}
	bundle := c.bundleToRegister(ctx, term)
	// The position is read first, so that the catalog includes it.
	position := c.built.get()
	next := &registeredCatalog{catalog: c.Current(), position: position}
	var earlier *templates.Catalog
	if last := term.registered.Load(); last != nil {
		earlier = last.catalog
	}
	changed := next.catalog.ChangedSince(earlier)
	term.plan.follow(next.catalog, c.names, bundle)
	if term.plan.webhooks == nil && !slices.Contains(changed, "") && !c.tenantRewrites.Allow() {
		c.registrationJob.enqueueAt(time.Now().Add(tenantRewriteInterval / 4))
		return nil
	}
	if !c.isConfirmed(ctx, term) {
		err := c.writeRegistration(ctx, term, position, bundle)
		if apierrors.IsConflict(err) || errors.Is(err, errCaughtUp) {
			c.registrationJob.enqueue()
			return nil
		}
		if err != nil {
			return err
		}
	}
	term.registered.Store(next)
	c.statuses.enqueueRoutine(changed...)
	return nil
}

// isConfirmed reports, with no request, whether the registration is known to be as planned.
func (c *Cluster) isConfirmed(ctx context.Context, term *term) bool {
	last := term.confirmed
	if last.webhooks == nil || last.webhooks != term.plan.webhooks {
		return false
	}
	if until := last.record.PlainUntil; !until.IsZero() && !time.Now().Before(until) {
		return false
	}
	policies, _ := c.hashPolicies(ctx, &term.plan)
	cached, err := c.readConfigurations(ctx, c.cached, client.UnsafeDisableDeepCopy)
	return err == nil && policies == last.record.Policies &&
		cached.mutating.ResourceVersion == last.mutatingVersion && cached.validating.ResourceVersion == last.validatingVersion
}

// writeRegistration stores the plan, whose catalog includes the position.
func (c *Cluster) writeRegistration(ctx context.Context, term *term, position registration.Position, bundle []byte) error {
	term.confirmed = confirmation{}
	// The cache may not show the last write yet, and would then pass an old registration for the stored one.
	stored, err := c.readConfigurations(ctx, c.live)
	if err != nil {
		return err
	}
	record, err := c.recordToContinue(ctx, recordOf(stored.mutating), position)
	if err != nil {
		return err
	}
	p, pastKinds := &term.plan, stored.mutating.Annotations[pastKindsAnnotation]
	if p.webhooks == nil || p.webhooks.pastKinds != pastKinds {
		p.webhooks = planWebhooks(p.config(bundle, pastKinds))
	}
	write := func() error { return c.writeConfigurations(ctx, term, stored, record) }
	if err := write(); !apierrors.IsInvalid(err) {
		return err
	}
	// An older API server lacks some of our CEL libraries. The engine still tests the conditions.
	want := p.config(bundle, pastKinds)
	if err := c.dropRejectedConditions(ctx, want); err != nil {
		return err
	}
	p.webhooks = planWebhooks(want)
	if err := write(); !apierrors.IsInvalid(err) {
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("The API server rejects the match conditions in combination: registering none of them")
	for i := range want.Policies {
		want.Policies[i].Match.Conditions = nil
	}
	p.webhooks = planWebhooks(want)
	if err = write(); err != nil {
		p.webhooks = nil // The conditions may not have been the cause.
	}
	return err
}

// writeConfigurations brings the stored configurations to the planned webhooks, through the fence.
func (c *Cluster) writeConfigurations(ctx context.Context, term *term, stored configurations, record record) error {
	planned := term.plan.webhooks
	want := stored.filledWith(planned)
	policies, position := c.hashPolicies(ctx, &term.plan)
	if policies != record.Policies {
		record.Policies, record.Required = policies, record.Required.Join(position)
		record.Registered = record.Registered.Join(position)
	}
	record.PlainUntil = c.plainUntil(ctx, stored, record.PlainUntil)
	if record.isChecked(stored.mutating) {
		registration.Require(want.mutating.Webhooks, record.Required)
	}
	if !equality.Semantic.DeepEqual(stored.mutating.Webhooks, want.mutating.Webhooks) {
		record.Registered = record.Registered.Join(position)
	}
	metav1.SetMetaDataAnnotation(&want.mutating.ObjectMeta, recordAnnotation, record.String())
	metav1.SetMetaDataAnnotation(&want.mutating.ObjectMeta, pastKindsAnnotation, planned.pastKinds)
	metav1.SetMetaDataAnnotation(&want.mutating.ObjectMeta, leaderAnnotation, *term.claim.Load())
	metav1.SetMetaDataAnnotation(&want.validating.ObjectMeta, leaderAnnotation, *term.claim.Load())

	// The mutating configuration goes first: it holds the record, and a policy waits for it.
	mutatingErr := c.writeConfiguration(ctx, term, stored.mutating, want.mutating)
	if mutatingErr == nil && planned.isWidened && want.mutating.ResourceVersion != stored.mutating.ResourceVersion {
		logr.FromContextOrDiscard(ctx).Info("Too many different matches to register exactly: an outage can refuse objects that none selects")
	}
	if apierrors.IsInvalid(mutatingErr) || apierrors.IsConflict(mutatingErr) {
		return mutatingErr
	}
	if err := errors.Join(mutatingErr, c.writeConfiguration(ctx, term, stored.validating, want.validating)); err != nil {
		return err
	}
	term.confirmed = confirmation{
		webhooks: planned, record: record,
		mutatingVersion: want.mutating.ResourceVersion, validatingVersion: want.validating.ResourceVersion,
	}
	c.registrationJob.enqueueAt(record.PlainUntil)
	return nil
}

func (c *Cluster) writeConfiguration(ctx context.Context, term *term, stored, want client.Object) error {
	if equality.Semantic.DeepEqual(stored, want) {
		return nil
	}
	if err := c.fence(ctx, term); err != nil {
		return err
	}
	if err := c.live.Patch(ctx, want, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("registering the webhooks: %w", err)
	}
	logr.FromContextOrDiscard(ctx).Info("Registered the webhooks", "configuration", fmt.Sprintf("%T", want))
	return nil
}

// readConfigurations never creates one. They belong to the chart, so that uninstalling it
// takes Undercoat out of the API server's path for good.
func (c *Cluster) readConfigurations(ctx context.Context, from client.Reader, options ...client.GetOption) (configurations, error) {
	key := client.ObjectKey{Name: c.names.Configuration}
	read := configurations{mutating: &registrationv1.MutatingWebhookConfiguration{}, validating: &registrationv1.ValidatingWebhookConfiguration{}}
	if err := errors.Join(from.Get(ctx, key, read.mutating, options...), from.Get(ctx, key, read.validating, options...)); err != nil {
		return read, fmt.Errorf("reading the webhook configuration, which the chart creates: %w", err)
	}
	return read, nil
}

// switchOff empties the mutating configuration if the off switch is set. That depends on no catalog,
// so it needs no fence, and works while the leader is behind.
func (c *Cluster) switchOff(ctx context.Context) error {
	if !c.Off(ctx) {
		return nil
	}
	stored := &registrationv1.MutatingWebhookConfiguration{}
	if err := c.cached.Get(ctx, client.ObjectKey{Name: c.names.Configuration}, stored); err != nil || !isOff(stored) || len(stored.Webhooks) == 0 {
		return err
	}
	patch := client.MergeFromWithOptions(stored.DeepCopy(), client.MergeFromWithOptimisticLock{})
	stored.Webhooks = nil
	if err := c.live.Patch(ctx, stored, patch); err != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("removing the webhooks for the off switch: %w", err)
	}
	return nil
}

// Off reports whether the off switch is set.
func (c *Cluster) Off(ctx context.Context) bool {
	configuration := &registrationv1.MutatingWebhookConfiguration{}
	return c.cached.Get(ctx, client.ObjectKey{Name: c.names.Configuration}, configuration, client.UnsafeDisableDeepCopy) == nil && isOff(configuration)
}

func isOff(configuration metav1.Object) bool {
	_, off := configuration.GetAnnotations()[v1alpha1.OffAnnotation]
	return off
}
