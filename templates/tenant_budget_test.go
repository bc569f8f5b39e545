package templates_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// lenientPolicy is the cluster's, and the kind that a failure could most easily switch off.
	lenientPolicy = "---\n" + header + "metadata: {name: policy}\n" +
		"spec: {match: {failurePolicy: Ignore}, overrides: [{patch: [{path: /metadata/labels/policy, value: held}]}]}\n"
	costlyCondition = `conditions: [{name: c, expression: "lists.range(100000).all(x, x >= 0)"}]`
	cheapCondition  = `conditions: [{name: c, expression: "object.spec.containers.exists(c, c.name == 'n0')"}]`
	labelsIt        = `template: {metadata: {labels: {cheap: applied}}}`
)

// Each of these comes to 5 MB on a Pod with 100 containers.
var (
	costlyMerge    = `template: {spec: {containers: [{name: "*", workingDir: ` + strings.Repeat("a", 50_000) + `}]}}`
	costlyOverride = `overrides: [{patch: [{path: "/spec/containers/*/workingDir", value: ` + strings.Repeat("a", 50_000) + `}]}]`
)

func inShop(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\nmetadata: {name: %s, namespace: shop}\nspec: {%s}\n", name, spec)
}

func podOfContainers(count int) []byte {
	containers := listOf(count, func(name string) any { return tree{"name": name, "image": "app:1"} })
	return jsonOf(tree{"apiVersion": "v1", "kind": "Pod", "metadata": tree{"name": "web"}, "spec": tree{"containers": containers}})
}

func TestTheBudgetOfANamespacesTemplates(t *testing.T) {
	for _, test := range []struct {
		name, spec string
		isRefused  bool
	}{
		{"a costly condition refuses", `match: {` + costlyCondition + `}, ` + labelsIt, true},
		{"a costly merge refuses", `match: {}, ` + costlyMerge, true},
		{"a costly override refuses", `match: {}, ` + costlyOverride, true},
		{"a costly condition with Ignore is skipped alone", `match: {failurePolicy: Ignore, ` + costlyCondition + `}, ` + labelsIt, false},
		{"a costly merge with Ignore is skipped alone", `match: {failurePolicy: Ignore}, ` + costlyMerge, false},
		{"a costly condition in Audit mode refuses nothing", `mode: Audit, match: {` + costlyCondition + `}, ` + labelsIt, false},
		{"a costly trial refuses nothing", `mode: Audit, match: {}, ` + costlyMerge, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			cheap := `match: {` + cheapCondition + `}, ` + labelsIt
			catalog := catalogOf(t, lenientPolicy+inShop("a-cheap", cheap)+inShop("costly", test.spec)+inShop("z-cheap", cheap))
			result, err := catalog.Apply(t.Context(), templates.Request{Object: podOfContainers(100), Namespace: "shop"})
			if errors.Is(err, templates.ErrTenantBudget) != test.isRefused || err != nil && !test.isRefused {
				t.Fatalf("got %v", err)
			}
			message := fmt.Sprint(err)
			if err == nil {
				message = strings.Join(result.Warnings, "\n")
				if labels := jsontree.MustParse(string(result.Object())).At("metadata", "labels"); labels.TextOf("policy") != "held" || labels.TextOf("cheap") != "applied" {
					t.Errorf("the labels are %s, want those of the cluster's policy and the cheap templates", labels)
				}
			}
			if !strings.Contains(message, `"shop/costly"`) || !strings.Contains(message, "over the budget") || strings.Contains(message, "cheap") {
				t.Errorf("the message is %.500s", message)
			}
		})
	}
}

func TestTheClustersTemplatesSpendNothingOfATenantsBudget(t *testing.T) {
	const loop = `conditions: [{name: c, expression: "lists.range(250).all(x, lists.range(250).all(y, y >= 0))"}]`
	catalog := catalogOf(t, header+"metadata: {name: large}\nspec: {match: {"+loop+"}, "+costlyMerge+"}\n"+inShop("cheap", `match: {`+cheapCondition+`}, `+labelsIt))
	result, err := catalog.Apply(t.Context(), templates.Request{Object: podOfContainers(100), Namespace: "shop"})
	if err != nil || len(result.Applied) != 2 {
		t.Errorf("got %v, want both templates applied", err)
	}
}

func TestAHundredOrdinaryTemplatesFitTheBudget(t *testing.T) {
	env := numbered(10, `{name: E%[1]d_#, value: v},`)
	var text string
	for i := range 100 {
		text += inShop(fmt.Sprint("t", i), fmt.Sprintf(`match: {`+cheapCondition+`}, template: {spec: {containers: [{name: "*", env: [`+env+`]}]}}`, i))
	}
	result, err := catalogOf(t, lenientPolicy+text).Apply(t.Context(), templates.Request{Object: podOfContainers(10), Namespace: "shop"})
	if err != nil || len(result.Applied) != 101 {
		t.Errorf("got %v, want every template applied", err)
	}
}

// Each of these writes little, and would take seconds if what it reads were free.
func TestATenantsOverridesPayForWhatTheyRead(t *testing.T) {
	podWith := func(field string, items any) []byte {
		return jsonOf(tree{"apiVersion": "v1", "kind": "Pod", "metadata": tree{"name": "web"},
			"spec": tree{"containers": []any{tree{"name": "app", "image": "app:1", field: items}}}})
	}
	inEachContainer := func(fields string) string { return `template: {spec: {containers: [{name: "*", ` + fields + `}]}}` }
	for _, test := range []struct {
		name, overrides string
		pod             []byte
	}{
		{"long values", `{` + inEachContainer(`env: [`+numbered(25, `{name: NEW_#, value: v},`)+`]`) + `}`,
			podWith("env", listOf(20, func(name string) any { return tree{"name": name, "value": strings.Repeat("$(A)", 10_000)} }))},
		{"a long list without keys", `{` + inEachContainer(`envFrom: [`+numbered(100, `{secretRef: {name: new-#}},`)+`]`) + `}`,
			podWith("envFrom", listOf(4000, func(name string) any { return tree{"secretRef": tree{"name": name}} }))},
		{"many versions for a where", numbered(10, `{where: has(object.spec), `+inEachContainer(`workingDir: /#`)+`},`), podOfContainers(2000)},
		{"one large object for a where", `{where: has(object.spec), template: {spec: {hostname: h}}}`, podOfContainers(20_000)},
	} {
		t.Run(test.name, func(t *testing.T) {
			// The policy's where shows that the next pass does not get a half-prepared object.
			const where = "object.spec.containers[size(object.spec.containers) - 1].imagePullPolicy == 'IfNotPresent'"
			policy := clusterPolicy("policy", `match: {}, `+labelsIt+`, overrides: [{where: "`+where+`", template: {spec: {subdomain: held}}}]`) + "\n"
			catalog := catalogOf(t, policy+inShop("costly", `match: {failurePolicy: Ignore}, overrides: [`+test.overrides+`]`))
			result, err := catalog.Apply(t.Context(), templates.Request{Object: test.pod, Namespace: "shop"})
			if err != nil {
				t.Fatal(err)
			}
			if warnings := strings.Join(result.Warnings, "\n"); !strings.Contains(warnings, templates.ErrTenantBudget.Error()) {
				t.Errorf("the warnings are %q, want the template skipped as over its budget", warnings)
			}
			if !strings.Contains(string(result.Object()), `"subdomain":"held"`) {
				t.Error("the cluster's policy is not applied")
			}
		})
	}
}

func TestAHundredOrdinaryOverridesFitTheBudget(t *testing.T) {
	const entry = `{where: "object.metadata.name == 'web'", template: {spec: {containers: [{name: "*", env: [{name: E%d, value: v}]}]}}}`
	var text string
	for i := range 100 {
		text += inShop(fmt.Sprint("t", i), fmt.Sprintf(`match: {}, overrides: [`+entry+`]`, i))
	}
	result, err := catalogOf(t, text).Apply(t.Context(), templates.Request{Object: podOfContainers(10), Namespace: "shop"})
	if err != nil || len(result.Applied) != 100 {
		t.Errorf("got %v, want every template applied", err)
	}
}

func TestATenantOverItsBudgetCannotTakeAnUpdatePastAClusterPolicy(t *testing.T) {
	created, err := catalogOf(t, lenientPolicy+inShop("mine", `match: {}, `+labelsIt)).Apply(t.Context(), templates.Request{Object: podOfContainers(100), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	stored := created.Object()
	write := []byte(strings.Replace(string(stored), `"held"`, `"undone"`, 1))
	for name, spec := range map[string]string{"a merge": `match: {}, ` + costlyMerge, "a condition": `match: {` + costlyCondition + `}, ` + labelsIt} {
		t.Run(name, func(t *testing.T) {
			catalog := catalogOf(t, lenientPolicy+inShop("mine", spec))
			result, err := catalog.Apply(t.Context(), templates.Request{Object: write, OldObject: stored, Namespace: "shop"})
			if err != nil {
				t.Fatal(err)
			}
			if labels := jsontree.MustParse(string(result.Object())).At("metadata", "labels"); labels.TextOf("policy") != "held" {
				t.Errorf("the labels are %s, with the warnings %q", labels, result.Warnings)
			}
			result, err = catalog.Apply(t.Context(), templates.Request{Object: stored, OldObject: stored, Namespace: "shop"})
			if err != nil || !jsontree.Equal(jsontree.MustParse(string(result.Object())), jsontree.MustParse(string(stored))) {
				t.Errorf("the same object again is refused or changed: %v", err)
			}
		})
	}
}

// A tenant decides when its request starts, by filling its own queue.
func TestAnUpdateThatRunsOutOfTimeDoesNotPassWithoutItsPolicy(t *testing.T) {
	catalog := catalogOf(t, strings.Replace(lenientPolicy, "Ignore", "Fail", 1))
	created, err := catalog.Apply(t.Context(), templates.Request{Object: podOfContainers(1), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	write := []byte(strings.Replace(string(created.Object()), `"held"`, `"undone"`, 1))
	if _, err := catalog.Apply(ended, templates.Request{Object: write, OldObject: created.Object(), Namespace: "shop"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a refusal for the deadline", err)
	}
}

func TestATenantOverItsBudgetCannotTakeADebugContainerPastAClusterPolicy(t *testing.T) {
	const policy = header + "metadata: {name: policy}\n" +
		`spec: {match: {}, overrides: [{patch: [{path: "/spec/ephemeralContainers/*/workingDir", value: /held}]}]}` + "\n"
	created, err := catalogOf(t, policy+inShop("mine", `match: {}, `+labelsIt)).Apply(t.Context(), templates.Request{Object: podOfContainers(1), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	costly := `match: {}, overrides: [{patch: [{path: "/spec/ephemeralContainers/*/terminationMessagePath", value: ` + strings.Repeat("a", 50_000) + `}]}]`
	debuggers := jsontree.MustParse(string(podOfContainers(100))).At("spec", "containers")
	write := jsontree.MustParse(string(created.Object())).WithAt([]string{"spec", "ephemeralContainers"}, debuggers)
	result, err := catalogOf(t, policy+inShop("mine", costly)).Apply(t.Context(),
		templates.Request{Object: write.Append(nil), OldObject: created.Object(), Subresource: "ephemeralcontainers", Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	if warnings := strings.Join(result.Warnings, "\n"); strings.Count(string(result.Object()), `"/held"`) != 100 || !strings.Contains(warnings, "without the Pod's BaseTemplates") {
		t.Errorf("the patch is %.200s, with the warnings %s", result.Patch, warnings)
	}
}

func TestATenantsTemplatesDoNotUseUpTheClustersTrials(t *testing.T) {
	text := inShop("large", `match: {}, `+costlyMerge)
	for i := range 8 {
		text += "---\n" + header + fmt.Sprintf("metadata: {name: a%d}\nspec: {mode: Audit, match: {}, template: {spec: {hostname: h}}}\n", i)
	}
	result, err := catalogOf(t, text).Apply(t.Context(), templates.Request{Object: podOfContainers(20), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	if warnings := strings.Join(result.Warnings, "\n"); strings.Count(warnings, "would change /spec/hostname") != 8 {
		t.Errorf("the warnings are %s", warnings)
	}
}
