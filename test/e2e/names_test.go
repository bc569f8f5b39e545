package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func generatedPod(prefix string) string {
	return strings.Replace(pod(prefix, ""), "name:", "generateName:", 1)
}

func TestNamesSelectOnCreateAndUpdateAndSpareTheRestInAnOutage(t *testing.T) {
	blue, red := newNamespace(t, "named-blue"), newNamespace(t, "named-red")
	labelling := func(name, match string) {
		savePolicy(t, name, fmt.Sprintf(`{onUpdate: Apply, match: %s, overrides: [{patch: [{path: /metadata/labels/%s, value: given}]}]}`, match, name))
	}
	labelling("by-suffix", `{names: ["web-?????"], namespaces: [named-*]}`)
	labelling("by-prefix", `{names: [web-, "d[a-c]"], namespaces: [named-*, "!*-red"]}`)
	savePolicy(t, "by-role", `{target: {group: rbac.authorization.k8s.io, kind: ClusterRole}, match: {names: ["named:*"], namespaces: [nowhere]}, template: {metadata: {labels: {role: given}}}}`)
	savePolicy(t, "by-namespace", `{target: {kind: Namespace}, match: {namespaces: [named-*]}, template: {metadata: {labels: {team: given}}}}`)
	role := func(name string) string {
		return fmt.Sprintf("---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %q}}", name)
	}
	namespace := func(prefix string) string {
		return "---\n{apiVersion: v1, kind: Namespace, metadata: {generateName: " + prefix + "}}"
	}
	eventually(t, func() error { return dryRun(blue, namespace("named-")).has("metadata.labels.team", "given") })
	check(t, dryRun(blue, role("named:reader")).has("metadata.labels.role", "given"))

	hasOnlyItsPrefixPolicy := func(r reply) error {
		return errors.Join(r.has("metadata.labels.by-prefix", "given"), r.has("metadata.labels.by-suffix", ""))
	}
	created := kubectl(generatedPod("web-"), "create", "-n", blue, "-o", "json", "-f", "-")
	check(t, hasOnlyItsPrefixPolicy(created))
	name := created.object.At("metadata", "name").Text()
	check(t, hasOnlyItsPrefixPolicy(mergePatch(blue, "pod/"+name, `{"metadata": {"labels": null}}`)))
	check(t, errors.Join(apply(blue, pod("other", "")).err, apply(blue, pod("db", "")).has("metadata.labels.by-prefix", "given")))
	runDrift(t, blue, "", 0)
	runCommand(t, blue, "uses by-prefix", 0, "2 of 3 objects")
	savePolicy(t, "on-trial", `{mode: Audit, match: {names: ["web-*"], namespaces: [named-blue]}, template: {metadata: {labels: {tried: given}}}}`)
	runDrift(t, blue, "--audit", 1, "on-trial", "1 of 3 objects")

	stopReplica(t)
	check(t, errors.Join(
		dryRun(blue, generatedPod("web-")).refused("failed calling webhook"),
		dryRun(blue, role("named:reader")).refused("failed calling webhook"),
		setImage(blue, name).refused("failed calling webhook"),
		dryRun(blue, generatedPod("api-")).err,
		dryRun(blue, pod("dc", "")).refused("failed calling webhook"),
		dryRun(blue, pod("dd", "")).err,
		dryRun(red, generatedPod("web-")).err,
		dryRun(blue, role("other:reader")).err,
		dryRun(blue, namespace("other-")).err,
		setImage(blue, "other").err,
	))
}
