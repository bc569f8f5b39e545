package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
	"github.com/undercoat-dev/undercoat/test/replay"
)

const (
	podsPerScenario = 40
	// tenant is the namespace with BaseTemplates. The other namespace has none.
	tenant = "shop"
)

// names are those of every scenario's templates. Each may extend those before it.
var names = []string{"base", "mesh", "logs", "web", "batch"}

// The tables below hold parts of a template's spec, as YAML.
var (
	matches = []string{
		`{}`,
		`{objectSelector: {matchLabels: {tier: gold}}}`,
		`{objectSelector: {matchLabels: {marked: "yes"}}, failurePolicy: Ignore}`,
		`{conditions: [{name: several, expression: "size(object.spec.containers) > 1"}]}`,
		`{conditions: [{name: named, expression: "has(object.spec.hostname) && request.operation == 'CREATE'"}], failurePolicy: Ignore}`,
	}
	clusterMatches = append([]string{`{namespaceSelector: {matchLabels: {stage: prod}}}`}, matches...)
	overrides      = []string{
		`{patch: [{path: /spec/hostname, value: forced}]}`,
		`{patch: [{path: /metadata/labels/marked, value: "yes"}]}`,
		`{patch: [{op: remove, path: /metadata/labels/tier}]}`,
		`{patch: [{op: remove, path: /spec/hostNetwork}, {op: remove, path: /spec/containers/*/ports}]}`,
		`{patch: [{path: /spec/containers/*/image, value: "app:latest"}]}`,
		`{patch: [{path: "/spec/containers/[name=app]/resources/limits/memory", value: 128Mi}]}`,
		`{patch: [{path: /spec/containers/*/securityContext/allowPrivilegeEscalation, value: false}]}`,
		`{patch: [{op: add, path: /spec/containers/*/env/-, value: {name: A, value: forced}}]}`,
		`{patch: [{op: add, path: /spec/containers/-, value: {name: side, image: "side:1"}}]}`,
		`{patch: [{op: add, path: /spec/tolerations/0, value: {key: first, operator: Exists}}]}`,
		`{clusterName: local, patch: [{path: /spec/terminationGracePeriodSeconds, value: 15}]}`,
		`{clusterSelector: {matchLabels: {env: prod}}, patch: [{path: /spec/subdomain, value: never}]}`,
	}
	computedOverrides = []string{
		`{patch: [{path: /spec/containers/*/workingDir, value: '{{ if ne .item.name "app" }}/{{ .item.name }}{{ end }}'}]}`,
		`{patch: [{path: /metadata/labels/cluster, value: "{{ .cluster.name }}"}]}`,
	}
	computedAnnotations = []string{
		`{{ .object.metadata.name }}.{{ .namespace.name }}`, `{{ len .object.spec.containers }}`,
		`{{ .namespace.labels.stage | default "none" | upper }}`, `{{ .params.size }}`, `{{ .object.spec.hostname }}`,
	}
	computedContainers = []string{
		`{env: [{name: SELF, value: "{{ .item.name }}"}, {name: B, value: "$(SELF)-{{ .params.zone }}"}]}`,
		`{resources: {limits: {memory: "{{ quantityMul 1.5 .item.resources.requests.memory }}"}}}`,
		`{resources: {requests: {cpu: "{{ .params.cpu }}"}}}`,
	}
	texts = []string{
		"{{ if not .object.spec.hostname }}spec: {hostname: computed}{{ end }}",
		"metadata:\n  labels:\n  {{- range .object.spec.containers }}\n    has-{{ .name }}: \"yes\"\n  {{- end }}",
		"spec:\n  tolerations:\n  - {key: \"{{ .namespace.name }}\", operator: Exists}",
	}
	generators = []string{
		`[{list: {elements: [{size: small, cpu: 100m}, {size: large, cpu: "2"}]}}]`,
		`[{matrix: {generators: [{list: {elements: [{size: small, cpu: 250m}, {size: large, cpu: "1"}]}}, {list: {elements: [{zone: a}, {zone: b}]}}]}}]`,
		`[{matrix: {generators: [{namespace: {}}, {list: {elements: [{size: small, zone: "{{ .params.namespace.name }}"}, {size: large}]}}]}}]`,
		`[{merge: {mergeKeys: [size], generators: [{list: {elements: [{size: small}, {size: large}]}}, {list: {elements: [{size: large, cpu: "3"}]}}]}}]`,
	}
)

// author writes the templates and Pods of one scenario, and collects what goes wrong in that.
type author struct {
	random draw.Generator
	err    error
}

// generate returns two layers of templates that use every feature, and Pods that collide with them.
func generate(seed uint64, family, pods int) (replay.Scenario, error) {
	a := &author{random: draw.New(seed, family)}
	lower := []string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: ` + tenant + `, labels: {stage: prod}}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {trusted: "yes"}}}`,
	}
	var upper []string
	for i, name := range names {
		lower = append(lower, a.resource("", name, a.spec(names[:i], clusterMatches)))
		if a.oneIn(3) {
			upper = append(upper, a.resource("", name, a.layerSpec(names[:i], clusterMatches)))
		}
		if a.oneIn(4) {
			upper = append(upper, a.resource(tenant, name, a.layerSpec(nil, matches)))
		}
	}
	upper = append(upper, a.resource(tenant, "own", a.spec(names, matches)))
	fenced := a.spec(nil, nil)
	fenced["usableIn"] = a.parse(`{matchLabels: {trusted: "yes"}}`)
	upper = append(upper, a.resource("", "fenced", fenced))

	scenario := replay.Scenario{
		Name:   fmt.Sprintf("seed %d, family %d", seed, family),
		Layers: []string{replay.Layer(lower...), replay.Layer(upper...)},
	}
	for i := range pods {
		scenario.Calls = append(scenario.Calls, a.pod(fmt.Sprint("pod-", i)))
	}
	return scenario, a.err
}

func (a *author) note(err error) { a.err = errors.Join(a.err, err) }

func (a *author) oneIn(n int) bool { return a.random.IntN(n) == 0 }

func (a *author) pick(from ...string) string { return draw.Pick(a.random, from) }

// some returns up to most different values, in any order.
func (a *author) some(from []string, most int) []string {
	var picked []string
	for _, i := range a.random.Perm(len(from))[:min(len(from), 1+a.random.IntN(most))] {
		picked = append(picked, from[i])
	}
	return picked
}

func (a *author) parse(text string) (value any) {
	a.note(yaml.Unmarshal([]byte(text), &value))
	return value
}

func (a *author) resource(namespace, name string, spec tree) string {
	kind, metadata := "ClusterBaseTemplate", tree{"name": name}
	if namespace != "" {
		kind, metadata["namespace"] = "BaseTemplate", namespace
	}
	text, err := json.Marshal(tree{"apiVersion": "undercoat.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
	a.note(err)
	return string(text)
}

func (a *author) layerSpec(parents, matches []string) tree {
	spec := a.spec(parents, matches)
	spec["behavior"] = a.pick("Merge", "Merge", "Replace")
	return spec
}

func (a *author) spec(parents, matches []string) tree {
	template, err := a.random.Template()
	if err != nil {
		a.note(err)
		return tree{}
	}
	spec := tree{"template": template}
	if a.oneIn(3) {
		spec["extends"] = a.some(slices.Concat(parents, parents, []string{"builtin.restricted"}), 1)
	} else if len(parents) > 1 && a.oneIn(3) {
		spec["extends"] = a.some(parents, 2)
	}
	if len(matches) > 0 && a.oneIn(3) {
		spec["match"] = a.parse(a.pick(matches...))
	}
	if a.oneIn(8) {
		spec["mode"] = "Audit"
	}
	if a.oneIn(8) {
		spec["lists"] = "Replace"
	}
	if a.oneIn(8) {
		spec["skipContainers"] = []string{"proxy"}
	}
	entries := overrides
	if a.oneIn(2) {
		a.addComputedValues(spec)
		entries = slices.Concat(overrides, computedOverrides, computedOverrides)
	}
	if a.oneIn(2) {
		spec["overrides"] = a.parse("[" + strings.Join(a.some(entries, 2), ", ") + "]")
	}
	return spec
}

func (a *author) addComputedValues(spec tree) {
	template := child(spec, "template")
	spec["goTemplate"] = true
	child(child(template, "metadata"), "annotations")["example.com/"+a.pick("a", "b", "c")] = a.pick(computedAnnotations...)
	if fields, ok := a.parse(a.pick(computedContainers...)).(tree); ok {
		fillIn(draw.Containers(child(template, "spec"))[0], fields) // the first is the star
	}
	if a.oneIn(3) {
		spec["templateText"] = a.pick(texts...)
	}
	if a.oneIn(2) {
		spec["generators"] = a.parse(a.pick(generators...))
	}
}

func (a *author) pod(name string) replay.Call {
	pod, err := a.random.Pod()
	if err != nil {
		a.note(err)
		return replay.Call{}
	}
	pod["apiVersion"], pod["kind"] = "v1", "Pod"
	metadata, namespace := child(pod, "metadata"), a.pick(tenant, tenant, "lab")
	metadata["name"], metadata["labels"] = name, tree{"tier": a.pick("gold", "tin")}
	annotations := child(metadata, "annotations")
	if !a.oneIn(6) {
		use := a.some(names, 3)
		if a.oneIn(5) {
			use = append(use, a.pick("own", "own", "fenced", "builtin.sandbox", "builtin.sizes"))
		}
		annotations["undercoat.dev/template"] = strings.Join(use, ", ")
	}
	if a.oneIn(5) {
		annotations["undercoat.dev/params"] = a.pick("size=large", "size=large", "size=small, zone=b")
	}
	if a.oneIn(10) {
		annotations["undercoat.dev/keep"] = a.pick("dnsPolicy", "terminationGracePeriodSeconds, restartPolicy")
	}
	if a.oneIn(3) { // as kubectl apply leaves it
		written, err := json.Marshal(pod)
		a.note(err)
		annotations["kubectl.kubernetes.io/last-applied-configuration"] = string(written)
	}
	addServerDefaults(pod)
	call, err := creation(pod, namespace)
	a.note(err)
	return call
}
