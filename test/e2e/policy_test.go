package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const clusterTemplatesPath = "/apis/undercoat.dev/v1alpha1/clusterbasetemplates"

// saveAtOnce and deleteAtOnce leave no time for a watch to catch up, as starting kubectl would.
func saveAtOnce(name, spec string) error {
	body, err := yaml.YAMLToJSON([]byte(template("ClusterBaseTemplate", name, spec)))
	if err != nil {
		return err
	}
	return cluster.Client.Discovery().RESTClient().Patch("application/apply-patch+yaml").AbsPath(clusterTemplatesPath, name).
		Param("fieldManager", "test").Body(body).Do(context.Background()).Error()
}

func deleteAtOnce(name string) error {
	return cluster.Client.Discovery().RESTClient().Delete().AbsPath(clusterTemplatesPath, name).Do(context.Background()).Error()
}

func tryPod(namespace, templates string) (*corev1.Pod, error) {
	var wanted corev1.Pod
	if err := yaml.Unmarshal([]byte(pod("trial", templates)), &wanted); err != nil {
		return nil, err
	}
	return cluster.Client.CoreV1().Pods(namespace).Create(context.Background(), &wanted, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}

func inStage(stage string) string {
	return "match: {namespaceSelector: {matchLabels: {stage: " + stage + "}}}"
}

func stagedNamespace(t *testing.T, stage string) string {
	t.Helper()
	check(t, cluster.CreateNamespace(t.Context(), stage, map[string]string{"stage": stage}))
	return stage
}

// savePolicy keeps a cluster template until the test ends.
func savePolicy(t *testing.T, name, spec string) {
	t.Helper()
	check(t, saveAtOnce(name, spec))
	t.Cleanup(func() { check(t, deleteAtOnce(name)) })
	awaitReady(t, "True", "cbt", name)
}

func TestAPodStraightAfterItsLabelledNamespaceGetsThePolicy(t *testing.T) {
	savePolicy(t, "racing", `{`+inStage("racing")+`, template: {spec: {nodeSelector: {pool: racing}}}}`)
	first := stagedNamespace(t, "racing")
	eventually(t, func() error { return dryRun(first, pod("first", "")).has(poolPath, "racing") })
	for i := range 200 {
		name := fmt.Sprint("racing-", i)
		check(t, cluster.CreateNamespace(t.Context(), name, map[string]string{"stage": "racing"}))
		got, err := tryPod(name, "")
		check(t, err)
		if got.Spec.NodeSelector["pool"] != "racing" {
			t.Fatalf("the Pod in %s slipped by", name)
		}
	}
}

func TestAConditionSeesWhoAsks(t *testing.T) {
	ns := stagedNamespace(t, "asking")
	savePolicy(t, "asking", `{template: {spec: {nodeSelector: {pool: asking}}}, match: {namespaceSelector: {matchLabels: {stage: asking}},
  conditions: [{name: who, expression: "request.userInfo.username == 'tenant' && request.dryRun"}]}}`)
	as := tenantOf(t, ns)
	eventually(t, func() error { return as.try(pod("theirs", "")).has(poolPath, "asking") })
	check(t, dryRun(ns, pod("ours", "")).has(poolPath, ""))
}

func TestAPolicysParentCanBeNeitherDeletedNorBroken(t *testing.T) {
	for i := range 10 {
		parent, policy := fmt.Sprint("parent-", i), fmt.Sprint("guarded-", i)
		check(t, saveAtOnce(parent, `{template: {spec: {nodeSelector: {pool: guarded}}}}`))
		check(t, saveAtOnce(policy, `{extends: [`+parent+`], `+inStage("guarded")+`}`))
		for _, err := range []error{
			deleteAtOnce(parent),
			saveAtOnce(parent, `{extends: [not-there]}`),
			saveAtOnce(parent, `{target: {kind: Service}}`),
			saveAtOnce(policy, `{extends: [not-there], `+inStage("guarded")+`}`),
		} {
			if err == nil {
				t.Fatalf("a change switched %s off", policy)
			}
			check(t, mentions(err.Error(), "denied the request", policy))
		}
		check(t, deleteAtOnce(policy))
		check(t, deleteAtOnce(parent))
	}
}

func TestTemplatesEndTheSameInEveryOrder(t *testing.T) {
	ns := stagedNamespace(t, "ordered")
	specs := map[rune]string{
		'a': `{template: {spec: {nodeSelector: {pool: a, a: a}}}}`,
		'b': `{extends: [order-a], template: {spec: {nodeSelector: {pool: b, b: b}}}}`,
		'c': `{extends: [order-b], ` + inStage(ns) + `, template: {spec: {nodeSelector: {c: c}}}}`,
	}
	states := map[string]bool{}
	for _, order := range []string{"abc", "acb", "bac", "bca", "cab", "cba"} {
		for _, letter := range order {
			check(t, saveAtOnce("order-"+string(letter), specs[letter]))
		}
		var state string
		for _, name := range []string{"order-a", "order-b", "order-c"} {
			state += awaitReady(t, "True", "cbt", name).object.At("status", "revision").Text() + " "
		}
		eventually(t, func() error {
			got, err := tryPod(ns, "")
			if err != nil {
				return err
			}
			if err := mentions(fmt.Sprint(got.Spec.NodeSelector), "map[a:a b:b c:c pool:b]"); err != nil {
				return err
			}
			states[state+got.Annotations["undercoat.dev/applied"]] = true
			return nil
		})
		check(t, errors.Join(deleteAtOnce("order-c"), deleteAtOnce("order-b"), deleteAtOnce("order-a")))
	}
	if len(states) != 1 {
		t.Errorf("the orders ended in %v", states)
	}
}

func TestAuditReportsAndChangesNothing(t *testing.T) {
	ns := stagedNamespace(t, "audited")
	savePolicy(t, "audited", `{mode: Audit, `+inStage(ns)+`, template: {spec: {nodeSelector: {pool: audited}}}}`)
	check(t, apply(ns, template("BaseTemplate", "tenants-trial", `{mode: Audit, match: {}, template: {spec: {hostname: trial}}}`)).err)
	t.Cleanup(func() { check(t, kubectl("", "delete", "-n", ns, "basetemplate", "tenants-trial").err) })
	eventually(t, func() error {
		got := dryRun(ns, pod("shop", ""))
		return errors.Join(got.has(poolPath, ""), got.has("spec.hostname", ""), mentions(got.stderr, "audited", "nodeSelector", "tenants-trial"))
	})

	check(t, mentions(askReplica(t, ns), `"auditAnnotations":{"would-change":"`, "audited: /spec/nodeSelector/pool"))

	response, err := http.Get("http://" + replica.MetricsAddress + "/metrics")
	check(t, err)
	metrics, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	check(t, mentions(string(metrics), `undercoat_audit_changes_total{template="audited"}`, `undercoat_audit_changes_total{template="(tenant)"}`))
	if strings.Contains(string(metrics), "tenants-trial") {
		t.Error("a tenant's name is in the metrics")
	}
}

// askReplica returns the webhook's own answer about a plain Pod, of which a client sees only part.
func askReplica(t *testing.T, namespace string) string {
	t.Helper()
	registration, err := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), "undercoat", metav1.GetOptions{})
	check(t, err)
	config, roots := registration.Webhooks[0].ClientConfig, x509.NewCertPool()
	roots.AppendCertsFromPEM(config.CABundle)
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: roots, ServerName: config.Service.Name + "." + config.Service.Namespace + ".svc"},
	}}
	object, err := yaml.YAMLToJSON([]byte(pod("asked", "")))
	check(t, err)
	response, err := client.Post("https://"+replica.Address+"/mutate", "application/json", strings.NewReader(fmt.Sprintf(
		`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request":
		 {"uid": "1", "operation": "CREATE", "kind": {"version": "v1", "kind": "Pod"}, "namespace": %q, "object": %s}}`, namespace, object)))
	check(t, err)
	answer, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	return string(answer)
}
