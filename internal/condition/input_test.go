package condition

import (
	"fmt"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// The API server gives CEL unstructured maps. A tree must give the same answer at the same cost.
func TestATreeReadsAsUnstructuredMapsDo(t *testing.T) {
	object := jsontree.MustParse(`{"metadata":{"labels":{"a":"x","b":"y"},"annotations":{},"none":null},"spec":{"big":9007199254740993,"half":0.5,"on":true,
		"args":["b","a"],"ports":[3,1,2],"empty":[],"containers":[{"name":"app","env":[{"name":"A"}]},{"name":"app","env":[{"name":"A"}]}]}}`)
	request := jsontree.MustParse(`{"name":"n","userInfo":{"groups":["g"]}}`)
	for expression, want := range map[string]string{
		`object.metadata.labels.a == "x" && object.metadata.labels["b"] == "y"`:                                                    "true",
		`has(object.metadata.labels.c) || "c" in object.metadata.labels`:                                                           "false",
		`has(object.metadata.none) && object.metadata.none == null && oldObject == null`:                                           "true",
		`object.metadata.?labels.?c.orValue("d") == "d"`:                                                                           "true",
		`object.metadata.labels == {"b": "y", "a": "x"} && {} == object.metadata.annotations`:                                      "true",
		`object.metadata.labels.all(k, v, k < v) && size(object.metadata.labels) == 2`:                                             "true",
		`type(object.spec) == map && type(object.spec.args) == list`:                                                               "true",
		`object.spec.big == 9007199254740993 && object.spec.half < 1 && object.spec.on == true`:                                    "true",
		`object.spec.containers[0] == object.spec.containers[1]`:                                                                   "true",
		`{"name": "A"} in object.spec.containers[0].env`:                                                                           "true",
		`object.spec.containers.exists(c, c.env.exists(e, e.name == "B"))`:                                                         "false",
		`object.spec.containers.map(c, c.name).join(",") == "app,app"`:                                                             "true",
		`object.spec.args.join("") == "ba" && object.spec.args + ["c"] == ["b", "a", "c"]`:                                         "true",
		`(object.spec.args + object.spec.args).join("") == "baba"`:                                                                 "true",
		`sets.contains(object.spec.args, ["a"]) && !object.spec.args.isSorted()`:                                                   "true",
		`object.spec.ports.sum() == 6 && object.spec.ports.max() == 3`:                                                             "true",
		`object.spec.args.indexOf("a") == 1 && size(object.spec.empty) == 0`:                                                       "true",
		`"%s".format([object.spec.args]).contains("b")`:                                                                            "true",
		`object.spec.containers.all(i, c, i < 2 && c.name == "app")`:                                                               "true",
		`(object.spec.empty + object.spec.containers + object.spec.containers).exists(i, c, i == 3 && c.name == "app")`:            "true",
		`object.metadata.labels.transformMap(k, v, v + k) == {"a": "xa", "b": "yb"}`:                                               "true",
		`object.spec.args.transformMapEntry(i, a, {a: i}) == {"b": 0, "a": 1}`:                                                     "true",
		`object.spec.containers.transformMapEntry(i, c, i == 0, c).env[0].name == "A"`:                                             "true",
		`optional.ofNonZeroValue(object.spec.empty).hasValue() || optional.ofNonZeroValue(object.metadata.annotations).hasValue()`: "false",
		`object.spec.args.sort() == ["a", "b"] && object.spec.args.reverse()[0] == "a" && object.spec.args.slice(0, 1) == ["b"]`:   "true",
		`size(object.spec.containers.distinct()) == 1 && [object.spec.args].flatten() == ["b", "a"]`:                               "true",
		`object.spec.containers.sortBy(c, c.name)[0].env[?0].hasValue()`:                                                           "true",
		`dyn(object.spec).all(k, v, v != null)`:                                                                                    "true",
		`request.name == "n" && "g" in request.userInfo.groups`:                                                                    "true",
		`object.spec.missing == 1`:   "error",
		`object.spec.args[2] == "c"`: "error",
	} {
		set, problems := Compile([]v1alpha1.Condition{{Name: "c", Expression: expression}})
		if len(problems) > 0 {
			t.Fatalf("%s: %v", expression, problems)
		}
		outcome := func(input Input) (answer string, cost uint64) {
			verdict, err := set.Evaluate(t.Context(), input, &cost, RegisteredCostLimit)
			if err != nil {
				return "error", cost
			}
			return fmt.Sprint(verdict.Holds), cost
		}
		got, cost := outcome(NewInput(object, nil, func() *jsontree.Node { return request }))
		fromMaps, mapsCost := outcome(Input{map[string]any{"object": object.Value(), "oldObject": nil, "request": request.Value()}})
		if got != want || fromMaps != want || cost != mapsCost {
			t.Errorf("%s: a tree gives %s for %d, and maps %s for %d; want %s", expression, got, cost, fromMaps, mapsCost, want)
		}
	}
}

func TestATreeBecomesMapsOnlyOnce(t *testing.T) {
	root := NewInput(jsontree.MustParse(`{"spec":{"a":1}}`), nil, nil).variables["object"].(traits.Mapper)
	root.Value().(map[string]any)["spec"].(map[string]any)["mark"] = true
	if spec := root.Get(types.String("spec")).Value().(map[string]any); spec["mark"] != true || spec["a"] != int64(1) {
		t.Errorf("got %v, want the map that its parent holds", spec)
	}
}
