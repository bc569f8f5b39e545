// Package registration plans the webhook configurations, which tell the API server what to send.
//
// An object that names no template and that no policy selects is never sent, so an outage cannot
// refuse it. Each webhook in a configuration is called an entry. A strict entry has failurePolicy
// Fail, so an outage refuses what it selects. A lenient entry has failurePolicy Ignore. An entry for
// policies selects objects with terms, which are CEL expressions joined by "or". When the exact plan
// would not fit in etcd, it is widened: it sends more objects, and never fewer. Updates have entries of their own,
// which update.go writes.
package registration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// These are the paths at which the handler answers.
const (
	MutatePath   = "/mutate"
	ValidatePath = "/validate"
	HintPath     = "/hint"
	// ChartPath is a path of its own, so that a replica which is too old to know it refuses nothing.
	ChartPath = "/validate-chart"
)

const (
	defaultTimeout = 10 * time.Second
	// lenientTimeoutSeconds is all the delay that an entry which never blocks can add in an outage.
	lenientTimeoutSeconds = 2
)

var podKind = kube.Pod

// workloads are the kinds on whose own metadata people name a Pod template by mistake.
var workloads = func() (kinds []schema.GroupKind) {
	for _, workload := range kube.Workloads {
		kinds = append(kinds, schema.GroupKind{Group: workload.Group, Kind: workload.Kind})
	}
	return kinds
}()

// Config says which requests the API server sends to the handler, and where.
//
// Its methods set every field that the API server would default, so what they return equals what
// is stored. Their conditions run in the API server: an object that names no template and that no
// policy selects is never sent.
type Config struct {
	// Namespace, Service and Port are the Service in front of the handler.
	Namespace, Service string
	Port               int32
	// CABundle holds the CAs of the handler's certificate, as PEM.
	CABundle []byte
	// Timeout is how long the API server waits for an entry that blocks. Zero is 10 seconds.
	Timeout time.Duration
	// Annotations are the keys that name templates.
	Annotations []string
	// Kinds are the kinds that can name a template: sandboxes and templates' targets. Pods always can.
	Kinds []schema.GroupKind
	// PodTemplates has the path to the pod template in each sandbox kind. The well-known ones need no entry.
	PodTemplates map[schema.GroupKind][]string
	// Templates are the names of the templates that target each kind. In an outage, a workload is
	// refused only if it names one of its kind's.
	Templates map[schema.GroupKind][]string
	// Audits are the names of the cluster templates that change nothing. An outage does not refuse an
	// object that names only these, except in AuditsAppliedIn, where a BaseTemplate gives one an effect.
	Audits, AuditsAppliedIn []string
	// Policies are the templates whose match is in force.
	Policies []Policy
	// ExcludedNamespaces are where no match applies.
	ExcludedNamespaces []string
	// Updates lists every template, lowest layer first, with what it does on an update. If it is
	// empty, only creates are sent.
	Updates []Template
	// PastKinds are the kinds that a template has ever targeted. Objects that it left behind still need
	// their immutable fields kept, or their unchanged manifests would be refused.
	PastKinds []schema.GroupKind
	// ChartTemplates, if set, is the ConfigMap in Namespace that holds the chart's templates.
	ChartTemplates string
}

// Mutating returns the webhooks of the MutatingWebhookConfiguration: those for annotations, those
// for policies, those for updates, and those for what sandboxes pass on.
func (c Config) Mutating() []registrationv1.MutatingWebhook {
	hooks := c.annotationHooks("pods", "pods-audit", []schema.GroupKind{podKind}, notMirror)
	targetedWorkloads, others := c.otherKinds()
	if len(others) > 0 {
		hooks = append(hooks, c.annotationHooks("objects", "objects-audit", others, isOneOf(others))...)
	}
	if len(targetedWorkloads) > 0 {
		hooks = append(hooks, c.annotationHooks("workloads", "workload-hint", targetedWorkloads)...)
	}
	return slices.Concat(hooks, c.policyHooks(), c.updateHooks(), c.sandboxHooks())
}

// annotationHooks splits the annotated objects into those that an outage refuses and the rest.
// When Undercoat answers with a denial, both kinds of entry refuse the object.
func (c Config) annotationHooks(strictName, lenientName string, kinds []schema.GroupKind, preconditions ...registrationv1.MatchCondition) []registrationv1.MutatingWebhook {
	annotated, needs := c.anyAnnotation(isAnnotated), c.needsTemplate(kinds)
	strict := c.mutating(strictName, kinds, slices.Concat(preconditions, []registrationv1.MatchCondition{{Name: "names-a-template", Expression: needs}})...)
	if needs == annotated {
		return []registrationv1.MutatingWebhook{strict}
	}
	lenient := c.mutating(lenientName, kinds, slices.Concat(preconditions, []registrationv1.MatchCondition{
		{Name: "names-a-template", Expression: annotated},
		{Name: "names-none-that-changes-it", Expression: not(needs)},
	})...)
	return []registrationv1.MutatingWebhook{strict, asLenient(lenient)}
}

func asLenient(hook registrationv1.MutatingWebhook) registrationv1.MutatingWebhook {
	hook.FailurePolicy, hook.TimeoutSeconds = new(registrationv1.Ignore), new(int32(lenientTimeoutSeconds))
	return hook
}

// needsTemplate returns CEL that is true when the annotation names a template that the object must not miss.
// The kinds are all workloads, or none is.
func (c Config) needsTemplate(kinds []schema.GroupKind) string {
	if slices.Contains(workloads, kinds[0]) {
		// A misplaced or copied annotation must not block in an outage.
		var pairs []string
		for _, kind := range kinds {
			for _, name := range c.Templates[kind] {
				if !slices.Contains(c.Audits, name) {
					pairs = append(pairs, kind.Kind+"/"+name)
				}
			}
		}
		return c.anyName(`request.kind.kind + "/" + name.trim() in ` + celList(pairs))
	}
	audits := celList(append([]string{""}, c.Audits...))
	if len(c.Audits) == 0 || len(audits)*len(c.Annotations) > maxTermBytes {
		return c.anyAnnotation(isAnnotated)
	}
	needs := c.anyName(not("name.trim() in " + audits))
	if layered := celList(c.AuditsAppliedIn); len(c.AuditsAppliedIn) > 0 && len(layered) <= maxTermBytes {
		needs += fmt.Sprintf(" || has(request.namespace) && request.namespace in %s && (%s)", layered, c.anyAnnotation(isAnnotated))
	}
	return needs
}

// Validating returns the webhooks of the ValidatingWebhookConfiguration.
func (c Config) Validating() []registrationv1.ValidatingWebhook {
	writes := []registrationv1.OperationType{registrationv1.Create, registrationv1.Update}
	templates := c.validating("templates", ValidatePath, registrationv1.Fail, c.timeoutSeconds())
	templates.Rules = []registrationv1.RuleWithOperations{rule(writes, v1alpha1.GroupVersion.Group, "basetemplates", "clusterbasetemplates")}
	// A label or a finalizer can be changed on a broken template, and in an outage.
	templates.MatchConditions = []registrationv1.MatchCondition{{
		Name:       "changes-the-spec",
		Expression: "oldObject == null || object.metadata.generation != oldObject.metadata.generation",
	}}

	// An outage must not keep a template from being deleted. A denial still refuses.
	deletions := c.validating("deletions", ValidatePath, registrationv1.Ignore, c.timeoutSeconds())
	deletions.Rules = []registrationv1.RuleWithOperations{
		rule([]registrationv1.OperationType{registrationv1.Delete}, v1alpha1.GroupVersion.Group, "clusterbasetemplates"),
	}

	return append([]registrationv1.ValidatingWebhook{templates, c.hintHook(), deletions, c.tenantDeletionsHook()}, c.chartHooks()...)
}

func (c Config) mutating(name string, kinds []schema.GroupKind, conditions ...registrationv1.MatchCondition) registrationv1.MutatingWebhook {
	return registrationv1.MutatingWebhook{
		Name:                    name + "." + v1alpha1.GroupVersion.Group,
		ClientConfig:            c.clientConfig(MutatePath),
		Rules:                   rules([]registrationv1.OperationType{registrationv1.Create}, kinds),
		MatchConditions:         conditions,
		FailurePolicy:           new(registrationv1.Fail),
		ReinvocationPolicy:      new(registrationv1.IfNeededReinvocationPolicy),
		MatchPolicy:             new(registrationv1.Equivalent),
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(registrationv1.SideEffectClassNoneOnDryRun),
		TimeoutSeconds:          new(c.timeoutSeconds()),
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (c Config) validating(name, path string, onFailure registrationv1.FailurePolicyType, timeout int32) registrationv1.ValidatingWebhook {
	return registrationv1.ValidatingWebhook{
		Name:                    name + "." + v1alpha1.GroupVersion.Group,
		ClientConfig:            c.clientConfig(path),
		FailurePolicy:           &onFailure,
		MatchPolicy:             new(registrationv1.Equivalent),
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(registrationv1.SideEffectClassNone),
		TimeoutSeconds:          &timeout,
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (c Config) clientConfig(path string) registrationv1.WebhookClientConfig {
	return registrationv1.WebhookClientConfig{
		Service:  &registrationv1.ServiceReference{Namespace: c.Namespace, Name: c.Service, Path: &path, Port: &c.Port},
		CABundle: c.CABundle,
	}
}

// otherKinds returns the kinds besides Pod, each once and in a fixed order.
func (c Config) otherKinds() (targetedWorkloads, others []schema.GroupKind) {
	kinds := slices.DeleteFunc(slices.Clone(c.Kinds), func(kind schema.GroupKind) bool { return kind == podKind })
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return strings.Compare(a.Group+"/"+a.Kind, b.Group+"/"+b.Kind) })
	for _, kind := range slices.Compact(kinds) {
		if slices.Contains(workloads, kind) {
			targetedWorkloads = append(targetedWorkloads, kind)
		} else {
			others = append(others, kind)
		}
	}
	return targetedWorkloads, others
}

// rules covers the kinds. A custom kind's plural is unknown until its CRD arrives, and its first
// object may follow at once, so the rule takes its whole group and isOneOf narrows that.
func rules(operations []registrationv1.OperationType, kinds []schema.GroupKind) []registrationv1.RuleWithOperations {
	var all []registrationv1.RuleWithOperations
	wholeGroups := map[string]bool{}
	for _, kind := range kinds {
		if scheme.Scheme.IsGroupRegistered(kind.Group) {
			plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
			all = append(all, rule(operations, kind.Group, plural.Resource))
		} else if !wholeGroups[kind.Group] {
			wholeGroups[kind.Group] = true
			all = append(all, rule(operations, kind.Group, "*"))
		}
	}
	return all
}

func rule(operations []registrationv1.OperationType, group string, resources ...string) registrationv1.RuleWithOperations {
	return registrationv1.RuleWithOperations{
		Operations: operations,
		Rule: registrationv1.Rule{
			APIGroups:   []string{group},
			APIVersions: []string{"*"},
			Resources:   resources,
			Scope:       new(registrationv1.AllScopes),
		},
	}
}

func (c Config) timeoutSeconds() int32 {
	return int32(cmp.Or(c.Timeout, defaultTimeout) / time.Second)
}
