package webhook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const (
	timeoutSeconds = 10
	// hintTimeoutSeconds is all the delay that an outage can add to a workload.
	hintTimeoutSeconds = 2
)

var podKind = schema.GroupKind{Kind: "Pod"}

// workloads are the kinds on whose own metadata people name a Pod template by mistake.
var workloads = []schema.GroupKind{
	{Kind: "ReplicationController"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "batch", Kind: "CronJob"},
	{Group: "batch", Kind: "Job"},
}

// Registration says which requests the API server sends to the handler, and where.
//
// Its methods set every field that the API server would default, so what they return equals what
// is stored. Their conditions run in the API server: an object that names no template is never sent.
type Registration struct {
	// Namespace, Service and Port are the Service in front of the handler.
	Namespace, Service string
	Port               int32
	// CABundle holds the CAs of the handler's certificate, as PEM.
	CABundle []byte
	// Annotations are the keys that name templates.
	Annotations []string
	// Kinds are the kinds that can name a template: sandboxes and templates' targets. Pods always can.
	Kinds []schema.GroupKind
	// Templates are the names of the templates that target each kind. In an outage, a workload is
	// refused only if it names one of its kind's.
	Templates map[schema.GroupKind][]string
}

// Mutating returns the webhooks of the MutatingWebhookConfiguration.
func (r Registration) Mutating() []registrationv1.MutatingWebhook {
	namesTemplate := registrationv1.MatchCondition{Name: "names-a-template", Expression: r.anyAnnotation(isAnnotated)}
	notMirror := registrationv1.MatchCondition{
		Name:       "is-not-a-mirror-pod",
		Expression: "!" + hasAnnotation("object", corev1.MirrorPodAnnotationKey),
	}
	hooks := []registrationv1.MutatingWebhook{r.mutating("pods", []schema.GroupKind{podKind}, namesTemplate, notMirror)}
	targetedWorkloads, others := r.otherKinds()
	if len(others) > 0 {
		hooks = append(hooks, r.mutating("objects", others, isOneOf(others), namesTemplate))
	}
	if len(targetedWorkloads) > 0 {
		namesOwn := r.namesTemplateOfItsKind(targetedWorkloads)
		// A misplaced or copied annotation must not block in an outage. A denial still refuses.
		lenient := r.mutating("workload-hint", targetedWorkloads, namesTemplate,
			registrationv1.MatchCondition{Name: "names-none-of-its-kind", Expression: "!(" + namesOwn.Expression + ")"})
		lenient.FailurePolicy, lenient.TimeoutSeconds = new(registrationv1.Ignore), new(int32(hintTimeoutSeconds))
		hooks = append(hooks, r.mutating("workloads", targetedWorkloads, namesOwn), lenient)
	}
	return hooks
}

// namesTemplateOfItsKind reads the annotations as the engine does: split at commas, and trimmed.
func (r Registration) namesTemplateOfItsKind(kinds []schema.GroupKind) registrationv1.MatchCondition {
	var pairs []string
	for _, kind := range kinds {
		for _, name := range r.Templates[kind] {
			pairs = append(pairs, strconv.Quote(kind.Kind+"/"+name))
		}
	}
	slices.Sort(pairs)
	list := strings.Join(slices.Compact(pairs), ", ")
	return registrationv1.MatchCondition{
		Name: "names-a-template-of-its-kind",
		Expression: r.anyAnnotation(func(key string) string {
			return fmt.Sprintf(`%s && object.metadata.annotations[%q].split(",").exists(name, request.kind.kind + "/" + name.trim() in [%s])`,
				hasAnnotation("object", key), key, list)
		}),
	}
}

// Validating returns the webhooks of the ValidatingWebhookConfiguration.
func (r Registration) Validating() []registrationv1.ValidatingWebhook {
	writes := []registrationv1.OperationType{registrationv1.Create, registrationv1.Update}
	templates := r.validating("templates", validatePath, registrationv1.Fail, timeoutSeconds)
	templates.Rules = []registrationv1.RuleWithOperations{rule(writes, v1alpha1.GroupVersion.Group, "basetemplates", "clusterbasetemplates")}
	// A label or a finalizer can be changed on a broken template, and in an outage.
	templates.MatchConditions = []registrationv1.MatchCondition{{
		Name:       "changes-the-spec",
		Expression: "oldObject == null || object.metadata.generation != oldObject.metadata.generation",
	}}

	// The mutating webhook gives the hint for the kinds that it sees.
	unseen := slices.DeleteFunc(slices.Clone(workloads), func(kind schema.GroupKind) bool { return slices.Contains(r.Kinds, kind) })
	hint := r.validating("hint", hintPath, registrationv1.Ignore, hintTimeoutSeconds)
	hint.Rules = rules(writes, unseen)
	hint.MatchConditions = []registrationv1.MatchCondition{
		{Name: "newly-names-a-template", Expression: r.anyAnnotation(isNewlyAnnotated)},
		{Name: "has-no-owner", Expression: "!has(object.metadata.ownerReferences)"},
	}
	return []registrationv1.ValidatingWebhook{templates, hint}
}

func (r Registration) mutating(name string, kinds []schema.GroupKind, conditions ...registrationv1.MatchCondition) registrationv1.MutatingWebhook {
	return registrationv1.MutatingWebhook{
		Name:                    name + "." + v1alpha1.GroupVersion.Group,
		ClientConfig:            r.clientConfig(mutatePath),
		Rules:                   rules([]registrationv1.OperationType{registrationv1.Create}, kinds),
		MatchConditions:         conditions,
		FailurePolicy:           new(registrationv1.Fail),
		ReinvocationPolicy:      new(registrationv1.IfNeededReinvocationPolicy),
		MatchPolicy:             new(registrationv1.Equivalent),
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(registrationv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(timeoutSeconds)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (r Registration) validating(name, path string, onFailure registrationv1.FailurePolicyType, timeout int32) registrationv1.ValidatingWebhook {
	return registrationv1.ValidatingWebhook{
		Name:                    name + "." + v1alpha1.GroupVersion.Group,
		ClientConfig:            r.clientConfig(path),
		FailurePolicy:           &onFailure,
		MatchPolicy:             new(registrationv1.Equivalent),
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(registrationv1.SideEffectClassNone),
		TimeoutSeconds:          &timeout,
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (r Registration) clientConfig(path string) registrationv1.WebhookClientConfig {
	return registrationv1.WebhookClientConfig{
		Service:  &registrationv1.ServiceReference{Namespace: r.Namespace, Name: r.Service, Path: &path, Port: &r.Port},
		CABundle: r.CABundle,
	}
}

// otherKinds returns the kinds besides Pod, each once and in a fixed order.
func (r Registration) otherKinds() (targetedWorkloads, others []schema.GroupKind) {
	kinds := slices.DeleteFunc(slices.Clone(r.Kinds), func(kind schema.GroupKind) bool { return kind == podKind })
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

func isOneOf(kinds []schema.GroupKind) registrationv1.MatchCondition {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = strconv.Quote(kind.Group + "/" + kind.Kind)
	}
	return registrationv1.MatchCondition{
		Name:       "is-a-known-kind",
		Expression: `request.kind.group + "/" + request.kind.kind in [` + strings.Join(names, ", ") + "]",
	}
}

// anyAnnotation is the CEL for: the test holds for one of the keys that name templates.
func (r Registration) anyAnnotation(test func(key string) string) string {
	tests := make([]string, len(r.Annotations))
	for i, key := range r.Annotations {
		tests[i] = test(key)
	}
	return strings.Join(tests, " || ")
}

func hasAnnotation(object, key string) string {
	return fmt.Sprintf("(has(%[1]s.metadata.annotations) && %[2]q in %[1]s.metadata.annotations)", object, key)
}

func isAnnotated(key string) string {
	return fmt.Sprintf(`%s && object.metadata.annotations[%q] != ""`, hasAnnotation("object", key), key)
}

func isNewlyAnnotated(key string) string {
	return fmt.Sprintf("%[1]s && (oldObject == null || !%[2]s || oldObject.metadata.annotations[%[3]q] != object.metadata.annotations[%[3]q])",
		isAnnotated(key), hasAnnotation("oldObject", key), key)
}
