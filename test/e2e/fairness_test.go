package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"
)

// How long the other namespace waits is measured by the section "neighbour" of hack/bench.
func TestANoisyNamespaceGetsNoOtherRefused(t *testing.T) {
	costly, misspelling, quiet := newNamespace(t, "costly"), newNamespace(t, "misspelling"), newNamespace(t, "quiet")
	tenantOf(t, costly).save(t, "long-loop", `{template: {metadata: {labels: {a: b}}},
		match: {conditions: [{name: c, expression: "lists.range(100000).all(n, n >= 0)"}]}}`, "True")
	eventually(t, func() error {
		return dryRun(costly, pod("first", "")).refused(`template "costly/long-loop"`, "over the budget", "loop over less")
	})

	noise, stop := context.WithCancel(t.Context())
	var clients, started sync.WaitGroup
	defer clients.Wait()
	defer stop()
	keepSending := func(namespace, names, refusal string) {
		started.Add(1)
		clients.Go(func() {
			hasStarted := sync.OnceFunc(started.Done)
			defer hasStarted()
			for noise.Err() == nil {
				_, err := tryPod(namespace, names)
				if err := mentions(fmt.Sprint(err), refusal); err != nil {
					t.Error(err)
					return
				}
				hasStarted()
			}
		})
	}
	for i := range 40 {
		keepSending(misspelling, fmt.Sprint("misspelt-", i%20), "does not exist")
		if i < 8 {
			keepSending(costly, "", "over the budget")
		}
	}
	started.Wait()

	for i := range 5 {
		// The name is missed first, so that remembering that would show.
		name := fmt.Sprint("brand-new-", i)
		if _, err := tryPod(quiet, name); err == nil {
			t.Fatalf("a Pod was created before its template %s", name)
		}
		body, err := yaml.YAMLToJSON([]byte(template("BaseTemplate", name, `{template: {spec: {hostname: `+name+`}}}`)))
		check(t, err)
		check(t, cluster.Client.Discovery().RESTClient().Post().AbsPath("/apis/undercoat.dev/v1alpha1/namespaces", quiet, "basetemplates").
			Body(body).Do(t.Context()).Error())
		created, err := tryPod(quiet, name)
		if check(t, err); created.Spec.Hostname != name {
			t.Errorf("the Pod has the hostname %q, want %q", created.Spec.Hostname, name)
		}
	}
	stop()
	clients.Wait()
	check(t, kubectl("", "delete", "basetemplates", "--all", "-n", quiet).err)

	check(t, metricsMention(`undercoat_request_wait_seconds_count{path="/mutate"}`, "undercoat_tenant_budget_refusals_total "))
	if metricsMention("undercoat_tenant_budget_refusals_total 0") == nil {
		t.Error("the refusals were not counted")
	}
}
