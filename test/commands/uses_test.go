package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const usesTemplates = `
{apiVersion: v1, kind: Namespace, metadata: {name: uses}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: uses-tenant}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: uses-base}, spec: {template: {metadata: {labels: {base: given}}}}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: uses-web}, spec: {extends: [uses-base]}}
---
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: uses-policy}
spec: {extends: [uses-base], match: {objectSelector: {matchLabels: {uses: policy}}}}
---
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: uses-limits}
spec: {target: {kind: LimitRange}, template: {metadata: {labels: {limits: given}}}}
---
apiVersion: undercoat.dev/v1alpha1
kind: BaseTemplate
metadata: {name: uses-web, namespace: uses-tenant}
spec: {behavior: Merge, template: {metadata: {labels: {layer: given}}}}
`

// usesObject is an object in the namespace "uses". The spec may hold POD, for a pod spec.
func usesObject(apiVersion, kind, name, names, spec string) string {
	annotations := ""
	if names != "" {
		annotations = "undercoat.dev/template: " + names
	}
	spec = strings.ReplaceAll(spec, "POD", "containers: [{name: app, image: 'app:1'}]")
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: uses, annotations: {%s}}, spec: {%s}}\n", apiVersion, kind, name, annotations, spec)
}

func usesDeployment(name string, replicas int, podAnnotations string) string {
	return usesObject("apps/v1", "Deployment", name, "", fmt.Sprintf(
		"replicas: %d, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s}, annotations: {%s}}, spec: {POD}}", replicas, name, podAnnotations))
}

// usesFinds compares what uses says of the owners themselves, leaving out what their controllers make.
func usesFinds(t *testing.T, args string, want ...string) {
	t.Helper()
	result := undercoatLive(t, "", strings.Fields("uses -o json "+args)...)
	check(t, result.gives(0))
	var got []string
	for line := range strings.Lines(result.stdout) {
		var group struct {
			Owner struct{ Kind, Name string }
			Users []struct {
				Kind    string
				Reasons []struct{ How, Template, Object, At string }
			}
		}
		check(t, json.Unmarshal([]byte(line), &group))
		for _, users := range group.Users {
			for _, r := range users.Reasons {
				if users.Kind == group.Owner.Kind && (r.How != "applied" || r.At == "") {
					got = append(got, strings.TrimSpace(fmt.Sprintln(users.Kind, group.Owner.Name, r.How, r.Template+r.Object, r.At)))
				}
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("uses %s: -want +got:\n%s%s", args, diff, result.stderr)
	}
}

// deleteTemplate returns what kubectl prints, warnings included.
func deleteTemplate(t *testing.T, args ...string) (string, error) {
	t.Helper()
	out, err := cluster.Command(t.Context(), cluster.Programs.Kubectl, append([]string{"delete"}, args...)...).CombinedOutput()
	return string(out), err
}

func TestUses(t *testing.T) {
	needCluster(t)
	platformKinds(t)
	applyEventually(t, usesTemplates)
	t.Cleanup(func() {
		mustKubectl(t, "delete", "--ignore-not-found", "clusterbasetemplates", "uses-policy", "uses-web", "uses-base", "uses-limits")
		mustKubectl(t, "delete", "--wait=false", "namespace/uses")
	})
	const agents, extensions, opensandbox = "agents.x-k8s.io/v1", "extensions.agents.x-k8s.io/v1", "sandbox.opensandbox.io/v1"
	const namesIt, isSelected = "metadata: {annotations: {undercoat.dev/template: uses-web}}", "metadata: {labels: {uses: policy}}"
	tenantsPod := strings.Replace(usesObject("v1", "Pod", "layered", "uses-web", "POD"), "namespace: uses", "namespace: uses-tenant", 1)
	limits := usesObject("v1", "LimitRange", "limits", "uses-limits", "limits: []")
	sandbox := usesObject(agents, "Sandbox", "box", "uses-web", "podTemplate: {spec: {POD}}")
	awaitDryRun(t, tenantsPod, "layer: given", true)
	awaitDryRun(t, limits, "limits: given", true)
	awaitDryRun(t, sandbox, "base: given", true)
	applyEventually(t, tenantsPod+limits+sandbox+
		usesObject("v1", "Pod", "bystander", "", "POD")+
		usesDeployment("zero", 0, "undercoat.dev/template: uses-web")+
		usesDeployment("running", 1, "undercoat.dev/template: uses-web")+
		usesObject("batch/v1", "CronJob", "paused", "", "suspend: true, schedule: '@daily', jobTemplate: {spec: {template: {"+isSelected+", spec: {restartPolicy: Never, POD}}}}")+
		usesObject(extensions, "SandboxTemplate", "python", "", "podTemplate: {"+namesIt+", spec: {POD}}")+
		usesObject(extensions, "SandboxWarmPool", "warm", "", "replicas: 0, sandboxTemplateRef: {name: python}")+
		usesObject(extensions, "SandboxWarmPool", "unrelated", "", "replicas: 0, sandboxTemplateRef: {name: other}")+
		usesObject(extensions, "SandboxClaim", "claim", "", "warmPoolRef: {name: warm}")+
		usesObject(opensandbox, "Pool", "pool", "", "template: {"+isSelected+", spec: {POD}}")+
		usesObject(opensandbox, "BatchSandbox", "batch", "", "replicas: 0, poolRef: pool"))

	ofTenant := []string{"Pod layered names uses-tenant/uses-web", "Pod layered applied uses-tenant/uses-web"}
	ofWeb := slices.Concat(ofTenant, []string{
		"BaseTemplate uses-web layer uses-web",
		"Deployment zero names uses-web spec.template", "Deployment running names uses-web spec.template",
		"Sandbox box names uses-web", "Sandbox box applied uses-web", "SandboxTemplate python names uses-web spec.podTemplate",
		"SandboxWarmPool warm refers SandboxTemplate/python spec.sandboxTemplateRef.name", "SandboxClaim claim refers SandboxWarmPool/warm spec.warmPoolRef.name",
	})

	t.Run("it lists every way to depend on a template", func(t *testing.T) {
		usesFinds(t, "uses-base -A", slices.Concat(ofWeb, []string{
			"ClusterBaseTemplate uses-web extends uses-base", "ClusterBaseTemplate uses-policy extends uses-base",
			"CronJob paused match uses-policy spec.jobTemplate.spec.template",
			"Pool pool match uses-policy spec.template", "BatchSandbox batch refers Pool/pool spec.poolRef",
		})...)
		usesFinds(t, "uses-tenant/uses-web", ofTenant...)
		usesFinds(t, "builtin.sizes -n uses-tenant")
		eventually(t, func() error {
			return undercoatLive(t, "", "uses", "uses-base", "-n", "uses").gives(0,
				"Deployment uses/running\n  names uses-web in spec.template (uses-web -> uses-base)\n  ReplicaSet running-", "\n  Pod running-", "-A looks in all")
		})
	})
	t.Run("it says what is wrong or missing", func(t *testing.T) {
		check(t, undercoatLive(t, "", "uses", "uses-wbe", "-A").gives(1, "did you mean uses-web"))
		check(t, undercoatLive(t, "", "uses", "uses-web", "-n", "usse").gives(1, `namespace "usse" does not exist`))
		check(t, undercoat(t, "", "uses").gives(2, "name one template"))
		check(t, undercoat(t, "", "uses", "web@1").gives(2, "without a revision"))
		mustKubectl(t, "create", "role", "reader", "-n", "uses", "--verb=list", "--resource=basetemplates,deployments")
		mustKubectl(t, "create", "rolebinding", "reader", "-n", "uses", "--role=reader", "--user=reader")
		eventually(t, func() error {
			return undercoatLive(t, "", "uses", "uses-web", "-n", "uses", "--as=reader").gives(1, "Deployment uses/zero", "lacks objects of kind CronJob.batch")
		})
	})
	t.Run("a deletion points to it, unless it is refused", func(t *testing.T) {
		if out, err := deleteTemplate(t, "clusterbasetemplate/uses-base"); err == nil || !strings.Contains(out, "would switch off the policy") {
			t.Errorf("deleting a policy's parent gives %v: %s", err, out)
		}
		for template, warning := range map[string]string{
			"basetemplate/uses-web -n uses-tenant --dry-run=server": "`undercoat uses uses-web -n uses-tenant`",
			"clusterbasetemplate/uses-web":                          "`undercoat uses uses-web -A`",
			"clusterbasetemplate/uses-limits":                       "`undercoat uses uses-limits -A`",
		} {
			if out, err := deleteTemplate(t, strings.Fields(template)...); err != nil || !strings.Contains(out, "Warning: run "+warning) {
				t.Errorf("deleting %s gives %v: %s", template, err, out)
			}
		}
	})
	t.Run("it works for a template that is gone", func(t *testing.T) {
		usesFinds(t, "uses-web -A", ofWeb...)
		check(t, undercoatLive(t, "", "uses", "uses-tenant/uses-web").gives(0, `"uses-tenant/uses-web" is not Ready`, "Pod uses-tenant/layered"))
		check(t, undercoatLive(t, "", "uses", "uses-web", "-A").gives(0, "still mentions it: did you mean uses-tenant/uses-web"))
		usesFinds(t, "uses-limits -n uses", "LimitRange limits names uses-limits", "LimitRange limits applied uses-limits")
	})
	t.Run("an outage blocks no deletion, and a namespace's is not sent", func(t *testing.T) {
		applyEventually(t, "{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: own, namespace: uses}, spec: {}}")
		check(t, replica.Stop())
		defer func() {
			var err error
			replica, err = cluster.StartWebhook(context.Background(), localcluster.WebhookOptions{})
			check(t, err)
		}()
		// The API server counts each call that it gives up on.
		failedCalls := func() (lines []string) {
			for line := range strings.Lines(mustKubectl(t, "get", "--raw", "/metrics")) {
				if strings.HasPrefix(line, `apiserver_admission_webhook_fail_open_count{name="tenant-deletions.`) {
					lines = append(lines, line)
				}
			}
			return lines
		}
		before := failedCalls()
		mustKubectl(t, "delete", "basetemplate/own", "-n", "uses")
		afterOne := failedCalls()
		// This is the request with which the namespace controller empties a namespace.
		mustKubectl(t, "delete", "--raw", "/apis/undercoat.dev/v1alpha1/namespaces/uses-tenant/basetemplates")
		if after := failedCalls(); slices.Equal(before, afterOne) || !slices.Equal(afterOne, after) {
			t.Errorf("the failed calls went from %q to %q, and then to %q", before, afterOne, after)
		}
		if left := mustKubectl(t, "get", "basetemplates", "-n", "uses-tenant", "-o", "name"); strings.Contains(left, "uses-web") {
			t.Errorf("left: %s", left)
		}
		mustKubectl(t, "delete", "--wait=false", "namespace/uses-tenant")
	})
}
