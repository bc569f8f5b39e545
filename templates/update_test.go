package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	namesT  = `annotations: {undercoat.dev/template: t}`
	podSpec = "spec template spec "
	app     = `containers: [{name: app, image: "a:1"}]`
)

func workload(apiVersion, kind, metadata, spec, pod string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: web, %s}, spec: {template: {spec: {%s}}, %s}}`, apiVersion, kind, metadata, pod, spec)
}

func deployment(metadata, spec, pod string) string {
	return workload("apps/v1", "Deployment", metadata, spec, pod)
}

func job(pod string) string { return workload("batch/v1", "Job", namesT, "", pod) }

// forDeployments returns a template's spec, given its pod spec and its other fields.
func forDeployments(pod, more string) string {
	return `{target: {group: apps, kind: Deployment}, template: {spec: {template: {spec: {` + pod + `}}}}, ` + more + `}`
}

func forJobs(pod, more string) string {
	return strings.Replace(forDeployments(pod, more), "apps, kind: Deployment", "batch, kind: Job", 1)
}

const (
	twoReplicas = `overrides: [{patch: [{path: /spec/replicas, value: 2}]}]`
	webPolicy   = `match: {objectSelector: {matchLabels: {app: web}}}`
	isWeb       = `labels: {app: web}`
)

func TestAnUpdateKeepsItsTemplates(t *testing.T) {
	runUpdates(t, map[string]func(*store){
		"the same manifest changes nothing, and hears which override held": func(s *store) {
			s.setTemplates("t", forDeployments(`tolerations: [{key: pool, operator: Exists}]`, twoReplicas))
			manifest := deployment(namesT, `replicas: 1`, `tolerations: [{key: own, operator: Exists}], `+app)
			s.replace(manifest)
			before := s.object
			s.replace(manifest)
			s.want("", before.String())
			s.wantWarning(`template "t" overrides spec.replicas`)
		},
		"a new container is filled in": func(s *store) {
			s.setTemplates("t", forDeployments(`containers: [{name: "*", tty: true}, {name: side, image: "s:1"}]`, ""))
			s.apply(deployment(namesT, "", app))
			s.apply(deployment(namesT, "", `containers: [{name: app, image: "a:1"}, {name: more, image: "m:1"}]`))
			s.want(podSpec+"containers", `[{name: app, image: "a:1", tty: true}, {name: more, image: "m:1", tty: true}, {name: side, image: "s:1", tty: true}]`)
		},
		"a template's value gives way to a conflicting one that the author adds": func(s *store) {
			s.setTemplates("t", forDeployments(`containers: [{name: "*", securityContext: {allowPrivilegeEscalation: false}}]`, ""))
			s.apply(deployment(namesT, "", app))
			s.apply(deployment(namesT, "", `containers: [{name: app, image: "a:1", securityContext: {privileged: true}}]`))
			s.want(podSpec+"containers 0 securityContext", `{privileged: true}`)
			s.wantWarning("allowPrivilegeEscalation is left out")
		},
		"the author's own value wins from then on": func(s *store) {
			s.setTemplates("t", forDeployments(`hostname: template`, ""))
			s.apply(deployment(namesT, "", app))
			s.apply(deployment(namesT, "", `hostname: own, `+app))
			s.want(podSpec+"hostname", "own")
			s.apply(deployment(namesT, "", app))
			s.want(podSpec+"hostname", "template")
		},
		"what the author wrote as a Secret's stringData is the author's in its data": func(s *store) {
			s.setTemplates("t", `{target: {kind: Secret}, onUpdate: Apply, template: {data: {password: dA==}}}`)
			secret := `{apiVersion: v1, kind: Secret, metadata: {name: web, ` + namesT + `}, stringData: {password: own}}`
			s.apply(secret)
			bySSA := s.object.With("stringData", nil).With("data", jsontree.MustParse(`{"password": "b3du"}`))
			byKubectl := bySSA.
				WithAt([]string{"metadata", "annotations", kube.LastAppliedAnnotation}, jsontree.NewString(string(jsonOf(s.decode(secret))))).
				WithAt([]string{"metadata", "managedFields"}, jsontree.MustParse(`[{"manager": "kubectl", "operation": "Update", "apiVersion": "v1",
					"fieldsType": "FieldsV1", "fieldsV1": {"f:metadata": {"f:annotations": {"f:`+kube.LastAppliedAnnotation+`": {}}}}}]`))
			for _, s.object = range []*jsontree.Node{bySSA, byKubectl} {
				s.edit(`{metadata: {labels: {touched: "1"}}}`)
				s.want("data password", "b3du")
			}
		},
		"the author's volume takes the place of a template's, defaults and all": func(s *store) {
			s.setTemplates("t", forDeployments(`volumes: [{name: v, configMap: {name: c}}]`, ""))
			s.apply(deployment(namesT, "", app))
			s.object = jsontree.MustParse(strings.Replace(s.object.String(), `{"name":"c"}`, `{"name":"c","defaultMode":420}`, 1))
			s.apply(deployment(namesT, "", `volumes: [{name: v, emptyDir: {}}], `+app))
			s.want(podSpec+"volumes", `[{name: v, emptyDir: {}}]`)
		},
		"a gate that is taken out of a suspended Job stays out": func(s *store) {
			s.setTemplates("t", forJobs(`schedulingGates: [{name: a.io/b}]`, ""))
			s.apply(workload("batch/v1", "Job", namesT, "suspend: true", app))
			s.edit(`{spec: {suspend: false, template: {spec: {schedulingGates: null}}}}`)
			s.want(podSpec+"schedulingGates", "null")
		},
		"a newer revision's probe takes the place of one that does something else": func(s *store) {
			for _, probe := range []string{`{httpGet: {port: 80}}`, `{exec: {command: [check]}}`} {
				s.setTemplates("t", forDeployments(`containers: [{name: "*", livenessProbe: `+probe+`}]`, `onUpdate: Apply`))
				s.apply(deployment(namesT, "", app))
				s.want(podSpec+"containers 0 livenessProbe", probe)
			}
		},
		"a computed value follows the object, and not the requester": func(s *store) {
			s.setTemplates("t", forDeployments(`hostname: '{{ .user.name }}', containers: [{name: "*", workingDir: '/{{ .item.image }}'}]`, `goTemplate: true`))
			s.user = "first"
			s.apply(deployment(namesT, "", app))
			s.user = "second"
			s.replace(deployment(namesT, "", `containers: [{name: app, image: "a:2"}]`))
			s.want(podSpec, `{hostname: first, containers: [{name: app, image: "a:2", workingDir: "/a:2"}]}`)
		},
		"a policy that does not match its own result stays on": func(s *store) {
			s.setTemplates("p", `{target: {group: apps, kind: Deployment}, `+webPolicy+`, overrides: [{patch: [{path: /metadata/labels/app, value: shop}]}]}`)
			s.apply(deployment(isWeb, "", app))
			s.edit(`{metadata: {labels: {touched: "1"}}}`)
			s.apply(deployment(isWeb, "", app))
			s.want("metadata labels app", "shop")
			s.wantApplied("p@now")
		},
		"what a controller removed stays removed, and what it scaled stays scaled": func(s *store) {
			s.setTemplates("t", `{target: {group: apps, kind: Deployment}, onUpdate: Apply, template: {metadata: {finalizers: [a.io/b]}}, `+twoReplicas+`}`)
			s.replace(deployment(namesT, `replicas: 1`, app))
			s.replace(deployment(namesT, `replicas: 1`, app))
			s.want("metadata finalizers", "[a.io/b]")
			s.object = s.object.WithAt([]string{"spec", "replicas"}, jsontree.NewInt(7))
			s.edit(`{metadata: {finalizers: null}}`)
			s.wantUnpatched()
		},
		"a sync does not undo an override of suspend, until someone else has taken the field over": func(s *store) {
			s.setTemplates("t", forJobs("", `overrides: [{patch: [{path: /spec/suspend, value: true}]}]`))
			manifest := workload("batch/v1", "Job", namesT, "suspend: false", app)
			s.apply(manifest)
			s.apply(manifest)
			s.want("spec suspend", "true")
			s.wantWarning(`template "t" overrides spec.suspend`)
			s.edit(`{spec: {suspend: false}}`)
			s.want("spec suspend", "false")
			s.apply(manifest)
			s.want("spec suspend", "false")
		},
		"an object that is being deleted is left alone": func(s *store) {
			s.setTemplates("t", forDeployments(`hostname: a`, ""))
			s.apply(deployment(namesT, "", app))
			s.edit(`{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}}`)
			s.edit(`{spec: {template: {spec: {hostname: null}}}}`)
			s.wantUnpatched()
		},
		"conditions see the old object": func(s *store) {
			s.setTemplates("p", forDeployments(`hostname: grown`,
				`onUpdate: Apply, match: {conditions: [{name: grows, expression: 'oldObject != null && object.spec.replicas > oldObject.spec.replicas'}]}`))
			s.apply(deployment("", `replicas: 2`, app))
			s.apply(deployment("", `replicas: 1`, app))
			s.wantUnpatched()
			s.apply(deployment("", `replicas: 3`, app))
			s.want(podSpec+"hostname", "grown")
		},
	})
}

func TestWhichUpdatesBringInAnEdit(t *testing.T) {
	edited := func(s *store, more string) (before string) {
		s.setTemplates("t", forDeployments(`hostname: a, subdomain: a`, more))
		s.apply(deployment(namesT, "", app))
		s.setTemplates("t", forDeployments(`hostname: b, subdomain: b`, more))
		return s.applied()
	}
	const dropsHostname = `{spec: {template: {spec: {hostname: null}}}}`
	runUpdates(t, map[string]func(*store){
		"with Keep, not one that leaves the template's values alone": func(s *store) {
			edited(s, "")
			s.apply(deployment(namesT, "", `containers: [{name: app, image: "a:2"}]`))
			s.wantUnpatched()
		},
		"with Keep, one that drops a value, and never a mix": func(s *store) {
			edited(s, "")
			s.edit(dropsHostname)
			s.want(podSpec, `{hostname: b, subdomain: b, `+app+`}`)
			s.wantApplied("t@now")
		},
		"with Apply, any": func(s *store) {
			edited(s, "onUpdate: Apply")
			s.edit(`{metadata: {labels: {touched: "1"}}}`)
			s.want(podSpec+"subdomain", "b")
			s.wantApplied("t@now")
		},
		"with Ignore, none": func(s *store) {
			edited(s, "onUpdate: Ignore")
			s.edit(dropsHostname)
			s.wantUnpatched()
		},
		"a new parameter set replaces the values of the old": func(s *store) {
			s.setTemplates("t", forDeployments(`hostname: '{{ .params.size }}'`, `goTemplate: true, generators: [{list: {elements: [{size: s}, {size: l}]}}]`))
			s.apply(deployment(namesT, "", app))
			s.edit(`{metadata: {annotations: {undercoat.dev/params: size=l}}}`)
			s.want(podSpec+"hostname", "l")
			if s.edit(`{metadata: {annotations: {undercoat.dev/params: szie=l}}}`); s.err == nil {
				s.t.Error("a misspelt parameter was accepted")
			}
		},
		"a lower template does not take the place of one with Ignore": func(s *store) {
			s.setTemplates("p", forDeployments(`hostname: low`, `match: {}, onUpdate: Apply`), "t", forDeployments(`hostname: high`, `onUpdate: Ignore`))
			s.apply(deployment(namesT, "", app))
			s.edit(`{metadata: {labels: {touched: "1"}}}`)
			s.wantUnpatched()
		},
		"a write to one value of a template's item keeps the item whole": func(s *store) {
			s.setTemplates("t", forDeployments(`containers: [{name: "*", env: [{name: TZ, value: UTC}]}]`, ""))
			s.apply(deployment(namesT, "", app))
			s.edit(strings.Replace(s.object.String(), `"UTC"`, `"CET"`, 1))
			s.wantUnpatched()
		},
		"the webhook accepts a reapplied value in a template's item, whatever onUpdate says": func(s *store) {
			for _, onUpdate := range []string{"Keep", "Apply", "Ignore"} {
				setZone := func(zone string) {
					s.setTemplates("t", forDeployments(`containers: [{name: "*", env: [{name: TZ, value: `+zone+`}]}]`, "onUpdate: "+onUpdate))
				}
				s.object = nil
				setZone("UTC")
				s.apply(deployment(namesT, "", app))
				setZone("CET")
				result, err := s.catalog.Reapply(s.t.Context(), templates.Request{Object: s.object.Append(nil)})
				s.must(err)
				s.edit(string(result.Object()))
				s.wantUnpatched()
				s.wantApplied("t@now")
			}
		},
		"Reapply brings in the edit and a newer policy, and the webhook accepts that": func(s *store) {
			edited(s, "")
			s.setTemplates("t", forDeployments(`hostname: b, subdomain: b`, ""), "p", forDeployments(`schedulerName: p`, `match: {}`))
			result, err := s.catalog.Reapply(s.t.Context(), templates.Request{Object: s.object.Append(nil)})
			s.must(err)
			s.edit(string(result.Object()))
			s.wantUnpatched()
			s.want(podSpec, `{hostname: b, subdomain: b, schedulerName: p, `+app+`}`)
			s.wantApplied("p@now", "t@now")
		},
	})
}

func TestTheStoredObjectSaysWhichTemplatesItHas(t *testing.T) {
	runUpdates(t, map[string]func(*store){
		"removing the annotation sheds nothing": func(s *store) {
			s.setTemplates("p", forDeployments(`hostname: a`, webPolicy))
			s.apply(deployment(isWeb, "", app))
			s.edit(`{metadata: {annotations: null}, spec: {template: {spec: {hostname: null}}}}`)
			s.want(podSpec+"hostname", "a")
			s.wantApplied("p@now")
		},
		"a forged item gains nothing": func(s *store) {
			s.setTemplates()
			s.apply(deployment(isWeb, "", app))
			s.setTemplates("p", forDeployments(`hostname: a`, webPolicy))
			s.edit(`{metadata: {annotations: {undercoat.dev/applied: "other@1, p@` + infoOf(s.t, s.catalog, "p").Revision + `"}}}`)
			s.want(podSpec+"hostname", "null")
			s.wantApplied()
		},
		"a template that is no longer named stops, and leaves its values": func(s *store) {
			s.setTemplates("t", forDeployments(`hostname: t, subdomain: t`, twoReplicas), "u", forDeployments(`hostname: u`, ""))
			s.apply(deployment(namesT, `replicas: 1`, app))
			s.apply(deployment(`annotations: {undercoat.dev/template: u}`, `replicas: 1`, app))
			s.want("spec", `{replicas: 1, template: {spec: {hostname: u, subdomain: t, `+app+`}}}`)
			s.wantApplied("u@now")
		},
		"so does a policy that no longer selects it": func(s *store) {
			s.setTemplates("p", forDeployments(`hostname: p`, webPolicy+", "+twoReplicas))
			s.apply(deployment(isWeb, `replicas: 1`, app))
			s.apply(deployment("", `replicas: 1`, app))
			s.want("spec", `{replicas: 1, template: {spec: {hostname: p, `+app+`}}}`)
			s.wantApplied()
		},
		"a template that is gone refuses nothing, and the others still hold": func(s *store) {
			policy := forDeployments("", webPolicy+", "+twoReplicas)
			s.setTemplates("t", forDeployments(`hostname: t`, ""), "p", policy)
			s.replace(deployment(namesT+", "+isWeb, `replicas: 1`, app))
			s.setTemplates("p", policy)
			s.replace(deployment(namesT+", "+isWeb, `replicas: 1`, app))
			s.want("spec replicas", "2")
			s.wantWarning(`template "t" does not exist`)
			s.wantApplied("p@now", "t@partial")
		},
		"a name that is new and unknown is refused": func(s *store) {
			s.setTemplates("other", forDeployments("", ""))
			s.apply(deployment("", "", app))
			if s.apply(deployment(namesT, "", app)); s.err == nil || !strings.Contains(s.err.Error(), `"t" does not exist`) {
				s.t.Errorf("got %v", s.err)
			}
		},
	})
}

func TestImmutableFieldsKeepTheirStoredValues(t *testing.T) {
	const own = `tolerations: [{key: own, operator: Exists}], `
	mirror := func(host string) string {
		return `goTemplate: true, overrides: [{patch: [{path: /spec/template/spec/containers/*/image, value: '` + host + `/{{ .item.image | trimPrefix "` + host + `/" }}'}]}]`
	}
	runUpdates(t, map[string]func(*store){
		"after an edit of the template": func(s *store) {
			s.setTemplates("t", forJobs(`tolerations: [{key: batch, operator: Exists}]`, ""))
			s.apply(job(own + app))
			spec, applied := s.object.Get("spec").String(), s.applied()
			s.setTemplates("t", forJobs(`hostname: h, tolerations: [{key: other, operator: Exists}]`, ""))
			s.apply(job(own + app))
			s.want("spec", spec)
			s.wantApplied(applied)
			s.wantWarning(`template "t": spec.template.spec.hostname cannot change`)
		},
		"after an override was edited, and after its template was deleted": func(s *store) {
			s.setTemplates("t", forJobs("", mirror("one")))
			s.apply(job(app))
			for _, later := range [][]string{{"t", forJobs("", mirror("two"))}, {"t", forJobs("", "")}, nil} {
				s.setTemplates(later...)
				s.apply(job(app))
				s.want(podSpec+"containers 0 image", "one/a:1")
			}
		},
		"on every later write, when all that the edit did was to drop an override": func(s *store) {
			s.setTemplates("t", forJobs("", `overrides: [{patch: [{op: add, path: /spec/template/spec/tolerations/-, value: {key: batch, operator: Exists}}]}]`))
			s.replace(job(own + app))
			spec, applied := s.object.Get("spec").String(), s.applied()
			s.setTemplates("t", forJobs("", ""))
			for range 2 {
				s.replace(job(own + app))
				s.want("spec", spec)
				s.wantApplied(applied)
			}
		},
		"but not under onUpdate Ignore, where the webhook would not be called": func(s *store) {
			s.setTemplates("t", forJobs(`hostname: h`, "onUpdate: Ignore"))
			s.replace(job(app))
			s.replace(job(app))
			s.wantUnpatched()
		},
		"nor if the author took one out of a manifest for server-side apply": func(s *store) {
			s.setTemplates("t", forJobs(`hostname: template`, ""))
			s.apply(job(`hostname: own, ` + app))
			s.apply(job(app))
			s.want(podSpec+"hostname", "template")
		},
		"also an empty map from a template that is gone": func(s *store) {
			s.setTemplates("t", forJobs(`topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]`, ""))
			s.replace(job(app))
			spec := s.object.Get("spec").String()
			s.setTemplates()
			s.replace(job(app))
			s.want("spec", spec)
		},
		"unless the author changed one, which the API server must see": func(s *store) {
			s.setTemplates("t", forJobs("", mirror("one")))
			s.apply(job(app))
			s.setTemplates("t", forJobs("", mirror("two")))
			s.apply(job(`containers: [{name: app, image: "a:2"}]`))
			s.want(podSpec+"containers 0 image", "two/a:2")
		},
		"and so do the labels that a selector asks for": func(s *store) {
			team := func(name string) string {
				return `{target: {group: apps, kind: Deployment}, onUpdate: Apply,
					template: {spec: {template: {metadata: {labels: {team: ` + name + `, tier: ` + name + `}}}}},
					overrides: [{patch: [{path: /spec/selector/matchLabels/team, value: ` + name + `}]}]}`
			}
			manifest := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, ` + namesT + `},
				spec: {selector: {matchLabels: {app: web}}, template: {metadata: {` + isWeb + `}, spec: {` + app + `}}}}`
			s.setTemplates("t", team("a"))
			s.apply(manifest)
			s.setTemplates("t", team("b"))
			s.apply(manifest)
			s.want("spec template metadata labels", "{app: web, team: a, tier: b}")
			s.setTemplates()
			s.replace(manifest)
			s.want("spec template metadata labels", "{app: web, team: a}")
		},
		"and so does the mount of a claim that a StatefulSet cannot get": func(s *store) {
			claim := func(name, path string) string {
				return `{target: {group: apps, kind: StatefulSet}, onUpdate: Apply, template: {spec: {
					volumeClaimTemplates: [{metadata: {name: ` + name + `}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],
					template: {spec: {containers: [{name: "*", volumeMounts: [{name: ` + name + `, mountPath: ` + path + `}]}]}}}}}`
			}
			manifest := workload("apps/v1", "StatefulSet", namesT, "", app)
			s.setTemplates("t", claim("logs", "/logs"))
			s.apply(manifest)
			for _, later := range []string{claim("renamed", "/logs"), claim("other", "/other")} {
				s.setTemplates("t", later)
				s.apply(manifest)
				s.want(podSpec+"containers 0 volumeMounts", "[{name: logs, mountPath: /logs}]")
			}
		},
		"and so does a field that only an indexed Job takes": func(s *store) {
			s.setTemplates("t", forJobs(`hostname: h`, `onUpdate: Apply`))
			s.apply(workload("batch/v1", "Job", namesT, "completions: 2", `restartPolicy: Never, `+app))
			s.setTemplates("t", `{target: {group: batch, kind: Job}, onUpdate: Apply,
				template: {spec: {completionMode: Indexed, backoffLimitPerIndex: 1, maxFailedIndexes: 1, ttlSecondsAfterFinished: 9}}}`)
			s.edit(`{metadata: {labels: {touched: "1"}}}`)
			s.want("spec maxFailedIndexes", "null")
			s.want("spec ttlSecondsAfterFinished", "9")
			s.wantWarning("maxFailedIndexes is left out")
		},
		"a template that is named on a stored Pod gives what can still change": func(s *store) {
			s.setTemplates("t", `{template: {metadata: {labels: {a: b}}, spec: {hostname: h}}}`)
			s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {` + app + `}}`)
			s.edit(`{metadata: {` + namesT + `}}`)
			s.want("metadata labels", "{a: b}")
			s.want("spec hostname", "null")
			s.wantApplied("t@partial")
		},
	})
}

func TestABadOldObjectIsRefused(t *testing.T) {
	for old, want := range map[string]string{
		`{"kind":`:                            "the old object cannot be read",
		`[]`:                                  "the old object is a list, not a map",
		`{"apiVersion":"v1","kind":"Secret"}`: "an update keeps the kind",
	} {
		_, err := catalogOf(t, "").Apply(t.Context(), templates.Request{Object: pod("{}"), OldObject: []byte(old)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", old, err, want)
		}
	}
}

func runUpdates(t *testing.T, tests map[string]func(*store)) {
	for name, steps := range tests {
		t.Run(name, func(t *testing.T) { steps(&store{t: t}) })
	}
}
