package e2e

import (
	"errors"
	"fmt"
	"testing"
)

const (
	paramsNamespace = "undercoat-system"
	poolsLabels     = `{undercoat.dev/params: "true", set: pools}`
	poolsGenerator  = `goTemplate: true, generators: [{configMaps: {selector: {matchLabels: {set: pools}}}}]`
)

func savePool(t *testing.T, namespace, name, labels, pool string) {
	t.Helper()
	check(t, apply(namespace, fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: %s}, data: {pool: %s}}", name, labels, pool)).err)
}

func TestAParameterConfigMapTakesEffectAndChangesTheRevision(t *testing.T) {
	ns := newNamespace(t, "parameters")
	// These two sort first, so either would be the default if it counted.
	savePool(t, ns, "a-foreign", poolsLabels, "foreign")
	savePool(t, paramsNamespace, "a-unlabelled", "{set: pools}", "unlabelled")
	savePool(t, paramsNamespace, "main", poolsLabels, "blue")
	t.Cleanup(func() { check(t, kubectl("", "delete", "configmaps", "-n", paramsNamespace, "-l", "set=pools").err) })
	savePolicy(t, "pooled", `{`+poolsGenerator+`, template: {spec: {nodeSelector: {pool: "{{ .params.pool }}"}}}}`)

	var last string
	awaitPool := func(pool string) {
		t.Helper()
		eventually(t, func() error {
			got := dryRun(ns, pod("pooled", "pooled"))
			if err := got.has(poolPath, pool); err != nil {
				return err
			}
			revision := get("cbt", "pooled").object.At("status", "revision").Text()
			if revision == last {
				return errors.New("the status still has the revision " + last)
			}
			if applied := got.object.At("metadata", "annotations", "undercoat.dev/applied").Text(); applied != "pooled@"+revision {
				return fmt.Errorf("the Pod got %s, and the status has the revision %s", applied, revision)
			}
			last = revision
			return nil
		})
	}
	awaitPool("blue")
	savePool(t, paramsNamespace, "main", poolsLabels, "green")
	awaitPool("green")
	savePool(t, paramsNamespace, "earlier", poolsLabels, "red")
	awaitPool("red")
	savePool(t, paramsNamespace, "earlier", "{set: pools}", "red")
	awaitPool("green")
	check(t, kubectl("", "delete", "configmap", "main", "-n", paramsNamespace).err)
	eventually(t, func() error { return dryRun(ns, pod("pooled", "pooled")).refused("pooled", "no parameter set") })
}

func TestUndercoatReadsConfigMapsOnlyInItsOwnNamespace(t *testing.T) {
	canI := func(verb, where string) error {
		return kubectl("", "auth", "can-i", verb, "configmaps", where, "--as=system:serviceaccount:"+paramsNamespace+":undercoat").err
	}
	check(t, canI("watch", "--namespace="+paramsNamespace))
	if canI("list", "--namespace=default") == nil || canI("update", "--namespace="+paramsNamespace) == nil {
		t.Error("Undercoat may read another namespace's ConfigMaps, or write its own")
	}
}

func TestSavingAValueThatNeverSettlesWarns(t *testing.T) {
	save := func(kind, image string) reply {
		got := dryRun("default", template(kind, "mirror", fmt.Sprintf(`{goTemplate: true, overrides: [{patch: [{path: /spec/containers/*/image, value: %q}]}]}`, image)))
		check(t, got.err)
		return got
	}
	for _, kind := range []string{"ClusterBaseTemplate", "BaseTemplate"} {
		check(t, mentions(save(kind, "mirror/{{ .item.image }}").stderr, "Warning", "did not converge", "/spec/containers/0/image"))
		if got := save(kind, `mirror/{{ trimPrefix "mirror/" .item.image }}`); got.stderr != "" {
			t.Errorf("a %s that settles gets: %s", kind, got.stderr)
		}
	}
}
