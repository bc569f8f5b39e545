package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// These controllers make Pods that differ from the pod template, and from each other.
func TestDriftKnowsWhatControllersAddToPods(t *testing.T) {
	save := editsIn(t, "makers")
	platformKinds(t)
	const first = `match: {objectSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}, onUpdate: Ignore,
  template: {spec: {tolerations: [{key: gpu, operator: Exists}], containers: [{name: "*", env: [{name: TOKEN, value: s3cret}]}]}}`
	save(first)
	const podTemplate = `{metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}`
	awaitDryRun(t, `{apiVersion: v1, kind: Pod, metadata: {name: dry, namespace: makers, labels: {app: web}}, spec: {containers: [{name: app, image: i}]}}`, "TOKEN", true)
	applyEventually(t, `
{apiVersion: batch/v1, kind: Job, metadata: {name: indexed, namespace: makers}, spec: {completionMode: Indexed, completions: 2, parallelism: 2,
  template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: daemon, namespace: makers}, spec: {selector: {matchLabels: {app: web}}, template: `+podTemplate+`}}
---
{apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, metadata: {name: shards, namespace: makers}, spec: {template: `+podTemplate+`,
  shardPatches: [{metadata: {labels: {role: lead}}, spec: {containers: [{name: app, env: [{name: SHARD, value: "0"}]}]}}]}}`)

	// Of the three, only the Job has its controller in the local cluster.
	stored := func(name string) *jsontree.Node {
		return jsontree.MustParse(mustKubectl(t, "get", "-n", "makers", name, "-o", "json"))
	}
	ownedBy := func(owner *jsontree.Node) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}]",
			owner.Get("apiVersion"), owner.Get("kind"), owner.At("metadata", "name"), owner.At("metadata", "uid"))
	}
	daemon, shards := stored("daemonset/daemon"), ownedBy(stored("batchsandbox/shards"))
	tolerations := "{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}, {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}"
	for _, taint := range []string{"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"} {
		tolerations += ", {key: node.kubernetes.io/" + taint + ", operator: Exists, effect: NoSchedule}"
	}
	const index = "batch-sandbox.sandbox.opensandbox.io/pod-index"
	mustKubectl(t, "create", "-n", "makers", "-f", writeFile(t, "made.yaml", `---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: daemon-1a, `+ownedBy(daemon)+`}, revision: 1,
  data: {spec: {template: `+daemon.At("spec", "template").With("$patch", jsontree.NewString("replace")).String()+`}}}
---
{apiVersion: v1, kind: Pod, metadata: {generateName: daemon-, labels: {app: web, controller-revision-hash: 1a, pod-template-generation: "1"}, `+ownedBy(daemon)+`},
  spec: {containers: [{name: app, image: "app:1"}], tolerations: [`+tolerations+`], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
    {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}]}}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: shards-0, labels: {app: web, role: lead, `+index+`: "0"}, `+shards+`},
  spec: {containers: [{name: app, image: "app:1", env: [{name: SHARD, value: "0"}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: shards-1, labels: {app: web, `+index+`: "1"}, `+shards+`}, spec: {containers: [{name: app, image: "app:1"}]}}`))
	eventually(t, func() error {
		if pods := strings.Fields(mustKubectl(t, "get", "pods", "-n", "makers", "-o", "name")); len(pods) < 5 {
			return fmt.Errorf("only %q", pods)
		}
		return nil
	})

	save(strings.Replace(first, "[web]", "[web, api]", 1))
	driftSays(t, "-n makers", 0, "0 of 6 objects", "5 more would come out the same")

	save(strings.Replace(first, "tolerations: [{key: gpu, operator: Exists}], ", "", 1))
	driftSays(t, "-n makers", 1, "5 of 6 objects", " (gpu)\n",
		"cure: kubectl rollout restart daemonset/daemon", "cure: let the Job finish", "cure: kubectl delete pod shards-0 shards-1",
		"!cannot tell", "!set /", "!node.kubernetes.io", "!affinity", "!hostname", "!/env/", "!/labels/")
}
