package templates_test

import "testing"

func TestAManifestOnTopHoldsOnUpdates(t *testing.T) {
	mirror := func(host string) string {
		return `goTemplate: true, overrides: [{template: {spec: {template: {spec: {containers: [{name: "*", image: '` + host + `/{{ base .item.image }}'}]}}}}}]`
	}
	runUpdates(t, map[string]func(*store){
		"the same manifest changes nothing, and hears which override held": func(s *store) {
			s.setTemplates("t", forDeployments("", `overrides: [{template: {spec: {replicas: 2}}}]`))
			manifest := deployment(namesT, `replicas: 1`, app)
			s.replace(manifest)
			before := s.object
			s.replace(manifest)
			s.want("", before.String())
			s.want("spec replicas", "2")
			s.wantWarning(`template "t" overrides spec.replicas`)
		},
		"a newer revision's value arrives": func(s *store) {
			for _, host := range []string{"one", "two"} {
				s.setTemplates("t", forDeployments("", `onUpdate: Apply, `+mirror(host)))
				s.apply(deployment(namesT, "", app))
				s.want(podSpec+"containers 0 image", host+"/a:1")
			}
		},
		"an immutable field keeps its value after the override was edited or deleted": func(s *store) {
			for _, more := range []string{mirror("one"), mirror("two"), ""} {
				s.setTemplates("t", forJobs("", more))
				s.apply(job(app))
				s.want(podSpec+"containers 0 image", "one/a:1")
			}
		},
	})
}
