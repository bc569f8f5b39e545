package registration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

func withConditions(count int, expression string) Config {
	config := Config{Annotations: []string{templateKey}}
	for i := range count {
		match := v1alpha1.Match{Conditions: []v1alpha1.Condition{{Name: "check", Expression: expression}}}
		config.Policies = append(config.Policies, Policy{Name: fmt.Sprint("p", i), Kind: podKind, Match: match})
	}
	return config
}

func TestOnlyConditionsWithSeveralLoopsGetEntriesOfTheirOwn(t *testing.T) {
	const one, two = `object.metadata.labels.exists(a, a == "x")`, `object.metadata.labels.exists(a, a.matches("x"))`
	for _, test := range []struct {
		expression        string
		policies, entries int
	}{{one, 3, 1}, {two, 1, 1}, {two, 3, 3}, {two, 40, 1 + maxCostlyEntries}} {
		hooks := withConditions(test.policies, test.expression).policyHooks()
		if runs := strings.Count(fmt.Sprint(hooks), test.expression); len(hooks) != test.entries || runs != test.policies {
			t.Errorf("%d policies with %s: %d entries run it %d times, want %d entries", test.policies, test.expression, len(hooks), runs, test.entries)
		}
	}
}

func TestALoopThatFailsGivesItsTemplateAndItsCause(t *testing.T) {
	got := sample{}.route(t, withConditions(1, `object.metadata.labels.exists(a, a == "x") // a comment`).Mutating())
	if !strings.Contains(got, `template "p0": match condition check`) || !strings.HasSuffix(got, "no such key: labels") {
		t.Errorf("got %q", got)
	}
}

func TestANamespaceIsExcludedByItsNameAndNotByItsLabel(t *testing.T) {
	hooks := Config{Annotations: []string{templateKey}, ExcludedNamespaces: []string{"kube-system"}, Policies: []Policy{{Name: "all", Kind: namespaceKind}}}.Mutating()
	for name, want := range map[string]string{"kube-system": notSent, "shop": strict, "": strict} {
		kind, object := namespaceKind.WithVersion("v1"), &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		object.SetName(name)
		object.SetLabels(labels.Set{corev1.LabelMetadataName: "kube-system"})
		// The namespace in the attributes is what routeOf gives to selectors as the label.
		attributes := admission.NewAttributesRecord(object, nil, kind, "kube-system", name, kind.GroupVersion().WithResource("namespaces"),
			"", admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{})
		versioned := &admission.VersionedAttributes{Attributes: attributes, VersionedKind: kind, VersionedObject: admission.NewLazyObject(object)}
		if got := routeOf(t, hooks, versioned, nil); got != want {
			t.Errorf("the Namespace %q is %s, want %s", name, got, want)
		}
	}
}

func TestTheAPIServerNeverQuotesAValueInARefusal(t *testing.T) {
	for _, call := range []string{`url(v).getHost() == "db"`, `object.metadata.labels[v] == "db"`, `"a".matches(v)`, `quantity(v).isInteger()`} {
		hooks := withConditions(1, `object.metadata.annotations.exists(k, k == "db" && [object.metadata.annotations[k]].all(v, `+call+`))`).Mutating()
		failing := sample{labels: labels.Set{"a": "b"}, annotations: labels.Set{"db": "CANARY("}}
		if got := failing.route(t, hooks); strings.Contains(got, "CANARY") || !strings.HasSuffix(got, "template p0: match condition check failed on this object") {
			t.Errorf("got %q", got)
		}
		if got := (sample{annotations: labels.Set{"other": "CANARY("}}).route(t, hooks); got != notSent {
			t.Errorf("with %s, a bystander is %s", call, got)
		}
	}
}

// The engine counts in the same way offline, which a test of the package templates checks on the same conditions.
func TestASecondRunCountsTowardTheLimitOfAllOfATemplatesConditions(t *testing.T) {
	// The loops cost about two fifths of the limit.
	loops := "[" + strings.Repeat("1,", 39) + "1]"
	loops = fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a == b)))", loops)
	for first, want := range map[string]string{loops: strict, `url("https://" + object.kind).getHost() != "" && ` + loops: "cost limit exceeded"} {
		config := withConditions(1, first)
		match := &config.Policies[0].Match
		match.Conditions = append(match.Conditions, v1alpha1.Condition{Name: "second", Expression: loops})
		if got := (sample{}).route(t, config.Mutating()); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
