package e2e

import (
	"errors"
	"fmt"
	"testing"
)

// Every tool has its own way with two env entries of one name, and with a list that cannot change.
func TestRunsExtendedVariablesAndClaimsSurviveUpdates(t *testing.T) {
	ns := newNamespace(t, "items")
	const container = "spec.template.spec.containers.0."
	install := func(option, class string) {
		installTemplates(t, map[string]string{"items": fmt.Sprintf(`target: {group: apps, kind: StatefulSet}, onUpdate: Apply,
  template: {spec: {volumeClaimTemplates: [{metadata: {name: "*"}, spec: {storageClassName: %[2]s}},
    {metadata: {name: %[2]s}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}},
  overrides: [{patch: [{op: add, path: /spec/template/spec/containers/*/env/-, value: {name: X, value: "$(X) %[1]s"}},
    {op: add, path: /spec/template/spec/containers/*/args/-, value: --retries}, {op: add, path: /spec/template/spec/containers/*/args/-, value: "3"}]}]`,
			option, class)})
	}
	manifest := func(name, value string) string {
		return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s, annotations: %s}, spec: {replicas: 0, selector: {matchLabels: {app: db}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1", args: [--workers, "3"],
    env: [{name: X, value: %s}, {name: B, value: b}]}]}}}}`, name, annotations("items"), value)
	}
	holds := func(r reply, value, option string) error {
		return errors.Join(
			r.has(container+"env.0.value", value), r.has(container+"env.1.name", "B"), r.has(container+"env.2.value", "$(X) "+option),
			r.has(container+"env.3.name", ""), r.has(container+"args.3", "3"), r.has(container+"args.4", ""),
			r.has("spec.volumeClaimTemplates.0.spec.storageClassName", "fast"), r.has("spec.volumeClaimTemplates.1.metadata.name", "fast"),
			r.has("spec.volumeClaimTemplates.2.metadata.name", ""))
	}
	tools := map[string][]string{"client": {"apply"}, "server": {"apply", "--server-side"}, "replace": {"replace"}}
	send := func(name, value string) reply {
		return kubectl(manifest(name, value), append(tools[name], "-n", ns, "-o", "json", "-f", "-")...)
	}

	install("-a", "fast")
	createWith(t, ns, manifest("replace", "own"), "items")
	for name := range tools {
		t.Run(name, func(t *testing.T) {
			check(t, holds(send(name, "own"), "own", "-a"))
			check(t, send(name, "own").has("metadata.generation", "1"))
			check(t, holds(send(name, "edited"), "edited", "-a"))
		})
	}

	// A newer revision replaces its own entry, and cannot change the claims.
	install("-b", "slow")
	for name := range tools {
		t.Run(name+" after an edit of the template", func(t *testing.T) {
			eventually(t, func() error {
				return holds(kubectl("", "patch", "statefulset", name, "-p", `{"metadata": {"labels": {"touched": "1"}}}`,
					"--dry-run=server", "-n", ns, "-o", "json"), "edited", "-b")
			})
			check(t, holds(send(name, "again"), "again", "-b"))
		})
	}
}
