package e2e

import "testing"

func TestAManifestIsStillAcceptedAfterItsKindsLastTemplateIsGone(t *testing.T) {
	ns := newNamespace(t, "past-kinds")
	installTemplates(t, map[string]string{"claims": `target: {kind: PersistentVolumeClaim},
		overrides: [{patch: [{path: /spec/accessModes, value: [ReadWriteOncePod]}]}]`})
	claim := "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: " + annotations("claims") + `},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	createWith(t, ns, claim, "claims")

	check(t, kubectl("", "delete", "cbt", "claims").err)
	eventually(t, func() error {
		// Once a new claim gets past with the name of no template, the API server has the new registration.
		return dryRun(ns, "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: new, annotations: "+annotations("claims")+`},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`).err
	})
	again := kubectl(claim, "replace", "-n", ns, "-o", "json", "-f", "-")
	check(t, again.err)
	check(t, mentions(again.object.At("spec", "accessModes").String(), "ReadWriteOncePod"))
}
