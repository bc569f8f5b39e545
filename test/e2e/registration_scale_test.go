package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/webhook"
)

// The configurations name a Service that does not exist, so a Pod is refused exactly when it is sent.
func TestAThousandPoliciesGiveAConfigurationThatTheAPIServerRuns(t *testing.T) {
	ns := labelledNamespace(t, "reg-many", "many", "v999")
	elsewhere := newNamespace(t, "reg-few")
	label := func(key string, i int) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: fmt.Sprint("v", i)}}
	}
	for _, c := range []struct {
		name       string
		match      func(i int) v1alpha1.Match
		maxEntries int
		widened    bool
	}{
		{"values of a namespace label share an entry", func(i int) v1alpha1.Match { return v1alpha1.Match{NamespaceSelector: label("many", i)} }, 1, false},
		{"values of an object label share an entry", func(i int) v1alpha1.Match { return v1alpha1.Match{ObjectSelector: label("app", i)} }, 1, false},
		{"conditions fill a few entries", func(i int) v1alpha1.Match {
			return v1alpha1.Match{Conditions: []v1alpha1.Condition{{Name: "c", Expression: fmt.Sprintf("request.name == 'p%d'", i)}}}
		}, 10, false},
		{"pairs of both labels are pooled", func(i int) v1alpha1.Match {
			return v1alpha1.Match{NamespaceSelector: label("many", i), ObjectSelector: label("app", i)}
		}, 1, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := webhook.Registration{Namespace: "default", Service: "absent", Port: 443, Annotations: []string{"example.com/unused"}}
			for i := range 1000 {
				r.Policies = append(r.Policies, webhook.Policy{Name: fmt.Sprint("p", i), Kind: schema.GroupKind{Kind: "Pod"}, Match: c.match(i)})
			}
			hooks := r.Mutating()[1:]
			if len(hooks) > c.maxEntries || r.Widened() != c.widened {
				t.Errorf("%d entries, widened: %t", len(hooks), r.Widened())
			}
			manifest, err := json.Marshal(registrationv1.MutatingWebhookConfiguration{
				TypeMeta:   metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration"},
				ObjectMeta: metav1.ObjectMeta{Name: "many"}, Webhooks: hooks,
			})
			check(t, err)
			selected := `---
{apiVersion: v1, kind: Pod, metadata: {name: p999, labels: {app: v999}}, spec: {containers: [{name: app, image: "app:1"}]}}`
			check(t, kubectl(string(manifest), "create", "-f", "-").err)
			t.Cleanup(func() {
				check(t, kubectl("", "delete", "mutatingwebhookconfiguration", "many").err)
				eventually(t, func() error { return dryRun(ns, selected).err })
			})
			eventually(t, func() error { return dryRun(ns, selected).refused(unreachable) })
			check(t, dryRun(elsewhere, podWithLabels("app: other", "")).err)
		})
	}
}
