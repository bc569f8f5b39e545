package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// tenant is a user with only the edit role, in one namespace.
type tenant struct{ namespace string }

func tenantOf(t *testing.T, namespace string) tenant {
	t.Helper()
	role := "edit"
	if !cluster.HasControllerManager() {
		t.Log("there is no controller manager to aggregate roles, so the test binds the parts of edit")
		role = "system:aggregate-to-edit"
		for _, part := range []string{"undercoat-edit", "undercoat-view"} {
			check(t, kubectl("", "create", "rolebinding", part, "-n", namespace, "--clusterrole", part, "--user=tenant").err)
		}
	}
	check(t, kubectl("", "create", "rolebinding", "tenant", "-n", namespace, "--clusterrole", role, "--user=tenant").err)
	as := tenant{namespace}
	eventually(t, func() error { return as.try(template("BaseTemplate", "probe", "{}")).err })
	return as
}

func (as tenant) kubectl(input string, args ...string) reply {
	return kubectl(input, append(args, "--as=tenant", "-n", as.namespace)...)
}

func (as tenant) try(manifest string) reply {
	return as.kubectl(manifest, "create", "--dry-run=server", "-o", "json", "-f", "-")
}

// save keeps a BaseTemplate until the test ends, and waits for this Ready status.
func (as tenant) save(t *testing.T, name, spec, ready string) {
	t.Helper()
	check(t, as.kubectl(template("BaseTemplate", name, spec), "create", "-f", "-").err)
	t.Cleanup(func() { check(t, as.kubectl("", "delete", "basetemplate", name).err) })
	awaitReady(t, ready, "-n", as.namespace, "basetemplate", name)
}

func TestATenantCannotEscape(t *testing.T) {
	const toOwnPool = `overrides: [{patch: [{path: /spec/nodeSelector/pool, value: own}]}]`
	ns, other := stagedNamespace(t, "fenced"), newNamespace(t, "next-door")
	savePolicy(t, "fence-parent", `{overrides: [{patch: [{path: /spec/nodeSelector/pool, value: fenced}]}]}`)
	savePolicy(t, "fence", `{extends: [fence-parent], `+inStage(ns)+`}`)
	savePolicy(t, "privileged", `{usableIn: {matchLabels: {stage: trusted}}, template: {spec: {hostNetwork: true}}}`)
	as := tenantOf(t, ns)
	eventually(t, func() error { return as.try(pod("plain", "")).has(poolPath, "fenced") })

	t.Run("cluster templates can be read and not written", func(t *testing.T) {
		check(t, as.kubectl("", "get", "cbt", "fence").err)
		check(t, as.try(poolTemplate("mine", "own")).refused("forbidden"))
		check(t, as.kubectl("", "delete", "cbt", "fence").refused("forbidden"))
		check(t, tenant{other}.try(template("BaseTemplate", "mine", "{}")).refused("forbidden"))
	})
	t.Run("only Pods and sandboxes can be targeted", func(t *testing.T) {
		check(t, as.try(template("BaseTemplate", "mine", `{target: {kind: Secret}, match: {}}`)).refused("denied the request", "target"))
	})
	t.Run("a match reaches no other namespace, undoes no override and stays out of the registration", func(t *testing.T) {
		as.save(t, "greedy", `{template: {spec: {hostname: greedy}}, `+toOwnPool+`, match: {
  objectSelector: {matchExpressions: [{key: own-words, operator: DoesNotExist}]},
  conditions: [{name: mine, expression: "object.metadata.name != 'own-words'"}]}}`, "True")
		got := as.try(pod("here", "greedy"))
		check(t, errors.Join(got.has("spec.hostname", "greedy"), got.has(poolPath, "fenced")))
		check(t, dryRun(other, pod("there", "fence-parent")).has("spec.hostname", ""))
		check(t, dryRun(other, pod("there", "greedy")).refused("does not exist"))
		registration := get("mutatingwebhookconfiguration", "undercoat")
		check(t, registration.err)
		if strings.Contains(registration.object.String(), "own-words") {
			t.Error("the tenant's selector or condition is in the registration")
		}
	})
	for _, name := range []string{"fence", "fence-parent"} {
		t.Run("replacing "+name+" leaves the policy as it is", func(t *testing.T) {
			as.save(t, name, `{behavior: Replace, `+toOwnPool+`}`, "True")
			check(t, as.try(pod("plain", "")).has(poolPath, "fenced"))
			check(t, as.try(pod("named", name)).has(poolPath, "fenced"))
		})
	}
	t.Run("a broken layer does not switch the policy off", func(t *testing.T) {
		as.save(t, "fence", `{behavior: Merge, extends: [not-there]}`, "False")
		check(t, as.try(pod("plain", "")).has(poolPath, "fenced"))
	})
	t.Run("usableIn holds for a name, a parent and a layer", func(t *testing.T) {
		check(t, as.try(pod("named", "privileged")).refused("usableIn"))
		for name, spec := range map[string]string{"child": `{extends: [privileged]}`, "privileged": `{behavior: Merge, usableIn: {}}`} {
			check(t, as.kubectl(template("BaseTemplate", name, spec), "create", "-f", "-").err)
			eventually(t, func() error { return get("-n", ns, "basetemplate", name).has("status.observedGeneration", "1") })
			check(t, as.try(pod("built", name)).refused("usableIn"))
			check(t, as.kubectl("", "delete", "basetemplate", name).err)
		}
	})
	t.Run("moving a Pod out of a policy's selector does not undo the policy", func(t *testing.T) {
		savePolicy(t, "by-label", `{match: {objectSelector: {matchLabels: {fenced: "yes"}}}, overrides: [{patch: [{path: /spec/hostname, value: fenced}]}]}`)
		as.save(t, "mover", `{overrides: [{patch: [{op: remove, path: /metadata/labels/fenced}, {path: /spec/hostname, value: own}]}]}`, "True")
		got := as.try(strings.Replace(pod("moved", "mover"), "metadata: {", `metadata: {labels: {fenced: "yes"}, `, 1))
		if got.has("spec.hostname", "fenced") != nil {
			check(t, got.refused("did not converge"))
		}
	})
}

func TestATenantHasAtMostAHundredTemplates(t *testing.T) {
	as := tenantOf(t, newNamespace(t, "hoarding"))
	var hundred strings.Builder
	for i := range 100 {
		hundred.WriteString(template("BaseTemplate", fmt.Sprint("hoard-", i), "{}") + "\n")
	}
	check(t, as.kubectl(hundred.String(), "create", "-f", "-").err)
	eventually(t, func() error {
		return as.try(template("BaseTemplate", "one-more", "{}")).refused("denied the request", "100")
	})
	check(t, as.kubectl("", "delete", "--raw", "/apis/undercoat.dev/v1alpha1/namespaces/hoarding/basetemplates").err)
}
