package registration

import (
	"fmt"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var clusterRole = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}

// named is an object of which only the names count.
type named struct {
	kind                          schema.GroupKind
	namespace, name, generateName string
}

func (n named) object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{}}}
	object.SetGroupVersionKind(n.kind.WithVersion("v1"))
	object.SetName(n.name)
	object.SetGenerateName(n.generateName)
	return object
}

func (n named) route(t *testing.T, hooks []registrationv1.MutatingWebhook, operation admission.Operation) string {
	t.Helper()
	object, kind := n.object(), n.kind.WithVersion("v1")
	versioned := &admission.VersionedAttributes{VersionedKind: kind, VersionedObject: admission.NewLazyObject(object)}
	var old runtime.Object
	if operation == admission.Update {
		old = n.object()
		versioned.VersionedOldObject = admission.NewLazyObject(old)
	}
	resource := kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")
	versioned.Attributes = admission.NewAttributesRecord(object, old, kind, n.namespace, n.name, resource, "", operation, &metav1.CreateOptions{}, false, &user.DefaultInfo{})
	return routeOf(t, hooks, versioned, nil)
}

func applying(policies ...Policy) Config {
	config := Config{Annotations: []string{templateKey}, Policies: policies}
	for _, policy := range policies {
		config.Updates = append(config.Updates, Template{Name: policy.Name, Kind: policy.Kind, OnUpdate: v1alpha1.OnUpdateApply})
	}
	return config
}

func TestOnlySelectedNamesAreSent(t *testing.T) {
	hooks := applying(
		Policy{Name: "web", Kind: podKind, Match: v1alpha1.Match{Names: []string{"web-*", "!web-canary-*", "db.0"}, Namespaces: []string{"team-*", "!team-red"}}},
		Policy{Name: "optional", Kind: podKind, Match: v1alpha1.Match{Names: []string{"*-x"}, FailurePolicy: v1alpha1.FailurePolicyIgnore}},
		Policy{Name: "guarded", Kind: podKind, Match: v1alpha1.Match{Names: []string{"never"}, Conditions: []v1alpha1.Condition{{Name: "fails", Expression: "object.nothing"}}}},
		Policy{Name: "roles", Kind: clusterRole, Match: v1alpha1.Match{Names: []string{`system:a+"b"*`}, Namespaces: []string{"!*"}}},
		Policy{Name: "teams", Kind: namespaceKind, Match: v1alpha1.Match{Namespaces: []string{"team-*"}}},
	).Mutating()
	for object, want := range map[named]string{
		{podKind, "team-blue", "web-1", ""}:                      strict,
		{podKind, "team-blue", "", "web-"}:                       strict,
		{podKind, "team-blue", "db.0", "db."}:                    strict,
		{podKind, "team-blue", "db-0", ""}:                       notSent,
		{podKind, "team-blue", "", "web-canary-"}:                notSent,
		{podKind, "team-blue", "", ""}:                           notSent,
		{podKind, "team-red", "web-1", ""}:                       notSent,
		{podKind, "shop", "web-1", ""}:                           notSent,
		{podKind, "shop", "web-x", ""}:                           lenient,
		{podKind, "team-blue", "web-x", ""}:                      strict,
		{clusterRole, "", `system:a+"b":c`, ""}:                  strict,
		{clusterRole, "", `system:aa"b":c`, ""}:                  notSent,
		{namespaceKind, "team-blue", "team-blue", ""}:            strict,
		{namespaceKind, "", "", "team-"}:                         strict,
		{namespaceKind, "", "", "shop-"}:                         notSent,
		{clusterRole, "", strings.Repeat("system", 100_000), ""}: strict,
	} {
		if got := object.route(t, hooks, admission.Create); got != want {
			t.Errorf("creating %.60v: got %s, want %s", object, got, want)
		}
		if got := object.route(t, hooks, admission.Update); (got == notSent) != (want == notSent) || got != notSent && !strings.HasPrefix(got, lenient) {
			t.Errorf("updating %.60v, whose creation is %s: got %s", object, want, got)
		}
	}
}

func TestTheAPIServerAndTheEngineReadTheSameName(t *testing.T) {
	long := strings.Repeat("a", kube.LongestNamePrefix)
	for _, test := range []struct{ name, generateName, want string }{
		{"web", "", "web"},
		{"bcdfg", "", "bcdfg"},
		{"bcdfg", "b", "bcdfg"},
		{"", "web-", "web-"},
		{"web-x7k2p", "web-", "web-"},
		{"web-0", "web-", "web-0"},
		{"web-10000", "web-", "web-10000"},
		{"web-x7k2pp", "web-", "web-x7k2pp"},
		{"wx7k2p", "web-", "wx7k2p"},
		{"api-x7k2p", "web-", "api-x7k2p"},
		{"é:x7k2p", "é:", "é:"},
		{long + "x7k2p", long + "-more-", long + "-more-"},
		{long + "-x7k2p", long + "-", long + "-x7k2p"},
	} {
		object := named{kind: clusterRole, name: test.name, generateName: test.generateName}
		data, err := object.object().MarshalJSON()
		if got := kube.ChosenName(jsontree.MustParse(string(data))); err != nil || got != test.want {
			t.Errorf("%v: the engine reads %q (%v)", test, got, err)
		}
		hooks := Config{Annotations: []string{templateKey}, Policies: []Policy{{Kind: clusterRole, Match: v1alpha1.Match{Names: []string{test.want}}}}}.Mutating()
		if got := object.route(t, hooks, admission.Create); got != strict {
			t.Errorf("%v: %s", test, got)
		}
	}
}

func TestAThousandPoliciesWithGlobsAreRegisteredExactlyInFewEntries(t *testing.T) {
	for shape, matchOf := range map[string]func(i int) v1alpha1.Match{
		"names":      func(i int) v1alpha1.Match { return v1alpha1.Match{Names: []string{fmt.Sprintf("app-%d-web", i)}} },
		"prefixes":   func(i int) v1alpha1.Match { return v1alpha1.Match{Names: []string{fmt.Sprintf("app-%d-*", i)}} },
		"namespaces": func(i int) v1alpha1.Match { return v1alpha1.Match{Namespaces: []string{fmt.Sprintf("team-%d-*", i)}} },
		"pairs": func(i int) v1alpha1.Match {
			return v1alpha1.Match{Names: []string{fmt.Sprintf("app-%d-web", i)}, Namespaces: []string{fmt.Sprintf("team-%d-a", i)}}
		},
		"long lists": func(i int) (match v1alpha1.Match) {
			match.Names = []string{"app-999-web"}
			for j := 0; i == 0 && j < 999; j++ {
				match.Names = append(match.Names, fmt.Sprintf("%s-%d-*", strings.Repeat("a", 50), j))
			}
			return match
		},
	} {
		var policies []Policy
		for i := range 1000 {
			policies = append(policies, Policy{Name: fmt.Sprint("p", i), Kind: podKind, Match: matchOf(i)})
		}
		config := applying(policies...)
		hooks := config.policyHooks()
		if config.Widened() || len(hooks) > 6 {
			t.Errorf("%s: %d entries, widened: %t", shape, len(hooks), config.Widened())
		}
		for object, want := range map[named]string{
			{podKind, "team-999-a", "app-999-web", ""}:      strict,
			{podKind, "shop", strings.Repeat("a", 500), ""}: notSent,
		} {
			if got := object.route(t, hooks, admission.Create); got != want {
				t.Errorf("%s: %.20v: got %s, want %s", shape, object, got, want)
			}
		}
	}
}
