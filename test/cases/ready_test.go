package cases

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Saved objects reach the webhook and the API server's plugins through watches. This file waits
// for that by signals that do not depend on a case's own object or answer.

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 30*time.Second, true,
		func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

// awaitTemplates returns once the webhook has the case's templates and none of an earlier case,
// and the API server has their registration.
//
// It saves one more policy, the marker, and waits for that to take effect. ClusterBaseTemplates
// arrive in order, so the catalog and the registration that hold the marker hold all before it.
// BaseTemplates come by another watch, so it first waits for their status.
func (s *server) awaitTemplates(t *testing.T, c testCase) {
	for _, template := range c.templates() {
		if template.Get("kind").Text() != "BaseTemplate" {
			continue
		}
		stored := asUnstructured(template)
		await(t, "the status of "+stored.GetName(), func() bool {
			must(t, s.client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
			observed, _, _ := unstructured.NestedInt64(stored.Object, "status", "observedGeneration")
			return observed == stored.GetGeneration()
		})
	}
	// No case targets a LimitRange, so only the marker's own registration sends one to the webhook.
	must(t, s.save(t, tree(`{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": {"name": "readiness-marker"},
		"spec": {"target": {"kind": "LimitRange"}, "match": {"objectSelector": {"matchLabels": {"probe": %q}}},
		"template": {"metadata": {"labels": {"marked": "yes"}}}}}`, c.namespace)))
	probe := tree(`{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "probe", "namespace": %[1]q, "labels": {"probe": %[1]q}}}`, c.namespace)
	await(t, "the marker policy", func() bool { return s.admit(t, probe, "").object.At("metadata", "labels", "marked") != nil })
}

// awaitPlugin returns once the API server's admission plugin for an object of a case's setup has seen it.
func (s *server) awaitPlugin(t *testing.T, namespace string, object *jsontree.Node) {
	pod := tree(`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app:1"}]}}`)
	var probe *jsontree.Node
	var filledIn []string
	kind := object.Get("kind").Text()
	switch kind {
	case "ServiceAccount", "RuntimeClass":
		return // their plugins read what their caches lack
	case "PriorityClass":
		probe = pod.WithAt([]string{"spec", "priorityClassName"}, object.At("metadata", "name"))
		filledIn = []string{"spec", "priority"}
	case "LimitRange":
		probe, filledIn = pod, []string{"metadata", "annotations", "kubernetes.io/limit-ranger"}
	case "StorageClass":
		probe = tree(`{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}`)
		filledIn = []string{"spec", "storageClassName"}
	default:
		t.Fatalf("nothing tells when a %s of the setup is in force: add a probe to awaitPlugin", kind)
	}
	probe = probe.With("metadata", tree(`{"name": "probe", "namespace": %q}`, namespace))
	await(t, "the "+kind, func() bool { return s.admit(t, probe, "").object.At(filledIn...) != nil })
}
