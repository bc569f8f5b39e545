package e2e

import (
	"errors"
	"fmt"
	"testing"
)

func TestALimitComputedFromItsCopiedRequestSurvivesUpdates(t *testing.T) {
	namespace := newNamespace(t, "limit-from-request")
	installTemplates(t, map[string]string{"twice-the-request": `goTemplate: true, onUpdate: Apply, overrides: [{patch: [
  {path: "/spec/containers/*/resources/limits/memory", value: "{{ quantityMul 2 .item.resources.requests.memory }}"}]}]`})
	pod := func(name string) string {
		return fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: %s},
  spec: {containers: [{name: app, image: "app:1", resources: {limits: {memory: 64Mi}}}]}}`, name, annotations("twice-the-request"))
	}
	createWith(t, namespace, pod("first"), "twice-the-request")
	const resources = "spec.containers.0.resources."
	for _, serverSide := range []string{"true", "false"} {
		for range 3 {
			applied := kubectl(pod("server-side-"+serverSide), "apply", "--server-side="+serverSide, "-n", namespace, "-o", "json", "-f", "-")
			check(t, errors.Join(applied.err, applied.has(resources+"requests.memory", "64Mi"), applied.has(resources+"limits.memory", "128Mi")))
		}
	}
}
