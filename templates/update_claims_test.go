package templates_test

import "testing"

// Server-side apply owns volumeClaimTemplates as one piece, which says nothing of a claim that a template adds.
func TestATemplatesClaimArrivesAndStaysUnderServerSideApply(t *testing.T) {
	const size = `accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}`
	claims := func(name string) string {
		return `{target: {group: apps, kind: StatefulSet}, onUpdate: Apply, template: {spec: {volumeClaimTemplates: [
			{metadata: {name: "*"}, spec: {storageClassName: ` + name + `}}, {metadata: {name: ` + name + `}, spec: {` + size + `}}]}}}`
	}
	runUpdates(t, map[string]func(*store){
		"also after the template has changed": func(s *store) {
			for _, name := range []string{"fast", "fast", "slow"} {
				s.setTemplates("t", claims(name))
				s.apply(workload("apps/v1", "StatefulSet", namesT, `volumeClaimTemplates: [{metadata: {name: data}, spec: {`+size+`}}]`, app))
				s.want("spec volumeClaimTemplates", `[{metadata: {name: data}, spec: {`+size+`, storageClassName: fast}},
					{metadata: {name: fast}, spec: {`+size+`, storageClassName: fast}}]`)
			}
		},
	})
}
