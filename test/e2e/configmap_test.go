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

// allowAllButConfigMaps lets the user "outsider" do anything in these namespaces, and read no ConfigMap in another.
func allowAllButConfigMaps(t *testing.T, namespaces ...string) {
	t.Helper()
	manifest := `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: outsider}, rules: [
  {apiGroups: [undercoat.dev, apps, apiextensions.k8s.io, admissionregistration.k8s.io], resources: ["*"], verbs: [get, list]},
  {apiGroups: [""], resources: [namespaces], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: outsider}, subjects: [{kind: User, name: outsider}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: outsider}}`
	for _, namespace := range namespaces {
		manifest += `
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: outsider, namespace: ` + namespace + `},
  subjects: [{kind: User, name: outsider}], roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}`
	}
	check(t, kubectl(manifest, "create", "-f", "-").err)
	t.Cleanup(func() { check(t, kubectl(manifest, "delete", "-f", "-").err) })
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
	savePolicy(t, "pools-child", `{extends: [pools]}`)
	check(t, errors.Join(apply(ns, pod("through-child", "pools-child")).has(poolPath, "blue"), apply(ns, pod("plain", "")).err))
	allowAllButConfigMaps(t, ns, "undercoat-system")
	const mayNotRead = "you may not read the ConfigMap listed/pools"
	runDrift(t, ns, "--fix --as outsider", 1, mayNotRead, "that you may not read (2)", "0 of 1 objects")
	runCommand(t, ns, "uses pools --as outsider", 0, mayNotRead, "1 template and 2 of 3 objects")
	runCommand(t, ns, "doctor --as outsider", 0, mayNotRead)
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
