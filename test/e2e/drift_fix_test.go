package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// runDrift runs drift in a namespace, and fails unless it ends with this status and prints these words.
// It also fails if the output has "s3cret", which the tests put in their secret values.
func runDrift(t *testing.T, namespace, flags string, status int, words ...string) {
	t.Helper()
	runCommand(t, namespace, "drift "+flags, status, words...)
}

// runCommand runs undercoat against the cluster, and checks its exit status and the words in its output.
func runCommand(t *testing.T, namespace, line string, status int, words ...string) {
	t.Helper()
	binary, err := localcluster.Binary()
	check(t, err)
	args := append(strings.Fields(line), "--kubeconfig", cluster.Kubeconfig, "-n", namespace)
	command := cluster.Command(t.Context(), binary, args...)
	out, err := command.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	if got := command.ProcessState.ExitCode(); got != status || strings.Contains(string(out), "s3cret") {
		t.Fatalf("%s: exit status %d, want %d and no secret:\n%s", line, got, status, out)
	}
	check(t, mentions(string(out), words...))
}

// saveRevision saves a policy for one namespace, named after it, and waits until a new object gets the label rev from it.
func saveRevision(t *testing.T, namespace, rev, spec, probe string) {
	t.Helper()
	match := fmt.Sprintf("match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}", namespace)
	check(t, apply(namespace, template("ClusterBaseTemplate", namespace, "{"+match+", "+strings.ReplaceAll(spec, "REV", rev)+"}")).err)
	t.Cleanup(func() { check(t, kubectl("", "delete", "--ignore-not-found", "clusterbasetemplate", namespace).err) })
	eventually(t, func() error { return dryRun(namespace, probe).has("metadata.labels.rev", rev) })
}

func authorsEntry(t *testing.T, namespace, object string) string {
	t.Helper()
	stored := get("-n", namespace, object, "--show-managed-fields")
	check(t, stored.err)
	var author *jsontree.Node
	for _, entry := range stored.object.At("metadata", "managedFields").Items() {
		switch entry.Get("manager").Text() {
		case "kubectl":
			author = entry
		case "undercoat-drift":
			t.Fatalf("the fix owns fields: %s", entry)
		}
	}
	return author.String()
}

func TestDriftFixesEachRevisionAndOwnsNothing(t *testing.T) {
	for _, onUpdate := range []string{"Keep", "Apply", "Ignore"} {
		t.Run(onUpdate, func(t *testing.T) {
			ns := newNamespace(t, "fix-"+strings.ToLower(onUpdate))
			spec := `target: {group: apps, kind: Deployment}, onUpdate: ` + onUpdate + `,
				template: {metadata: {labels: {rev: REV}}, spec: {template: {spec: {nodeSelector: {pool: REV},
					containers: [{name: "*", env: [{name: TOKEN, value: s3cret-REV}]}]}}}},
				overrides: [{patch: [{path: /spec/template/spec/hostname, value: host-REV}]}]`
			manifest := strings.Replace(deployment("web", "", ""), "spec: {containers", "spec: {hostname: mine, containers", 1)
			check(t, apply(ns, manifest).err)
			// There is no scheduler, so this stands in for one of the Deployment's Pods that runs on a node.
			check(t, apply(ns, `{apiVersion: v1, kind: Pod, metadata: {name: running, labels: {app: web}},
				spec: {nodeName: one, containers: [{name: app, image: "app:1"}]}}`).err)
			author := authorsEntry(t, ns, "deployment/web")

			for _, rev := range []string{"a", "b", "c"} {
				saveRevision(t, ns, rev, spec, deployment("probe", "", ""))
				// Under Apply, the write of the Deployment's controller may bring the edit in first.
				if onUpdate != "Apply" {
					runDrift(t, ns, "", 1, "cure: undercoat drift --fix -n "+ns+" --rollout  # the pod template changes")
					runDrift(t, ns, "--fix", 1, "0 of ", "cure: undercoat drift --fix -n "+ns+" --rollout")
					runDrift(t, ns, "--fix --rollout --dry-run", 0, "Deployment web: would be patched", `set /metadata/labels/rev: "`+rev+`"`, "/env/0/value: (hidden)")
					if get("-n", ns, "deployment/web").has("metadata.labels.rev", rev) == nil {
						t.Fatal("the patch was stored without --rollout, or in the dry run")
					}
				}
				runDrift(t, ns, "--fix --rollout", 0, "0 left")
				fixed := get("-n", ns, "deployment/web")
				check(t, errors.Join(fixed.has("metadata.labels.rev", rev), fixed.has("spec.template."+poolPath, rev),
					fixed.has("spec.template.spec.hostname", "host-"+rev), mentions(fixed.object.String(), "s3cret-"+rev)))
				if got := authorsEntry(t, ns, "deployment/web"); got != author {
					t.Fatalf("the author's fields were\n%s\nand are\n%s", author, got)
				}
			}
			runDrift(t, ns, "", 0)
			wantHost := "host-c"
			if onUpdate == "Ignore" {
				wantHost = "mine"
			}
			check(t, apply(ns, manifest).has("spec.template.spec.hostname", wantHost))
			check(t, kubectl("", "delete", "-n", ns, "deployment/web").err)
		})
	}
}

func TestDriftFixPatchesAWorkloadWhosePodsHaveNoNode(t *testing.T) {
	ns := newNamespace(t, "fix-pending")
	check(t, apply(ns, deployment("web", "", "")).err)
	saveRevision(t, ns, "a", `target: {group: apps, kind: Deployment},
		template: {metadata: {labels: {rev: REV}}, spec: {template: {spec: {nodeSelector: {pool: REV}}}}}`, deployment("probe", "", ""))
	runDrift(t, ns, "--fix", 0, "Deployment web: patched")
	check(t, get("-n", ns, "deployment/web").has("spec.template."+poolPath, "a"))
}

func TestDriftFixGivesPodsWhatCanChange(t *testing.T) {
	ns := newNamespace(t, "fix-pods")
	const owned = `name: owned, ownerReferences: [{apiVersion: example.com/v1, kind: Box, name: box, uid: "1", controller: true}]`
	check(t, apply(ns, pod("bare", "")+"\n"+strings.Replace(pod("owned", ""), "name: owned", owned, 1)).err)
	check(t, apply(ns, deployment("web", "", "")).err)
	podNames := func() string {
		names, err := cluster.Kubectl(t.Context(), "get", "pods", "-n", ns, "-o", "name")
		check(t, err)
		return names
	}
	eventually(t, func() error { return mentions(podNames(), "pod/web-") })
	before := podNames()

	saveRevision(t, ns, "a", `template: {metadata: {labels: {rev: REV}}, spec: {nodeSelector: {pool: a}}}`, pod("probe", ""))
	runDrift(t, ns, "--fix", 1, "2 of 3 objects patched, 3 left", "only part of "+ns, "cure: delete this Pod",
		"cure: kubectl rollout restart deployment/web", "cure: delete the objects listed, if this Box")
	bare := get("-n", ns, "pod/bare")
	check(t, errors.Join(bare.has("metadata.labels.rev", "a"), bare.has(poolPath, ""), get("-n", ns, "pod/owned").has("metadata.labels.rev", "")))
	runDrift(t, ns, "--fix", 1, "0 of 3 objects patched, 3 left")

	saveRevision(t, ns, "b", `template: {metadata: {labels: {rev: REV}}}`, pod("probe", ""))
	runDrift(t, ns, "--fix", 1, "2 of 3 objects patched, 1 left")
	check(t, get("-n", ns, "pod/bare").has("metadata.labels.rev", "b"))
	if after := podNames(); after != before {
		t.Errorf("the Pods were\n%sand are\n%s", before, after)
	}
}

// The webhook answers the patch of a label with the whole revision, and so with a new image.
func TestDriftFixRestartsNoContainerThroughAdmission(t *testing.T) {
	for _, onUpdate := range []string{"Keep", "Apply"} {
		t.Run(onUpdate, func(t *testing.T) {
			ns := newNamespace(t, "fix-image-"+strings.ToLower(onUpdate))
			spec := `onUpdate: ` + onUpdate + `, template: {metadata: {labels: {rev: REV}}},
				overrides: [{patch: [{path: /spec/containers/*/image, value: "app:REV"}]}]`
			saveRevision(t, ns, "a", spec, pod("probe", ""))
			check(t, apply(ns, pod("web", "")).err)
			saveRevision(t, ns, "b", spec, pod("probe", ""))

			runDrift(t, ns, "--fix", 1, "cure: delete this Pod")
			if containers := get("-n", ns, "pod/web").object.At("spec", "containers").String(); !strings.Contains(containers, `"app:a"`) {
				t.Errorf("the image has changed: %s", containers)
			}
		})
	}
}

func TestDriftFixGoesOnAfterAFailure(t *testing.T) {
	ns := newNamespace(t, "fix-rights")
	secret := func(name string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {own: s3cret}}\n"
	}
	check(t, apply(ns, secret("a-denied")+secret("b-allowed")+`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: fix-rights}, rules: [
  {apiGroups: ["*"], resources: ["*"], verbs: [get, list]}, {apiGroups: [""], resources: [secrets], resourceNames: [b-allowed], verbs: [patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: fix-rights}, subjects: [{kind: User, name: fixer}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fix-rights}}`).err)
	saveRevision(t, ns, "a", `target: {kind: Secret}, template: {metadata: {labels: {rev: REV}}, data: {given: s3cretAA}}`, secret("probe"))

	runDrift(t, ns, "--fix --as fixer", 1, "Secret b-allowed: patched", "set /data/given: (hidden)", `set /metadata/labels/rev: "a"`,
		`not fixed: secrets "a-denied" is forbidden`, "cure: remove the cause of the failure")
	check(t, errors.Join(get("-n", ns, "secret/b-allowed").has("data.given", "s3cretAA"), get("-n", ns, "secret/a-denied").has("data.given", "")))
	runDrift(t, ns, "--fix -o json", 0, `"patched":[{"kind":"Secret","names":["a-denied"]`, `"findings":[]`)

	// This is what a fix leaves behind if it is killed between its two writes.
	check(t, kubectl("", "label", "-n", ns, "secret/a-denied", "half=done", "--field-manager=undercoat-drift").err)
	runDrift(t, ns, "--fix", 0, "0 of 2 objects patched")
	authorsEntry(t, ns, "secret/a-denied")

	runDrift(t, ns, "--dry-run", 2, "--dry-run needs --fix")
	runDrift(t, ns, "--rollout", 2, "--rollout needs --fix")
	runDrift(t, ns, "--fix -t web.yaml", 2, "without -t")
}
