package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/cli"
)

const kyvernoPolicies = `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: imported}
spec:
  rules:
  - name: large
    match: {any: [{resources: {kinds: [ConfigMap], namespaces: [%[1]s], names: ["big-*"]}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {size: large}}}}
  - name: small
    match: {any: [{resources: {kinds: [ConfigMap], namespaces: [%[1]s]}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {+(size): small}}}}
  - name: born
    match: {any: [{resources: {kinds: [ConfigMap], namespaces: [%[1]s], operations: [CREATE]}}]}
    mutate: {patchStrategicMerge: {data: {state: new}}}
  - name: edited
    match: {any: [{resources: {kinds: [ConfigMap], namespaces: [%[1]s], operations: [UPDATE]}}]}
    exclude: {any: [{resources: {annotations: {"example.com/*": quiet}}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {edited: "true"}}}}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: pool, namespace: %[1]s}
spec:
  rules:
  - name: pool
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {pool: shared}}, spec: {nodeSelector: {+(pool): shared}}}}
`

func TestImportedKyvernoRulesHoldThroughACreateAndAnUpdate(t *testing.T) {
	ns := newNamespace(t, "imported")
	var out, verdicts strings.Builder
	if exit := cli.Run(t.Context(), []string{"import", "-"}, strings.NewReader(fmt.Sprintf(kyvernoPolicies, ns)), &out, &verdicts); exit != 0 {
		t.Fatal(verdicts.String())
	}
	check(t, kubectl(out.String(), "apply", "-f", "-").err)
	t.Cleanup(func() { check(t, kubectl(out.String(), "delete", "--wait=false", "-f", "-").err) })
	for _, name := range []string{"imported-large", "imported-born", "imported-edited"} {
		awaitReady(t, "True", "cbt", name)
	}
	awaitReady(t, "True", "basetemplate", "-n", ns, "pool")

	configMap := func(name, state string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {app: a}}, data: {state: %s}}", name, state)
	}
	createWith(t, ns, configMap("big-one", "mine"), "imported-born")
	check(t, kubectl(configMap("other", "mine"), "create", "-n", ns, "-f", "-").err)
	for name, size := range map[string]string{"big-one": "large", "other": "small"} {
		created := get("configmap", "-n", ns, name)
		check(t, errors.Join(created.has("metadata.labels.size", size), created.has("data.state", "new"), created.has("metadata.labels.edited", "")))

		// The write drops the label. The rule for new objects lets it change the state.
		updated := kubectl(configMap(name, "used"), "replace", "-n", ns, "-o", "json", "-f", "-")
		check(t, errors.Join(updated.has("metadata.labels.size", size), updated.has("data.state", "used"), updated.has("metadata.labels.edited", "true")))
	}

	createWith(t, ns, pod("web", ""), "pool")
	// A write to a Pod's metadata alone passes unchanged if the webhook is slow to answer, so it is tried again.
	eventually(t, func() error {
		relabelled := kubectl("", "patch", "pod", "web", "-n", ns, "--type=merge", "-p", `{"metadata": {"labels": {"pool": "mine"}}}`, "-o", "json")
		return errors.Join(relabelled.has("metadata.labels.pool", "shared"), relabelled.has(poolPath, "shared"))
	})
}
