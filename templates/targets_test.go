package templates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

const labelling = `template: {metadata: {labels: {team: core}}}`

func kindsOf(info templates.Info) (kinds []string) {
	for _, target := range info.Targets {
		kinds = append(kinds, target.Kind.String()+"="+target.Resource)
	}
	return kinds
}

func applyToConfigMap(t *testing.T, catalog *templates.Catalog) string {
	t.Helper()
	result, err := catalog.Apply(t.Context(), templates.Request{
		Object: []byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"}}`), Namespace: "shop",
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(result.Object())
}

func TestAMissingCRDLeavesTheOtherKindsInForce(t *testing.T) {
	catalog := catalogOf(t, header+"metadata: {name: t}\nspec: {match: {}, targets: [{group: example.com, kind: Box}, {kind: ConfigMap}], "+labelling+"}")
	info := infoOf(t, catalog, "t")
	if !info.Ready() || len(info.Warnings) != 1 || info.Warnings[0].Reason != templates.MissingTarget || info.Warnings[0].Field != "spec.targets[0]" {
		t.Errorf("got the problems %v and the warnings %v", info.Problems, info.Warnings)
	}
	if got := kindsOf(info); !slices.Equal(got, []string{"Box.example.com=", "ConfigMap=configmaps"}) || info.Target.Kind != "ConfigMap" || info.Resource != "configmaps" {
		t.Errorf("got the targets %v, and of them %s", got, info.Target)
	}
	if got := applyToConfigMap(t, catalog); !strings.Contains(got, `"team":"core"`) || !strings.Contains(got, "t@"+info.Revision) {
		t.Errorf("got %s", got)
	}
	box := `{"apiVersion":"example.com/v1","kind":"Box","metadata":{"name":"b","annotations":{"undercoat.dev/template":"t"}}}`
	if _, err := catalog.Apply(t.Context(), templates.Request{Object: []byte(box)}); !strings.Contains(fmt.Sprint(err), "no CRD defines Box.example.com") {
		t.Errorf("a Box got %v", err)
	}
}

func TestATemplateWaitsWhileAllOfItsCRDsAreMissing(t *testing.T) {
	info := infoOf(t, catalogOf(t, header+"metadata: {name: t}\nspec: {targets: [{group: example.com, kind: Box}, {group: example.com, kind: Bag}]}"), "t")
	if len(info.Problems) != 2 || !info.Problems[0].Pending || !info.Problems[1].Pending {
		t.Errorf("got %v", info.Problems)
	}
}

func TestOneKindThatDoesNotFitStopsThemAll(t *testing.T) {
	catalog := catalogOf(t, header+"metadata: {name: t}\nspec: {match: {}, targets: [{kind: Service}, {kind: ConfigMap}], template: {data: {a: b}}, lists: Misspelt}")
	var messages []string
	for _, problem := range infoOf(t, catalog, "t").Problems {
		messages = append(messages, problem.Message)
	}
	if len(messages) != 2 || !strings.HasPrefix(messages[0], `is "Misspelt"`) || !strings.HasPrefix(messages[1], "for Service: ") {
		t.Errorf("got %q", messages)
	}
	if got := applyToConfigMap(t, catalog); strings.Contains(got, `"data"`) {
		t.Errorf("got %s", got)
	}
}

func TestATemplateHasAtMost32Targets(t *testing.T) {
	problemsWith := func(count int) string {
		targets := "{kind: Pod}"
		for i := range count - 1 {
			targets += fmt.Sprintf(", {group: example.com, kind: Box%d}", i)
		}
		return fmt.Sprint(infoOf(t, catalogOf(t, header+"metadata: {name: t}\nspec: {targets: ["+targets+"]}"), "t").Problems)
	}
	if most, over := problemsWith(32), problemsWith(33); most != "[]" || !strings.Contains(over, "spec.targets: is over the limit of 32 kinds") {
		t.Errorf("got %s and %s", most, over)
	}
}

func TestTheSizeBudgetCountsEachKind(t *testing.T) {
	sizeWith := func(targets string) int {
		return infoOf(t, catalogOf(t, strings.Replace(header, "ClusterBaseTemplate", "BaseTemplate", 1)+
			"metadata: {name: t, namespace: shop}\nspec: {targets: ["+targets+"], "+labelling+"}"), "t").Size
	}
	if one, two := sizeWith("{kind: Pod}"), sizeWith("{kind: Pod}, {group: agents.x-k8s.io, kind: Sandbox}"); one == 0 || two < 2*one {
		t.Errorf("one kind counts as %d bytes, and two as %d", one, two)
	}
}

func TestAWorkloadBesidePodIsNotAppliedToItsPodsToo(t *testing.T) {
	catalog := catalogOf(t, header+"metadata: {name: t}\nspec: {targets: [{kind: Pod}, {group: apps, kind: Deployment}], "+labelling+"}")
	result, err := catalog.Preview(t.Context(), templates.Request{Object: []byte(`{"apiVersion":"apps/v1","kind":"Deployment",
		"metadata":{"name":"d","annotations":{"undercoat.dev/template":"t"}},"spec":{"template":{"spec":{"containers":[{"name":"app","image":"i"}]}}}}`)})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(result.Object()); strings.Count(got, `"team"`) != 1 || len(result.Warnings) > 0 {
		t.Errorf("got %s with the warnings %q", got, result.Warnings)
	}
}

func TestSkipContainersInParentsIsChecked(t *testing.T) {
	var names []string
	for i := range 32 {
		names = append(names, fmt.Sprint("c", i))
	}
	parent := header + "metadata: {name: parent}\nspec: {extends: [builtin.restricted], skipContainersInParents: true, skipContainers: [" + strings.Join(names, ", ") + "]}\n---\n"
	for spec, want := range map[string]string{
		"extends: [parent]":                         "[] [.*does nothing without skipContainers",
		"skipContainers: [a]":                       "[] [.*does nothing without extends",
		"extends: [parent], skipContainers: [c1]":   "[] [].*",
		"extends: [parent], skipContainers: [more]": "[.*over the limit of 32 containers",
	} {
		info := infoOf(t, catalogOf(t, parent+header+"metadata: {name: t}\nspec: {skipContainersInParents: true, "+spec+"}"), "t")
		start, words, _ := strings.Cut(want, ".*")
		if got := fmt.Sprint(info.Problems, info.Warnings); !strings.HasPrefix(got, start) || !strings.Contains(got, words) {
			t.Errorf("%s: got %s", spec, got)
		}
	}
}

func TestAJointAuditFindsATemplateThatWouldEndAnExemption(t *testing.T) {
	documents := []string{
		header + `metadata: {name: root}` + "\n" + `spec: {template: {spec: {containers: [{name: "*", tty: true}]}}}`,
		header + "metadata: {name: child}\nspec: {match: {}, extends: [root], skipContainers: [app], skipContainersInParents: true}",
		header + "metadata: {name: strict}\nspec: {match: {}, mode: Audit, extends: [root]}",
	}
	for i := range 20 {
		documents = append(documents, header+fmt.Sprintf("metadata: {name: idle%d}\nspec: {match: {}, mode: Audit}", i))
	}
	result, err := catalogOf(t, strings.Join(documents, "\n---\n")).Apply(t.Context(), templates.Request{
		Object: []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[{"name":"app","image":"i"}]}}`), Namespace: "shop",
	})
	if err != nil {
		t.Fatal(err)
	}
	if findings := findingsOf(result); !strings.Contains(findings["strict"], "tty") || strings.Contains(string(result.Object()), "tty") {
		t.Errorf("got %v and %s", findings, result.Object())
	}
}

func TestNamespacesBesideAKindOutsideThemGetAWarning(t *testing.T) {
	const role = "{group: rbac.authorization.k8s.io, kind: ClusterRole}"
	for spec, want := range map[string]int{
		`{targets: [{kind: ConfigMap}, ` + role + `], match: {namespaces: [team-*]}}`:      1,
		`{targets: [{kind: ConfigMap}, ` + role + `], match: {namespaces: ["!team-*"]}}`:   0,
		`{targets: [{kind: ConfigMap}, {kind: Namespace}], match: {namespaces: [team-*]}}`: 0,
	} {
		got := proxyTemplates(t, compilerReading(t, nil), header+"metadata: {name: proxy}\nspec: "+spec)[0].Warnings
		if len(got) != want || want > 0 && !strings.Contains(got[0].Message, "every ClusterRole") {
			t.Errorf("%s: got %v", spec, got)
		}
	}
}
