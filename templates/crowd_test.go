package templates_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func clusterPolicy(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: %s}, spec: {%s}}`, name, spec)
}

func tenantPolicy(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: %s, namespace: default}, spec: {%s}}`, name, spec)
}

func admitCrowdedPod(t *testing.T, documents ...string) *templates.Result {
	t.Helper()
	result, err := compileCrowd(t, documents).Apply(t.Context(), templates.Request{Object: []byte(crowdedPod)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// findingsOf spells each audit by its template.
func findingsOf(result *templates.Result) map[string]string {
	findings := map[string]string{}
	for _, audit := range result.Audits {
		findings[audit.Template] = strings.Join(audit.Paths, ", ")
	}
	return findings
}

func TestAJointTrialFindsWhatATrialForEachWould(t *testing.T) {
	const (
		audited  = inAudit + everyPod
		hostname = `template: {spec: {hostname: h#}}`
	)
	applied := []string{
		clusterPolicy("applied", everyPod+`template: {metadata: {labels: {given: v}}, spec: {containers: [{name: "*", env: [{name: GIVEN, value: v}]}]}}`),
		clusterPolicy("picky", everyPod+`goTemplate: true, template: {metadata: {annotations: {a: '{{ if .object.metadata.labels.bad }}{{ fail "bad" }}{{ end }}v'}}}`),
	}
	bystanders := crowd{specs: []string{audited + labelAndEnv}}.policies("b", 20)
	for _, c := range []struct {
		name, spec string
		count      int
		// isSilent says that these templates would change nothing.
		isSilent bool
	}{
		{name: "a field of a container", count: 1, spec: `template: {spec: {containers: [{name: "*", workingDir: /w}]}}`},
		{name: "a shared parent", count: 12, spec: `extends: [parent]`},
		{name: "one field from several", count: 5, spec: hostname},
		{name: "a value that is there already", count: 12, isSilent: true, spec: `template: {spec: {containers: [{name: "*", env: [{name: GIVEN, value: v}]}]}}`},
		{name: "an override", count: 1, spec: `overrides: [{patch: [{op: replace, path: /spec/containers/0/image, value: i}]}]`},
		{name: "a removal", count: 1, spec: `overrides: [{patch: [{op: remove, path: /metadata/labels/app}]}]`},
		{name: "one that fails", count: 1, spec: badOverride},
		{name: "many overrides that fail", count: 12, spec: badOverride},
		{name: "many values that fail", count: 12, spec: badValue},
		{name: "a parent that fails", count: 12, spec: `extends: [bad-parent]`},
		{name: "one that makes an applied template fail", count: 1, spec: `template: {metadata: {labels: {bad: v}}}`},
		{name: "one that never settles", count: 1, spec: `goTemplate: true, overrides: [{patch: [{op: add, path: /spec/hostname, value: "x{{ .object.spec.hostname }}"}]}]`},
		{name: "one over the budget", count: 1, spec: `goTemplate: true, template: {spec: {hostname: "{{ range until 999 }}{{ range until 999 }}{{ end }}{{ end }}h"}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			// Their names sort below the bystanders', so that they fail before those have had their turn.
			special := crowd{specs: []string{audited + c.spec}}.policies("a", c.count)
			want := map[string]string{}
			for _, policy := range slices.Concat(special, bystanders) {
				maps.Copy(want, findingsOf(admitCrowdedPod(t, append(slices.Clip(applied), policy)...)))
			}
			if _, isFound := want["a0000"]; isFound == c.isSilent {
				t.Fatalf("in trials of their own, they gave %v", want)
			}
			joint := admitCrowdedPod(t, slices.Concat(applied, special, bystanders)...)
			if got := findingsOf(joint); !maps.Equal(got, want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
			for i, audit := range joint.Audits {
				if !strings.HasPrefix(joint.Warnings[i], fmt.Sprintf("template %q is in Audit mode", audit.Template)) {
					t.Errorf("the warning for %s is %s", audit.Template, joint.Warnings[i])
				}
			}
			if without := admitCrowdedPod(t, applied...); string(joint.Patch) != string(without.Patch) {
				t.Errorf("the audits have changed the patch to %s", joint.Patch)
			}
		})
	}
}

func TestATenantCannotHideWhatAClustersTemplateWouldChange(t *testing.T) {
	const spec = inAudit + everyPod + `template: {spec: {hostname: h}}`
	documents := []string{clusterPolicy("ours", spec)}
	for i := range 30 {
		documents = append(documents, tenantPolicy(fmt.Sprint("theirs-", i), spec))
	}
	if got := findingsOf(admitCrowdedPod(t, documents...))["ours"]; got != "/spec/hostname" {
		t.Errorf("the cluster's template would change %q", got)
	}
}

func TestAJointTrialCreditsALayerWithWhatItReplaces(t *testing.T) {
	documents := crowd{specs: []string{inAudit + everyPod + labelAndEnv}}.policies("b", 20)
	lower := parseCrowd(t, append(documents, clusterPolicy("layered", `template: {spec: {hostname: h}}`)))
	upper := parseCrowd(t, []string{clusterPolicy("layered", inAudit+`behavior: Replace, template: {metadata: {labels: {app: a}}}`)})
	result, err := compileSources(t, lower, upper).Apply(t.Context(), templates.Request{Object: []byte(crowdedPod), Use: []string{"layered"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := findingsOf(result)["layered"]; got != "/spec/hostname" {
		t.Errorf("the layer would change %q", got)
	}
}

func TestAPolicyThatFailsOnlyBecauseOfASkippedOneApplies(t *testing.T) {
	documents := crowd{specs: []string{ignoring + badValue}}.policies("a", 20)
	documents = append(documents,
		clusterPolicy("b-culprit", ignoring+`goTemplate: true, template: {metadata: {labels: {bad: v, other: '{{ fail "always" }}'}}}`),
		clusterPolicy("c-victim", ignoring+`goTemplate: true, template: {spec: {hostname: '{{ if .object.metadata.labels.bad }}{{ fail "bad" }}{{ end }}h'}}`))
	result := admitCrowdedPod(t, documents...)
	if !slices.Equal(result.Applied, []string{"c-victim"}) {
		t.Errorf("these apply: %v", result.Applied)
	}
	if len(result.Warnings) != 21 || !strings.HasPrefix(result.Warnings[20], `template "b-culprit" is skipped`) {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}

func TestManyConflictsLeaveTheHighestTemplatesValue(t *testing.T) {
	const count = 40
	policies := crowd{specs: inPodSpec(`containers: [{name: app, ports: [{name: taken, containerPort: 1#}]}]`)}.policies("t", count)
	result := admitCrowdedPod(t, policies...)
	if object := string(result.Object()); strings.Count(object, `"taken"`) != 1 || !strings.Contains(object, `"containerPort":139`) {
		t.Errorf("the Pod is %s", object)
	}
	if len(result.Conflicts) != count-1 {
		t.Fatalf("the conflicts are %v", result.Conflicts)
	}
	for i, conflict := range result.Conflicts {
		if want := fmt.Sprintf("t%04d", count-2-i); conflict.Template != want {
			t.Errorf("conflict %d is that of %s, not of %s", i, conflict.Template, want)
		}
	}
}

// An author can list any template in the applied annotation of a new object, and those items come first.
func TestAPolicyHoldsOnUpdatesHoweverManyTemplatesAreListedBeforeIt(t *testing.T) {
	documents := crowd{specs: []string{`template: {}`}}.policies("t", 2100)
	catalog := compileCrowd(t, append(documents, clusterPolicy("policy", overriding(`{path: /metadata/labels/policy, value: held}`)[0])))
	var items []string
	for _, info := range catalog.Templates() {
		if strings.HasPrefix(info.Name, "t") {
			items = append(items, info.Name+"@"+info.Revision)
		}
	}
	pod := strings.Replace(crowdedPod, `"labels"`, `"annotations":{"undercoat.dev/applied":"`+strings.Join(items, ", ")+`"},"labels"`, 1)
	created, err := catalog.Apply(t.Context(), templates.Request{Object: []byte(pod)})
	if err != nil {
		t.Fatal(err)
	}
	stored := string(created.Object())
	updated, err := catalog.Apply(t.Context(), templates.Request{Object: []byte(strings.Replace(stored, `"held"`, `"undone"`, 1)), OldObject: []byte(stored)})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(updated.Object()), `"held"`) {
		t.Error("the update has undone the policy's override")
	}
}

func TestAThousandPoliciesCanEachOverrideAVariableInTenContainers(t *testing.T) {
	catalog := compileCrowd(t, crowd{specs: overriding(`{op: add, path: /spec/containers/*/env/-, value: {name: E#, value: v}}`)}.policies("t", 1000))
	result, err := catalog.Apply(t.Context(), templates.Request{Object: podOfContainers(10), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Count(string(result.Object()), `"value":"v"`); got != 10_000 {
		t.Errorf("the Pod has %d variables", got)
	}
}
