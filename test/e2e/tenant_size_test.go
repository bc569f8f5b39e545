package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// policyOfSize is a Fail policy that sets the host name, and counts as a little under so many MiB.
func policyOfSize(hostname string, mebibytes int) string {
	condition := `{name: c#, expression: "'` + strings.Repeat("a", 6200) + `' != ''"}`
	return fmt.Sprintf(`{template: {spec: {hostname: %s}}, match: {conditions: [%s]}}`, hostname, repeated(mebibytes, ",", condition))
}

func TestANamespaceHasABudgetForItsTemplates(t *testing.T) {
	as, other := tenantOf(t, newNamespace(t, "at-budget")), tenantOf(t, newNamespace(t, "under-budget"))
	as.save(t, "first", policyOfSize("first", 15), "True")
	second := template("BaseTemplate", "second", policyOfSize("second", 15))
	check(t, as.try(second).refused(`"at-budget/second"`, "takes 14.8 MiB", `the largest: "first"`, "budget of 24 MiB", "shrink or delete"))
	other.save(t, "second", policyOfSize("second", 15), "True")

	// The next replica restores the registration.
	t.Run("one is saved unchecked while Undercoat is away", func(t *testing.T) {
		stopReplica(t)
		check(t, kubectl("", "patch", validatingConfiguration, "--type=json", "-p", `[{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}]`).err)
		eventually(t, func() error { return as.kubectl(second, "create", "-f", "-").err })
	})
	t.Cleanup(func() { check(t, as.kubectl("", "delete", "basetemplate", "second").err) })
	status := awaitReady(t, "False", "-n", as.namespace, "basetemplate", "second").object.At("status", "conditions").Items()[0]
	check(t, errors.Join(reply{object: status}.has("reason", "OverBudget"), mentions(status.Get("message").Text(), "budget of 24 MiB")))
	eventually(t, func() error { return as.try(pod("plain", "")).has("spec.hostname", "first") })
	check(t, as.try(pod("naming", "second")).refused("not Ready", "budget of 24 MiB"))
	check(t, other.try(pod("plain", "")).has("spec.hostname", "second"))

	replace := func(name string, mebibytes int) reply {
		return as.kubectl("spec: "+policyOfSize(name, mebibytes), "patch", "basetemplate", name, "--type=merge", "--patch-file=/dev/stdin")
	}
	check(t, replace("second", 16).refused("budget of 24 MiB"))
	check(t, replace("second", 14).err)
	check(t, replace("first", 1).err)
	awaitReady(t, "True", "-n", as.namespace, "basetemplate", "second")
	check(t, as.try(pod("plain", "")).has("spec.hostname", "second"))
}
