package chart

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	mutating   = "mutatingwebhookconfiguration/undercoat"
	validating = "validatingwebhookconfiguration/undercoat"
)

// installer is one way to bring the chart into a cluster and out again.
type installer struct {
	install   func(*testing.T, localcluster.Values)
	uninstall func(*testing.T, *localcluster.Webhook)
}

func (r release) withHelm(program string) installer {
	r.Programs.Helm = program
	return installer{
		install: func(t *testing.T, values localcluster.Values) { must(t, r.InstallChart(t.Context(), values)) },
		// The replica runs on, as one that drains would.
		uninstall: func(t *testing.T, _ *localcluster.Webhook) { must(t, r.UninstallChart(t.Context())) },
	}
}

func (r release) withKubectl(applyArgs ...string) installer {
	port := "--set=service.port=" + strconv.Itoa(r.ServicePort())
	return installer{
		install: func(t *testing.T, values localcluster.Values) {
			encoded, err := json.Marshal(values)
			must(t, err)
			_, err = r.Apply(t.Context(), render(t, string(encoded), port), applyArgs...)
			must(t, err)
		},
		uninstall: func(t *testing.T, replica *localcluster.Webhook) {
			r.kubectl(t, "delete", mutating, validating)
			replica.Kill()
			remove := r.Command(t.Context(), r.Programs.Kubectl, "delete", "--ignore-not-found", "--filename=-")
			remove.Stdin = strings.NewReader(render(t, "crds: {install: false}", port))
			if output, err := remove.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		},
	}
}

// testRunning follows a release with a running replica from its install to its removal.
func (r release) testRunning(t *testing.T, with installer) {
	values := localcluster.Values{"templates": map[string]json.RawMessage{
		"web": []byte(`{"match": {}, "template": {"spec": {"terminationGracePeriodSeconds": 90}}}`),
	}}
	with.install(t, values)
	replica, err := r.StartWebhook(t.Context(), localcluster.WebhookOptions{})
	must(t, err)
	t.Cleanup(replica.Kill)
	_, err = r.Apply(t.Context(), "apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\nmetadata: {name: mine}")
	must(t, err)

	r.checkStaysRegistered(t, func() {
		with.install(t, values)
		values["webhook"] = localcluster.Values{"annotations": localcluster.Values{"example.com/owner": "platform"}}
		values["replicas"] = 3
		with.install(t, values)
	})
	const gracePeriod = "--output=jsonpath={.spec.terminationGracePeriodSeconds}"
	if got := r.kubectl(t, "run", "web", "--image=app", "--namespace=default", "--dry-run=server", gracePeriod); got != "90" {
		t.Errorf("the release's own template was not applied: the grace period is %s", got)
	}
	// A policy over every Pod must not reach Undercoat's own, or they could not start in an outage.
	if got := r.kubectl(t, "run", "own", "--image=app", inNamespace, "--dry-run=server", gracePeriod,
		`--overrides={"spec": {"serviceAccountName": "undercoat"}}`); got != "30" {
		t.Errorf("a match reached Undercoat's namespace: the grace period is %s", got)
	}

	r.kubectl(t, "annotate", mutating, "undercoat.dev/off=true")
	delete(values, "webhook")
	with.install(t, values)
	if got := r.kubectl(t, "get", mutating, `--output=jsonpath={.metadata.annotations.undercoat\.dev/off}`); got != "true" {
		t.Errorf("an upgrade undid the off switch: the annotation is %q", got)
	}

	with.uninstall(t, replica)
	r.checkOnlyTemplatesRemain(t)
}

// checkStaysRegistered looks at every version of the two configurations that upgrade causes.
func (r release) checkStaysRegistered(t *testing.T, upgrade func()) {
	t.Helper()
	const lastVersion = "example.com/last"
	// With an older etcd, a watch from the newest version times out.
	fromCache := metav1.ListOptions{ResourceVersion: "0"}
	client := r.Client.AdmissionregistrationV1()
	mutations, err := client.MutatingWebhookConfigurations().Watch(t.Context(), fromCache)
	must(t, err)
	defer mutations.Stop()
	validations, err := client.ValidatingWebhookConfigurations().Watch(t.Context(), fromCache)
	must(t, err)
	defer validations.Stop()

	upgrade()
	r.kubectl(t, "label", mutating, validating, lastVersion+"=true")

	for _, versions := range []watch.Interface{mutations, validations} {
		for labels := map[string]string(nil); labels[lastVersion] == ""; {
			event := <-versions.ResultChan()
			registered := false
			switch stored := event.Object.(type) {
			case *registrationv1.MutatingWebhookConfiguration:
				labels, registered = stored.Labels, len(stored.Webhooks) > 0 && len(stored.Webhooks[0].ClientConfig.CABundle) > 0
			case *registrationv1.ValidatingWebhookConfiguration:
				labels, registered = stored.Labels, len(stored.Webhooks) > 0 && len(stored.Webhooks[0].ClientConfig.CABundle) > 0
			}
			if !registered || event.Type == watch.Deleted {
				t.Fatalf("a moment without registration: %s %v", event.Type, event.Object)
			}
		}
	}
}

func (r release) checkOnlyTemplatesRemain(t *testing.T) {
	t.Helper()
	const kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings," +
		"roles,rolebindings,serviceaccounts,secrets,configmaps,leases,services,deployments,poddisruptionbudgets,pods"
	for name := range strings.Lines(r.kubectl(t, "get", kinds, inNamespace, "--output=name")) {
		if strings.Contains(name, "undercoat") {
			t.Errorf("left behind: %s", name)
		}
	}
	r.kubectl(t, "get", crd, "clusterbasetemplate/mine")
}
