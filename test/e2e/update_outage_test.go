package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// withMetadata adds fields to the metadata of a manifest from pod.
func withMetadata(manifest, fields string) string {
	return strings.Replace(manifest, "annotations:", fields+", annotations:", 1)
}

func mergePatch(namespace, object, patch string, flags ...string) reply {
	return kubectl("", append([]string{"patch", "-n", namespace, object, "--type=merge", "-o", "json", "-p", patch}, flags...)...)
}

func setImage(namespace, pod string) reply {
	return kubectl("", "set", "image", "-n", namespace, "pod/"+pod, "app=app:2", "--dry-run=server")
}

// postToPod creates a Binding or an Eviction.
func postToPod(namespace, pod, subresource, fields string) reply {
	body := fmt.Sprintf(`{"metadata": {"name": %q}, %s}`, pod, fields)
	return kubectl(body, "create", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/%s", namespace, pod, subresource), "-f", "-")
}

// installTemplates applies cluster templates for the length of the test.
func installTemplates(t *testing.T, specs map[string]string) {
	t.Helper()
	manifests := ""
	for name, spec := range specs {
		manifests += template("ClusterBaseTemplate", name, "{"+spec+"}") + "\n"
	}
	check(t, apply("default", manifests).err)
	t.Cleanup(func() { check(t, kubectl(manifests, "delete", "--wait=false", "--ignore-not-found", "-f", "-").err) })
	for name := range specs {
		awaitReady(t, "True", "cbt", name)
	}
}

// createWith creates an object once the API server sends it to a webhook that knows the template.
func createWith(t *testing.T, namespace, manifest, template string) {
	t.Helper()
	eventually(t, func() error {
		got := dryRun(namespace, manifest)
		if got.err != nil {
			return got.err
		}
		return mentions(got.object.At("metadata", "annotations", "undercoat.dev/applied").Text(), template+"@")
	})
	check(t, kubectl(manifest, "create", "-n", namespace, "-f", "-").err)
}

// gadgetCRD has no status subresource, so a write to its status is an ordinary update.
const gadgetCRD = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.outage.example.com},
 spec: {group: outage.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [
  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func TestWhichUpdatesAnOutageBlocks(t *testing.T) {
	ns, tenant := newNamespace(t, "outage-updates"), newNamespace(t, "outage-tenant")
	check(t, apply(ns, gadgetCRD).err)
	t.Cleanup(func() { check(t, kubectl(gadgetCRD, "delete", "--wait=false", "-f", "-").err) })
	const gives = `template: {metadata: {labels: {given: "yes"}}}`
	selects := func(value string) string { return `objectSelector: {matchLabels: {outage: ` + value + `}}` }
	installTemplates(t, map[string]string{
		"o-keep":       `overrides: [{patch: [{path: /metadata/labels/held, value: "yes"}]}]`,
		"o-apply":      `onUpdate: Apply, ` + gives,
		"o-ignore":     `onUpdate: Ignore, ` + gives,
		"o-gone":       gives,
		"o-parent":     gives,
		"o-orphan":     `extends: [o-parent]`,
		"o-audit":      `mode: Audit, onUpdate: Apply, match: {` + selects("audit") + `}, ` + gives,
		"o-fail":       `match: {` + selects("fail") + `}, ` + gives,
		"o-lenient":    `match: {failurePolicy: Ignore, ` + selects("lenient") + `}, ` + gives,
		"o-sweep":      `onUpdate: Apply, match: {` + selects("sweep") + `}, ` + gives,
		"o-deployment": `target: {group: apps, kind: Deployment}, ` + gives,
		"o-gadget":     `target: {group: outage.example.com, kind: Gadget}, ` + gives,
	})
	for name, onUpdate := range map[string]string{"own-keep": "Keep", "own-ignore": "Ignore"} {
		check(t, apply(tenant, template("BaseTemplate", name, `{onUpdate: `+onUpdate+`, `+gives+`}`)).err)
		awaitReady(t, "True", "basetemplate", name, "-n", tenant)
		createWith(t, tenant, pod(name, name), name)
	}
	for _, name := range []string{"o-keep", "o-apply", "o-ignore", "o-gone", "o-orphan"} {
		createWith(t, ns, pod(name, name), name)
	}
	for _, name := range []string{"fail", "lenient", "sweep"} {
		createWith(t, ns, withMetadata(pod(name, ""), "labels: {outage: "+name+"}"), "o-"+name)
	}
	createWith(t, ns, pod("named-lenient", "o-lenient"), "o-lenient")
	createWith(t, ns, strings.Replace(pod("gated", "o-keep, o-apply"), "spec: {", "spec: {schedulingGates: [{name: wait}], ", 1), "o-keep")
	createWith(t, ns, withMetadata(pod("leaving", "o-keep, o-apply"), "finalizers: [example.com/hold]"), "o-keep")
	createWith(t, ns, strings.Replace(pod("sized", "o-keep, o-apply"), "image:", "resources: {requests: {cpu: 1}}, image:", 1), "o-keep")
	createWith(t, ns, deployment("shop", "o-deployment", ""), "o-deployment")
	createWith(t, ns, "---\n{apiVersion: outage.example.com/v1, kind: Gadget, metadata: {name: one, annotations: "+annotations("o-gadget")+"}}", "o-gadget")
	check(t, apply(ns, pod("bystander", "")+"\n"+withMetadata(pod("audit", ""), "labels: {outage: audit}")).err)
	check(t, apply(ns, deployment("misplaced", "o-keep", "")).err)

	// While the webhook runs, the writes that would not be blocked are still sent.
	check(t, mergePatch(ns, "pod/o-keep", `{"metadata": {"labels": {"held": "no"}}}`).has("metadata.labels.held", "yes"))
	check(t, mergePatch(ns, "pod/bystander", `{"metadata": {"labels": {"outage": "sweep"}}}`, "--dry-run=server").has("metadata.labels.given", "yes"))
	forged := mergePatch(ns, "pod/bystander", `{"metadata": {"annotations": {"undercoat.dev/applied": "o-keep@1"}}}`, "--dry-run=server")
	check(t, forged.err)
	if annotations := forged.object.At("metadata", "annotations").String(); strings.Contains(annotations, "o-keep@") {
		t.Errorf("a forged annotation stands: %s", annotations)
	}

	// The refusal to delete a template that is in use is skipped in an outage, so the parent goes in one.
	check(t, replica.Stop())
	check(t, kubectl("", "delete", "cbt", "o-gone", "o-parent").err)
	check(t, startReplica(t.Context()))
	awaitReady(t, "False", "cbt", "o-orphan")
	check(t, mentions(setImage(ns, "o-gone").stderr, "does not exist any more"))
	stopReplica(t)

	const owner = `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": "1"}]}}`
	const finalizer, label = `{"metadata": {"finalizers": ["example.com/more"]}}`, `{"metadata": {"labels": {"more": "x"}}}`
	const dry = "--dry-run=server"
	// The writes are made in this order, as the table is built.
	for _, c := range []struct {
		name    string
		got     reply
		blocked bool
	}{
		{"a Pod's status passes", mergePatch(ns, "pod/gated", `{"status": {"message": "x"}}`, "--subresource=status"), false},
		{"a Pod's labels pass", mergePatch(ns, "pod/gated", label), false},
		{"a Pod's annotations pass", mergePatch(ns, "pod/gated", `{"metadata": {"annotations": {"more": "x"}}}`), false},
		{"a Pod's finalizers pass", mergePatch(ns, "pod/gated", finalizer, dry), false},
		{"removing a scheduling gate passes", mergePatch(ns, "pod/gated", `{"spec": {"schedulingGates": null}}`), false},
		{"a binding passes", postToPod(ns, "gated", "binding", `"apiVersion": "v1", "kind": "Binding", "target": {"name": "node"}`), false},
		{"kubectl debug passes", kubectl("", "debug", "-n", ns, "gated", "--image=tools:1", "--profile=general"), false},
		{"kubectl debug passes under an Apply policy", kubectl("", "debug", "-n", ns, "sweep", "--image=tools:1", "--profile=general"), false},
		{"an eviction passes", postToPod(ns, "gated", "eviction", `"apiVersion": "policy/v1", "kind": "Eviction"`), false},
		{"a deletion passes", kubectl("", "delete", "-n", ns, "pod/leaving", "--wait=false"), false},
		{"any write passes once the object is being deleted", setImage(ns, "leaving"), false},
		{"its last finalizer can be removed", mergePatch(ns, "pod/leaving", `{"metadata": {"finalizers": null}}`), false},
		{"a Deployment's scale passes", kubectl("", "scale", "-n", ns, "deployment/shop", "--replicas=3"), false},
		{"a Deployment's status passes", mergePatch(ns, "deployment/shop", `{"status": {"replicas": 3}}`, "--subresource=status"), false},
		{"a Deployment's finalizers pass", mergePatch(ns, "deployment/shop", finalizer, dry), false},
		{"a Deployment's owners pass", mergePatch(ns, "deployment/shop", owner, dry), false},
		{"a write that changes nothing passes", kubectl(get("-n", ns, "deployment/shop").object.String(), "replace", "-f", "-"), false},
		{"a status that is no subresource passes", mergePatch(ns, "gadget/one", `{"status": {"phase": "Up"}}`), false},
		{"a misplaced annotation does not block", mergePatch(ns, "deployment/misplaced", label), false},
		{"a bystander passes", setImage(ns, "bystander"), false},
		{"onUpdate Ignore passes", setImage(ns, "o-ignore"), false},
		{"a tenant's onUpdate Ignore passes", setImage(tenant, "own-ignore"), false},
		{"a template that is gone does not block", setImage(ns, "o-gone"), false},
		{"a template that is not Ready does not block", setImage(ns, "o-orphan"), false},
		{"a policy with failurePolicy Ignore does not block", setImage(ns, "lenient"), false},
		{"a policy in Audit mode does not block", setImage(ns, "audit"), false},
		{"a label that brings a Pod under an Apply policy passes", mergePatch(ns, "pod/bystander", `{"metadata": {"labels": {"outage": "sweep"}}}`), false},

		{"that policy then blocks its spec", setImage(ns, "bystander"), true},
		{"a named template blocks", setImage(ns, "o-keep"), true},
		{"a named template with Apply blocks", setImage(ns, "o-apply"), true},
		{"a tenant's template blocks", setImage(tenant, "own-keep"), true},
		{"a Fail policy blocks", setImage(ns, "fail"), true},
		{"an Apply policy blocks", setImage(ns, "sweep"), true},
		{"an Ignore policy blocks where it is named", setImage(ns, "named-lenient"), true},
		{"a Deployment's spec is blocked", mergePatch(ns, "deployment/shop", `{"spec": {"paused": true}}`), true},
		{"a Deployment's labels are blocked", mergePatch(ns, "deployment/shop", label), true},
		{"dropping the annotations is blocked", mergePatch(ns, "deployment/shop", `{"metadata": {"annotations": null}}`), true},
		{"newly naming a template is blocked", mergePatch(ns, "deployment/misplaced", `{"metadata": {"annotations": {"undercoat.dev/template": "o-deployment"}}}`), true},
		{"a custom kind's spec is blocked", mergePatch(ns, "gadget/one", `{"spec": {"size": 1}}`), true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.blocked {
				check(t, c.got.refused(unreachable))
			} else {
				check(t, c.got.err)
			}
		})
	}
	minor, err := localcluster.KubernetesMinor(t.Context())
	check(t, err)
	if minor >= 33 {
		t.Run("a resize passes", func(t *testing.T) {
			const resize = `{"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "2"}}}]}}`
			check(t, kubectl("", "patch", "-n", ns, "pod/sized", "--subresource=resize", "-p", resize).err)
		})
	}
}
