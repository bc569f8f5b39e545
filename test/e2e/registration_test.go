package e2e

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const unreachable = "failed calling webhook"

// installPolicies applies cluster templates for the length of the test. Each match sets the label of its name.
func installPolicies(t *testing.T, specs map[string]string) {
	t.Helper()
	manifests := ""
	for name, spec := range specs {
		manifests += template("ClusterBaseTemplate", name, `{`+spec+`, template: {metadata: {labels: {`+name+`: applied}}}}`) + "\n"
	}
	check(t, apply("default", manifests).err)
	t.Cleanup(func() { check(t, kubectl(manifests, "delete", "--wait=false", "-f", "-").err) })
	for name := range specs {
		awaitReady(t, "True", "cbt", name)
	}
}

func labelledNamespace(t *testing.T, name, key, value string) string {
	t.Helper()
	check(t, cluster.CreateNamespace(t.Context(), name, map[string]string{key: value}))
	return name
}

func podWithLabels(labels, templates string) string {
	return strings.Replace(pod("shop", templates), "annotations:", "labels: {"+labels+"}, annotations:", 1)
}

func mutatingWebhooks() string {
	return get("mutatingwebhookconfiguration", localcluster.Release).object.Get("webhooks").String()
}

func TestAnOutageRefusesOnlyWhatAFailingPolicySelects(t *testing.T) {
	prod, dev := labelledNamespace(t, "reg-prod", "stage", "prod"), labelledNamespace(t, "reg-dev", "stage", "dev")
	strict, lenient := newNamespace(t, "reg-strict-tenant"), newNamespace(t, "reg-lenient-tenant")
	installPolicies(t, map[string]string{
		"by-namespace": `match: {namespaceSelector: {matchLabels: {stage: prod}}}`,
		"by-label":     `match: {objectSelector: {matchLabels: {tier: web}, matchExpressions: [{key: exempt, operator: DoesNotExist}]}}`,
		"by-condition": `match: {objectSelector: {matchLabels: {tier: db}}, conditions: [{name: big, expression: "object.metadata.labels.size == 'big' // only these"}]}`,
		"ignored":      `match: {failurePolicy: Ignore, conditions: [{name: broken, expression: "object.metadata.labels.absent == 'x'"}]}`,
		"by-kind":      `target: {group: apps, kind: Deployment}, match: {namespaceSelector: {matchLabels: {stage: dev}}}`,
		"audited":      `mode: Audit, match: {objectSelector: {matchLabels: {tier: cache}}}`,
	})
	for namespace, onFailure := range map[string]string{strict: "Fail", lenient: "Ignore"} {
		check(t, apply(namespace, template("BaseTemplate", "own", `{match: {failurePolicy: `+onFailure+`}, template: {spec: {nodeSelector: {pool: own}}}}`)).err)
		awaitReady(t, "True", "basetemplate", "own", "-n", namespace)
		eventually(t, func() error { return dryRun(namespace, pod("shop", "")).has(poolPath, "own") })
	}
	check(t, dryRun(dev, podWithLabels("tier: db, size: big", "")).has("metadata.labels.by-condition", "applied"))
	check(t, dryRun(dev, podWithLabels("tier: db", "")).refused("no such key: template by-condition: match condition big failed"))

	stopReplica(t)
	for _, c := range []struct {
		name, namespace, labels, templates string
		refused                            bool
	}{
		{"a Pod in a selected namespace is refused", prod, "", "", true},
		{"a Pod elsewhere is created, though an Ignore policy's condition fails on it", dev, "", "", false},
		{"a selected label is refused", dev, "tier: web", "", true},
		{"every term of a selector counts", dev, "tier: web, exempt: x", "", false},
		{"an excluded namespace is left alone", "kube-system", "tier: web", "", false},
		{"a true condition is refused", dev, "tier: db, size: big", "", true},
		{"a false condition is created", dev, "tier: db, size: small", "", false},
		{"an Ignore policy does not block", dev, "absent: x", "", false},
		{"an Audit policy does not block", dev, "tier: cache", "", false},
		{"naming only an Audit template does not block", dev, "", " audited,", false},
		{"naming another too does", dev, "", "audited, by-label", true},
		{"naming an Audit template is no way around a policy", prod, "", "audited", true},
		{"a tenant's match blocks its namespace", strict, "", "", true},
		{"a tenant's Ignore match does not", lenient, "", "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.namespace == "kube-system" {
				check(t, apply(c.namespace, "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}").err)
			}
			if got := dryRun(c.namespace, podWithLabels(c.labels, c.templates)); c.refused {
				check(t, got.refused(unreachable))
			} else {
				check(t, got.err)
			}
		})
	}
	forged := strings.Replace(pod("shop", "by-namespace"), "undercoat.dev/template", "undercoat.dev/applied", 1)
	check(t, dryRun(prod, forged).refused(unreachable))
	check(t, dryRun(dev, deployment("shop", "", "")).refused(unreachable))
	check(t, dryRun(prod, deployment("shop", "", "")).err)
	check(t, dryRun(prod, `---
{apiVersion: v1, kind: Pod, metadata: {name: static, annotations: {kubernetes.io/config.mirror: x}},
  spec: {nodeName: node, containers: [{name: app, image: "app:1"}]}}`).err)
}

// webhookCalls is how often the API server has called the mutating webhooks, in the series with this label.
func webhookCalls(t *testing.T, label string) (calls int) {
	t.Helper()
	metrics, err := cluster.Command(t.Context(), cluster.Programs.Kubectl, "get", "--raw", "/metrics").Output()
	check(t, err)
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, "apiserver_admission_webhook_request_total{") && mentions(line, `.undercoat.dev"`, `type="admit"`, label) == nil {
			count, err := strconv.Atoi(strings.Fields(line)[1])
			check(t, err)
			calls += count
		}
	}
	return calls
}

func TestAPodThatSeveralPoliciesSelectCostsOneCall(t *testing.T) {
	ns := labelledNamespace(t, "reg-calls", "calls", "few")
	const here, web = `namespaceSelector: {matchLabels: {calls: few}}`, `objectSelector: {matchLabels: {tier: web}}`
	installPolicies(t, map[string]string{
		"here": `match: {` + here + `}`, "here-web": `match: {` + here + `, ` + web + `}`, "web": `match: {` + web + `}`,
		"here-ignored": `match: {failurePolicy: Ignore, ` + here + `}`, "web-audited": `mode: Audit, match: {` + web + `}`,
	})
	for _, manifest := range []string{podWithLabels("tier: web", ""), podWithLabels("tier: web", "web"), podWithLabels("", "")} {
		eventually(t, func() error {
			before := webhookCalls(t, `operation="CREATE"`)
			check(t, dryRun(ns, manifest).has("metadata.labels.here-ignored", "applied"))
			if calls := webhookCalls(t, `operation="CREATE"`) - before; calls != 1 {
				return fmt.Errorf("%d calls for %s", calls, manifest)
			}
			return nil
		})
	}
}

func TestATenantsSelectorsAndConditionsStayOutOfTheRegistration(t *testing.T) {
	ns := newNamespace(t, "reg-busy-tenant")
	add := func(from, to int) string {
		manifests := ""
		for i := from; i < to; i++ {
			manifests += template("BaseTemplate", fmt.Sprint("own-", i), fmt.Sprintf(
				`{match: {objectSelector: {matchLabels: {private: v%d}}, conditions: [{name: c, expression: "object.private == %[1]d"}]}, template: {}}`, i)) + "\n"
		}
		check(t, apply(ns, manifests).err)
		awaitReady(t, "True", "basetemplate", fmt.Sprint("own-", to-1), "-n", ns)
		return mutatingWebhooks()
	}
	if one, many := add(0, 1), add(1, 20); one != many || strings.Contains(many, "private") || !strings.Contains(many, ns) {
		t.Errorf("with one template: %s\nwith twenty: %s", one, many)
	}
}

func TestAManagedControlPlanesTermsStayAndOurOutdatedOnesGo(t *testing.T) {
	const managedBy = "kubernetes.azure.com/managedby"
	installPolicies(t, map[string]string{
		"managed": `match: {namespaceSelector: {matchLabels: {managed: x}, matchExpressions: [{key: control-plane, operator: NotIn, values: [outdated]}]}}`,
	})
	patch := func(operations string) {
		check(t, kubectl("", "patch", "mutatingwebhookconfiguration", localcluster.Release, "--type=json", "-p", operations).err)
	}
	setTerms := func(terms string) {
		patch(`[{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions", "value": [` + terms + `]}]`)
	}
	const platform = `{"key": "control-plane", "operator": "NotIn", "values": ["true"]}, {"key": "` + managedBy + `", "operator": "NotIn", "values": ["aks"]}`
	t.Cleanup(func() { setTerms("") })

	// A new template's name enters the registration, and an edit changes nothing there.
	check(t, apply("default", poolTemplate("after-the-platform", "first")).err)
	awaitReady(t, "True", "cbt", "after-the-platform")
	writes := strings.Count(replica.Logs(), "Registered the webhooks")
	setTerms(platform)
	check(t, apply("default", poolTemplate("after-the-platform", "general")).err)
	awaitReady(t, "True", "cbt", "after-the-platform")
	if again := strings.Count(replica.Logs(), "Registered the webhooks") - writes; again > 0 {
		t.Errorf("the platform's terms caused %d writes", again)
	}

	setTerms(platform + `, {"key": "damage", "operator": "DoesNotExist"}`)
	check(t, apply("default", template("ClusterBaseTemplate", "managed", `{match: {namespaceSelector: {matchLabels: {managed: x}}}, template: {spec: {hostname: a}}}`)).err)
	eventually(t, func() error {
		got := mutatingWebhooks()
		if strings.Contains(got, "damage") || strings.Contains(got, "outdated") {
			return errors.New("a term is left in " + got)
		}
		return mentions(got, managedBy, "control-plane")
	})
}

func TestAConditionThatTheAPIServerRejectsIsLeftToTheEngine(t *testing.T) {
	ns := labelledNamespace(t, "reg-rejected", "rejected", "here")
	// This is just inside CEL's limit on nesting, and past it inside the registration's parentheses.
	deep := strings.Repeat("(", 248) + "has(object.metadata.labels)" + strings.Repeat(")", 248)
	installPolicies(t, map[string]string{
		"deep":    `match: {namespaceSelector: {matchLabels: {rejected: here}}, conditions: [{name: deep, expression: "` + deep + `"}]}`,
		"shallow": `match: {conditions: [{name: shallow, expression: "request.name == 'still-registered'"}]}`,
	})
	check(t, errors.Join(mentions(replica.Logs(), "registering only its selectors"), mentions(mutatingWebhooks(), "still-registered")))
	eventually(t, func() error { return dryRun(ns, podWithLabels("a: b", "")).has("metadata.labels.deep", "applied") })
	check(t, dryRun(ns, pod("shop", "")).has("metadata.labels.deep", ""))
}
