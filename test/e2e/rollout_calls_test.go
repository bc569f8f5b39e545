package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// startPods does for the namespace's new Pods what a scheduler and a kubelet would, and removes those
// that are being deleted. It returns how many Pods run the image and how many exist.
func startPods(t *testing.T, namespace, image string, writes *int) (running, all int) {
	t.Helper()
	pods := cluster.Client.CoreV1().Pods(namespace)
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	check(t, err)
	for _, pod := range list.Items {
		switch {
		case pod.DeletionTimestamp != nil:
			check(t, client.IgnoreNotFound(pods.Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(0))))
		case pod.Spec.NodeName == "":
			if pod.Spec.NodeSelector["pool"] != "rolled" {
				t.Fatalf("Pod %s lacks its template", pod.Name)
			}
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: "node"}}
			check(t, pods.Bind(t.Context(), binding, metav1.CreateOptions{}))
			*writes++
			for _, status := range []string{`{"podIP": "10.0.0.1"}`, `{"phase": "Running"}`, `{"conditions": [{"type": "Ready", "status": "True"}]}`} {
				_, err := pods.Patch(t.Context(), pod.Name, types.StrategicMergePatchType, []byte(`{"status": `+status+`}`), metav1.PatchOptions{}, "status")
				check(t, err)
				*writes++
			}
		case pod.Spec.Containers[0].Image == image:
			running++
		}
	}
	return running, len(list.Items)
}

func TestARolloutCostsOneCallForEachPodThatIsCreated(t *testing.T) {
	if !cluster.HasControllerManager() {
		t.Fatal("this test needs kube-controller-manager")
	}
	const replicas = 50
	ns := newNamespace(t, "rollout-calls")
	installTemplates(t, map[string]string{
		"rolled-pods":       `template: {spec: {nodeSelector: {pool: rolled}}}`,
		"rolled-deployment": `target: {group: apps, kind: Deployment}, template: {spec: {revisionHistoryLimit: 3}}`,
		// This one registers ReplicaSets, to which the controller copies the Deployment's annotations.
		"rolled-sets": `target: {group: apps, kind: ReplicaSet}, template: {metadata: {labels: {unused: x}}}`,
	})
	manifest := strings.Replace(deployment("shop", "rolled-deployment", "rolled-pods"), "spec:\n", fmt.Sprintf("spec:\n  replicas: %d\n", replicas), 1)
	createWith(t, ns, manifest, "rolled-deployment")
	t.Cleanup(func() { check(t, kubectl("", "delete", "-n", ns, "deployment/shop").err) })
	writes := 0
	finish := func(image string) {
		eventually(t, func() error {
			if running, all := startPods(t, ns, image, &writes); running != replicas || all != replicas {
				return fmt.Errorf("%d of %d Pods run %s", running, all, image)
			}
			return nil
		})
	}
	finish("app:1")

	writes = 0
	creates, updates := webhookCalls(t, `operation="CREATE"`), webhookCalls(t, `operation="UPDATE"`)
	check(t, kubectl("", "set", "image", "-n", ns, "deployment/shop", "app=app:2").err)
	finish("app:2")
	creates, updates = webhookCalls(t, `operation="CREATE"`)-creates, webhookCalls(t, `operation="UPDATE"`)-updates
	t.Logf("%d calls for creates and %d for updates, beside %d status and binding writes", creates, updates, writes)
	// The new ReplicaSet is one more create, and kubectl's write is the only update.
	if creates != replicas+1 || updates != 1 {
		t.Errorf("%d calls for creates and %d for updates, want %d and 1", creates, updates, replicas+1)
	}
}
