package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func poolFrom(namespace, name string) string {
	return fmt.Sprintf(`{"goTemplate": true, "generators": [{"configMap": {"namespace": %q, "name": %q}}],
		"template": {"spec": {"nodeSelector": {"pool": "{{ .params.pool }}"}}}}`, namespace, name)
}

func TestAListedConfigMapElsewhereIsWatched(t *testing.T) {
	home, ns := newNamespace(t, "listed"), newNamespace(t, "listed-user")
	savePool(t, home, "pools", "{}", "blue")
	restartWith := func(values localcluster.Values) {
		check(t, cluster.InstallChart(context.Background(), values))
		check(t, replica.Stop())
		check(t, startReplica(context.Background()))
	}
	// One upgrade brings the list and a template that needs it, while a replica without the list runs.
	listing := maps.Clone(values)
	listing["readConfigMaps"] = []localcluster.Values{{"namespace": home, "name": "pools"}, {"namespace": "never-created", "name": "pools"}}
	listing["templates"] = map[string]json.RawMessage{"listed-in-chart": []byte(poolFrom(home, "pools"))}
	t.Cleanup(func() { restartWith(values) })
	restartWith(listing)
	check(t, dryRun(ns, pod("first", "listed-in-chart")).has(poolPath, "blue"))
	check(t, mentions(replica.Logs(), "Cannot read one of readConfigMaps", "never-created/pools"))
	check(t, kubectl("", "get", "configmaps", "-n", home, "--as=system:serviceaccount:undercoat-system:undercoat").refused("forbidden"))

	check(t, apply(ns, template("ClusterBaseTemplate", "unlisted", poolFrom(home, "other"))).refused("listed/other", "readConfigMaps"))
	unreadable := apply(ns, template("ClusterBaseTemplate", "unreadable", poolFrom("never-created", "pools")))
	check(t, errors.Join(unreadable.err, mentions(unreadable.stderr, "never-created/pools does not exist")))
	check(t, deleteAtOnce("unreadable"))

	savePolicy(t, "pools", poolFrom(home, "pools"))
	before := get("cbt", "pools").object.At("status", "revision").Text()
	check(t, apply(ns, pod("stored", "pools")).has(poolPath, "blue"))
	runDrift(t, ns, "", 0)
	// A file stands in for the ConfigMap, and does not replace the template that has the file's name.
	file := filepath.Join(t.TempDir(), "pools.yaml")
	check(t, os.WriteFile(file, []byte("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: pools, namespace: listed}, data: {pool: red}}"), 0o600))
	runDrift(t, ns, "-t "+file, 1, "nodeSelector")

	savePool(t, home, "pools", "{}", "green")
	eventually(t, func() error {
		if get("cbt", "pools").has("status.revision", before) == nil {
			return errors.New("the status still has the revision " + before)
		}
		return dryRun(ns, pod("second", "pools")).has(poolPath, "green")
	})
	check(t, kubectl("", "delete", "configmap", "pools", "-n", home).err)
	eventually(t, func() error { return get("cbt", "pools").has("status.conditions.0.reason", "MissingConfigMap") })
	check(t, dryRun(ns, pod("third", "pools")).refused("listed/pools does not exist"))
}
