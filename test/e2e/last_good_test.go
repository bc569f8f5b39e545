package e2e

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func TestAStaleReplicaNeverTakesTheChartsLastGoodTemplatesBackwards(t *testing.T) {
	const value, lastGood = "undercoat-templates", "undercoat-templates-last-good"
	configMaps := cluster.Client.CoreV1().ConfigMaps(localcluster.Namespace)
	writeValue := func(pool string) {
		t.Helper()
		stored, err := configMaps.Get(t.Context(), value, metav1.GetOptions{})
		check(t, err)
		stored.Data = map[string]string{"charted.yaml": poolTemplate("charted", pool)}
		_, err = configMaps.Update(t.Context(), stored, metav1.UpdateOptions{})
		check(t, err)
	}
	t.Cleanup(func() {
		check(t, kubectl("", "patch", "configmap", value, "-n", localcluster.Namespace, "--type=merge", "-p", `{"data": null}`).err)
	})
	way, _ := leadThrough(t)

	// The replica is paused before it reads the saved value, and then with its write on the way.
	for _, method := range []string{http.MethodGet, http.MethodPut} {
		paused := way.hold(method, lastGood)
		writeValue("older")
		paused.awaitReached(t)
		writeValue("newer-" + method)
		other := startFurtherReplica(t, localcluster.WebhookOptions{Listen: freeAddress(t)})
		eventually(t, func() error {
			return mentions(get("configmap", lastGood, "-n", localcluster.Namespace).object.Get("data").String(), "newer-"+method)
		})
		check(t, other.Stop())

		// The replica takes the newer value only after it has done with the older one.
		paused.release()
		eventually(t, func() error { return dryRun("default", pod("shop", "charted")).has(poolPath, "newer-"+method) })
		for _, w := range way.writesTo(lastGood) {
			if w.code != http.StatusConflict {
				t.Fatalf("paused at its %s, the stale replica wrote %.300v", method, w)
			}
		}
	}
}
