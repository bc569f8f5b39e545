package e2e

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func metricsMention(words ...string) error {
	response, err := http.Get("http://" + replica.MetricsAddress + "/metrics")
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return errors.Join(err, mentions(string(text), words...))
}

func TestMetricsAndEventsShowWhatHappensAndTheLogHoldsNoObject(t *testing.T) {
	namespace := newNamespace(t, "visible")
	check(t, apply(namespace, template("ClusterBaseTemplate", "visible", `{template: {spec: {shareProcessNamespace: true, hostname: h}}}`)+
		"\n"+template("BaseTemplate", "orphan", `{extends: [nowhere]}`)).err)
	awaitReady(t, "True", "cbt", "visible")
	secretive := func(templates string) string {
		return strings.Replace(pod("p", templates), "spec: {containers: [{", "spec: {hostPID: true, containers: [{env: [{name: KEY, value: hunter2}], ", 1)
	}
	check(t, dryRun(namespace, secretive("visible")).has("spec.hostname", "h"))
	check(t, dryRun(namespace, secretive("orphan")).refused("nowhere"))

	check(t, metricsMention(`undercoat_template_uses_total{template="visible"} 1`, `undercoat_template_conflicts_total{template="visible"} 1`,
		`undercoat_request_duration_seconds_count{path="/mutate"}`, `undercoat_requests_total{path="/mutate",result="panic"} 0`))
	for _, zero := range []string{`undercoat_templates{ready="false"} 0`, `path="/mutate",result="refused"} 0`, `path="/mutate",result="patched"} 0`} {
		if metricsMention(zero) == nil {
			t.Errorf("the metrics say %s", zero)
		}
	}
	eventually(t, func() error {
		return errors.Join(
			mentions(get("events", "-n", "default", "--field-selector", "involvedObject.name=visible").object.String(), "is in force"),
			mentions(get("events", "-n", namespace).object.String(), "MissingParent", "Warning"))
	})
	if strings.Contains(replica.Logs(), "hunter2") {
		t.Error("the log holds an env value")
	}
}

func TestTheOffSwitchHoldsUntilItIsTakenBack(t *testing.T) {
	namespace := newNamespace(t, "switched")
	check(t, apply(namespace, poolTemplate("switched", "p")).err)
	mutates := func(want string) func() error {
		return func() error { return dryRun(namespace, pod("p", "switched")).has(poolPath, want) }
	}
	eventually(t, mutates("p"))

	// It must work when Undercoat does not, and outlast its return, an upgrade and a new policy.
	check(t, replica.Stop())
	check(t, kubectl("", "patch", "mutatingwebhookconfiguration", "undercoat", "--type=merge",
		"-p", `{"metadata":{"annotations":{"undercoat.dev/off":"true"}},"webhooks":null}`).err)
	eventually(t, mutates(""))
	check(t, install(t.Context()))
	check(t, apply(namespace, template("BaseTemplate", "all", `{match: {}}`)).err)
	awaitReady(t, "True", "bt", "all", "-n", namespace)
	check(t, mutates("")())
	check(t, metricsMention("undercoat_mutation_off 1"))

	check(t, kubectl("", "annotate", "mutatingwebhookconfiguration", "undercoat", "undercoat.dev/off-").err)
	eventually(t, mutates("p"))
	check(t, kubectl("", "delete", "bt", "all", "-n", namespace).err)
}

func TestPingReachesTheWebhook(t *testing.T) {
	s := startStandalone(t)
	output, err := cluster.Command(t.Context(), s.binary, "ping", "--url", "https://"+s.address).CombinedOutput()
	if err != nil || string(output) != "ok\n" {
		t.Errorf("got %q, %v", output, err)
	}
}
