package templates_test

import (
	"fmt"
	"strings"
	"testing"
)

// overridingWhere returns a template for Deployments with one entry for each pair of a where and its operations.
func overridingWhere(onUpdate string, wheresAndPatches ...string) string {
	entries := ""
	for i := 0; i < len(wheresAndPatches); i += 2 {
		entries += fmt.Sprintf(`{where: %q, patch: [%s]}, `, wheresAndPatches[i], wheresAndPatches[i+1])
	}
	return forDeployments(`containers: [{name: side, image: "s:1"}]`, `onUpdate: `+onUpdate+`, overrides: [`+entries+`]`)
}

func TestAWhereKeepsWhatItGave(t *testing.T) {
	const (
		inPod = "/spec/template/spec"
		patch = `{path: ` + inPod + `/hostname, value: given}, {path: /metadata/labels/given, value: v}, {op: remove, path: ` + inPod + `/subdomain},
			{op: add, path: ` + inPod + `/containers/*/args/-, value: --given}, {op: add, path: ` + inPod + `/containers/*/env/-, value: {name: GIVEN, value: v}},
			{op: remove, path: "` + inPod + `/volumes/[name=gone]"}, {path: ` + inPod + `/dnsPolicy, value: Default}`
		pod = `hostname: own, subdomain: own, volumes: [{name: gone, emptyDir: {}}, {name: kept, emptyDir: {}}], containers: [{name: app, image: "a:%d", args: [--own]}]`
	)
	cases := map[string]func(*store){}
	for _, where := range []string{
		"request.operation == 'CREATE'",
		"oldObject == null",
		"object.spec.template.spec.hostname == 'own'",
		"!object.metadata.?labels.given.hasValue()",
		"object.spec.template.spec.dnsPolicy == 'ClusterFirst'",
	} {
		for _, onUpdate := range []string{"Keep", "Apply"} {
			for client, send := range map[string]func(*store, string){"apply": (*store).apply, "replace": (*store).replace} {
				cases[where+", "+onUpdate+", "+client] = func(s *store) {
					s.setTemplates("t", overridingWhere(onUpdate, where, patch))
					// The second image is an edit, which gives what creating it would.
					for image := 1; image <= 2; image++ {
						manifest := deployment(namesT, "", fmt.Sprintf(pod, image))
						for range 2 {
							send(s, manifest)
							s.want("metadata labels", `{given: v}`)
							s.want(podSpec, fmt.Sprintf(`{hostname: given, dnsPolicy: Default, containers: [
								{name: app, image: "a:%d", args: [--own, --given], env: [{name: GIVEN, value: v}]},
								{name: side, image: "s:1", args: [--given], env: [{name: GIVEN, value: v}]}], volumes: [{name: kept, emptyDir: {}}]}`, image))
						}
					}
				}
			}
		}
	}
	runUpdates(t, cases)
}

func TestAWhereSeesAnUpdate(t *testing.T) {
	const (
		isScaled = "oldObject != null && oldObject.spec.replicas != object.spec.replicas"
		created  = `{path: /metadata/labels/by, value: create}`
		updated  = `{path: /metadata/labels/by, value: update}`
	)
	one, two := deployment(namesT, "replicas: 1", app), deployment(namesT, "replicas: 2", app)
	runUpdates(t, map[string]func(*store){
		"the same manifest is no update, and an edit is one": func(s *store) {
			s.setTemplates("t", overridingWhere("Apply", "request.operation == 'UPDATE'", updated, "request.operation == 'CREATE'", created))
			for _, step := range []struct{ manifest, want string }{{one, "create"}, {one, "create"}, {two, "update"}, {two, "update"}} {
				s.replace(step.manifest)
				s.want("metadata labels by", step.want)
			}
		},
		"what the create gave stays on a kind that is not the first of the targets": func(s *store) {
			spec := overridingWhere("Apply", "oldObject == null", created)
			s.setTemplates("t", strings.Replace(spec, "target: {group: apps, kind: Deployment}", "targets: [{group: batch, kind: Job}, {group: apps, kind: Deployment}]", 1))
			for _, manifest := range []string{one, one, two} {
				s.replace(manifest)
				s.want("metadata labels by", "create")
			}
		},
		"what a change gave stays when the manifest comes again": func(s *store) {
			s.setTemplates("t", overridingWhere("Keep", isScaled, updated))
			s.replace(one)
			s.want("metadata labels", "null")
			for range 2 {
				s.replace(two)
				s.want("metadata labels by", "update")
			}
		},
		"the author may remove an own value that a where could have given": func(s *store) {
			s.setTemplates("t", overridingWhere("Apply", isScaled, updated))
			s.apply(deployment(namesT+", labels: {by: update}", "replicas: 1", app))
			s.apply(one)
			s.want("metadata labels by", "null")
		},
		"an object that was created without the template gets nothing that is for creates": func(s *store) {
			s.setTemplates()
			s.apply(deployment(isWeb, "", app))
			s.setTemplates("p", `{target: {group: apps, kind: Deployment}, onUpdate: Apply, `+webPolicy+`,
				overrides: [{where: "oldObject == null", patch: [`+created+`, {op: remove, path: /metadata/labels/debug}]}]}`)
			s.apply(deployment(`labels: {app: web, debug: v}`, "", app))
			s.want("metadata labels", `{app: web, debug: v}`)
		},
		"a where that fails only on updates does not refuse the same manifest": func(s *store) {
			s.setTemplates("t", overridingWhere("Apply", "oldObject == null || object.metadata.labels.by == 'create'", created))
			for range 2 {
				s.replace(one)
				s.want("metadata labels by", "create")
			}
		},
	})
}
