package templates_test

import (
	"fmt"
	"testing"
)

// These are the smallest forms of what the generated updates of test/laws have found.
func TestUpdatesThatTheLawsFound(t *testing.T) {
	const pinsImage = `overrides: [{patch: [{path: /spec/template/spec/containers/*/image, value: "mirror/a:1"}]}]`
	// The API server adds the older spelling after admission, and nobody owns it.
	copyAccount := func(s *store) {
		spec := []string{"spec", "template", "spec"}
		s.object = s.object.WithAt(append(spec, "serviceAccount"), s.object.At(spec...).Get("serviceAccountName"))
	}
	// kubectlApply sends a manifest whole, with the record that kubectl apply keeps of it.
	kubectlApply := func(s *store, pod string) {
		record := string(jsonOf(s.decode(deployment(namesT, "", pod))))
		s.replace(deployment(fmt.Sprintf(`annotations: {undercoat.dev/template: t, undercoat.dev/applied: %q, kubectl.kubernetes.io/last-applied-configuration: %q}`, s.applied(), record), "", pod))
	}
	undoes := func(operation string) func(*store) {
		return func(s *store) {
			const pod = `containers: [{name: app, image: "a:1", workingDir: /own, env: [{name: A, value: a}, {name: B, value: b}]}]`
			s.setTemplates("t", forDeployments("", `overrides: [{patch: [`+operation+`]}]`))
			kubectlApply(s, pod)
			s.setTemplates("t", forDeployments(`hostname: new`, ""))
			s.edit(`{spec: {template: {spec: {` + pod + `}}}}`)
			s.want(podSpec+"hostname", "new")
			s.wantApplied("t@now")
		}
	}
	runUpdates(t, map[string]func(*store){
		"a write that brings back a field which the old revision removed gets the new one": undoes(`{op: remove, path: /spec/template/spec/containers/*/workingDir}`),
		"a write that brings back an item which the old revision removed gets the new one": undoes(`{op: remove, path: "/spec/template/spec/containers/*/env/[name=A]"}`),
		"an edit by kubectl apply that leaves the template's values alone keeps the old revision": func(s *store) {
			s.setTemplates("t", forDeployments(`hostname: old`, ""))
			kubectlApply(s, app)
			const edited = `containers: [{name: app, image: "a:2"}]`
			s.setTemplates("t", forDeployments(`hostname: new`, ""))
			record := jsonOf(s.decode(deployment(namesT, "", edited)))
			s.edit(fmt.Sprintf(`{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: %q}}, spec: {template: {spec: {%s}}}}`, record, edited))
			s.wantUnpatched()
		},
		"an item that the author takes over moves to where a create has it": func(s *store) {
			s.setTemplates("t", forDeployments(`volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]`, ""))
			s.apply(deployment(namesT, "", app))
			s.apply(deployment(namesT, "", `volumes: [{name: b, emptyDir: {}}], `+app))
			s.want(podSpec+"volumes", `[{name: b, emptyDir: {}}, {name: a, emptyDir: {}}]`)
		},
		"a replace does not bring back a deleted template's mount without its volume": func(s *store) {
			proxy := forDeployments(`containers: [{name: proxy, image: "p:1"}]`, "")
			s.setTemplates("t", proxy, "u", forDeployments(`containers: [{name: proxy, volumeMounts: [{name: a, mountPath: /a}]}], volumes: [{name: a, emptyDir: {}}]`, ""))
			manifest := deployment(`annotations: {undercoat.dev/template: "t, u"}`, "", app)
			s.replace(manifest)
			s.want(podSpec+"containers 1 volumeMounts 0 name", "a")
			s.setTemplates("t", proxy)
			s.replace(manifest)
			s.want(podSpec+"containers 1", `{name: proxy, image: "p:1"}`)
			s.wantApplied("t@now", "u@partial")
		},
		"a variable of the template keeps its name when the author changes only its value": func(s *store) {
			s.setTemplates("t", forDeployments(`containers: [{name: "*", env: [{name: TIER, value: base}]}]`, ""))
			s.replace(deployment(namesT, "", app))
			s.edit(`{spec: {template: {spec: {containers: [{name: app, image: "a:1", env: [{name: TIER, value: own}]}]}}}}`)
			s.want(podSpec+"containers 0 env", `[{name: TIER, value: own}]`)
		},
		"an object has only a part of a deleted template once an overridden value is written back": func(s *store) {
			s.setTemplates("t", forDeployments("", pinsImage))
			s.apply(deployment(namesT, "", app))
			s.setTemplates()
			s.apply(deployment(namesT, "", app))
			s.want(podSpec+"containers 0 image", `"a:1"`)
			s.wantApplied("t@partial")
		},
		"the same manifest changes no owner where the account comes from the template": func(s *store) {
			s.setTemplates("t", forDeployments(`serviceAccountName: runner`, twoReplicas))
			s.replace(deployment(namesT, `replicas: 1`, app))
			copyAccount(s)
			before := s.object
			s.replace(deployment(namesT, `replicas: 1`, app))
			s.want("", before.String())
		},
		"a new revision replaces the account in both of its spellings": func(s *store) {
			s.setTemplates("t", forDeployments(`serviceAccountName: runner`, ""))
			s.replace(deployment(namesT, "", app))
			copyAccount(s)
			s.setTemplates("t", forDeployments(`serviceAccountName: builder`, "onUpdate: Apply"))
			s.edit(`{metadata: {labels: {a: b}}}`)
			s.want(podSpec+"serviceAccountName", "builder")
			s.want(podSpec+"serviceAccount", "builder")
		},
	})
}
