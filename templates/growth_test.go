package templates_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/templates"
)

// crowd is a kind of policy of which many apply to one Pod.
type crowd struct {
	name string
	// specs take turns as the policies' specs. A # stands for the policy's number.
	specs []string
	// isCostly marks the kinds that docs/performance.md lists as growing faster than the policies do.
	isCostly bool
}

const (
	everyPod    = `match: {}, `
	ignoring    = `match: {failurePolicy: Ignore}, `
	inAudit     = `mode: Audit, `
	labelAndEnv = `template: {metadata: {labels: {l#: v}}, spec: {containers: [{name: "*", env: [{name: E#, value: v}]}]}}`
	badOverride = `overrides: [{patch: [{op: add, path: /spec/containers/9/tty, value: true}]}]`
	badValue    = `goTemplate: true, template: {metadata: {labels: {l#: '{{ fail .object.metadata.labels.app }}'}}}`

	crowdParents = `{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: parent}, spec: {template: {spec: {subdomain: s}}}}
---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: bad-parent}, spec: {` + badOverride + `}}`
	crowdedPod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","namespace":"default","labels":{"app":"a"},"managedFields":[
		{"manager":"m","operation":"Update","fieldsV1":{"f:metadata":{"f:labels":{"f:app":{}}},
		"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:name":{},"f:image":{},"f:ports":{}}}}}}]},
		"spec":{"containers":[{"name":"app","image":"app:1","ports":[{"name":"web","containerPort":20000}]}]}}`
)

func inPodSpec(fields string) []string {
	return []string{everyPod + `template: {spec: {` + fields + `}}`}
}

func overriding(operations string) []string {
	return []string{everyPod + `overrides: [{patch: [` + operations + `]}]`}
}

func onTop(manifest string) []string {
	return []string{everyPod + `overrides: [{` + manifest + `}]`}
}

var crowds = []crowd{
	{name: "labels and env", specs: []string{everyPod + labelAndEnv}},
	{name: "all in Audit", specs: []string{inAudit + everyPod + labelAndEnv}},
	{name: "half in Audit", specs: []string{everyPod + labelAndEnv, inAudit + everyPod + labelAndEnv}},
	{name: "failing in Audit", specs: []string{everyPod + labelAndEnv, inAudit + everyPod + labelAndEnv, inAudit + everyPod + badOverride, inAudit + everyPod + badValue}},
	{name: "annotations", specs: []string{everyPod + `template: {metadata: {annotations: {a#: v, shared: v#}}}`}},
	{name: "node selectors", specs: inPodSpec(`nodeSelector: {n#: v}`)},
	{name: "volumes", specs: inPodSpec(`volumes: [{name: v#, configMap: {name: c}}], containers: [{name: "*", volumeMounts: [{name: v#, mountPath: /v#}]}]`)},
	{name: "tolerations", specs: inPodSpec(`tolerations: [{key: k#, operator: Exists}, {key: team, value: t#}]`)},
	{name: "containers", specs: inPodSpec(`containers: [{name: c#, image: i}]`)},
	{name: "init containers", specs: inPodSpec(`initContainers: [{name: c#, image: i}]`)},
	{name: "ports", specs: inPodSpec(`containers: [{name: app, ports: [{name: p#, containerPort: 1#}]}]`)},
	{name: "references", specs: inPodSpec(`containers: [{name: "*", env: [{name: A#, value: v}, {name: B#, value: "$(A#) $(HOME)"}]}]`)},
	{name: "computed values", specs: []string{everyPod + `goTemplate: true, template: {metadata: {labels: {l#: "{{ .object.metadata.labels.app }}"}}}`}},
	{name: "conditions", specs: []string{`match: {conditions: [{name: c, expression: "object.metadata.labels.app == 'a'"}]}, ` + labelAndEnv}},
	{name: "globs", specs: []string{`match: {names: [p*, app-#, "!*-#"], namespaces: ["de?ault", team-#-*]}, ` + labelAndEnv}},
	{name: "a shared parent", specs: []string{everyPod + `extends: [parent], ` + labelAndEnv, inAudit + everyPod + `extends: [parent], ` + labelAndEnv}},
	{name: "overridden labels", specs: overriding(`{op: add, path: /metadata/labels/l#, value: v}`)},
	{name: "overridden env", specs: overriding(`{op: add, path: /spec/containers/*/env/-, value: {name: E#, value: v}}`)},
	{name: "overridden tolerations", specs: overriding(`{op: add, path: /spec/tolerations/-, value: {key: k#, operator: Exists}}`)},
	{name: "labels and env on top", specs: onTop(labelAndEnv)},
	{name: "tolerations on top", specs: onTop(`template: {spec: {tolerations: [{key: k#, operator: Exists}]}}`)},
	{name: "conflicts with the Pod", specs: inPodSpec(`containers: [{name: app, ports: [{name: web, containerPort: 1#}]}]`)},
	{name: "conflicts with each other", specs: inPodSpec(`containers: [{name: app, ports: [{name: taken, containerPort: 1#}]}]`)},
	{name: "mounts without a volume", specs: inPodSpec(`containers: [{name: "*", volumeMounts: [{name: v#, mountPath: /v#}]}]`)},
	{name: "skipped for an override", specs: []string{everyPod + labelAndEnv, ignoring + labelAndEnv + `, ` + badOverride}},
	{name: "skipped for a value", specs: []string{everyPod + labelAndEnv, ignoring + badValue}},
	{name: "skipped for a parent", specs: []string{everyPod + labelAndEnv, ignoring + `extends: [bad-parent], ` + labelAndEnv}},
	{name: "a where on labels", specs: overriding(`{path: /metadata/labels/l#, value: w, where: "!has(object.metadata.labels.l#)"}`)},
	{name: "a where on items", specs: overriding(`{op: add, path: /spec/containers/*/env/-, value: {name: E#, value: v}, where: "item.image != 'i#'"}`)},
	{name: "containers on top", isCostly: true, specs: onTop(`template: {spec: {containers: [{name: c#, image: i}]}}`)},
	{name: "overridden args", isCostly: true, specs: overriding(`{op: add, path: /spec/containers/*/args/-, value: --a#}`)},
	{name: "overrides of merged labels", isCostly: true, specs: []string{overriding(`{op: add, path: /metadata/labels/l#, value: w}`)[0] + `, ` + labelAndEnv}},
	{name: "one variable that all define and use", isCostly: true, specs: inPodSpec(`containers: [{name: "*", env: [{name: A, value: v}, {name: B#, value: "$(A)"}]}]`)},
}

// policies returns this many, named by the prefix and a number of four digits.
func (c crowd) policies(prefix string, count int) []string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = clusterPolicy(fmt.Sprintf("%s%04d", prefix, i), strings.ReplaceAll(c.specs[i%len(c.specs)], "#", strconv.Itoa(i)))
	}
	return documents
}

func parseCrowd(tb testing.TB, documents []string) *templates.Source {
	tb.Helper()
	source, err := templates.Parse("crowd.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		tb.Fatal(err)
	}
	return source
}

func compileSources(tb testing.TB, sources ...*templates.Source) *templates.Catalog {
	tb.Helper()
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return compiler.Compile(templates.Contents{Sources: sources})
}

func compileCrowd(tb testing.TB, documents []string) *templates.Catalog {
	tb.Helper()
	return compileSources(tb, parseCrowd(tb, append([]string{crowdParents}, documents...)))
}

var crowdRequests = []string{"create", "second call", "update"}

// requests returns a function for each of crowdRequests that makes it.
func (c crowd) requests(tb testing.TB, count int) []func() *templates.Result {
	catalog := compileCrowd(tb, c.policies("t", count))
	send := func(object, old []byte) func() *templates.Result {
		return func() *templates.Result {
			result, err := catalog.Apply(tb.Context(), templates.Request{Object: object, OldObject: old})
			if err != nil {
				tb.Fatal(err)
			}
			return result
		}
	}
	create := send([]byte(crowdedPod), nil)
	created := create()
	if len(created.Applied)+len(created.Audits) < count/2 {
		tb.Fatalf("of %d policies, %d apply and %d are audited", count, len(created.Applied), len(created.Audits))
	}
	stored := created.Object()
	// The update sends the manifest again, and so drops all that the policies gave.
	return []func() *templates.Result{create, send(stored, nil), send([]byte(crowdedPod), stored)}
}

func allocatedBy(request func() *templates.Result) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	request()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// A pass or a copy for each policy shows in the bytes that are allocated. A search that allocates
// nothing shows only in BenchmarkManyPolicies.
func TestAllocationsGrowInStepWithThePolicies(t *testing.T) {
	const few, many = 50, 300
	for _, c := range crowds {
		if c.isCostly {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			small, large := c.requests(t, few), c.requests(t, many)
			for i, name := range crowdRequests {
				if name == "second call" && strings.HasPrefix(c.name, "skipped") {
					// Each skipped policy reads the Pod, which has grown with the other policies by then.
					continue
				}
				if growth := allocatedBy(large[i]) / allocatedBy(small[i]); growth > 1.5*many/few {
					t.Errorf("%s: %d times the policies allocate %.1f times the bytes", name, many/few, growth)
				}
			}
		})
	}
}

// cpuTime is what the process has used so far. Unlike the time of day, it says little of other programs.
func cpuTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkManyPolicies(b *testing.B) {
	for _, c := range crowds {
		b.Run(c.name, func(b *testing.B) {
			for _, count := range []int{100, 1000} {
				b.Run(strconv.Itoa(count), func(b *testing.B) {
					for i, request := range c.requests(b, count) {
						b.Run(crowdRequests[i], func(b *testing.B) {
							start := cpuTime(b)
							for b.Loop() {
								request()
							}
							b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
						})
					}
				})
			}
		})
	}
}
