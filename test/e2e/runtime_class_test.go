package e2e

import (
	"errors"
	"strings"
	"testing"
)

// A node selector has one owner, so only the old class can show which of the keys are the author's.
func TestAPodKeepsItsOwnSelectorWhenItsRuntimeClassIsOverridden(t *testing.T) {
	ns := newNamespace(t, "runtime-class")
	check(t, apply(ns, `---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: open}, handler: open, scheduling: {nodeSelector: {sandbox: none, old: a}}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: closed}, handler: closed, scheduling: {nodeSelector: {sandbox: vm}}}`).err)
	installTemplates(t, map[string]string{"closed": `overrides: [{patch: [{path: /spec/runtimeClassName, value: closed}]}]`})

	manifest := strings.Replace(pod("shop", "closed"), "spec: {", "spec: {runtimeClassName: open, nodeSelector: {disk: ssd}, ", 1)
	for _, send := range []func(namespace, manifest string) reply{dryRun, apply} {
		got := send(ns, manifest)
		check(t, errors.Join(got.has("spec.nodeSelector.disk", "ssd"), got.has("spec.nodeSelector.sandbox", "vm"), got.has("spec.nodeSelector.old", "")))
	}
}
