package e2e

import (
	"strings"
	"testing"
)

func TestATemplateWithSeveralTargetsIsRegisteredForEach(t *testing.T) {
	ns := newNamespace(t, "several-targets")
	const overrides = `overrides: [{patch: [{path: /metadata/labels/team, value: core}]}]`
	installTemplates(t, map[string]string{
		"teams": `targets: [{group: targets.example.com, kind: Crate}, {kind: ConfigMap}, {kind: ServiceAccount}, {kind: Pod}], ` + overrides,
	})
	status := get("cbt", "teams")
	check(t, status.has("status.target", "Crate.targets.example.com,ConfigMap,ServiceAccount,Pod"))
	check(t, mentions(status.object.At("status", "conditions").String(), "no CRD defines Crate.targets.example.com"))

	// The namespace's layer takes its Pods out of updates, and has no say on the other kinds.
	check(t, apply(ns, template("BaseTemplate", "teams", `{behavior: Merge, onUpdate: Ignore}`)).err)
	awaitReady(t, "True", "-n", ns, "basetemplate", "teams")

	// A kind whose CRD arrives later joins the others.
	crates := crd("targets.example.com", "Crate", "crates")
	check(t, apply(ns, crates).err)
	t.Cleanup(func() { check(t, kubectl(crates, "delete", "--wait=false", "-f", "-").err) })

	for _, kind := range []string{"apiVersion: targets.example.com/v1, kind: Crate", "apiVersion: v1, kind: ConfigMap", "apiVersion: v1, kind: ServiceAccount"} {
		manifest := "---\n{" + kind + ", metadata: {name: own, labels: {team: mine}, annotations: " + annotations("teams") + "}}"
		createWith(t, ns, manifest, "teams")
		again := kubectl(strings.Replace(manifest, "mine", "other", 1), "replace", "-n", ns, "-o", "json", "-f", "-")
		check(t, again.has("metadata.labels.team", "core"))
	}
	eventually(t, func() error { return get("cbt", "teams").has("status.conditions.1.type", "") })
}
