package e2e

import (
	"errors"
	"strings"
	"testing"
)

func TestTheSameManifestIsNotWarnedOfAdditionsToItsAtomicLists(t *testing.T) {
	namespace := newNamespace(t, "additions")
	check(t, apply(namespace, template("BaseTemplate", "adds", `{overrides: [{patch: [
  {op: add, path: "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/*/matchExpressions/-",
    value: {key: pool, operator: NotIn, values: [reserved]}},
  {op: add, path: "/spec/containers/*/args/-", value: added},
  {op: add, path: "/spec/containers/*/image", value: pinned}]}]}`)).err)
	t.Cleanup(func() { check(t, kubectl("", "delete", "basetemplate", "adds", "-n", namespace).err) })
	awaitReady(t, "True", "-n", namespace, "basetemplate", "adds")

	for name, flag := range map[string]string{"client": "--server-side=false", "server": "--server-side"} {
		manifest := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `", "annotations": {"undercoat.dev/template": "adds"}},
  "spec": {"containers": [{"name": "app", "image": "own", "args": ["own"]}],
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
      {"matchExpressions": [{"key": "zone", "operator": "Exists"}]},
      {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node"]}]}]}}}}}`
		send := func() reply { return kubectl(manifest, "apply", flag, "-n", namespace, "-o", "json", "-f", "-") }
		check(t, send().err)
		again := send()
		check(t, errors.Join(again.err, mentions(again.object.Get("spec").String(), "reserved", "added", "pinned")))
		if strings.Count(again.stderr, "no effect as written") != 1 || !strings.Contains(again.stderr, "containers[app].image") {
			t.Errorf("%s-side apply should be warned of the image alone, and got: %s", name, again.stderr)
		}
	}
}
