package kyverno_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer"
	"github.com/undercoat-dev/undercoat/internal/importer/importertest"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// convert returns the templates and the verdicts for a stream of documents.
func convert(t *testing.T, input string) (written, verdicts string, malformed error) {
	t.Helper()
	conversions, malformed := importer.Convert(t.Context(), must(manifest.ParseObjects("p.yaml", []byte(input))))
	var out, notes strings.Builder
	if err := importer.WriteTemplates(&out, conversions); err != nil {
		t.Fatal(err)
	}
	if err := importer.WriteVerdicts(&notes, conversions); err != nil {
		t.Fatal(err)
	}
	return out.String(), notes.String(), malformed
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	plain := strings.Join(strings.Fields(strings.NewReplacer("\n#", "", "'", "").Replace(got)), " ")
	if !strings.Contains(plain, strings.ReplaceAll(want, "'", "")) {
		t.Errorf("no %q in:\n%s", want, got)
	}
}

func TestTemplatesGiveWhatKyvernoGives(t *testing.T) {
	objects := must(manifest.ReadFile("testdata/objects.yaml"))
	namespaces := ""
	for _, object := range objects {
		if object.Root.TextOf("kind") == "Namespace" {
			namespaces += "---\n" + object.Root.String() + "\n"
		}
	}
	compiler := must(templates.NewCompiler(templates.Options{}))
	for _, document := range must(manifest.Parse("rules.yaml", must(os.ReadFile("testdata/rules.yaml")))) {
		c := document.Root
		t.Run(c.TextOf("name"), func(t *testing.T) {
			kind := "ClusterPolicy"
			if c.Get("namespace") != nil {
				kind = "Policy"
			}
			input := fmt.Sprintf("apiVersion: kyverno.io/v1\nkind: %s\nmetadata: {name: p, namespace: %q}\nspec: %s\n", kind, c.TextOf("namespace"), c.Get("spec"))
			if exception := c.Get("exception"); exception != nil {
				input += fmt.Sprintf("---\napiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: {name: e}\nspec: %s\n", exception)
			}
			written, verdicts, err := convert(t, input)
			if err != nil || !strings.Contains(verdicts, " 0 declined, 0 left behind") {
				t.Fatalf("not converted: %v\n%s", err, verdicts)
			}
			for _, text := range c.Get("writes").Items() {
				expectText(t, written, text.Text())
			}
			catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{must(templates.Parse("out.yaml", []byte(written+namespaces)))}})
			var want map[string]map[string]string
			if err := json.Unmarshal(c.Get("want").Append(nil), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, changedAnnotations(t, catalog, objects)); diff != "" {
				t.Errorf("annotations (-want +got):\n%s\n%s", diff, written)
			}
		})
	}
}

func changedAnnotations(t *testing.T, catalog *templates.Catalog, objects []*manifest.Document) map[string]map[string]string {
	t.Helper()
	changed := map[string]map[string]string{}
	for _, object := range objects {
		metadata := object.Root.Get("metadata")
		result, err := catalog.Preview(t.Context(), templates.Request{Object: object.Root.Append(nil), User: "ann", Groups: []string{"developers"}})
		if err != nil {
			t.Errorf("%s is refused: %v", metadata.TextOf("name"), err)
			continue
		}
		gained := jsontree.MustParse(string(result.Object())).At("metadata", "annotations").MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			if key == v1alpha1.AppliedAnnotation || jsontree.Equal(value, metadata.At("annotations", key)) {
				return nil
			}
			return value
		})
		if gained.Len() > 0 {
			changed[metadata.TextOf("name")] = gained.StringMap()
		}
	}
	return changed
}

const (
	head     = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\nspec:\n"
	addLabel = `mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}`
	forPods  = `match: {any: [{resources: {kinds: [Pod]}}]}`
	widgets  = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
 spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`
)

// policyOf puts each rule on a line of its own, from line 6.
func policyOf(rules ...string) string {
	text := head + "  rules:\n"
	for i, rule := range rules {
		text += fmt.Sprintf("  - {name: r%d, %s}\n", i+1, rule)
	}
	return text
}

func forKinds(kinds string) string {
	return policyOf(`match: {any: [{resources: {kinds: [` + kinds + `]}}]}, ` + addLabel)
}

func backfill(resources, target, value string) string {
	return policyOf(`match: {any: [{resources: {` + resources + `}}]}, mutate: {targets: [{apiVersion: v1, ` + target +
		`}], patchStrategicMerge: {metadata: {labels: {a: "` + value + `"}}}}`)
}

func readsConfigMap(reference string) string {
	rule := forPods + `, context: [{name: c, configMap: {` + reference + `}}], mutate: {patchStrategicMerge: {spec: {hostname: "{{ c.data.host }}"}}}`
	return strings.Replace(policyOf(rule), "ClusterPolicy\nmetadata: {", "Policy\nmetadata: {namespace: shop, ", 1)
}

func TestVerdicts(t *testing.T) {
	const ownName, ownNamespace = `name: "{{ request.object.metadata.name }}"`, `namespace: "{{request.namespace}}"`
	for name, c := range map[string]struct{ input, says, writes string }{
		"every kind":                      {forKinds(`"*"`), "declined: it selects the kinds \"*\" of every API group", ""},
		"every kind of one group":         {forKinds(`"batch/v1/*"`), "converted", "kind: CronJob - group: batch kind: Job"},
		"a subresource":                   {forKinds("Pod/binding"), "declined: it mutates the subresource Pod/binding", ""},
		"debug containers beside Pods":    {forKinds("Pod, Pod/ephemeralcontainers"), "1 converted", "onUpdate: Apply"},
		"a custom kind without its group": {forKinds("Widget"), "is not known: add its CRD to the input", ""},
		"a custom kind with its CRD":      {forKinds("Widget") + widgets, "1 converted", "group: example.com kind: Widget"},
		"a custom kind with its group":    {forKinds("example.com/v1/Widget"), "declined: no CRD defines Widget.example.com in the input", ""},
		"one of several versions":         {forKinds("autoscaling/v2/HorizontalPodAutoscaler"), "1 converted", "another API version passes unchanged"},
		"roles":                           {policyOf(forPods + `, exclude: {any: [{clusterRoles: [admin]}]}, ` + addLabel), "declined: it selects by roles", ""},
		"roles for another kind": {
			policyOf(forPods + `, exclude: {any: [{clusterRoles: [admin], resources: {kinds: [Secret]}}]}, ` + addLabel), "1 converted", "match: {}"},
		"a pattern for a namespace's label": {
			policyOf(`match: {resources: {kinds: [Pod], namespaceSelector: {matchLabels: {env: "prod-*"}}}}, ` + addLabel), "list the values with In", ""},
		"generated rules are a difference": {forKinds("Pod"), "converted to p", "Here a workload stays as written"},
		"the user of a workload": {
			policyOf(`match: {any: [{resources: {kinds: [Pod]}, subjects: [{kind: User, name: ann}]}]}, ` + addLabel), "declined: it selects by who sends a workload", ""},
		"everyone but the controllers": {
			policyOf(forPods + `, exclude: {subjects: [{kind: Group, name: "system:serviceaccounts:kube-system"}]}, ` + addLabel), "declined: it selects by who sends", ""},
		"the user of a Pod, without generated rules": {
			strings.Replace(policyOf(`match: {any: [{resources: {kinds: [Pod]}, subjects: [{kind: User, name: ann}]}]}, `+addLabel),
				"{name: p}", "{name: p, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}", 1), "1 converted", `== "ann"`},
		"kube-system":      {policyOf(`match: {resources: {kinds: [Pod], namespaces: [kube-system]}}, ` + addLabel), "hint: no template applies in kube-system", "- kube-system"},
		"only deletions":   {policyOf(`match: {resources: {kinds: [Pod], operations: [DELETE]}}, ` + addLabel), "left behind: it selects no object", ""},
		"no admission":     {forKinds("Pod") + "  admission: false\n", "declined: its policy has admission: false", ""},
		"celPreconditions": {policyOf(forPods + `, celPreconditions: [{name: a, expression: "true"}], ` + addLabel), "declined: it has celPreconditions", ""},
		"a backfill of the object": {
			backfill("kinds: [ConfigMap]", "kind: ConfigMap, "+ownName+", "+ownNamespace, "{{ target.metadata.name }}"), "hint: run `undercoat drift --fix`", ".object.metadata.name"},
		"a backfill of all of its kind": {backfill("kinds: [Namespace]", "kind: Namespace", "b"), "hint: run `undercoat drift --fix`", "kind: Namespace"},
		"a backfill of two kinds":       {backfill("kinds: [Secret, ConfigMap]", "kind: Secret}, {apiVersion: v1, kind: ConfigMap", "b"), "1 converted", "- kind: Secret - kind: ConfigMap"},
		"a backfill of the object's own kind": {
			backfill("kinds: [Secret, ConfigMap]", `kind: "{{ request.object.kind }}", `+ownName+", "+ownNamespace, "b"), "1 converted", "- kind: Secret - kind: ConfigMap"},
		"namesakes of two kinds": {
			backfill("kinds: [Secret, ConfigMap]", "kind: Secret, "+ownName+", "+ownNamespace+"}, {apiVersion: v1, kind: ConfigMap, "+ownName+", "+ownNamespace, "b"),
			"declined: its mutate.targets", ""},
		"debug containers in a filter of their own": {
			policyOf(`match: {any: [{resources: {kinds: [Pod]}}, {resources: {kinds: [Pod/ephemeralcontainers]}}]}, ` + addLabel), "1 converted", "match: {}"},
		"a precondition on the kind": {
			policyOf(`match: {resources: {kinds: [Service, Deployment]}}, mutate: {patchStrategicMerge: {spec: {paused: true}}}, ` +
				`preconditions: [{key: "{{ request.object.kind }}", operator: Equals, value: Deployment}]`), "1 converted", "kind: Deployment match: {}"},
		"a Policy's ConfigMap is in its namespace": {readsConfigMap("name: c"), "hint: add the ConfigMap shop/c", "namespace: shop name: c"},
		"a Policy reads no other ConfigMap":        {readsConfigMap("name: c, namespace: infra"), "declined: it reads a ConfigMap outside shop", ""},
		"a later rule sets the marker that ends an earlier one": {
			policyOf(forPods+`, exclude: {resources: {annotations: {done: "1"}}}, mutate: {patchStrategicMerge: {spec: {hostname: x}}}`,
				forPods+`, mutate: {patchStrategicMerge: {metadata: {annotations: {done: "1"}}}}`), "2 converted", "hostname: x"},
		"a later rule removes the label that an earlier one needs": {
			policyOf(`match: {resources: {kinds: [Pod], selector: {matchLabels: {old: b}}}}, `+addLabel,
				forPods+`, mutate: {patchesJson6902: "- {op: remove, path: /metadata/labels/old}"}`), "2 converted", "op: remove"},
		"targets of another kind":                {backfill("kinds: [ConfigMap]", "kind: Secret, "+ownName, "b"), "declined: its mutate.targets are other objects", ""},
		"targets of one name in every namespace": {backfill("kinds: [Secret], namespaces: [a]", "kind: Secret, "+ownName, "b"), "declined: its mutate.targets", ""},
		"targets that get the trigger's value":   {backfill("kinds: [Secret]", "kind: Secret", "{{ request.object.metadata.name }}"), "declined: its mutate.targets", ""},
		"a rule that would see a later one": {
			policyOf(`match: {resources: {kinds: [Pod], selector: {matchLabels: {a: b}}}}, mutate: {patchStrategicMerge: {spec: {hostname: x}}}`, forPods+", "+addLabel),
			"rule r1: declined: it would also act on what the later rule r2 writes", "Imported from ClusterPolicy p, rule r2."},
		"a rule that would fill in a later one's container": {
			policyOf(forPods+`, mutate: {patchStrategicMerge: {spec: {containers: [{(name): "*", tty: true}]}}}`,
				forPods+`, mutate: {patchStrategicMerge: {spec: {containers: [{name: agent, image: agent}]}}}`),
			"rule r1: declined: it would also act on", "name: agent"},
		"a rule that a later one would set off for another field": {
			policyOf(`match: {resources: {kinds: [Pod], selector: {matchLabels: {a: b}}}}, mutate: {patchStrategicMerge: {metadata: {labels: {a: c, d: e}}}}`, forPods+", "+addLabel),
			"rule r1: declined: it would also act on", "rule r2."},
		"rules that take turns on one field": {
			policyOf(`match: {resources: {kinds: [Pod], selector: {matchLabels: {a: b}}}}, mutate: {patchStrategicMerge: {metadata: {labels: {a: c}}}}`,
				`match: {resources: {kinds: [Pod], names: [web]}}, `+addLabel),
			"2 converted", "rule r1 also sees what rule r2 has written"},
		"a variable that reads what its own rule writes": {
			policyOf(forPods + `, mutate: {patchStrategicMerge: {metadata: {labels: {+(a): b, c: "{{ request.object.metadata.labels.a || 'none' }}"}}}}`),
			"1 converted", "A variable sees what the rule writes"},
		"a foreach for one operation": {
			policyOf(forPods + `, mutate: {foreach: [{list: request.object.spec.containers, patchStrategicMerge: {spec: {containers: [{name: "{{ element.name }}", tty: true}]}}, ` +
				`preconditions: {all: [{key: "{{ request.operation }}", operator: Equals, value: CREATE}]}}]}`),
			"1 converted", "onUpdate: Ignore"},
		"rules for different lists of containers": {
			policyOf(forPods+`, mutate: {foreach: [{list: request.object.spec.containers, patchStrategicMerge: {spec: {containers: [`+
				`{name: "{{ element.name }}", image: "{{ to_lower(element.image) }}"}]}}}]}`,
				forPods+`, mutate: {patchStrategicMerge: {spec: {initContainers: [{(name): "*", image: setup}]}}}`),
			"2 converted", "image: setup"},
		"one change for two conditions": {
			policyOf(`match: {resources: {kinds: [Pod], annotations: {x: "*"}}}, `+addLabel, `match: {resources: {kinds: [Pod], annotations: {z: "*"}}}, `+addLabel),
			"rule r2: converted to p 2 converted", ") || ("},
		"applyRules One after a rule that may change nothing": {
			policyOf(forPods+`, mutate: {patchStrategicMerge: {spec: {+(hostname): x}}}`, forPods+", "+addLabel) + "  applyRules: One\n",
			"rule r2: declined: with applyRules: One it runs only where rule r1 changes nothing", "hostname: x"},
		"applyRules One after a declined rule": {
			policyOf(`match: {resources: {kinds: ["*"]}}, `+addLabel, forPods+", "+addLabel) + "  applyRules: One\n", "depends on rule r1, which is declined", ""},
		"rules that do not mutate": {
			policyOf(forPods+`, mutate: {}, validate: {deny: {}}`, forPods+`, generate: {kind: Secret}`, forPods+`, verifyImages: [{image: "*"}]`),
			"0 converted, 0 declined, 3 left behind", ""},
		"a MutatingPolicy":   {"{apiVersion: policies.kyverno.io/v1, kind: MutatingPolicy, metadata: {name: m}}", "MutatingPolicy m: declined", ""},
		"a ValidatingPolicy": {"{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: v}}", "ValidatingPolicy v: left behind", ""},
		"a list from kubectl": {`apiVersion: v1
kind: List
items:
- apiVersion: kyverno.io/v1
  kind: ClusterPolicy
  metadata: {name: p, uid: "1", generation: 2, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec:
    admission: true
    background: true
    emitWarning: false
    validationFailureAction: Audit
    rules:
    - {name: r, skipBackgroundRequests: true, exclude: {resources: {}}, match: {resources: {}, any: [{resources: {kinds: [Pod]}}]}, ` + addLabel + `}
  status: {autogen: {rules: [{name: autogen-r, match: {resources: {kinds: [Deployment]}}, ` + addLabel + `}]}}
`, "p.yaml:13: ClusterPolicy p, rule r: converted to p 1 converted, 0 declined, 0 left", "match: {}"},
	} {
		t.Run(name, func(t *testing.T) {
			written, verdicts, err := convert(t, c.input)
			if err != nil || (written == "") != (c.writes == "") {
				t.Errorf("got the error %v, and the templates:\n%s", err, written)
			}
			expectText(t, verdicts, c.says)
			expectText(t, written, c.writes)
		})
	}
}

func TestADebugContainerGetsARuleThatOnlyItsUpdateMeets(t *testing.T) {
	imported := importertest.Import(t, policyOf(`match: {resources: {kinds: [Pod], operations: [UPDATE]}}, `+
		`preconditions: [{key: "{{ request.object.spec.ephemeralContainers[] || '' | length(@) }}", operator: GreaterThan, value: 0}], `+
		`mutate: {patchStrategicMerge: {spec: {ephemeralContainers: [{(name): "*", +(workingDir): /w}]}}}`))
	pod := importertest.Object(t, "{metadata: {name: p}, spec: {containers: [{name: a, image: a}]}}")
	stored := imported.Admit(t, templates.Request{Object: pod.Append(nil)})
	debugged := stored.WithAt([]string{"spec", "ephemeralContainers"}, jsontree.MustParse(`[{"name":"d","image":"d"}]`))
	got := imported.Apply(t, templates.Request{Object: debugged.Append(nil), OldObject: stored.Append(nil), Subresource: "ephemeralcontainers"})
	expectText(t, got.At("spec", "ephemeralContainers").String(), `"workingDir":"/w"`)
}

func TestAMalformedPolicyGetsItsLine(t *testing.T) {
	sound := forPods + ", " + addLabel
	for name, c := range map[string]struct{ input, says string }{
		"no rules":                  {head, "p.yaml:4: ClusterPolicy p: spec.rules: give the policy at least one rule"},
		"rules that are no list":    {head + "  rules: {a: b}", "p.yaml:5: ClusterPolicy p: spec.rules:"},
		"an empty rule":             {head + "  rules: [null]", "p.yaml:5: ClusterPolicy p: spec.rules.0: give the rule a name"},
		"a misspelt filter":         {policyOf(sound, `match: {resources: {kinds: [Pod], namespace: [a]}}, `+addLabel), "p.yaml:7: ClusterPolicy p: spec.rules.1.match.resources.namespace:"},
		"an unknown operation":      {policyOf(`match: {resources: {kinds: [Pod], operations: [create]}}, ` + addLabel), "p.yaml:6: ClusterPolicy p: spec.rules.0.match.resources.operations.0:"},
		"no kind":                   {policyOf(addLabel), "p.yaml:6: ClusterPolicy p: spec.rules.0.match: name at least one kind"},
		"any beside all":            {policyOf(`match: {any: [{resources: {kinds: [Pod]}}], all: [{resources: {kinds: [Pod]}}]}, ` + addLabel), "give only one of any and all"},
		"a variable in a match":     {policyOf(`match: {resources: {kinds: [Pod], names: ["{{ a }}"]}}, ` + addLabel), "allows no variables here"},
		"a rule that does nothing":  {policyOf(forPods), "give the rule one of mutate"},
		"one name twice":            {strings.Replace(policyOf(sound, sound), "r2", "r1", 1), "p.yaml:7: ClusterPolicy p: spec.rules.1.name:"},
		"a JSON patch that is none": {policyOf(sound, forPods+`, mutate: {patchesJson6902: "a: b"}`), "p.yaml:7: ClusterPolicy p: spec.rules.1.mutate.patchesJson6902"},
	} {
		t.Run(name, func(t *testing.T) {
			written, _, err := convert(t, c.input)
			if err == nil || written != "" {
				t.Fatalf("want only an error, got:\n%s", written)
			}
			expectText(t, err.Error(), c.says)
		})
	}
}
