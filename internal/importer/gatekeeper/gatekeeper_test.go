package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/importertest"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

const pods = `applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]`

// document puts each field of the spec on a line of its own, from line 5 on.
func document(kind, name string, fields ...string) string {
	return fmt.Sprintf("apiVersion: mutations.gatekeeper.sh/v1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s", kind, name, strings.Join(fields, "\n  "))
}

func mutator(kind, name, location, parameters string, more ...string) string {
	return document(kind, name, append([]string{pods, fmt.Sprintf("location: %q", location), "parameters: {" + parameters + "}"}, more...)...)
}

func assign(name, location, value string, more ...string) string {
	return mutator("Assign", name, location, "assign: {value: "+value+"}", more...)
}

func pathTest(condition, subPath string) string {
	return fmt.Sprintf(", pathTests: [{condition: %s, subPath: %q}]", condition, subPath)
}

func ifAbsent(name, location, value string, more ...string) string {
	return mutator("Assign", name, location, "assign: {value: "+value+"}"+pathTest("MustNotExist", location), more...)
}

func label(name, value, match string) string {
	return document("AssignMetadata", name, "location: metadata.labels.seen", "parameters: {assign: {value: "+value+"}}", "match: {"+match+"}")
}

func pod(spec string) string { return "{metadata: {name: p, namespace: shop}, spec: {" + spec + "}}" }

const each = "spec.containers[name: *]"

func TestMutatorsChangeAPodAsInGatekeeper(t *testing.T) {
	const underneath, onTop, pointers = "\n  template:", "- template:", "- patch:"
	for _, test := range []struct {
		name, form string
		mutators   []string
		spec, want string
	}{
		{"a default fills gaps", underneath, []string{ifAbsent("m", each+".workingDir", "/w")},
			`containers: [{name: a, workingDir: /a}, {name: b}]`, `containers: [{name: a, workingDir: /a}, {name: b, workingDir: /w}]`},
		{"a value wins, and a glob creates no list", onTop, []string{assign("m", each+".tty", "true"), assign("n", "spec.initContainers[name:*].tty", "true")},
			`containers: [{name: a, tty: false}]`, `containers: [{name: a, tty: true}]`},
		{"names can be quoted", onTop, []string{assign("m", ` spec . 'nodeSelector'."a.b/c\-d"`, "x")}, ``, `nodeSelector: {a.b/c-d: x}`},
		{"a map is replaced whole", pointers, []string{assign("m", "spec.nodeSelector", "{a: b}")}, `nodeSelector: {c: d}`, `nodeSelector: {a: b}`},
		{"a field of a choice keeps the others", pointers, []string{assign("m", "spec.securityContext.seccompProfile.localhostProfile", "new")},
			`securityContext: {seccompProfile: {type: Localhost, localhostProfile: old}}`, `securityContext: {seccompProfile: {type: Localhost, localhostProfile: new}}`},
		{"a default list is not joined", pointers, []string{ifAbsent("m", "spec.securityContext.supplementalGroups", "[1]")},
			`securityContext: {supplementalGroups: [2]}`, `securityContext: {supplementalGroups: [2]}`},
		{"a container's default beats the Pod's setting", pointers, []string{ifAbsent("m", each+".securityContext.runAsUser", "1")},
			`securityContext: {runAsUser: 9}, containers: [{name: a}, {name: b, securityContext: {runAsUser: 2}}]`,
			`securityContext: {runAsUser: 9}, containers: [{name: a, securityContext: {runAsUser: 1}}, {name: b, securityContext: {runAsUser: 2}}]`},
		{"MustExist holds for each item", pointers, []string{mutator("Assign", "m", "spec.volumes[name: *].emptyDir.medium", "assign: {value: Memory}"+pathTest("MustExist", "spec.volumes[name: *].emptyDir"))},
			`volumes: [{name: a, emptyDir: {}}, {name: b, secret: {}}]`, `volumes: [{name: a, emptyDir: {medium: Memory}}, {name: b, secret: {}}]`},
		{"MustNotExist can name a parent", pointers, []string{mutator("Assign", "m", "spec.nodeSelector.a", "assign: {value: b}"+pathTest("MustNotExist", "spec.nodeSelector"))},
			`nodeSelector: {c: d}`, `nodeSelector: {c: d}`},
		{"an item is replaced whole, or appended", pointers, []string{assign("m", "spec.containers[name: a]", "{name: a, image: new}"), assign("n", "spec.initContainers[name: z]", "{name: z, image: z}")},
			`containers: [{name: a, image: old, tty: true}], initContainers: [{name: i}]`, `containers: [{name: a, image: new}], initContainers: [{name: i}, {name: z, image: z}]`},
		{"a variable is appended", onTop, []string{assign("m", each+".env[name: B]", "{name: B, value: b}")},
			`containers: [{name: a, env: [{name: A, value: a}]}]`, `containers: [{name: a, env: [{name: A, value: a}, {name: B, value: b}]}]`},
		{"a list that must exist is not created", pointers, []string{mutator("Assign", "m", each+".env[name: B]", "assign: {value: {name: B}}"+pathTest("MustExist", each+".env"))},
			`containers: [{name: a, env: [{name: A}]}, {name: b}]`, `containers: [{name: a, env: [{name: A}, {name: B}]}, {name: b}]`},
		{"an item on the way is created", pointers, []string{assign("m", each+".ports[containerPort: 80].name", "web")},
			`containers: [{name: a, ports: [{containerPort: 80, hostPort: 8}]}, {name: b}]`,
			`containers: [{name: a, ports: [{containerPort: 80, hostPort: 8, name: web}]}, {name: b, ports: [{containerPort: 80, name: web}]}]`},
		{"an item that must exist is not created", pointers, []string{mutator("Assign", "m", each+".env[name: A].value", "assign: {value: new}"+pathTest("MustExist", each+".env[name: A]"))},
			`containers: [{name: a, env: [{name: A, value: a}]}, {name: b}]`, `containers: [{name: a, env: [{name: A, value: new}]}, {name: b}]`},
		{"a container without an image is not created", onTop, []string{assign("m", "spec.containers[name: b].tty", "true")}, `containers: [{name: a}]`, `containers: [{name: a}]`},
		{"text beside a computed value stays text", pointers, []string{mutator("Assign", "m", each+`.env[name: "{{N}}"].value`, "assign: {fromMetadata: {field: namespace}}")},
			`containers: [{name: a}]`, `containers: [{name: a, env: [{name: "{{N}}", value: shop}]}]`},
		{"a domain is replaced or added", pointers, []string{mutator("AssignImage", "m", each+".image", "assignDomain: m.io")},
			`containers: [{name: a, image: nginx}, {name: b, image: "localhost:5/x/y:1"}, {name: c, image: acme/z}]`,
			`containers: [{name: a, image: m.io/nginx}, {name: b, image: "m.io/x/y:1"}, {name: c, image: m.io/acme/z}]`},
		{"a tag replaces a digest too", pointers, []string{mutator("AssignImage", "m", each+".image", `assignPath: p/q, assignTag: ":2"`)},
			`containers: [{name: a, image: "r.io:5/x:1@sha256:ab"}]`, `containers: [{name: a, image: "r.io:5/p/q:2"}]`},
		{"each word is merged alone", pointers, []string{mutator("ModifySet", "m", each+".args", "values: {fromList: [-a, x, -b, x]}")},
			`containers: [{name: a, args: [-b]}, {name: b}]`, `containers: [{name: a, args: [-b, -a, x]}, {name: b, args: [-a, x, -b, x]}]`},
		{"a set is merged", onTop, []string{mutator("ModifySet", "m", "spec.securityContext.supplementalGroups", "values: {fromList: [1, 2]}")},
			`securityContext: {supplementalGroups: [3, 2]}`, `securityContext: {supplementalGroups: [3, 2, 1]}`},
		{"words are pruned", pointers, []string{mutator("ModifySet", "m", each+".args", `operation: prune, values: {fromList: ["-a=b]/c", ""]}`)},
			`containers: [{name: a, args: ["-a=b]/c", k, "", "-a=b]/c"]}]`, `containers: [{name: a, args: [k]}]`},
		{"only equal maps are pruned", pointers, []string{mutator("ModifySet", "m", "spec.tolerations", "operation: prune, values: {fromList: [{key: a, tolerationSeconds: 5}]}")},
			`tolerations: [{key: a, tolerationSeconds: 5}, {key: a}]`, `tolerations: [{key: a}]`},
		{"a pruned word that looks like an expression is in no path", "item ==", []string{mutator("ModifySet", "m", each+".args", "operation: prune, values: {fromList: ['{{ a }}', '*']}")},
			`containers: [{name: a, args: ['{{ a }}', b, '*']}]`, `containers: [{name: a, args: [b]}]`},
		{"kinds run before names", pointers, []string{mutator("ModifySet", "a", each+".args", "values: {fromList: [b]}"), assign("z", each+".args", "[a]")},
			`containers: [{name: a, args: [c]}]`, `containers: [{name: a, args: [a, b]}]`},
		{"the first default wins", pointers, []string{ifAbsent("b", "spec.hostname", "b"), ifAbsent("a", "spec.hostname", "a", "match: {name: p, namespaces: [shop]}")}, ``, `hostname: a`},
		{"the last value wins", onTop, []string{assign("b", "spec.hostname", "b"), assign("a", "spec.hostname", "a", "match: {namespaces: [shop]}")}, ``, `hostname: b`},
		{"defaults for different namespaces need no order", underneath,
			[]string{ifAbsent("a", "spec.hostname", "a", "match: {namespaces: [lab]}"), ifAbsent("b", "spec.hostname", "b", "match: {namespaces: [shop]}")}, ``, `hostname: b`},
		{"an earlier mutator reaches what a later one adds", pointers, []string{ifAbsent("a", each+".tty", "true"), ifAbsent("b", "spec.containers[name: s]", "{name: s, image: s}")},
			`containers: [{name: a}]`, `containers: [{name: a, tty: true}, {name: s, image: s, tty: true}]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			imported := importertest.Import(t, test.mutators...)
			imported.Expect(t, pod(test.spec), pod(test.want))
			if !strings.Contains(imported.Text, test.form) {
				t.Errorf("the output lacks %q:\n%s", test.form, imported.Text)
			}
		})
	}
}

func TestMatchSelectsAsInGatekeeper(t *testing.T) {
	const (
		kinds     = `kinds: [{apiGroups: ["*"], kinds: [Pod, Namespace, ClusterRole]}], `
		web       = `{metadata: {name: web-1, namespace: team-a, labels: {app: web}}}`
		generated = `{metadata: {generateName: web-, namespace: team-a}}`
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: lab}}`
		role      = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web-1}}`
	)
	objects := []string{web, generated, namespace, role}
	// A mark stands for each of the objects that is selected.
	for match, want := range map[string]string{
		"source: Original":     "xxxx",
		"scope: Cluster":       "..xx",
		"scope: Namespaced":    "xx..",
		"namespaces: [team-*]": "xx.x",
		"namespaces: [team-*, lab], excludedNamespaces: ['*-a']": "..xx",
		"excludedNamespaces: [lab]":                              "xx.x",
		"name: web-*":                                            "xx.x",
		"name: '*-1'":                                            "x..x",
		"name: '*-'":                                             "....",
		"labelSelector: {matchLabels: {app: web}}":               "x...",
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: lab}}": "..xx",
	} {
		imported, got := importertest.Import(t, label("m", "a", kinds+match)), ""
		for _, object := range objects {
			result := imported.Apply(t, templates.Request{Object: importertest.Object(t, object).Append(nil)})
			got += map[string]string{"a": "x", "": "."}[result.At("metadata", "labels", "seen").Text()]
		}
		if got != want {
			t.Errorf("%s selects %s, want %s", match, got, want)
		}
	}
}

func TestConfigExcludesNamespaces(t *testing.T) {
	const config = "{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config, metadata: {name: config}, spec: {match: [{excludedNamespaces: [sh*], processes: [%s]}]}}"
	importertest.Import(t, assign("m", "spec.hostname", "h"), fmt.Sprintf(config, "mutation-webhook")).Expect(t, pod(""), pod(""))
	importertest.Import(t, assign("m", "spec.hostname", "h"), fmt.Sprintf(config, "audit")).Expect(t, pod(""), pod("hostname: h"))
}

func TestOperationsChooseTheWrites(t *testing.T) {
	object := importertest.Object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: shop}}`).Append(nil)
	for operations, want := range map[string][2]bool{"": {true, true}, "CREATE": {true, false}, "UPDATE": {false, true}, "'*'": {true, true}} {
		imported := importertest.Import(t, document("Assign", "m", "location: data.a", "parameters: {assign: {value: b}}",
			`applyTo: [{groups: [""], versions: [v1], kinds: [ConfigMap], operations: [`+operations+`]}]`))
		var got [2]bool
		for i, old := range [][]byte{nil, object} {
			got[i] = imported.Apply(t, templates.Request{Object: object, OldObject: old}).At("data", "a") != nil
		}
		if got != want {
			t.Errorf("with operations [%s], a create and an update change: %v, want %v", operations, got, want)
		}
	}
}

func TestApplyToPicksKindsAndVersions(t *testing.T) {
	imported := importertest.Import(t, document("Assign", "m", "location: spec.minReplicas", "parameters: {assign: {value: 2}}",
		`applyTo: [{groups: ["", autoscaling], versions: [v1], kinds: [Service, HorizontalPodAutoscaler]}]`))
	const autoscaler = "{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: shop}, spec: {minReplicas: %d}}"
	imported.Expect(t, fmt.Sprintf(autoscaler, "v1", 5), fmt.Sprintf(autoscaler, "v1", 2))
	imported.Expect(t, fmt.Sprintf(autoscaler, "v2", 5), fmt.Sprintf(autoscaler, "v2", 5))
	if !strings.Contains(imported.Text, "is not in the schema of Service") {
		t.Errorf("the output does not say that Service is left out:\n%s", imported.Text)
	}
}

func TestADebugContainerIsChanged(t *testing.T) {
	imported := importertest.Import(t, ifAbsent("a", "spec.ephemeralContainers[name: *].securityContext.runAsUser", "7"), ifAbsent("b", "spec.ephemeralContainers[name: *].workingDir", "/w"))
	stored := imported.Admit(t, templates.Request{Object: importertest.Object(t, pod("containers: [{name: a, image: a}]")).Append(nil)})
	debugged := stored.WithAt([]string{"spec", "ephemeralContainers"}, jsontree.MustParse(`[{"name":"d","image":"d"}]`))
	got := imported.Apply(t, templates.Request{Object: debugged.Append(nil), OldObject: stored.Append(nil), Subresource: "ephemeralcontainers"}).At("spec", "ephemeralContainers")
	if want := jsontree.MustParse(`[{"name":"d","image":"d","workingDir":"/w","securityContext":{"runAsUser":7}}]`); !jsontree.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACustomKindsListsAreFollowed(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rigs.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Rig, plural: rigs},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
	imported := importertest.Import(t, crd, document("AssignImage", "m", `location: 'spec.parts[id: *]."run-as".image'`,
		`applyTo: [{groups: [example.com], versions: [v1], kinds: [Rig]}]`, "match: {scope: Namespaced}",
		"parameters: {assignDomain: m.io"+pathTest("MustExist", `spec.parts[id: *]."run-as"`)+"}"))
	const rig = "{apiVersion: example.com/v1, kind: Rig, metadata: {name: r, namespace: shop}, spec: {parts: [{id: a, run-as: {image: %s}}, {id: b}]}}"
	imported.Expect(t, fmt.Sprintf(rig, "x"), fmt.Sprintf(rig, "m.io/x"))
}

func TestKnownDifferencesAreStated(t *testing.T) {
	const podKind = `kinds: [{apiGroups: [""], kinds: [Pod]}]`
	for difference, document := range map[string]string{
		"A request that the API server copied":  assign("m", each+".resources.limits.cpu", "2"),
		"A pull policy that the API server":     mutator("AssignImage", "m", each+".image", `assignTag: ":1"`),
		"The value also replaces a default":     ifAbsent("m", each+".imagePullPolicy", "Never"),
		"A Pod that is bound to a node":         ifAbsent("m", "spec.nodeSelector.a", "b"),
		"Where the named container is missing":  assign("m", "spec.containers[name: a].tty", "true"),
		"A toleration is not added":             mutator("ModifySet", "m", "spec.tolerations", "values: {fromList: [{key: a}]}"),
		"A list that ModifySet p empties":       ifAbsent("m", each+".args", "[a]") + "\n---\n" + mutator("ModifySet", "p", each+".args", "operation: prune, values: {fromList: [b]}"),
		"Where the label seen comes from":       strings.Join([]string{label("l", "a", podKind), ifAbsent("m", "spec.hostname", "m", "match: {labelSelector: {matchLabels: {seen: a}}}"), ifAbsent("o", "spec.hostname", "o")}, "\n---\n"),
		"The label seen no longer keeps":        label("l", "a", podKind) + "\n---\n" + label("m", "b", podKind+", labelSelector: {matchExpressions: [{key: seen, operator: DoesNotExist}]}"),
		"A new item of env replaces":            mutator("ModifySet", "m", each+".env", "values: {fromList: [{name: A, value: a}]}"),
		"A new object with only a generateName": mutator("Assign", "m", "spec.hostname", "assign: {fromMetadata: {field: name}}"),
	} {
		if text := importertest.Import(t, document).Text; !strings.Contains(text, "# Difference: "+difference) {
			t.Errorf("the output lacks %q:\n%s", difference, text)
		}
	}
}

func TestWhatIsNotConvertedSaysWhy(t *testing.T) {
	for reason, test := range map[string]struct {
		outcome   draft.Outcome
		documents []string
	}{
		"externalData":     {draft.Declined, []string{mutator("Assign", "m", each+".image", "assign: {externalData: {provider: p}}")}},
		"names its kinds":  {draft.Declined, []string{label("m", "a", "scope: Namespaced")}},
		"not in the":       {draft.Declined, []string{assign("m", "spec.hostnam", "a")}},
		"select no kind":   {draft.Declined, []string{assign("m", "spec.hostname", "a", "match: {scope: Cluster}")}},
		"subresource":      {draft.Declined, []string{label("m", "a", "kinds: [{apiGroups: [autoscaling], kinds: [Scale]}]")}},
		"cannot spell":     {draft.Declined, []string{assign("m", `spec.containers[name: "*"].tty`, "true")}},
		"its own name":     {draft.Declined, []string{assign("m", each+".env[name: A].value", `"$(A) b"`)}},
		"changes nothing":  {draft.Declined, []string{mutator("Assign", "m", each+".tty", "assign: {value: true}"+pathTest("MustNotExist", each))}},
		"runs neither":     {draft.Declined, []string{assign("m", each+".tty", "true"), assign("n", "spec.containers[image: *].stdin", "true")}},
		"source Generated": {draft.LeftBehind, []string{assign("m", "spec.hostname", "a", "match: {source: Generated}")}},
		"does not mutate":  {draft.LeftBehind, []string{"{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsOwner, metadata: {name: c}}"}},
	} {
		conversions, err := importertest.Convert(t, test.documents...)
		if err != nil || len(conversions) != len(test.documents) {
			t.Fatalf("%s: %d conversions, %v", reason, len(conversions), err)
		}
		for _, got := range conversions {
			if got.Outcome != test.outcome || !strings.Contains(got.Reason, reason) || len(got.Templates) > 0 {
				t.Errorf("got %s: %s, want %s: %s", got.Outcome, got.Reason, test.outcome, reason)
			}
		}
	}
}

func TestABadValueDeclinesOnlyItsOwnMutator(t *testing.T) {
	conversions, err := importertest.Convert(t, assign("a", "spec.hostname", "[a]"), assign("b", "spec.hostname", "b"))
	if err != nil || len(conversions) != 2 || !strings.Contains(conversions[0].Reason, "does not fit a Pod") || conversions[1].Outcome != draft.Converted {
		t.Errorf("got %+v, %v", conversions, err)
	}
}

func TestAMalformedMutatorGetsItsLine(t *testing.T) {
	for _, test := range [][2]string{
		{assign("m", "spec.containers[name].tty", "true"), "6: Assign m: spec.location: needs a dot"},
		{strings.Replace(assign("m", "spec.hostname", "a"), "mutations.", "mutation.", 1), "1: Assign m: apiVersion: must be in the group"},
		{assign("m", "spec.", "true"), "6: Assign m: spec.location: needs a field"},
		{assign("m", `spec."open`, "true"), "6: Assign m: spec.location: needs a field"},
		{assign("m", "spec.a[b: 99999999999999999999].c", "true"), "6: Assign m: spec.location: has a number"},
		{assign("m", "metadata.name", "a"), "6: Assign m: spec.location: only an AssignMetadata"},
		{assign("m", each, "{}"), "6: Assign m: spec.location: must end in a field"},
		{assign("m", each+".name", "a"), "6: Assign m: spec.location: may not change the key"},
		{assign("m", "spec.containers[name: a]", "{name: b}"), "7: Assign m: spec.parameters.assign: location ends"},
		{assign("m", "spec.hostname", "null"), "7: Assign m: spec.parameters.assign: needs exactly one"},
		{assign("m", "spec.hostname", "a", "match: {namespace: shop}"), "8: Assign m: spec.match.namespace:"},
		{assign("m", "spec.hostname", "a", "match: {namespaces: ['!a']}"), "8: Assign m: spec.match.namespaces: must hold"},
		{assign("m", "spec.hostname", "a", "match: {labelSelector: {matchExpressions: [{key: a}]}}"), "8: Assign m: spec.match.labelSelector:"},
		{mutator("Assign", "m", "spec.a", "assign: {value: a}"+pathTest("MustExist", "spec.b")), "7: Assign m: spec.parameters.pathTests.0.subPath: must be the start"},
		{mutator("Assign", "m", "spec.a", "assign: {value: a}"+pathTest("Exists", "spec.a")), "7: Assign m: spec.parameters.pathTests.0.condition:"},
		{mutator("AssignImage", "m", each+".image", "assignTag: v1"), "7: AssignImage m: spec.parameters.assignTag:"},
		{mutator("AssignImage", "m", each+".image", "assignDomain: mirror"), "7: AssignImage m: spec.parameters.assignDomain:"},
		{mutator("AssignImage", "m", each+".image", "assignPath: a.io/b"), "7: AssignImage m: spec.parameters.assignPath:"},
		{mutator("AssignImage", "m", each+".image", "assignPath: '{{.x}}'"), "7: AssignImage m: spec.parameters: has a character"},
		{mutator("ModifySet", "m", each+".args", "operation: add"), "7: ModifySet m: spec.parameters.operation:"},
		{label("m", "5", ""), "6: AssignMetadata m: spec.parameters.assign.value: must be a string"},
		{document("Assign", "m", "location: spec.a", "parameters: {assign: {value: a}}"), "4: Assign m: spec.applyTo: must list"},
	} {
		conversions, err := importertest.Convert(t, test[0], assign("good", "spec.hostname", "a"))
		if err == nil || !strings.Contains(err.Error(), "policy.yaml:"+test[1]) {
			t.Errorf("got %v, want line %s", err, test[1])
		}
		if len(conversions) != 1 || conversions[0].Outcome != draft.Converted {
			t.Errorf("%s: the good mutator beside it gave %+v", test[1], conversions)
		}
	}
}
