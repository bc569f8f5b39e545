package e2e

import (
	"fmt"
	"testing"
)

// The API server stores stringData as data, and records no owner for it there.
func TestAnUpdateLeavesASecretsStringDataToItsAuthor(t *testing.T) {
	ns := newNamespace(t, "string-data")
	installTemplates(t, map[string]string{"passwords": `target: {kind: Secret}, onUpdate: Apply, template: {data: {password: dA==, user: dA==}}`})
	secret := func(name string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: %s}, stringData: {password: own}}", name, annotations("passwords"))
	}
	createWith(t, ns, secret("first"), "passwords")
	for _, serverSide := range []string{"true", "false"} {
		name := "server-side-" + serverSide
		check(t, kubectl(secret(name), "apply", "--server-side="+serverSide, "-n", ns, "-f", "-").err)
		// That the template's own key comes back shows that the update went through the template.
		patched := kubectl("", "patch", "secret", name, "-n", ns, "-o", "json", "-p", `{"data": {"user": null}}`)
		check(t, patched.has("data.user", "dA=="))
		check(t, patched.has("data.password", "b3du"))
	}
}

func TestASyncDoesNotResumeACronJobThatAnOverrideSuspends(t *testing.T) {
	ns := newNamespace(t, "suspended")
	installTemplates(t, map[string]string{"suspended": `target: {group: batch, kind: CronJob}, overrides: [{patch: [{path: /spec/suspend, value: true}]}]`})
	cronJob := func(name string) string {
		return fmt.Sprintf(`---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s, annotations: %s}, spec: {schedule: "0 0 1 1 *", suspend: false,
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}}}`, name, annotations("suspended"))
	}
	createWith(t, ns, cronJob("first"), "suspended")
	for _, serverSide := range []string{"true", "false"} {
		name := "server-side-" + serverSide
		for range 2 {
			check(t, kubectl(cronJob(name), "apply", "--server-side="+serverSide, "-n", ns, "-o", "json", "-f", "-").has("spec.suspend", "true"))
		}
		check(t, kubectl("", "patch", "cronjob", name, "-n", ns, "-o", "json", "-p", `{"spec": {"suspend": false}}`).has("spec.suspend", "false"))
	}
}
