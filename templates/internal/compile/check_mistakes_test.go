package compile

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// fleetPod is in both versions, since a field that one of them lacks gets a warning of its own.
const fleetPod = `{"type": "object", "properties": {
	"metadata": {"type": "object", "properties": {"labels": {"type": "object", "additionalProperties": {"type": "string"}}}},
	"spec": {"type": "object", "properties": {"containers": {"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}}}}}}`

const fleetCRD = `{"spec": {"group": "example.com", "names": {"kind": "Fleet", "plural": "fleets"}, "versions": [
	{"name": "v2", "served": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "properties": {
		"size": {"type": "integer"},
		"free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
		"zones": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "string"}}}}},
		"groups": {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "string"},
			"members": {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "string"}}}}}}},
		"pod": ` + fleetPod + `}}}}}},
	{"name": "v1", "served": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "properties": {
		"count": {"type": "integer"}, "pod": ` + fleetPod + `}}}}}}]}}`

const (
	forFleet      = "target: {group: example.com, kind: Fleet}, "
	forDeployment = "target: {group: apps, kind: Deployment}, "
)

// mistake is a spec, without its braces, and part of the one error or the one warning that it gets.
type mistake struct{ name, spec, problem, warning string }

func checkMistakes(t *testing.T, mistakes []mistake) {
	fleet, err := schema.FromCRD([]byte(fleetCRD))
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			template := compileSpec(t, newSettings(t), "{"+m.spec+"}")
			if template.Target.Kind == fleet.Kind {
				template = Compile(template.Definition, fleet, newSettings(t), nil)
			}
			wantOne(t, "errors", template.Problems, m.problem)
			wantOne(t, "warnings", template.Warnings, m.warning)
		})
	}
}

func wantOne(t *testing.T, what string, got []source.Problem, want string) {
	t.Helper()
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0].Error(), want)) {
		t.Errorf("got the %s %v, want %q", what, got, want)
	}
}

func patch(operations string) string { return "overrides: [{patch: [" + operations + "]}]" }

func TestInvalidLabelsAndAnnotations(t *testing.T) {
	const badKey = `{path: /metadata/labels/a b, value: x}`
	checkMistakes(t, []mistake{
		{name: "valid ones", spec: patch(`{path: /metadata/labels/a.io~1b, value: c}, {path: /metadata/annotations/A.io~1b, value: "c d"}`)},
		{name: "a label's key", spec: patch(badKey), problem: `template "t": spec.overrides[0].patch[0]: /metadata/labels/a b has an invalid key`},
		{name: "a label's value", spec: patch(`{path: /metadata/labels/a, value: "b c"}`), problem: "has an invalid value"},
		{name: "an annotation's key", spec: patch(`{path: /metadata/annotations/a b, value: x}`), problem: "has an invalid key"},
		{name: "a whole map", spec: patch(`{path: /metadata/labels, value: {a b: x}}`), problem: "has an invalid key"},
		{name: "a node selector", spec: patch(`{path: /spec/nodeSelector/a, value: "b c"}`), problem: "has an invalid value"},
		{name: "a workload's pod template", spec: forDeployment + patch(`{path: /spec/template/metadata/labels/a b, value: x}`), problem: "has an invalid key"},
		{name: "a custom kind's own label", spec: forFleet + patch(badKey), problem: "has an invalid key"},
		{name: "a custom kind's pod template", spec: forFleet + patch(`{path: /spec/pod/metadata, value: {labels: {a b: x}}}`), warning: "value.labels.a b: for /spec/pod/metadata: has an invalid key"},
		{name: "the same in a partial object", spec: forFleet + `template: {spec: {pod: {metadata: {labels: {a: b c}}}}}`, warning: "has an invalid value"},
		{name: "a selector", spec: forDeployment + patch(`{path: /spec/selector/matchLabels/a b, value: x}`), warning: "has an invalid key"},
		{name: "behind a test", spec: patch(`{op: test, path: /spec/hostname, value: h}, ` + badKey), warning: "has an invalid key"},
		{name: "in another cluster", spec: `overrides: [{clusterName: far, patch: [` + badKey + `]}]`, warning: "has an invalid key"},
		{name: "in Audit mode", spec: "mode: Audit, " + patch(badKey), warning: "has an invalid key"},
		{name: "in a removal", spec: patch(`{op: remove, path: /metadata/labels/app*}`), warning: "has an invalid key"},
		{name: "a computed value is checked later", spec: "goTemplate: true, " + patch(`{path: /metadata/labels/a, value: "{{ .user.name }}"}`)},
	})
}

func TestReservedAnnotationsThroughAParent(t *testing.T) {
	checkMistakes(t, []mistake{
		{name: "the map", spec: patch(`{path: /metadata/annotations, value: {undercoat.dev/template: x}}`), problem: "value[undercoat.dev/template]: steers Undercoat itself"},
		{name: "a computed value in it", spec: "goTemplate: true, " + patch(`{op: add, path: /metadata/annotations, value: {undercoat.dev/template: "{{ .user.name }}"}}`), problem: "steers Undercoat itself"},
		{name: "a computed map", spec: "goTemplate: true, " + patch(`{path: /metadata/annotations, value: "{{ toJson .params }}"}`), problem: "a computed value is one scalar"},
		{name: "all metadata", spec: patch(`{path: /metadata, value: {annotations: {undercoat.dev/template: x}}}`), problem: "which no override may touch"},
		{name: "a map without them", spec: patch(`{path: /metadata/annotations, value: {a: b}}`), warning: "also drops the annotations that name templates"},
		{name: "removing the map", spec: patch(`{op: remove, path: /metadata/annotations}`), warning: "also drops"},
		{name: "a workload may name its Pods' templates", spec: forDeployment + patch(`{path: /spec/template/metadata/annotations, value: {undercoat.dev/template: x}}`)},
	})
}

func TestExpressionsInPaths(t *testing.T) {
	checkMistakes(t, []mistake{
		{name: "as a label's key", spec: patch(`{path: "/metadata/labels/{{ .params.key }}", value: x}`), problem: "a path is never computed"},
		{name: "as a field", spec: patch(`{path: "/spec/{{ .params.key }}", value: x}`), problem: "a path is never computed"},
		{name: "in a selector, which picks nothing", spec: patch(`{path: "/spec/containers/[name={{ .params.c }}]/tty", value: true}`), warning: "a path is never computed"},
	})
}

func TestMistakesInWhere(t *testing.T) {
	checkMistakes(t, []mistake{
		{name: "fields that exist", spec: patch(`{op: add, path: /spec/containers/*/env/-, value: {name: A}, where: "item.image == object.spec.hostname"}`)},
		{name: "a field of the item", spec: patch(`{op: remove, path: /spec/volumes/*, where: has(item.hostPth)}`), warning: "patch[0].where: reads item.hostPth, which the schema lacks: did you mean hostPath?"},
		{name: "a field of the object", spec: `overrides: [{where: "object.?spec.?hostPid.hasValue()", patch: [{path: /spec/hostname, value: h}]}]`, warning: "overrides[0].where: reads object.spec.hostPid"},
		{name: "an invalid label that not every object gets", spec: patch(`{path: /metadata/labels/a, value: b c, where: has(object.spec.hostname)}`), warning: "has an invalid value"},
		{name: "an entry for another cluster", spec: `overrides: [{clusterName: other, where: "1", patch: [{path: /spec/hostname, value: h}]}]`, problem: "overrides[0].where: must give a boolean"},
	})
}

func TestGlobs(t *testing.T) {
	checkMistakes(t, []mistake{
		{name: "a star alone is fine", spec: `template: {spec: {containers: [{name: "*", tty: true, args: ["a*"]}]}}, ` + patch(`{op: remove, path: "/spec/containers/*/args/[=a*]"}`)},
		{name: "a container that only fills in", spec: `template: {spec: {containers: [{name: "app-*", tty: true}]}}`, warning: `containers[0].name: "app-*" is taken as a name`},
		{name: "a container that is added", spec: `template: {spec: {initContainers: [{name: "app-?", image: a}]}}`, problem: "not as a glob"},
		{name: "one that an override adds", spec: patch(`{op: add, path: /spec/containers/-, value: {name: "a*", image: a}}`), problem: "value.name: for /spec/containers/-"},
		{name: "a selector in a path", spec: patch(`{path: "/spec/containers/[name=app-*]/tty", value: true}`), warning: "compares [name=app-*] as it is written"},
		{name: "a variable", spec: `template: {spec: {containers: [{name: "*", env: [{name: "AWS_*", value: a}]}]}}`, warning: "not as a glob"},
		{name: "brackets in a variable's name", spec: `template: {spec: {containers: [{name: "*", env: [{name: "hosts[0]", value: a}]}]}}, ` +
			patch(`{op: remove, path: "/spec/containers/*/env/[name=hosts[1]]"}`)},
		{name: "skipContainers", spec: `skipContainers: [a, "istio-*"]`, warning: "spec.skipContainers[1]"},
		{name: "templateText", spec: `goTemplate: true, templateText: 'spec: {containers: [{name: "a*", tty: true}]}'`, warning: "spec.templateText"},
		{name: "a generator's template", spec: `generators: [{list: {elements: [{a: b}]}, template: {spec: {containers: [{name: "a*", image: a}]}}}]`, warning: "not as a glob"},
		{name: "a computed name", spec: `goTemplate: true, template: {spec: {containers: [{name: '{{ trimSuffix "*" .user.name }}', image: a}]}}`},
	})
}

func TestIgnoredListKeys(t *testing.T) {
	const groups, members = "{path: /spec/groups, keys: [id]}", "{path: /spec/groups/*/members, keys: [id]}"
	checkMistakes(t, []mistake{
		{name: "keys that count", spec: forFleet + "listKeys: [" + members + ", " + groups + "]"},
		{name: "keys that a list has anyway", spec: "listKeys: [{path: /spec/containers, keys: [name]}]"},
		{name: "a list with other keys", spec: "listKeys: [{path: /spec/containers, keys: [image]}]", warning: "always joins by name"},
		{name: "a whole list in a pod spec", spec: "listKeys: [{path: /spec/containers/*/resizePolicy, keys: [resourceName]}]", warning: "is ignored"},
		{name: "one path twice", spec: forFleet + "listKeys: [" + groups + ", " + groups + "]", warning: "spec.listKeys[0]: /spec/groups is ignored, because a later entry"},
		{name: "inside a list without a key", spec: forFleet + "listKeys: [" + members + "]", warning: "/spec/groups is taken whole"},
		{name: "a parent may give that key", spec: forFleet + "extends: [base], listKeys: [" + members + "]"},
		{name: "a star for a map's keys", spec: forFleet + "listKeys: [{path: /spec/zones/*, keys: [id]}]", warning: "/spec/zones is a map"},
	})
}

func TestAppendsThatNeverSettle(t *testing.T) {
	const args = "/spec/containers/[name=web]/args"
	checkMistakes(t, []mistake{
		{name: "plain appends settle", spec: patch(`{op: add, path: "` + args + `/-", value: a}, {op: add, path: /spec/containers/-, value: {name: b, image: b}}`)},
		{name: "so does one that reads another field", spec: "goTemplate: true, " + patch(`{op: add, path: "`+args+`/-", value: "--name={{ .item.name }}"}`)},
		{name: "a value that reads its list", spec: "goTemplate: true, " + patch(`{op: add, path: "`+args+`/-", value: "--n={{ len .item.args }}"}`), warning: "never settles"},
		{name: "an item that is then replaced", spec: patch(`{op: add, path: "` + args + `/-", value: a}, {path: "` + args + `/[=a]", value: b}`), warning: "patch[0]: " + args + "/- never settles"},
		{name: "an item whose key is then changed", spec: patch(`{op: add, path: /spec/hostAliases/-, value: {ip: 10.0.0.1}}, {path: /spec/hostAliases/*/ip, value: 10.0.0.2}`), warning: "never settles"},
		{name: "in another cluster", spec: `overrides: [{clusterName: far, patch: [{op: add, path: "` + args + `/-", value: a}, {path: "` + args + `/*", value: b}]}]`, warning: "never settles"},
	})
}

func TestUnknownFieldsInConditions(t *testing.T) {
	var mistakes []mistake
	for _, c := range []struct{ target, expression, warning string }{
		{"", `object.spec.hostNetwrk == true`, "conditions[0].expression: reads object.spec.hostNetwrk, which the schema lacks: did you mean hostNetwork?"},
		{"", `has(oldObject.labels)`, "did you mean metadata.labels?"},
		{"", `object.?spec.?nodeNme.orValue("") == ""`, "did you mean nodeName"},
		{"", `object["spec"].containers[0].imag == ""`, "did you mean image"},
		{"", `object.spec.containers.image == ""`, "is a list"},
		{"", `object.spec.containers.exists(c, c.imag == "")`, "reads c.imag"},
		{"", `object.spec.containers.exists(i, c, c.imag == "")`, "reads c.imag"},
		{"", `(object.spec.containers + object.spec.?initContainers.orValue([])).filter(c, c.tty).all(d, d.imag == "")`, "reads d.imag"},
		{"", `object.kind == object.apiVersion && object.status.phase == "" && has(object.metadata.managedFields)`, ""},
		{"", `object.metadata.labels.anything == "" && object.spec.containers[0].resources.limits.cpu == ""`, ""},
		{"", `object.metadata.labels.all(k, k.size() > 0) && [{"a": 1}].all(object, object.a == 1)`, ""},
		{"", `object.spec.containers.map(c, c.resources).all(c, has(c.limits))`, ""},
		{"", `object.spec.containers.all(c, c.env.all(c, has(c.valueFrom)) && has(c.image))`, ""},
		{"", `object.spec.?securityContext.optMap(s, s.runAsUser).hasValue()`, ""},
		{forFleet, `has(object.spec.size) || has(object.spec.count) || object.spec.free.a.b == 1`, ""},
		{forFleet, `object.spec.sise == 1`, "did you mean size?"},
	} {
		spec := c.target + "match: {conditions: [{name: a, expression: '" + c.expression + "'}]}"
		mistakes = append(mistakes, mistake{name: c.expression, spec: spec, warning: c.warning})
	}
	checkMistakes(t, mistakes)
}

func TestUnknownFieldsInComputedValues(t *testing.T) {
	mistakes := []mistake{
		{name: "an item under a star", spec: `template: {spec: {containers: [{name: "*", workingDir: "{{ .item.imag }}"}]}}`, warning: "workingDir: reads .item.imag, which the schema lacks: did you mean image"},
		{name: "the item that a path picks", spec: patch(`{op: add, path: /spec/containers/*/env/-, value: {name: A, value: "{{ .item.image }}{{ .item.value }}"}}`), warning: "value.value: reads .item.value"},
		{name: "the innermost item", spec: patch(`{path: "/spec/containers/*/env/[name=A]/value", value: "{{ .item.value }}"}`)},
		{name: "templateText", spec: `templateText: 'spec: {hostname: "{{ .object.metadata.nme }}"}'`, warning: "spec.templateText: reads .object.metadata.nme"},
		{name: "a generator's template", spec: `generators: [{list: {elements: [{a: b}]}, template: {spec: {hostname: "{{ .object.nme }}"}}}]`, warning: "reads .object.nme"},
	}
	for _, c := range []struct{ text, warning string }{
		{`{{ .object.metadata.lables.app }}`, "did you mean labels?"},
		{`{{ .namespace.lables.team }}`, "did you mean labels?"},
		{`{{ $i := image "redis" }}{{ $i.registry }}{{ $i.repository }}{{ $i.tag }}{{ $i.digest }}{{ $i.suffix }}{{ $i.Tag }}`, "reads image.Tag"},
		{`{{ with "redis" | image }}{{ .regstry }}{{ end }}`, "did you mean registry?"},
		{`{{ .user.username }}`, "did you mean name?"},
		{`{{ .item.name }}`, "reads .item, which is always empty here"},
		{`{{ with .object.spec }}{{ .hostnme }}{{ else }}{{ .object.kind }}{{ end }}`, "reads .object.spec.hostnme"},
		{`{{ range $i, $c := .object.spec.containers }}{{ $c.imag }}{{ .name }}{{ $.object.kind }}{{ end }}`, "reads .object.spec.containers[].imag"},
		{`{{ (index .object.spec.containers 0).imag }}`, "did you mean image"},
		{`{{ .object | dig "spec" "hostnme" "" }}`, "did you mean hostname"},
		{`{{ .object.metadata.labels.a }}{{ index .object.metadata.annotations "a/b" }}{{ .params.a.b }}{{ .cluster.labels.a }}`, ""},
		{`{{ with dict "a" 1 }}{{ .a }}{{ end }}{{ range .object.spec.containers }}{{ range .env }}{{ .value }}{{ end }}{{ end }}`, ""},
		{`{{ $a := .object.spec }}{{ if true }}{{ $a := .object.metadata }}{{ $a.name }}{{ end }}{{ $a.hostname }}{{ $a = .user }}{{ $a.groups | len }}`, ""},
		{`{{ define "d" }}{{ .image }}{{ end }}{{ template "d" (first .object.spec.containers) }}`, ""},
	} {
		mistakes = append(mistakes, mistake{name: c.text, spec: "template: {spec: {hostname: '" + c.text + "'}}", warning: c.warning})
	}
	for i := range mistakes {
		mistakes[i].spec = "goTemplate: true, " + mistakes[i].spec
	}
	checkMistakes(t, mistakes)
}
