package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/cli/explain"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// chooser is the spec of a template that shows in a node selector which value it got for the key.
func chooser(key string) string {
	return fmt.Sprintf(`goTemplate: true, generators: [{list: {elements: [{%[1]s: a}, {%[1]s: b}, {%[1]s: c}]}}],
  template: {spec: {nodeSelector: {%[1]s: "{{ .params.%[1]s }}"}}}`, key)
}

func TestASandboxsParamsReachEveryTemplateFromBothPlaces(t *testing.T) {
	api, ns := installSandboxKinds(t), newNamespace(t, "box-params")
	installTemplates(t, map[string]string{"by-size": chooser("size"), "by-zone": chooser("zone")})
	installTemplates(t, map[string]string{"by-tier": chooser("tier") + ", match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + ns + "}}}"})
	eventually(t, func() error { return dryRun(ns, pod("p", "by-size, by-zone")).has("spec.nodeSelector.tier", "a") })
	const onBox, onPods = "undercoat.dev/template: by-size, ", "undercoat.dev/template: by-zone, "
	params := func(text string) string { return fmt.Sprintf("undercoat.dev/params: %q", text) }

	// Each step sends an edited manifest, and gives the size, zone and tier of a Pod that is made afterwards.
	type step struct{ own, onPods, want string }
	histories := map[string][]step{
		"named": {
			{onBox + params("size=b, zone=b, tier=b"), onPods, "bbb"},
			{onBox + params("size=c, tier=c"), onPods, "cac"},
			{onBox, onPods + params("size=b, zone=c, tier=b"), "bcb"},
			{onBox, onPods + params("size=c"), "caa"},
			{onBox + params("size=b, zone=b, tier=b"), onPods + params("size=c, zone=c"), "bcb"},
			{onBox, onPods, "aaa"},
		},
		"unnamed": {{params("tier=b"), "", "--b"}, {params("tier=c, zone=b"), onPods, "-bc"}, {"", "", "--a"}, {params("tier=b"), "", "--b"}},
	}
	for _, kind := range kube.Sandboxes {
		for history, steps := range histories {
			for _, isApply := range []bool{true, false} {
				name := strings.ToLower(fmt.Sprintf("%s-%s-%t", kind.Kind, history, isApply))
				t.Run(name, func(t *testing.T) {
					sandbox := &box{t: t, api: api, kind: kind}
					for i, step := range steps {
						manifest := boxManifest(kind, ns, name, step.own, step.onPods)
						sandbox.send(manifest, isApply)
						sandbox.sendAgain(manifest, isApply)
						pod := sandbox.makePod(fmt.Sprint(name, i))
						for at, key := range []string{"size", "zone", "tier"} {
							pod.want("spec.nodeSelector."+key, strings.Trim(step.want[at:at+1], "-"))
						}
					}
				})
			}
		}
	}

	t.Run("a sandbox without Undercoat's annotations is not sent", func(t *testing.T) {
		before := webhookCalls(t, "")
		for _, kind := range kube.Sandboxes {
			sandbox := &box{t: t, api: api, kind: kind}
			sandbox.send(boxManifest(kind, ns, "bystander", "a: b", "c: d"), false)
			check(t, sandbox.patch(`{"spec": {"replicas": 0}}`))
		}
		if calls := webhookCalls(t, "") - before; calls != 0 {
			t.Errorf("%d calls", calls)
		}
	})
}

func TestAPodRemembersTheTemplatesOfItsSandbox(t *testing.T) {
	api, ns := installSandboxKinds(t), newNamespace(t, "box-stamps")
	saveHardening := func(pool string) {
		check(t, apply(ns, poolTemplate("hardening", pool)).err)
		eventually(t, func() error { return dryRun(ns, pod("p", "hardening")).has(poolPath, pool) })
	}
	saveHardening("old")
	t.Cleanup(func() { check(t, kubectl("", "delete", "--ignore-not-found", "clusterbasetemplate", "hardening").err) })
	installPolicies(t, map[string]string{"guard": `match: {failurePolicy: Ignore, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + ns + `}},
  conditions: [{name: guarded, expression: 'object.metadata.name.startsWith("guarded")'}]}, overrides: [{patch: [{path: /metadata/labels/guard, value: "on"}]}]`})
	eventually(t, func() error { return dryRun(ns, pod("guarded", "")).has("metadata.labels.guard", "on") })

	manifests, boxes := map[string]string{}, map[string]*box{}
	for _, kind := range kube.Sandboxes {
		name := strings.ToLower(kind.Kind)
		manifests[name], boxes[name] = boxManifest(kind, ns, name, "undercoat.dev/template: hardening", ""), &box{t: t, api: api, kind: kind}
		boxes[name].send(manifests[name], false)
		boxes[name].sendAgain(manifests[name], false)
		if got, want := boxes[name].makePod("of-"+name).annotation("applied"), boxes[name].annotation("applied"); got != want || got == "" {
			t.Errorf("the Pod of a %s has %q, want %q", kind.Kind, got, want)
		}
	}
	source := boxes["sandboxtemplate"]
	old, claimed := source.annotation("applied"), source.claim("guarded")
	guarded := claimed.makePod("guarded")
	podHas := guarded.annotation("applied")
	if claimed.annotation("applied") != old || !strings.HasPrefix(podHas, old+", guard@") || reconcileClaim(source, claimed, guarded) != 0 {
		t.Fatalf("the Sandbox is %v, and its Pod %v", claimed.object, guarded.object)
	}
	runDrift(t, ns, "", 0)
	wantCredit(t, ns, "pod/guarded", "/spec/nodeSelector/pool", "hardening")
	wantCredit(t, ns, "pod/guarded", "/spec/containers/0/image", "")
	wantCredit(t, ns, "sandboxes.agents.x-k8s.io/guarded", "/spec/podTemplate/spec/nodeSelector/pool", "hardening")

	// A stamp and a record that list the policy do not take it off the Pod.
	guard := strings.TrimPrefix(podHas, old+", ")
	forger := &box{t: t, api: api}
	forger.send(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: guarded-forger, namespace: %s, annotations:
  {undercoat.dev/stamp: %[2]s, undercoat.dev/inherited: %[2]s, undercoat.dev/applied: %[2]s}}, spec: {containers: [{name: app, image: "app:1"}]}}`, ns, guard), false)
	for _, pod := range []*box{guarded, forger} {
		check(t, pod.patch(fmt.Sprintf(`{"metadata": {"annotations": {"undercoat.dev/inherited": %q}}}`, pod.annotation("applied"))))
		check(t, pod.patch(`{"metadata": {"labels": {"guard": "off"}}}`))
		pod.want("metadata.labels.guard", "on")
	}

	// A record that cannot be read does not hide the stamp.
	for i, text := range []string{"junk", "a@, @1"} {
		scribbled := &box{t: t, api: api}
		scribbled.send(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: scribbled-%d, namespace: %s, annotations:
  {undercoat.dev/stamp: %s, undercoat.dev/inherited: %q}}, spec: {containers: [{name: app, image: "app:1"}]}}`, i, ns, old, text), false)
		if got := scribbled.annotation("applied"); got != old {
			t.Errorf("with the record %q, the Pod has %q, want %q", text, got, old)
		}
	}

	// After an edit, the new stamp reaches the old Sandbox and Pod in one write each, and they still tell the old revision.
	saveHardening("new")
	source.send(manifests["sandboxtemplate"], false)
	source.want(poolPath, "new")
	if first, second := reconcileClaim(source, claimed, guarded), reconcileClaim(source, claimed, guarded); first != 2 || second != 0 {
		t.Errorf("the controller made %d writes and then %d", first, second)
	}
	if guarded.annotation("stamp") != source.annotation("applied") || guarded.annotation("applied") != podHas || claimed.annotation("applied") != old {
		t.Errorf("the Sandbox is %v, and its Pod %v", claimed.object, guarded.object)
	}
	runDrift(t, ns, "", 1, "guarded", "hardening", strings.TrimPrefix(old, "hardening@"))

	// A stamp gets nothing refused, whether the template is gone or Undercoat is down.
	check(t, kubectl("", "delete", "clusterbasetemplate", "hardening").err)
	eventually(t, func() error { return dryRun(ns, pod("p", "hardening")).refused("hardening") })
	if got := source.makePod("without-template").annotation("applied"); got != source.annotation("applied") {
		t.Errorf("without the template, the Pod has %q", got)
	}
	saveHardening("new")
	awaitReady(t, "True", "cbt", "hardening")
	stopReplica(t)
	source.makePod("in-outage").want(poolPath, "new")
	check(t, claimed.patch(`{"spec": {"replicas": 0}}`))
	check(t, guarded.patch(`{"spec": {"activeDeadlineSeconds": 1000}}`))
	check(t, dryRun(ns, boxManifest(source.kind, ns, "sized", "undercoat.dev/params: size=b", "undercoat.dev/template: hardening")).refused("sandbox-params"))
}

// wantCredit checks to which template, if any, explain credits a field of a stored object.
func wantCredit(t *testing.T, namespace, object, path, template string) {
	t.Helper()
	binary, err := localcluster.Binary()
	check(t, err)
	out, err := cluster.Command(t.Context(), binary, "explain", "--live", "--kubeconfig", cluster.Kubeconfig, "-n", namespace, "-o", "json", object).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("explain %s: %s%s", object, out, failure.Stderr)
	}
	check(t, err)
	var report struct {
		Fields []struct {
			Path string
			explain.Writer
		}
	}
	check(t, json.Unmarshal(out, &report))
	for _, field := range report.Fields {
		if field.Path == path && field.Template == template && (template != "" || field.Origin == explain.FromObject) {
			return
		}
	}
	t.Errorf("%s of %s is not credited to %q: %s", path, object, template, out)
}

func TestAPoolThatWasStoredWithoutAStampKeepsItsPodTemplate(t *testing.T) {
	api, ns, kind := installSandboxKinds(t), newNamespace(t, "box-unstamped"), kube.Sandboxes[3]
	save := func(onUpdate, pool string) {
		check(t, apply(ns, template("ClusterBaseTemplate", "unstamped", `{onUpdate: `+onUpdate+`, template: {spec: {nodeSelector: {pool: `+pool+`}}}}`)).err)
		awaitReady(t, "True", "cbt", "unstamped")
	}
	t.Cleanup(func() { check(t, kubectl("", "delete", "clusterbasetemplate", "unstamped").err) })
	manifest := boxManifest(kind, ns, "pool", "undercoat.dev/template: unstamped", "")
	pool := &box{t: t, api: api, kind: kind}
	save("Ignore", "a")
	pool.send(manifest, false)
	// No update is sent with Ignore, so this leaves the Pool as 0.1.0 would have stored it.
	eventually(t, func() error {
		if err := pool.patch(`{"spec": {"template": {"metadata": null}}}`); err != nil || pool.podAnnotations() == nil {
			return err
		}
		return fmt.Errorf("the pod template has %v", pool.podAnnotations())
	})

	save("Apply", "a")
	pool.send(manifest, false)
	check(t, pool.patch(`{"spec": {"capacitySpec": {"poolMax": 5}}}`))
	pool.want(poolPath, "a")
	runDrift(t, ns, "", 0)
	if annotations := pool.podAnnotations(); annotations != nil {
		t.Errorf("an unchanged pod template got %v", annotations)
	}
	pool.send(strings.Replace(manifest, "app:1", "app:2", 1), false)
	if got := pool.podAnnotations()["undercoat.dev/stamp"]; got == "" || got != pool.annotation("applied") {
		t.Errorf("a changed pod template got the stamp %q", got)
	}
}
