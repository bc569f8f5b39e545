package e2e

import (
	"errors"
	"testing"
)

func TestAWarningShowsAtSaveAndInTheStatusUntilItIsFixed(t *testing.T) {
	save := func(skipped string) reply {
		return apply("default", template("ClusterBaseTemplate", "warned", `{skipContainers: ["`+skipped+`"], template: {spec: {hostname: h}}}`))
	}
	saved := save("istio-*")
	check(t, errors.Join(saved.err, mentions(saved.stderr, "Warning", `template "warned"`, "spec.skipContainers[0]", "glob")))
	conditions := awaitReady(t, "True", "cbt", "warned").object.At("status", "conditions")
	check(t, mentions(conditions.String(), `"type":"Warning"`, "spec.skipContainers[0]"))
	eventually(t, func() error { return dryRun("default", pod("warned", "warned")).has("spec.hostname", "h") })

	check(t, save("istio-proxy").err)
	if conditions := awaitReady(t, "True", "cbt", "warned").object.At("status", "conditions"); conditions.Len() != 1 {
		t.Errorf("the fixed template has the conditions %s", conditions)
	}
}
