package expr

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func readCases(t *testing.T, file string) []*jsontree.Node {
	t.Helper()
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return fromYAML(string(text)).Items()
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// oneCondition translates a condition whose key is one expression.
func oneCondition(scope Scope, key, operator, value string) (Condition, error) {
	return scope.Preconditions(fromYAML(fmt.Sprintf(`[{key: %q, operator: %s, value: %s}]`, "{{ "+spelledOut.Replace(key)+" }}", operator, value)))
}

var withConfigMap = podScope.WithContext(fromYAML(`[{name: settings, configMap: {name: teams, namespace: platform}}]`))

func TestConditionsHoldWhereKyvernosDo(t *testing.T) {
	for _, rule := range readCases(t, "conditions.yaml") {
		c, err := podScope.WithContext(rule.Get("context")).Preconditions(rule.Get("preconditions"))
		if err != nil {
			t.Errorf("%s: %v", rule, err)
			continue
		}
		for _, pod := range pods {
			want := slices.ContainsFunc(rule.Get("holds").Items(), func(name *jsontree.Node) bool { return name.Text() == nameOf(pod) })
			expectHolds(t, rule.String(), c, pod, want)
		}
	}
}

func TestConditionsReadAsIfWrittenByHand(t *testing.T) {
	for _, test := range []struct{ key, operator, value, cel string }{
		{"$.metadata.labels.app", "Equals", "web", `object.metadata.?labels.?app.orValue("") == "web"`},
		{"request.namespace", "AnyNotIn", "[a, b]", `!(request.namespace in ["a", "b"])`},
		{"~.tolerations[].key || ^[]^", "AllNotIn", "[gpu]", `!object.spec.?tolerations.orValue([]).exists(t, t.?key.orValue("") == "gpu")`},
		{"~.containers[].name", "AllIn", "['app-*']", `object.spec.?containers.orValue([]).all(c, c.name.startsWith("app-"))`},
		{"length(~.volumes[?hostPath] || '')", "GreaterThan", "0", `object.spec.?volumes.orValue([]).exists(v, has(v.hostPath))`},
		{"request.operation || 'BACKGROUND'", "AnyIn", "[CREATE, UPDATE]", `true`},
		{"request.operation || 'BACKGROUND'", "NotEquals", "CREATE", `request.operation == "UPDATE"`},
		{"$.metadata.name", "Equals", `'" || true || "'`, `object.metadata.?name.orValue("") == "\" || true || \""`},
	} {
		expect(t, test.key, must(must(oneCondition(podScope, test.key, test.operator, test.value)).CEL()), test.cel)
	}
}

func TestAFixedOperationFolds(t *testing.T) {
	for operation, want := range map[string]bool{"CREATE": true, "UPDATE": false} {
		holds, isConstant := must(oneCondition(podScope.WithOperation(operation), "request.operation", "Equals", "CREATE")).Constant()
		expect(t, operation, []bool{holds, isConstant}, []bool{want, true})
	}
}

func TestAConfigMapIsReadInAGoTemplate(t *testing.T) {
	for value, want := range map[string][]string{"allowed": {"web", "bare"}, "pattern": {"web"}, "absent": nil} {
		c := must(oneCondition(withConfigMap, "$.metadata.name", "AnyIn", `"{{ settings.data.`+value+` }}"`))
		if _, err := c.CEL(); err == nil {
			t.Errorf("%s has CEL, which cannot see a ConfigMap", value)
		}
		expect(t, value, c.Facts().ConfigMaps, []ConfigMap{{Namespace: "platform", Name: "teams"}})
		for _, pod := range pods {
			expectHolds(t, value, c, pod, slices.Contains(want, nameOf(pod)))
		}
	}
}

func TestPartsSayWhatTheyRead(t *testing.T) {
	c := must(oneCondition(withConfigMap, "settings.data.team || ''", "Equals", "shop")).
		And(must(oneCondition(podScope, "request.oldObject == ^null^", "Equals", "true"))).
		And(must(oneCondition(podScope, "$.metadata.annotations.size", "GreaterThan", "1Gi"))).
		And(must(oneCondition(podScope, "request.userInfo.username", "Equals", "me")))
	got := mapped(c.Parts(), func(part Condition) Facts {
		facts := part.Facts()
		expect(t, "differences", facts.Differences, []string{missingDifference})
		facts.Differences = nil
		return facts
	})
	expect(t, "parts", got, []Facts{
		{ConfigMaps: []ConfigMap{{"platform", "teams"}}},
		{OldObject: true},
		{User: true},
		// The test that the text is a quantity stays with the comparison.
		{Object: true, Paths: [][]string{{"metadata", "annotations", "size"}}},
	})
}

func TestManyConditionsAreTranslated(t *testing.T) {
	var conditions []string
	for i := range 60 {
		conditions = append(conditions, fmt.Sprintf(`{key: "{{ request.object.metadata.labels.l%d || '' }}", operator: Equals, value: a}`, i))
	}
	conditions = append(conditions, `{key: "{{ request.object.metadata.name }}", operator: Equals, value: bare}`)
	c := must(podScope.Preconditions(fromYAML("{any: [" + strings.Join(conditions, ",") + "]}")))
	for _, pod := range pods {
		expectHolds(t, "any", c, pod, nameOf(pod) == "bare")
	}
}

func TestManyLoopsOverFieldsWithoutASchemaAreWrittenOnce(t *testing.T) {
	var c Condition
	for i := range 30 {
		c = c.And(must(oneCondition(untypedScope, fmt.Sprintf("~.list%d[].name || ^[]^", i), "AllNotIn", "['a*']")))
	}
	expect(t, "loops", strings.Count(must(c.Go()).Setup, "{{ range "), 30)
	expectHolds(t, "all", c, pods[0], true)
}
