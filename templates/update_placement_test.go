package templates_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestAnUpdateKeepsAPodsPlacement(t *testing.T) {
	pod := func(spec string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: web, ` + namesT + `}, spec: {` + spec + `, ` + app + `}}`
	}
	runUpdates(t, map[string]func(*store){
		"a Pod that the scheduler has placed can be sent again": func(s *store) {
			s.setTemplates("t", `{template: {spec: {nodeSelector: {pool: apps}}}}`)
			s.apply(pod(`nodeSelector: {disk: ssd}`))
			// A binding sets the node and records no owner.
			s.object = s.object.WithAt([]string{"spec", "nodeName"}, jsontree.NewString("one"))
			s.apply(pod(`nodeSelector: {disk: ssd}`))
			s.want("spec nodeSelector", `{disk: ssd, pool: apps}`)
		},
		"a Pod that its author has bound stays without the selector": func(s *store) {
			s.setTemplates("t", `{onUpdate: Apply, template: {spec: {nodeSelector: {pool: apps}}}}`)
			s.apply(pod(`nodeName: one`))
			s.apply(pod(`nodeName: one`))
			s.want("spec nodeSelector", `null`)
			s.wantApplied("t@now")
		},
		"a label stays once the API server has put it into a selector": func(s *store) {
			s.setTemplates("t", `{onUpdate: Apply, template: {metadata: {labels: {team: web}}}}`)
			s.apply(pod(`topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [team], labelSelector: {}}]`))
			constraints := s.object.At("spec", "topologySpreadConstraints")
			merged := constraints.Items()[0].With("labelSelector", jsontree.MustParse(`{"matchExpressions":[{"key":"team","operator":"In","values":["web"]}]}`))
			s.object = s.object.WithAt([]string{"spec", "topologySpreadConstraints"}, jsontree.NewArray(merged))
			s.edit(`{metadata: {labels: {more: one}}}`)
			s.want("metadata labels", `{team: web, more: one}`)
		},
		"a selector gives way to an affinity that the author adds": func(s *store) {
			s.setTemplates("t", forDeployments(`nodeSelector: {pool: apps}`, ""))
			s.apply(deployment(namesT, "", app))
			s.apply(deployment(namesT, "", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: `+
				`{nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: DoesNotExist}]}]}}}, `+app))
			s.want(podSpec+"nodeSelector", `null`)
			s.wantWarning("nodeSelector.pool is left out")
		},
		"tolerations of one key stay a union": func(s *store) {
			s.setTemplates("t", forDeployments(`tolerations: [{key: pool, value: t}]`, ""))
			s.apply(deployment(namesT, "", `tolerations: [{key: pool, value: a}], `+app))
			s.apply(deployment(namesT, "", `tolerations: [{key: pool, value: b}], `+app))
			s.want(podSpec+"tolerations", `[{key: pool, value: b}, {key: pool, value: t}]`)
			s.apply(deployment(namesT, "", `tolerations: [{operator: Exists}], `+app))
			s.want(podSpec+"tolerations", `[{operator: Exists}]`)
		},
	})
}
