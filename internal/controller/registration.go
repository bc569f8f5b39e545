package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

// pastKindsAnnotation, on the mutating configuration, lists every kind that was ever registered. It is
// stored there so that it outlives the templates and the replicas, and goes with the chart.
const pastKindsAnnotation = "undercoat.dev/kinds"

// platformLabels are the namespace labels by which AKS keeps every webhook out of its own namespaces.
var platformLabels = []string{"control-plane", "kubernetes.azure.com/managedby"}

// register writes the webhook configurations for the current catalog, and then hands that catalog to
// the status job. Ready therefore also means that the template is registered.
func (c *Cluster) register(ctx context.Context, term *term) error {
	catalog, bundle := c.Current(), c.keeper.Bundle()
	if catalog == nil || bundle == nil {
		return nil // Whichever is missing enqueues this job when it comes.
	}
	want := registration.Config{
		Namespace:          c.names.Namespace,
		Service:            c.names.Service,
		Port:               c.names.ServicePort,
		Timeout:            c.names.Timeout,
		CABundle:           bundle,
		ChartTemplates:     c.names.ChartTemplates,
		Annotations:        catalog.AnnotationKeys(),
		Kinds:              catalog.SandboxKinds(),
		ExcludedNamespaces: catalog.ExcludedNamespaces(),
	}
	addTemplates(&want, catalog.Templates())
	if err := errors.Join(c.registerMutating(ctx, want), c.registerValidating(ctx, want)); apierrors.IsConflict(err) {
		return nil // The watch is about to bring the newer configuration, and another run.
	} else if err != nil {
		return err
	}
	term.registered.Store(catalog)
	c.statusJob.enqueue()
	return nil
}

// addTemplates tells the registration of the templates, which come lowest layer first.
// A BaseTemplate adds no kind, and no template may put the webhook in front of templates.
func addTemplates(r *registration.Config, infos []templates.Info) {
	r.Templates = map[schema.GroupKind][]string{}
	audits := map[string]bool{}
	for _, info := range infos {
		if info.Resource == "" || info.Target.Group == v1alpha1.GroupVersion.Group {
			continue
		}
		r.Updates = append(r.Updates, registration.Template{
			Name: info.Name, Namespace: info.Namespace, Kind: info.Target, OnUpdate: info.OnUpdate, Audit: info.Audit, NotReady: !info.Ready(),
		})
		if info.Match != nil {
			r.Policies = append(r.Policies, registration.Policy{
				Name: info.Name, Namespace: info.Namespace, Kind: info.Target, Match: *info.Match, Audit: info.Audit,
			})
		}
		if info.Namespace == "" {
			r.Kinds = append(r.Kinds, info.Target)
			r.Templates[info.Target] = append(r.Templates[info.Target], info.Name)
			audits[info.Name] = info.Audit
		}
	}
	for name, audit := range audits {
		if audit {
			r.Audits = append(r.Audits, name)
		}
	}
	for _, info := range infos {
		if info.Namespace != "" && !info.Audit && audits[info.Name] {
			r.AuditsAppliedIn = append(r.AuditsAppliedIn, info.Namespace)
		}
	}
}

func (c *Cluster) registerMutating(ctx context.Context, want registration.Config) error {
	write := func() error {
		configuration := &registrationv1.MutatingWebhookConfiguration{}
		if err := c.readConfiguration(ctx, configuration); err != nil {
			return err
		}
		stored := configuration.DeepCopy()
		want.PastKinds = rememberKinds(configuration, want.Kinds)
		wrote, err := setWebhooks(ctx, c, stored, configuration, &configuration.Webhooks, want.Mutating(),
			func(hook registrationv1.MutatingWebhook) (string, *metav1.LabelSelector) {
				return hook.Name, hook.NamespaceSelector
			})
		if wrote && want.Widened() {
			logr.FromContextOrDiscard(ctx).Info("Too many different matches to register exactly: an outage can refuse objects that none selects")
		}
		return err
	}
	if err := write(); !apierrors.IsInvalid(err) {
		return err
	}
	// An older API server lacks some of our CEL libraries. The engine still tests the conditions.
	if err := c.dropRejectedConditions(ctx, want); err != nil {
		return err
	}
	if err := write(); !apierrors.IsInvalid(err) {
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("The API server rejects the match conditions in combination: registering none of them")
	for i := range want.Policies {
		want.Policies[i].Match.Conditions = nil
	}
	return write()
}

func (c *Cluster) registerValidating(ctx context.Context, want registration.Config) error {
	configuration := &registrationv1.ValidatingWebhookConfiguration{}
	if err := c.readConfiguration(ctx, configuration); err != nil {
		return err
	}
	_, err := setWebhooks(ctx, c, configuration.DeepCopy(), configuration, &configuration.Webhooks, want.Validating(),
		func(hook registrationv1.ValidatingWebhook) (string, *metav1.LabelSelector) {
			return hook.Name, hook.NamespaceSelector
		})
	return err
}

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

// readConfiguration never creates a configuration. They belong to the chart, so that uninstalling it
// takes Undercoat out of the API server's path for good.
func (c *Cluster) readConfiguration(ctx context.Context, configuration client.Object) error {
	if err := c.cached.Get(ctx, client.ObjectKey{Name: c.names.Configuration}, configuration); err != nil {
		return fmt.Errorf("reading the webhook configuration, which the chart creates: %w", err)
	}
	return nil
}

// rememberKinds adds the kinds to the configuration's record of those that were ever registered, and returns them all.
func rememberKinds(configuration *registrationv1.MutatingWebhookConfiguration, kinds []schema.GroupKind) []schema.GroupKind {
	names := sets.New(strings.Fields(configuration.Annotations[pastKindsAnnotation])...)
	for _, kind := range kinds {
		names.Insert(kind.String())
	}
	metav1.SetMetaDataAnnotation(&configuration.ObjectMeta, pastKindsAnnotation, strings.Join(sets.List(names), " "))
	var all []schema.GroupKind
	for _, name := range sets.List(names) {
		all = append(all, schema.ParseGroupKind(name))
	}
	return all
}

// setWebhooks fills in the configuration, of which webhooks is a field, and writes it if it then
// differs from the one that was read.
func setWebhooks[W any](ctx context.Context, c *Cluster, read, configuration client.Object, webhooks *[]W, want []W,
	namespacesOf func(W) (name string, selector *metav1.LabelSelector),
) (wrote bool, err error) {
	stored := map[string]*metav1.LabelSelector{}
	for _, hook := range *webhooks {
		name, selector := namespacesOf(hook)
		stored[name] = selector
	}
	for _, hook := range want {
		if name, selector := namespacesOf(hook); stored[name] != nil {
			selector.MatchExpressions = withPlatformTerms(selector.MatchExpressions, stored[name].MatchExpressions)
		}
	}
	if _, mutates := configuration.(*registrationv1.MutatingWebhookConfiguration); mutates && isOff(configuration) {
		want = nil
	}
	*webhooks = want
	if equality.Semantic.DeepEqual(read, configuration) {
		return false, nil
	}
	// The lock keeps a cache that has not seen the off switch from undoing it.
	patch := client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
	if err := c.live.Patch(ctx, configuration, patch); err != nil {
		return false, fmt.Errorf("registering the webhooks: %w", err)
	}
	logr.FromContextOrDiscard(ctx).Info("Registered the webhooks", "configuration", fmt.Sprintf("%T", configuration))
	return true, nil
}

// withPlatformTerms keeps the exclusions that a managed control plane added, and would add again.
func withPlatformTerms(ours, stored []metav1.LabelSelectorRequirement) []metav1.LabelSelectorRequirement {
	var platform, rest []metav1.LabelSelectorRequirement
	for _, term := range stored {
		excludes := term.Operator == metav1.LabelSelectorOpNotIn || term.Operator == metav1.LabelSelectorOpDoesNotExist
		isOurs := slices.ContainsFunc(ours, func(own metav1.LabelSelectorRequirement) bool { return equality.Semantic.DeepEqual(own, term) })
		if excludes && !isOurs && slices.Contains(platformLabels, term.Key) {
			platform = append(platform, term)
		} else {
			rest = append(rest, term)
		}
	}
	if equality.Semantic.DeepEqual(rest, ours) {
		return stored // This keeps the platform's order.
	}
	return append(ours, platform...)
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
