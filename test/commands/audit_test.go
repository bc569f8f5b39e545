package commands

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const inAuditedNamespace = `match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: audited}}, objectSelector: {matchLabels: {tried: %s}}}`

// auditTemplates holds a base, a tenant's layer in Audit mode that would replace it, a policy in Audit mode
// that would change Pods, one that would refuse them, and a layer that would replace a policy of the chart.
var auditTemplates = `
{apiVersion: v1, kind: Namespace, metadata: {name: audited}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: audit-base},
 spec: {template: {spec: {subdomain: old, terminationGracePeriodSeconds: 90, containers: [{name: "*", env: [{name: OLD, value: s3cret}, {name: KEPT, value: k}]}]}}}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: audit-base, namespace: audited}, spec: {mode: Audit, behavior: Replace,
 template: {spec: {terminationGracePeriodSeconds: 60, containers: [{name: "*", env: [{name: KEPT, value: k}]}]}}}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: audit-adds}, spec: {mode: Audit, ` + fmt.Sprintf(inAuditedNamespace, "cart") + `,
 template: {spec: {containers: [{name: "*", env: [{name: NEW, value: s3cret}]}]}}}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: audit-fails}, spec: {mode: Audit, ` + fmt.Sprintf(inAuditedNamespace, "bare") + `,
 overrides: [{patch: [{path: /spec/containers/4/tty, value: true}]}]}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: audit-chart}, spec: {mode: Audit, behavior: Replace, ` +
	fmt.Sprintf(inAuditedNamespace, "cart") + `}}
`

const auditChartPolicy = `{"match": {"objectSelector": {"matchLabels": {"tried": "cart"}}}, "template": {"spec": {"nodeSelector": {"pool": "old"}}}}`

const (
	auditedContainers = `spec: {containers: [{name: app, image: 'app:1'}]}`
	namesAuditBase    = `annotations: {undercoat.dev/template: audit-base}`

	auditedDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: cart, namespace: audited}, spec: {replicas: 3,
 selector: {matchLabels: {tried: cart}}, template: {metadata: {labels: {tried: cart}, ` + namesAuditBase + `}, ` + auditedContainers + `}}}`
	auditedSandbox = `{apiVersion: agents.x-k8s.io/v1beta1, kind: Sandbox, metadata: {name: agent, namespace: audited, ` + namesAuditBase + `},
 spec: {podTemplate: {` + auditedContainers + `}}}`
)

func auditedPod(name, tried, annotations string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: audited, labels: {tried: %s}, %s}, %s}", name, tried, annotations, auditedContainers)
}

// awaitWarnings waits until a dry run of the object gives all these words.
func awaitWarnings(t *testing.T, object string, words ...string) {
	t.Helper()
	eventually(t, func() error {
		command := cluster.Command(t.Context(), cluster.Programs.Kubectl, "create", "--dry-run=server", "-f", "-")
		command.Stdin = strings.NewReader(object)
		output, err := command.CombinedOutput()
		return errors.Join(err, run{stdout: string(output)}.gives(0, words...))
	})
}

// auditEventsOf returns the Audit events of the templates of one name, of both kinds.
func auditEventsOf(t *testing.T, name string) []eventsv1.Event {
	t.Helper()
	events, err := cluster.Client.EventsV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "regarding.name=" + name})
	check(t, err)
	return slices.DeleteFunc(events.Items, func(event eventsv1.Event) bool { return event.Action != "Audit" })
}

func awaitDescribed(t *testing.T, template string, words ...string) {
	t.Helper()
	eventually(t, func() error {
		return run{stdout: mustKubectl(t, "describe", "-n", "audited", template)}.gives(0, words...)
	})
}

func setUpAudit(t *testing.T) {
	t.Helper()
	needCluster(t)
	if _, err := cluster.Kubectl(t.Context(), "get", "crd/sandboxes.agents.x-k8s.io"); err != nil {
		mustKubectl(t, "create", "-f", "../../hack/demo/sandbox-crd.yaml")
		t.Cleanup(func() { mustKubectl(t, "delete", "crd/sandboxes.agents.x-k8s.io") })
	}
	withPolicy := maps.Clone(values)
	withPolicy["templates"] = map[string]json.RawMessage{"audit-chart": json.RawMessage(auditChartPolicy)}
	check(t, cluster.InstallChart(t.Context(), withPolicy))
	applyEventually(t, auditTemplates)
	t.Cleanup(func() {
		mustKubectl(t, "delete", "-n", "audited", "deployments,replicasets,pods,sandboxes.agents.x-k8s.io,basetemplates", "--all", "--wait=false")
		mustKubectl(t, "delete", "--wait=false", "cbt/audit-base", "cbt/audit-adds", "cbt/audit-fails", "cbt/audit-chart", "namespace/audited")
		check(t, cluster.InstallChart(context.Background(), values))
	})
}

func TestAudit(t *testing.T) {
	setUpAudit(t)
	t.Run("warnings say what a layer would remove", func(t *testing.T) {
		awaitWarnings(t, auditedPod("dry", "cart", namesAuditBase),
			`"audited/audit-base" is in Audit mode, and would remove /spec/containers/0/env/0, /spec/subdomain`,
			`"audit-chart" is in Audit mode, and would remove /spec/nodeSelector/pool`, `"audit-adds" is in Audit mode, and would change`)
		awaitWarnings(t, auditedSandbox, "would remove /spec/podTemplate/spec/containers/0/env/0, /spec/podTemplate/spec/subdomain")
		awaitWarnings(t, auditedPod("dry", "bare", ""), `"audit-fails" is in Audit mode, and would refuse`)
	})
	t.Run("nothing is found before there are objects", func(t *testing.T) {
		check(t, undercoatLive(t, "", "drift", "--audit", "-n", "audited").gives(0, "0 of 0 objects would be changed"))
	})
	applyEventually(t, strings.Join([]string{auditedDeployment, auditedSandbox, auditedPod("lone", "bare", ""), auditedPod("bystander", "none", "")}, "\n---\n"))
	var pods []string
	eventually(t, func() error {
		if pods = strings.Fields(mustKubectl(t, "get", "pods", "-n", "audited", "-l", "tried=cart", "-o", "name")); len(pods) < 3 {
			return errors.New("the Deployment lacks its Pods")
		}
		return nil
	})

	t.Run("kubectl get shows the mode", testModeColumn)
	t.Run("kubectl describe shows events", testAuditEvents)
	t.Run("a replica that does not lead writes events, within their rate", testAuditEventsOfAFollower)
	t.Run("drift --audit lists by workload", testDriftAudit)
	t.Run("plain drift has nothing to say", func(t *testing.T) {
		check(t, undercoatLive(t, "", "drift", "-n", "audited").gives(0, "0 of 6 objects out of date"))
	})
	t.Run("explain says what a stored object would lose", func(t *testing.T) {
		check(t, undercoatLive(t, "", "explain", "--live", "-n", "audited", pods[0]).gives(0, "would remove /spec/containers/0/env/0, /spec/subdomain"))
		check(t, undercoatLive(t, "", "explain", "--live", "-n", "audited", "sandbox/agent").gives(0,
			"would remove /spec/podTemplate/spec/containers/0/env/0, /spec/podTemplate/spec/subdomain"))
	})
	t.Run("drift --audit tries the next Pod of a workload that has none", testAuditOfIdleWorkloads)
	t.Run("a previewed edit shows what it would remove", func(t *testing.T) {
		edit := writeFile(t, "edit.yaml", `{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: audit-base}, spec: {mode: Audit,
 template: {spec: {terminationGracePeriodSeconds: 90, containers: [{name: "*", env: [{name: OLD, value: s3cret}, {name: KEPT, value: k}]}]}}}}`)
		mustKubectl(t, "delete", "-n", "audited", "basetemplate/audit-base")
		check(t, undercoatLive(t, "", "drift", "--audit", "-n", "audited", "-t", edit).gives(1,
			"audit audit-base\n    remove /spec/subdomain\n", "audit audit-base\n    remove /spec/podTemplate/spec/subdomain\n\n"))
	})
	check(t, undercoat(t, "", "drift", "--audit", "--fix").gives(2, "--fix does not go with --audit"))
}

func testModeColumn(t *testing.T) {
	eventually(t, func() error {
		modes := map[string]string{}
		for _, kind := range []string{"cbt", "bt"} {
			rows := strings.Split(strings.TrimSpace(mustKubectl(t, "get", kind, "-n", "audited")), "\n")
			column := slices.Index(strings.Fields(rows[0]), "MODE")
			for _, row := range rows[1:] {
				if cells := strings.Fields(row); column >= 0 && column < len(cells) {
					modes[kind+"/"+cells[0]] = cells[column]
				}
			}
		}
		if modes["cbt/audit-base"] != "Apply" || modes["cbt/audit-adds"] != "Audit" || modes["bt/audit-base"] != "Audit" {
			return fmt.Errorf("the modes are %v", modes)
		}
		return nil
	})
	// A default in the stored spec would have given the template another revision.
	if stored := mustKubectl(t, "get", "cbt/audit-base", "-o", "jsonpath={.spec.mode}"); stored != "" {
		t.Errorf("spec.mode has become %q", stored)
	}
}

func testAuditEvents(t *testing.T) {
	awaitDescribed(t, "cbt/audit-adds", "WouldChange", "in a Pod, would change /spec/containers/*/env")
	awaitDescribed(t, "cbt/audit-chart", "in a Pod, would remove /spec/nodeSelector/*")
	awaitDescribed(t, "cbt/audit-fails", "Warning", "WouldRefuse", "would refuse a Pod")
	awaitDescribed(t, "bt/audit-base", "in a Pod of ReplicaSet cart-", "would remove /spec/containers/*/env/*, /spec/subdomain",
		"in Sandbox agent", "/spec/podTemplate/spec/subdomain")
	for _, name := range []string{"audit-adds", "audit-chart", "audit-fails", "audit-base"} {
		events := auditEventsOf(t, name)
		// Three Pods give one event, and the API server's second call for them can give another.
		if name != "audit-base" && len(events) > 2 {
			t.Errorf("%s has %d events: %v", name, len(events), events)
		}
		for _, event := range events {
			// The dry runs came first, so their events would be here by now.
			private := []string{"s3cret", "Pod dry"}
			if event.Namespace != "audited" {
				private = append(private, "audited", "cart", "lone")
			}
			if text := event.Note + fmt.Sprint(event.Related); slices.ContainsFunc(private, func(word string) bool { return strings.Contains(text, word) }) {
				t.Errorf("an event in %s says %q", event.Namespace, text)
			}
		}
	}
	classes := mustKubectl(t, "get", "mutatingwebhookconfiguration/undercoat", "-o", "jsonpath={.webhooks[*].sideEffects}")
	if got := slices.Compact(strings.Fields(classes)); !slices.Equal(got, []string{"NoneOnDryRun"}) {
		t.Errorf("the webhooks have sideEffects %v", got)
	}
}

// clientOfReplicas trusts what the API server trusts.
func clientOfReplicas(t *testing.T) *http.Client {
	t.Helper()
	registration, err := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), "undercoat", metav1.GetOptions{})
	check(t, err)
	config, roots := registration.Webhooks[0].ClientConfig, x509.NewCertPool()
	roots.AppendCertsFromPEM(config.CABundle)
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: config.Service.Name + "." + config.Service.Namespace + ".svc"},
	}}
}

func testAuditEventsOfAFollower(t *testing.T) {
	address, err := localcluster.FreeAddress()
	check(t, err)
	follower, err := cluster.StartWebhook(t.Context(), localcluster.WebhookOptions{Listen: address})
	check(t, err)
	t.Cleanup(follower.Kill)
	client := clientOfReplicas(t)
	review := func(name string) {
		response, err := client.Post("https://"+follower.Address+"/mutate", "application/json", strings.NewReader(`{"apiVersion": "admission.k8s.io/v1",
			"kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE", "namespace": "audited", "kind": {"version": "v1", "kind": "Pod"},
			"object": {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app:1"}]},
			"metadata": {"name": "`+name+`", "namespace": "audited", "annotations": {"undercoat.dev/template": "audit-base"}}}}}`))
		check(t, err)
		var answer struct {
			Response struct{ AuditAnnotations map[string]string }
		}
		check(t, errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close()))
		if got := answer.Response.AuditAnnotations["would-remove"]; got != "audited/audit-base: /spec/containers/0/env/0, /spec/subdomain" {
			t.Fatalf("the audit annotations are %v", answer.Response.AuditAnnotations)
		}
	}
	for i := range 100 {
		review(fmt.Sprint("flood-", i))
	}
	awaitDescribed(t, "bt/audit-base", "in Pod flood-4,")
	// The burst is five, and a slow machine may earn one more.
	if flooded := slices.DeleteFunc(auditEventsOf(t, "audit-base"), func(e eventsv1.Event) bool { return !strings.Contains(e.Note, "flood-") }); len(flooded) > 6 {
		t.Errorf("100 Pods gave %d events", len(flooded))
	}
}

func testDriftAudit(t *testing.T) {
	text := undercoatLive(t, "", "drift", "--audit", "-A")
	check(t, text.gives(1, "Deployment audited/cart\n", "Sandbox audited/agent\n", "Pod audited/lone\n", "audit audit-fails\n    would be refused: ",
		"/value: (hidden)", "    remove /spec/subdomain\n    set /spec/terminationGracePeriodSeconds: 60\n"))
	lines := undercoatLive(t, "", "drift", "--audit", "-n", "audited", "-o", "json")
	check(t, lines.gives(1, "5 of 6 objects would be changed or refused"))
	if strings.Contains(text.stdout+lines.stdout, "s3cret") {
		t.Errorf("an env value is shown:\n%s%s", text.stdout, lines.stdout)
	}
	// This lists the removals for each owner and template, after the number of objects.
	got := map[string]string{}
	for line := range strings.Lines(lines.stdout) {
		var group struct {
			Owner    struct{ Name string }
			Findings []struct {
				Audit   string
				Names   []string
				Changes []struct {
					Path    string
					Removed bool
				}
			}
		}
		check(t, json.Unmarshal([]byte(line), &group))
		for _, finding := range group.Findings {
			key := group.Owner.Name + " " + finding.Audit
			got[key] += fmt.Sprint(len(finding.Names))
			for _, change := range finding.Changes {
				if change.Removed {
					got[key] += " " + change.Path
				}
			}
		}
	}
	want := map[string]string{
		"cart audit-adds":          "3",
		"cart audit-chart":         "3 /spec/nodeSelector/pool",
		"cart audited/audit-base":  "3 /spec/containers/0/env/0 /spec/subdomain",
		"agent audited/audit-base": "1 /spec/podTemplate/spec/containers/0/env/0 /spec/podTemplate/spec/subdomain",
		"lone audit-fails":         "1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s%s", diff, text.stdout)
	}
}

func testAuditOfIdleWorkloads(t *testing.T) {
	podTemplate := func(tried, spec string) string {
		return fmt.Sprintf("template: {metadata: {labels: {tried: %s, idle: 'yes'}, %s}, spec: {%s containers: [{name: app, image: 'app:1'}]}}", tried, namesAuditBase, spec)
	}
	deployment := func(name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: audited}, spec: {replicas: 0, selector: {matchLabels: {idle: 'yes'}}, %s}}\n",
			name, podTemplate("none", spec))
	}
	misspelt := strings.Replace(deployment("misspelt", ""), "audit-base", "audit-bass", 1)
	workloads := deployment("zero", "") + deployment("written", "terminationGracePeriodSeconds: 30,") +
		misspelt + `---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: audited}, spec: {schedule: "@daily",
 jobTemplate: {spec: {` + podTemplate("bare", "restartPolicy: Never,") + `}}}}
---
{apiVersion: agents.x-k8s.io/v1beta1, kind: Sandbox, metadata: {name: suspended, namespace: audited},
 spec: {podTemplate: {metadata: {labels: {tried: cart}}, ` + auditedContainers + `}}}`
	applyEventually(t, workloads)
	defer mustKubectl(t, "delete", "-f", writeFile(t, "idle.yaml", workloads))
	const nextPod = "audit audited/audit-base, on its next Pod\n    remove /spec/containers/0/env/0\n    remove /spec/subdomain\n"
	driftSays(t, "-n audited --audit", 1, "9 of 11 objects", "their next Pod: Deployment audited/misspelt\n", "!ReplicaSet", "!  Deployment cart",
		"  Deployment zero\n    "+nextPod+"    set /spec/terminationGracePeriodSeconds: 60\n\n",
		"  Deployment written\n    "+nextPod+"\n",
		"  CronJob nightly\n    audit audit-fails, on its next Pod\n    would be refused: ",
		"  Sandbox suspended\n    audit audit-adds, on its next Pod\n")
	driftSays(t, "-n audited --audit -o json", 1, `"nextPod":true`)
	check(t, undercoatLive(t, "", "explain", "--live", writeFile(t, "misspelt.yaml", misspelt)).gives(1, `"audit-bass" does not exist`))
}
