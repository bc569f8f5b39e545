package expr

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// enter binds the items of a list's first walk to item.
func enter(scope Scope, list string) (Scope, Condition) {
	element, visits := must(scope.List(spelledOut.Replace(list))).Walks[0].Element(Item)
	return scope.WithElement(element), visits
}

func TestListsSayWhatTheyWalk(t *testing.T) {
	for _, test := range []struct {
		list, walks, filter string
		sameIndexes         bool
	}{
		{"~.containers", "spec/containers", "true", true},
		{"~.volumes[]", "spec/volumes", "true", true},
		{" ~.initContainers || ^[]^ ", "spec/initContainers", "true", true},
		{"~.[initContainers, containers][]", "spec/initContainers spec/containers", "true", false},
		{"~.containers[].env[]", "spec/containers/*/env", "true", false},
		{"~.volumes[?hostPath]", "spec/volumes", "has(item.hostPath)", false},
		{"~.[initContainers, containers][] | [?name != 'a']", "spec/initContainers spec/containers", `item.name != "a"`, false},
		{"~.containers[].image", "", "", false},
		{"~.containers[?name == 'a'].env[]", "", "", false},
	} {
		list := must(podScope.List(spelledOut.Replace(test.list)))
		paths := mapped(list.Walks, func(walk Walk) string {
			_, visits := walk.Element(Item)
			expect(t, test.list, must(visits.CEL()), test.filter)
			return strings.Join(walk.Field.Path, "/")
		})
		expect(t, test.list, strings.Join(paths, " "), test.walks)
		expect(t, test.list, list.SameIndexes, test.sameIndexes)
	}
}

func TestContainersAreWalkedWithoutASchema(t *testing.T) {
	walks := must(untypedScope.List("request.object.spec.template.spec.[initContainers, containers][]")).Walks
	expect(t, "walks", mapped(walks, func(walk Walk) string { return walk.Field.Path[3] }), []string{"initContainers", "containers"})
}

func TestAListWithoutBracketsMustBeThere(t *testing.T) {
	for list, want := range map[string]string{"~.volumes": "has(object.spec.volumes)", "~.volumes[]": "true"} {
		expect(t, list, must(must(podScope.List(spelledOut.Replace(list))).Defined.CEL()), want)
	}
}

func TestAnInnerListStartsAtTheElement(t *testing.T) {
	outer, _ := enter(podScope, "~.volumes")
	expect(t, "keys", must(must(outer.Preconditions(fromYAML(`[{key: hostPath, operator: AnyIn, value: "{{ element.keys(@) }}"}]`))).CEL()), "has(item.hostPath)")
	outer, _ = enter(podScope, "~.containers")
	expect(t, "field", must(outer.List("element.volumeMounts || `[]`")).Walks[0].Field, Field{Depth: 0, Path: []string{"volumeMounts"}})
}

func TestElementsAreBoundToRangeVariables(t *testing.T) {
	containers := must(podScope.List("request.object.spec.containers"))
	outer := podScope.WithElement(containers.Element(Binding{Go: "$container", GoIndex: "$i"}))
	env := must(outer.List("element.env[]"))
	inner := outer.WithElement(env.Element(Binding{Go: "$variable", GoIndex: "$j"})).
		WithContext(fromYAML(`[{name: others, variable: {jmesPath: "request.object.spec.containers[?name != '{{ element0.name }}'].name"}}]`))
	line := must(inner.Substitute("{{elementIndex0}}.{{elementIndex}} {{ element.name }} {{ join(',', others) }};", nil))
	text := "{{ range $i, $container := " + must(containers.Value.Go()).Pipeline + " }}{{ range $j, $variable := " + must(env.Value.Go()).Pipeline + " }}" +
		must(line.Template()) + "{{ end }}{{ end }}"
	expect(t, text, runTemplate(t, text, pods[0]), "0.0 A proxy;0.1 B proxy;")
}

func TestAConstantListHasConstantElements(t *testing.T) {
	list := must(podScope.List("['a', 'b']"))
	scope := podScope.WithElement(ConstantElement(list.Value.Constant().Items()[1], 1))
	expect(t, "value", must(scope.Substitute("{{ element }}{{ elementIndex }}", nil)).Constant().String(), jsontree.NewString("b1").String())
}

func TestTheIndexOfAnElement(t *testing.T) {
	const text = "{{ request.object.spec.containers[{{ elementIndex }}].image || '' }}"
	whole, _ := enter(podScope, "~.containers")
	expect(t, "in the same list", must(must(whole.Substitute(text, nil)).Template()), "{{ .item.image }}")
	filtered, _ := enter(podScope, "~.containers[?args]")
	if got, err := must(filtered.Substitute(text, nil)).Template(); err == nil {
		t.Errorf("an index among some containers is taken for one among all: %s", got)
	}

	ranged := podScope.WithElement(must(podScope.List("request.object.spec.containers")).Element(Binding{Go: "$c", GoIndex: "$i"}))
	next := must(must(ranged.Substitute("{{ add(`{{ elementIndex }}`, `1`) }}", nil)).Template())
	expect(t, next, runTemplate(t, "{{ range $i, $c := .object.spec.containers }}"+next+"{{ end }}", pods[0]), "12")
	if _, err := ranged.Substitute("{{ add(elementIndex, `1`) }}", nil); err == nil {
		t.Error("arithmetic on the bare index is translated, and Kyverno fails on it")
	}
}
