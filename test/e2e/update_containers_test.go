package e2e

import (
	"fmt"
	"testing"
)

func TestAnEditOfThePodsUserOrVolumesGivesWhatCreatingItWould(t *testing.T) {
	ns := newNamespace(t, "edited-pod-spec")
	installTemplates(t, map[string]string{"own-volume": `target: {group: apps, kind: Deployment}, template: {spec: {template: {spec: {
  volumes: [{name: config, configMap: {name: agent}}],
  containers: [{name: "*", securityContext: {runAsUser: 2000}}, {name: agent, image: "agent:1", volumeMounts: [{name: config, mountPath: /agent}]}]}}}}`})
	deployment := func(name, volume, security string) string {
		return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, annotations: %s}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {securityContext: {%s}, volumes: [{name: %[4]s, secret: {secretName: login}}],
    containers: [{name: app, image: "app:1", volumeMounts: [{name: %[4]s, mountPath: /login}]}]}}}}`, name, annotations("own-volume"), security, volume)
	}
	createWith(t, ns, deployment("first", "config", ""), "own-volume")
	for _, serverSide := range []string{"true", "false"} {
		for i, step := range []struct{ volume, security, want string }{
			{"config", "", "app: user 2000, config; agent: user 2000, config-undercoat; 2 volumes"},
			{"config", "", "app: user 2000, config; agent: user 2000, config-undercoat; 2 volumes"},
			{"login", "runAsUser: 70", "app: user , login; agent: user 2000, config; 2 volumes"},
			{"config", "runAsUser: 70", "app: user , config; agent: user 2000, config-undercoat; 2 volumes"},
		} {
			manifest := deployment("server-side-"+serverSide, step.volume, step.security)
			applied := kubectl(manifest, "apply", "--server-side="+serverSide, "-n", ns, "-o", "json", "-f", "-")
			check(t, applied.err)
			spec, got := applied.object.At("spec", "template", "spec"), ""
			for _, container := range spec.Get("containers").Items() {
				got += fmt.Sprintf("%s: user %s, %s; ", container.TextOf("name"),
					container.At("securityContext", "runAsUser").Text(), container.Get("volumeMounts").Items()[0].TextOf("name"))
			}
			if got += fmt.Sprint(spec.Get("volumes").Len(), " volumes"); got != step.want {
				t.Errorf("server-side %s, step %d:\n got %s\nwant %s", serverSide, i, got, step.want)
			}
		}
	}
}
