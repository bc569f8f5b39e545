package commands

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// doctorFinds waits for a failed check with these words on its line and a fix on the next.
func doctorFinds(t *testing.T, name, words, fix string) {
	t.Helper()
	eventually(t, func() error {
		result := undercoatLive(t, "", "doctor")
		lines := strings.Split(result.stdout, "\n")
		for i, line := range lines {
			if strings.HasPrefix(line, "failed   "+name+": ") && strings.Contains(line, words) && strings.Contains(lines[i+1], fix) {
				return result.gives(1)
			}
		}
		return fmt.Errorf("no failed %s with %q and %q in:\n%s%s", name, words, fix, result.stdout, result.stderr)
	})
}

func doctorPasses(t *testing.T, args ...string) {
	t.Helper()
	eventually(t, func() error {
		return undercoatLive(t, "", append([]string{"doctor"}, args...)...).gives(0, "ok       crds", "ok       switch", "ok       registration",
			"ok       certificate", "warning  replicas: 0 of 2", "ok       templates", "ok       admission")
	})
}

func TestDoctor(t *testing.T) {
	needCluster(t)
	t.Run("a healthy install passes, though no kubelet reports its replicas", func(t *testing.T) { doctorPasses(t) })
	t.Run("a namespace whose policy refuses the Pod is no fault", func(t *testing.T) {
		applyEventually(t, `{apiVersion: v1, kind: Namespace, metadata: {name: doctor}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: most, namespace: doctor}, spec: {limits: [{type: Pod, max: {cpu: 1}}]}}`)
		doctorPasses(t, "-n", "doctor")
	})
	t.Run("the switch is off", func(t *testing.T) {
		whileSwitchedOff(t, func() {
			doctorFinds(t, "switch", "switched off", "undercoat.dev/off-")
			doctorFinds(t, "admission", "admitted without it", "switch")
		})
	})
	t.Run("a template lacks its parent", func(t *testing.T) {
		applyEventually(t, "{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: orphan}, spec: {extends: [nobody]}}")
		defer mustKubectl(t, "delete", "clusterbasetemplate", "orphan")
		doctorFinds(t, "templates", "orphan is not Ready (MissingParent)", "kubectl edit")
	})

	// A running leader would fix most of the rest before doctor looked.
	check(t, replica.Stop())
	defer func() {
		var err error
		replica, err = cluster.StartWebhook(context.Background(), localcluster.WebhookOptions{})
		check(t, err)
		doctorPasses(t)
	}()
	t.Run("no replica answers", func(t *testing.T) {
		doctorFinds(t, "admission", "got no answer", "get a replica running")
		doctorFinds(t, "replicas", "0 of 2", "kubectl describe pods")
	})
	foreign, _, err := cert.GenerateSelfSignedCertKey("stranger", nil, nil)
	check(t, err)
	const mutating = "mutatingwebhookconfiguration/undercoat"
	for _, fault := range []struct{ name, object, path, value, check, words, fix string }{
		{"the Deployment is scaled to nothing", "deployment/undercoat", "/spec/replicas", "0", "replicas", "scaled to 0", "kubectl scale"},
		{"the caBundle is another's", mutating, "/webhooks/0/clientConfig/caBundle", `"` + base64.StdEncoding.EncodeToString(foreign) + `"`, "certificate", "no current CA", "overwrites"},
		{"the CA is lost", "secret/undercoat-ca", "/data", "{}", "certificate", "holds no certificate", "renews"},
		{"the webhooks were wiped", mutating, "/webhooks", "[]", "registration", "has no webhooks", "overwrites"},
		{"the Service has another port", "service/undercoat", "/spec/ports/0/port", "1", "registration", "does not lead to a port", "leader"},
		{"a CRD is not served", "crd/basetemplates.undercoat.dev", "/spec/versions/0/served", "false", "crds", "does not serve", "helm upgrade"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			set := func(value string) {
				mustKubectl(t, "patch", "-n", localcluster.Namespace, fault.object, "--type=json", "--field-manager=helm",
					"-p", fmt.Sprintf(`[{"op": "add", "path": %q, "value": %s}]`, fault.path, value))
			}
			field := strings.ReplaceAll(strings.ReplaceAll(fault.path, "/0", "[0]"), "/", ".")
			before := mustKubectl(t, "get", "-n", localcluster.Namespace, fault.object, "-o", "jsonpath-as-json={"+field+"}")
			before = strings.TrimSpace(before)
			set(fault.value)
			defer set(before[1 : len(before)-1])
			doctorFinds(t, fault.check, fault.words, fault.fix)
		})
	}
	t.Run("a webhook configuration was deleted", func(t *testing.T) {
		const validating = "validatingwebhookconfiguration/undercoat"
		saved := writeFile(t, "saved.yaml", mustKubectl(t, "get", validating, "-o", "yaml"))
		mustKubectl(t, "delete", validating)
		defer mustKubectl(t, "create", "-f", saved)
		doctorFinds(t, "registration", "ValidatingWebhookConfiguration undercoat does not exist", "helm upgrade")
	})
}

func TestATenantsDeploymentDoesNotPassForTheInstall(t *testing.T) {
	needCluster(t)
	// The namespace comes before Undercoat's in any list.
	check(t, cluster.CreateNamespace(t.Context(), "a-tenant", nil))
	t.Cleanup(func() {
		mustKubectl(t, "delete", "--wait=false", "-n", "a-tenant", "deployment/undercoat", "namespace/a-tenant", "clusterrolebinding/lookalike", "clusterrole/lookalike")
	})
	applyEventually(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: undercoat, namespace: a-tenant, labels: {app.kubernetes.io/name: undercoat}},
  spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
    spec: {containers: [{name: app, image: app, args: [serve, --namespace=a-tenant, --cluster-name=planted]}]}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: lookalike},
  rules: [{apiGroups: ["", apps, undercoat.dev], resources: ["*"], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: lookalike},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lookalike}, subjects: [{kind: User, name: viewer}]}`)
	template := writeFile(t, "where.yaml", `{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: where},
  spec: {goTemplate: true, template: {metadata: {labels: {where: "in-{{ .cluster.name }}"}}}}}`)
	render := func(args ...string) run {
		return undercoatLive(t, identityPod, append([]string{"render", "--live", "-t", template, "--use=where", "-"}, args...)...)
	}
	check(t, render().gives(0, "in-prod-eu"))
	eventually(t, func() error { return render("--as=viewer").gives(0, "in-prod-eu") })
	check(t, render("--install-namespace=a-tenant").gives(0, "in-planted"))
	doctorPasses(t)

	// An install elsewhere is found by its binding, which counts only while there are no webhooks.
	mustKubectl(t, "label", "clusterrolebinding/lookalike", "app.kubernetes.io/name=undercoat")
	mustKubectl(t, "set", "subject", "clusterrolebinding/lookalike", "--serviceaccount=a-tenant:undercoat")
	check(t, render().gives(0, "in-prod-eu"))
	whileSwitchedOff(t, func() {
		eventually(t, func() error { return render().gives(0, "2 installs", "in-planted") })
	})
}
