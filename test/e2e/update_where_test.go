package e2e

import (
	"fmt"
	"testing"
)

func TestAWhereDoesNotFlipAManifestThatIsSentAgain(t *testing.T) {
	ns := newNamespace(t, "where-again")
	installTemplates(t, map[string]string{"guarded": `target: {group: apps, kind: Deployment}, onUpdate: Apply, overrides: [
  {where: "request.operation == 'CREATE'", patch: [
    {path: /spec/template/spec/hostname, value: created}, {op: add, path: /spec/template/spec/containers/*/args/-, value: --created}]},
  {where: "object.spec.template.spec.dnsPolicy == 'ClusterFirst'", patch: [{path: /spec/template/spec/dnsPolicy, value: Default}]},
  {where: "oldObject != null && oldObject.spec.template.spec.containers[0].image != object.spec.template.spec.containers[0].image",
    patch: [{path: /spec/template/spec/subdomain, value: edited}]}]`})
	deployment := func(name, image string) string {
		return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, annotations: %s}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {hostname: own, containers: [{name: app, image: %q, args: [--own]}]}}}}`, name, annotations("guarded"), image)
	}
	createWith(t, ns, deployment("first", "app:1"), "guarded")
	for name, send := range map[string][]string{
		"client-side": {"apply"},
		"server-side": {"apply", "--server-side", "--force-conflicts"},
		"replaced":    {"replace"},
	} {
		for i, step := range []struct{ image, subdomain string }{{"app:1", ""}, {"app:1", ""}, {"app:2", "edited"}, {"app:2", "edited"}} {
			command := send
			if i == 0 && name == "replaced" {
				command = []string{"create"}
			}
			sent := kubectl(deployment(name, step.image), append(command, "-n", ns, "-o", "json", "-f", "-")...)
			check(t, sent.err)
			spec := sent.object.At("spec", "template", "spec")
			got := fmt.Sprintln(spec.TextOf("hostname"), spec.TextOf("dnsPolicy"), spec.Get("containers").Items()[0].Get("args"), spec.TextOf("subdomain"))
			if want := fmt.Sprintln(`created Default ["--own","--created"]`, step.subdomain); got != want {
				t.Errorf("%s, step %d:\n got %swant %s", name, i, got, want)
			}
		}
	}
}
