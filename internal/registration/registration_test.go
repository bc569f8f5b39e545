package registration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/admission"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	webhookrules "k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const (
	templateKey = "undercoat.dev/template"

	// A route is what the API server does with an object.
	notSent = "not sent"
	strict  = "strict"
	lenient = "lenient"
)

var (
	deployment = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	sandbox    = schema.GroupKind{Group: "example.com", Kind: "Sandbox"}
	// Kubernetes 1.30 accepts in a new expression only what 1.29 can run.
	compiler = admissioncel.NewConditionCompiler(environment.MustBaseEnvSet(version.MajorMinor(1, 29)))
	compiled = map[string]admissioncel.ConditionEvaluator{}
)

// sample is an object that is being created. The zero value is a bare Pod in the namespace default.
type sample struct {
	kind                                 schema.GroupKind
	namespace                            string
	labels, annotations, namespaceLabels labels.Set
}

func naming(templates string) labels.Set { return labels.Set{templateKey: templates} }

// route evaluates the entries with the API server's own matchers. It returns the failure policies
// of those that would be called, or the error of a condition, which a lenient entry would swallow.
func (s sample) route(t *testing.T, hooks []registrationv1.MutatingWebhook) string {
	t.Helper()
	kind, namespace := cmp.Or(s.kind, podKind).WithVersion("v1"), cmp.Or(s.namespace, "default")
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetName("sample")
	object.SetLabels(s.labels)
	object.SetAnnotations(s.annotations)
	resource := kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")
	attributes := admission.NewAttributesRecord(object, nil, kind, namespace, "sample", resource, "", admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{})
	versioned := &admission.VersionedAttributes{Attributes: attributes, VersionedKind: kind, VersionedObject: admission.NewLazyObject(object)}
	return routeOf(t, hooks, versioned, s.namespaceLabels)
}

func routeOf(t *testing.T, hooks []registrationv1.MutatingWebhook, versioned *admission.VersionedAttributes, namespaceLabels labels.Set) string {
	t.Helper()
	attributes, namespace := versioned.Attributes, versioned.GetNamespace()
	var calls []string
	for _, hook := range hooks {
		namespaces, err := metav1.LabelSelectorAsSelector(hook.NamespaceSelector)
		if err != nil {
			t.Fatal(err)
		}
		covered := slices.ContainsFunc(hook.Rules, func(rule registrationv1.RuleWithOperations) bool {
			return (&webhookrules.Matcher{Rule: rule, Attr: attributes}).Matches()
		})
		if !covered || !namespaces.Matches(labels.Merge(namespaceLabels, labels.Set{corev1.LabelMetadataName: namespace})) {
			continue
		}
		var expressions []admissioncel.ExpressionAccessor
		for _, condition := range hook.MatchConditions {
			expressions = append(expressions, &matchconditions.MatchCondition{Name: condition.Name, Expression: condition.Expression})
		}
		key := fmt.Sprint(hook.MatchConditions)
		if compiled[key] == nil {
			compiled[key] = compiler.CompileCondition(expressions, admissioncel.OptionalVariableDeclarations{}, environment.NewExpressions)
		}
		conditions := compiled[key]
		if faults := conditions.CompilationErrors(); len(faults) > 0 {
			t.Fatalf("%s: %v", hook.Name, faults)
		}
		result := matchconditions.NewMatcher(conditions, new(registrationv1.Fail), "webhook", "admit", hook.Name).Match(t.Context(), versioned, nil, nil)
		switch {
		case result.Error != nil:
			return result.Error.Error()
		case result.Matches && *hook.FailurePolicy == registrationv1.Fail:
			calls = append(calls, strict)
		case result.Matches:
			calls = append(calls, lenient)
		}
	}
	return cmp.Or(strings.Join(calls, " and "), notSent)
}

func selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels.Set{key: value}}
}

func TestWhatTheAPIServerSends(t *testing.T) {
	hooks := Config{
		Annotations:        []string{templateKey},
		Kinds:              []schema.GroupKind{sandbox, deployment},
		Templates:          map[schema.GroupKind][]string{deployment: {"rollout"}},
		Audits:             []string{"trial"},
		AuditsAppliedIn:    []string{"layered"},
		ExcludedNamespaces: []string{"kube-system"},
		Policies: []Policy{
			{Name: "web", Kind: podKind, Match: v1alpha1.Match{ObjectSelector: selecting("tier", "web")}},
			{Name: "db", Kind: podKind, Match: v1alpha1.Match{ObjectSelector: selecting("tier", "db")}},
			{Name: "optional", Kind: podKind, Match: v1alpha1.Match{ObjectSelector: selecting("cache", "on"), FailurePolicy: v1alpha1.FailurePolicyIgnore}},
			{Name: "trial", Kind: podKind, Audit: true, Match: v1alpha1.Match{ObjectSelector: selecting("trial", "on")}},
			{Name: "prod", Kind: podKind, Match: v1alpha1.Match{NamespaceSelector: selecting("stage", "prod"), ObjectSelector: &metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "exempt", Operator: metav1.LabelSelectorOpDoesNotExist}},
			}}},
			{Name: "sized", Kind: sandbox, Match: v1alpha1.Match{ObjectSelector: selecting("sized", "yes"), Conditions: []v1alpha1.Condition{
				{Name: "is-large", Expression: `object.metadata.labels.size == "large" // a comment`},
			}}},
			{Name: "own", Namespace: "tenant", Kind: podKind, Match: v1alpha1.Match{ObjectSelector: selecting("never", "registered")}},
		},
	}.Mutating()
	prod := labels.Set{"stage": "prod"}
	for _, test := range []struct {
		name   string
		object sample
		want   string
	}{
		{"a Pod that nothing selects is not sent", sample{labels: labels.Set{"tier": "other"}}, notSent},
		{"a Pod that names a template is sent strictly", sample{annotations: naming("base")}, strict},
		{"an empty annotation names nothing", sample{annotations: naming("")}, notSent},
		{"a mirror Pod is never sent", sample{labels: labels.Set{"tier": "web"}, annotations: labels.Set{templateKey: "base", corev1.MirrorPodAnnotationKey: "x"}}, notSent},
		{"naming only a template in Audit mode is lenient", sample{annotations: naming(" trial ")}, lenient},
		{"naming another beside it is strict", sample{annotations: naming("trial, base")}, strict},
		{"a BaseTemplate that gives it an effect makes it strict", sample{namespace: "layered", annotations: naming("trial")}, strict},
		{"the first of two merged selectors matches", sample{labels: labels.Set{"tier": "web"}}, strict},
		{"the second of two merged selectors matches", sample{labels: labels.Set{"tier": "db"}}, strict},
		{"failurePolicy Ignore is lenient", sample{labels: labels.Set{"cache": "on"}}, lenient},
		{"a policy in Audit mode is lenient", sample{labels: labels.Set{"trial": "on"}}, lenient},
		{"a lenient and a strict policy cost one strict call", sample{labels: labels.Set{"cache": "on", "tier": "web"}}, strict},
		{"an annotation and a policy cost one call", sample{labels: labels.Set{"tier": "web"}, annotations: naming("base")}, strict},
		{"a namespace selector matches", sample{namespaceLabels: prod}, strict},
		{"a negative requirement exempts", sample{namespaceLabels: prod, labels: labels.Set{"exempt": ""}}, notSent},
		{"no policy applies in an excluded namespace", sample{namespace: "kube-system", labels: labels.Set{"tier": "web"}}, notSent},
		{"an annotation counts in an excluded namespace", sample{namespace: "kube-system", annotations: naming("base")}, strict},
		{"a tenant's policy sends its whole namespace", sample{namespace: "tenant"}, strict},
		{"a workload that names a template of its kind is strict", sample{kind: deployment, annotations: naming("rollout")}, strict},
		{"a workload that names a Pod template is lenient", sample{kind: deployment, annotations: naming("base")}, lenient},
		{"a custom kind that names a template is strict", sample{kind: sandbox, annotations: naming("base")}, strict},
		{"another kind of its group is not sent", sample{kind: schema.GroupKind{Group: sandbox.Group, Kind: "Other"}, annotations: naming("base")}, notSent},
		{"a true condition sends", sample{kind: sandbox, labels: labels.Set{"sized": "yes", "size": "large"}}, strict},
		{"a false condition does not", sample{kind: sandbox, labels: labels.Set{"sized": "yes", "size": "small"}}, notSent},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := test.object.route(t, hooks); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
	t.Run("a condition that fails names its template", func(t *testing.T) {
		got := sample{kind: sandbox, labels: labels.Set{"sized": "yes"}}.route(t, hooks)
		if !strings.HasSuffix(got, "template sized: match condition is-large failed on this object") {
			t.Errorf("got %q", got)
		}
	})
}

func TestTooManyPoliciesSendMoreAndNeverLess(t *testing.T) {
	pod := func(team, app int) sample {
		return sample{namespaceLabels: labels.Set{"team": fmt.Sprint(team)}, labels: labels.Set{"app": fmt.Sprint(app)}}
	}
	for _, test := range []struct {
		name     string
		policies int
		widened  bool
		// crossed is the route of a Pod with one policy's namespace and another's label.
		crossed string
	}{
		{"as many as fit are exact", maxEntries, false, notSent},
		{"one more and they share their namespaces", maxEntries + 1, true, strict},
	} {
		t.Run(test.name, func(t *testing.T) {
			config := Config{Annotations: []string{templateKey}}
			for i := range test.policies {
				config.Policies = append(config.Policies, Policy{Name: fmt.Sprint("p", i), Kind: podKind, Match: v1alpha1.Match{
					NamespaceSelector: selecting("team", fmt.Sprint(i)), ObjectSelector: selecting("app", fmt.Sprint(i)),
				}})
			}
			hooks, last := config.Mutating(), test.policies-1
			got := []string{pod(0, 0).route(t, hooks), pod(last, last).route(t, hooks), pod(0, 1).route(t, hooks), pod(0, -1).route(t, hooks), pod(-1, 0).route(t, hooks)}
			if want := []string{strict, strict, test.crossed, notSent, notSent}; !slices.Equal(got, want) || config.Widened() != test.widened {
				t.Errorf("got %q, want %q; widened is %v", got, want, config.Widened())
			}
		})
	}
}
