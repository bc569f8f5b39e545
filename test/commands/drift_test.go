package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const driftTemplate = `
apiVersion: undercoat.dev/v1alpha1
kind: BaseTemplate
metadata: {name: web, namespace: drift}
spec:
  extends: [builtin.restricted]
  template:
    metadata: {labels: {%s}}
    spec:
      terminationGracePeriodSeconds: 90
      schedulingGates: [{name: example.com/quota}]
      containers: [{name: "*", env: [{name: TOKEN, value: s3cret}]}]
`

const namesWeb = "undercoat.dev/template: web"

func driftPod(name, annotations string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: drift, annotations: {%s}},"+
		" spec: {containers: [{name: app, image: 'app:1'}]}}\n", name, annotations)
}

func driftBox(name string) string {
	return fmt.Sprintf("---\n{apiVersion: drift.example.com/v1, kind: Box, metadata: {name: %s, namespace: drift}, spec: {}}\n", name)
}

// driftKinds are a custom kind with a policy for it.
const driftKinds = `
{apiVersion: v1, kind: Namespace, metadata: {name: drift}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxes.drift.example.com}
spec:
  group: drift.example.com
  names: {kind: Box, plural: boxes}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: drift-boxes}
spec: {target: {group: drift.example.com, kind: Box}, match: {}, template: {spec: {size: small}}}
`

func mustKubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(context.Background(), args...)
	check(t, err)
	return out
}

func applyEventually(t testing.TB, documents string) {
	t.Helper()
	eventually(t, func() error { _, err := cluster.Apply(context.Background(), documents); return err })
}

// awaitDryRun waits until admission gives an object a text, or no longer does.
func awaitDryRun(t testing.TB, object, text string, present bool) {
	t.Helper()
	eventually(t, func() error {
		out, err := cluster.Apply(context.Background(), object, "--dry-run=server", "-o", "yaml")
		if err == nil && strings.Contains(out, text) != present {
			err = fmt.Errorf("%q in the dry run is not %t:\n%s", text, present, out)
		}
		return err
	})
}

func whileSwitchedOff(t testing.TB, work func()) {
	t.Helper()
	probe := strings.Replace(driftPod("probe", "undercoat.dev/template: builtin.restricted"), "namespace: drift", "namespace: default", 1)
	mustKubectl(t, "patch", "mutatingwebhookconfiguration", "undercoat", "--type=merge", "-p", `{"metadata":{"annotations":{"undercoat.dev/off":"true"}},"webhooks":null}`)
	defer func() {
		mustKubectl(t, "annotate", "mutatingwebhookconfiguration", "undercoat", "undercoat.dev/off-")
		awaitDryRun(t, probe, "runAsNonRoot", true)
	}()
	awaitDryRun(t, probe, "runAsNonRoot", false)
	work()
}

// driftFinds compares the top owners that drift reports in the namespace.
func driftFinds(t *testing.T, args []string, want ...string) {
	t.Helper()
	result := undercoatLive(t, "", append([]string{"drift", "-n", "drift", "-o", "json"}, args...)...)
	check(t, result.gives(min(len(want), 1)))
	var got []string
	for line := range strings.Lines(result.stdout) {
		var group struct{ Owner struct{ Name string } }
		check(t, json.Unmarshal([]byte(line), &group))
		got = append(got, group.Owner.Name)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Fatalf("-want +got:\n%s%s%s", diff, result.stdout, result.stderr)
	}
}

func TestDrift(t *testing.T) {
	needCluster(t)
	web := func(labels string) string { return fmt.Sprintf(driftTemplate, labels) }
	applyEventually(t, driftKinds+"---"+web("tier: one, spare: x"))
	t.Cleanup(func() {
		mustKubectl(t, "delete", "--wait=false", "clusterbasetemplate/drift-boxes", "namespace/drift")
	})
	awaitDryRun(t, driftPod("probe", namesWeb), "tier: one", true)
	awaitDryRun(t, driftBox("probe"), "size: small", true)
	applyEventually(t, driftPod("early", namesWeb)+driftPod("bystander", "")+driftBox("early-box"))
	mustKubectl(t, "patch", "-n", "drift", "pod/early", "--type=merge", "-p", `{"spec":{"schedulingGates":null}}`)
	t.Run("admitted objects are clean, also once a gate is lifted", func(t *testing.T) {
		check(t, undercoatLive(t, "", "drift", "-n", "drift").gives(0, "0 of 3 objects out of date"))
	})

	applied := mustKubectl(t, "get", "-n", "drift", "pod/early", "-o", `jsonpath={.metadata.annotations.undercoat\.dev/applied}`)
	whileSwitchedOff(t, func() {
		mirror := strings.Replace(driftPod("mirror", namesWeb+", kubernetes.io/config.mirror: x"), "spec: {", "spec: {nodeName: one, ", 1)
		applyEventually(t, driftPod("missed", namesWeb)+driftPod("forged", namesWeb+", undercoat.dev/applied: '"+applied+"'")+
			driftPod("done", namesWeb)+mirror+driftPod("lost", "undercoat.dev/template: wbe")+driftBox("missed-box")+`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: drift}, spec: {replicas: 2, selector: {matchLabels: {app: shop}},
 template: {metadata: {labels: {app: shop}, annotations: {`+namesWeb+`}}, spec: {containers: [{name: app, image: 'app:1'}]}}}}`)
		mustKubectl(t, "patch", "-n", "drift", "pod/done", "--subresource=status", "--type=merge", "-p", `{"status":{"phase":"Succeeded"}}`)
		eventually(t, func() error {
			if len(strings.Fields(mustKubectl(t, "get", "pods", "-n", "drift", "-l", "app=shop", "-o", "name"))) < 2 {
				return errors.New("the Deployment lacks its Pods")
			}
			return nil
		})
	})
	madeWhileOff := []string{"missed", "forged", "lost", "shop", "missed-box"}
	t.Run("it finds exactly what was made while the switch was off", func(t *testing.T) {
		driftFinds(t, nil, madeWhileOff...)
		result := undercoatLive(t, "", "drift", "-A")
		check(t, result.gives(1, "Deployment drift/shop\n", "missed web@", "set /spec/terminationGracePeriodSeconds: 90",
			"cure: kubectl rollout restart deployment/shop -n drift", `would be refused: template "wbe"`, `set /spec/size: "small"`))
		if all := undercoatLive(t, "", "drift", "-A", "-o", "json"); strings.Contains(all.stdout, "s3cret") || strings.Contains(all.stderr, "\r") {
			t.Errorf("an env value, or progress in a pipe:\n%s%q", all.stdout, all.stderr)
		}
	})
	t.Run("with -t it shows only what the edit touches", func(t *testing.T) {
		edit := func(content string) []string { return []string{"-t", writeFile(t, "web.yaml", content)} }
		driftFinds(t, edit(web("tier: one, spare: x")))
		driftFinds(t, edit(web("tier: two, spare: x")), "early", "missed", "forged", "shop")
		longer := edit(strings.Replace(web("tier: one, spare: x"), "90", "91", 1))
		check(t, undercoatLive(t, "", append([]string{"drift", "-n", "drift"}, longer...)...).gives(1,
			"now ", "\n    set /spec/terminationGracePeriodSeconds: 91  # drift/web\n  cure: delete"))
		broken := edit(strings.Replace(web(""), "containers", "contaners", 1))
		check(t, undercoatLive(t, "", append([]string{"drift", "-n", "drift"}, broken...)...).gives(1, "web.yaml:", "contaners"))
	})
	t.Run("a Pod from before an edit that only removes a field has an old revision", func(t *testing.T) {
		applyEventually(t, web("tier: one"))
		awaitDryRun(t, driftPod("probe", namesWeb), "spare", false)
		applyEventually(t, driftPod("late", namesWeb))
		driftFinds(t, nil, append(madeWhileOff, "early")...)
		check(t, undercoatLive(t, "", "drift", "-n", "drift").gives(1, "  Pod early\n    old revision web@", "\n    drop /metadata/labels/spare\n"))
	})
	t.Run("bad input is named", func(t *testing.T) {
		check(t, undercoatLive(t, "", "drift", "-n", "drfit").gives(1, `namespace "drfit" does not exist`))
		check(t, undercoat(t, "", "drift", "-o", "xml").gives(2, "text or json"))
		check(t, undercoat(t, "", "drift").gives(1, "no cluster is configured"))
	})
}
