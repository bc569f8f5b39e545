package templates_test

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// The first release added some values that the same revision of a template no longer gives. Where they
// cannot change, an update that dropped them would be refused.
func TestAJobFromTheFirstReleaseCanBeSentAgain(t *testing.T) {
	job := func(spec string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {name: web, ` + namesT + `}, spec: {template: {spec: {` + spec + `}}}}`
	}
	tests := map[string]func(*store){}
	for name, c := range map[string]struct{ template, written, edited, field, stored string }{
		"a covered toleration": {
			template: `tolerations: [{key: pool, value: t}]`, field: "tolerations",
			written: `tolerations: [{operator: Exists}, {key: own}], ` + app, edited: `tolerations: [{operator: Exists}], ` + app,
			stored: `[{operator: Exists}, {key: own}, {key: pool, value: t}]`,
		},
		"a selector beside nodeName": {
			template: `nodeSelector: {pool: apps}`, field: "nodeSelector",
			written: `nodeName: one, nodeSelector: {disk: ssd, own: a}, ` + app, edited: `nodeName: one, nodeSelector: {disk: ssd}, ` + app,
			stored: `{disk: ssd, own: a, pool: apps}`,
		},
		"a container's user": {
			template: `containers: [{name: "*", securityContext: {runAsUser: 2}}]`, field: "containers",
			written: `securityContext: {runAsUser: 1}, containers: [{name: app, image: a}]`,
			stored:  `[{name: app, image: a, securityContext: {runAsUser: 2}}]`,
		},
		"a mount of the author's volume": {
			template: `volumes: [{name: v, configMap: {name: t}}], containers: [{name: side, image: s, volumeMounts: [{name: v, mountPath: /side}]}]`,
			written:  `volumes: [{name: v, emptyDir: {}}], containers: [{name: app, image: a, volumeMounts: [{name: v, mountPath: /app}]}]`,
			field:    "containers",
			stored:   `[{name: app, image: a, volumeMounts: [{name: v, mountPath: /app}]}, {name: side, image: s, volumeMounts: [{name: v, mountPath: /side}]}]`,
		},
	} {
		for tool, send := range map[string]func(*store, string){"apply": (*store).apply, "replace": (*store).replace} {
			tests[name+", by "+tool] = func(s *store) {
				s.setTemplates("t", `{target: {group: batch, kind: Job}, template: {spec: {template: {spec: {`+c.template+`}}}}}`)
				send(s, job(c.written))
				s.object = s.object.WithAt(strings.Fields(podSpec+c.field), kubetest.Tree(s.t, `{value: `+c.stored+`}`).Get("value"))
				stored := s.object.Get("spec").String()
				send(s, job(c.written))
				s.want("spec", stored)
				if c.edited == "" {
					return
				}
				// What the author takes out stays out, for the API server to refuse.
				send(s, job(c.edited))
				if got := s.object.Get("spec").String(); strings.Contains(got, `"own"`) {
					s.t.Errorf("the author's edit was undone: %s", got)
				}
			}
		}
	}
	runUpdates(t, tests)
}
