package e2e

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Undercoat could spare the API server a call by mounting the token in a sidecar itself. These are
// Pods in which that would give the sidecar a credential, or a mount, that it must not have.
func TestTheServiceAccountPluginDecidesWhetherASidecarGetsTheToken(t *testing.T) {
	const tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount"
	ns := newNamespace(t, "sidecar-token")
	check(t, apply(ns, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: tokenless}, automountServiceAccountToken: false}`).err)
	installTemplates(t, map[string]string{
		"with-sidecar":  `template: {spec: {containers: [{name: logs, image: "logs:1"}]}}`,
		"without-token": `template: {spec: {automountServiceAccountToken: false}}`,
	})

	cases := []struct{ pod, laterPatch, wantPaths string }{
		{pod: "untouched", wantPaths: tokenPath},
		{pod: "switched-off", laterPatch: `[{"op": "add", "path": "/spec/automountServiceAccountToken", "value": false}]`},
		{pod: "other-account", laterPatch: `[{"op": "add", "path": "/spec/serviceAccountName", "value": "tokenless"}]`},
		{pod: "more-mounts", wantPaths: "/vault " + tokenPath, laterPatch: `[
			{"op": "add", "path": "/spec/volumes/-", "value": {"name": "vault", "emptyDir": {}}},
			{"op": "add", "path": "/spec/containers/1/volumeMounts", "value": [{"name": "vault", "mountPath": "/vault"}]}]`},
	}
	startNeighbour(t, func(object *jsontree.Node) string {
		if containers := object.At("spec", "containers").Items(); len(containers) > 1 && containers[1].Get("volumeMounts") != nil {
			t.Errorf("the sidecar has mounts before the later webhook has had its say: %s", containers[1])
		}
		for _, c := range cases {
			if c.pod == object.At("metadata", "name").Text() {
				return c.laterPatch
			}
		}
		return ""
	})
	for _, c := range cases {
		before := webhookCalls(t, `operation="CREATE"`)
		stored := apply(ns, forNeighbour(pod(c.pod, "with-sidecar")))
		check(t, stored.err)
		if calls := webhookCalls(t, `operation="CREATE"`) - before; calls != 2 {
			t.Errorf("%s: %d calls, want 2", c.pod, calls)
		}
		containers := stored.object.At("spec", "containers").Items()
		if got := column(containers[0].Get("volumeMounts"), "mountPath"); got != tokenPath {
			t.Errorf("%s: the author's container mounts %q, want the token", c.pod, got)
		}
		if got := column(containers[1].Get("volumeMounts"), "mountPath"); got != c.wantPaths {
			t.Errorf("%s: the sidecar mounts %q, want %q", c.pod, got, c.wantPaths)
		}
	}

	before := webhookCalls(t, `operation="CREATE"`)
	check(t, apply(ns, pod("no-token", "with-sidecar, without-token")).has("spec.automountServiceAccountToken", "false"))
	if calls := webhookCalls(t, `operation="CREATE"`) - before; calls != 1 {
		t.Errorf("a Pod without a token: %d calls, want 1", calls)
	}
}
