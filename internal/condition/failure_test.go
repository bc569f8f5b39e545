package condition

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common/operators"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// markedValues has a value of each type. Each holds CANARY or 7654321, and the text is no valid pattern.
var markedValues = jsontree.MustParse(`[
	"CANARY(:%z", 7654321, -7654321, 7654321.5, true, null, ["CANARY", 7654321], [["CANARY"], {"CANARY": 1}], {"CANARY": "CANARY"}]`).Items()

func isMarked(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "CANARY") || strings.Contains(err.Error(), "7654321"))
}

// callsOfEveryFunction returns expressions that pass the object's a, b and c to each function that the
// API server has, in each of its forms. Some do not compile.
func callsOfEveryFunction() []string {
	calls := []string{
		"object.a[object.b]", "object.a[?object.b]", "object.a[9]", "object.a.x", "object.a.?x.value()", "object.a in object.b",
		"object.a ? 1 : 2", "!object.a", "-object.a", "{object.a: 1, object.b: 2}", "object.a.all(x, x)", "object.a.map(x, x + 1)",
		"object.a.transformMapEntry(k, v, {object.b: v})", "object.a.sortBy(x, x)", `"%d".format([object.a])`,
		"[?object.?x.or(object.a)]", `{?"k": object.?x.or(object.a)}`,
		`object.a.matches("(")`, `object.a.find("x")`, `object.a.findAll("x")`, "object.a.charAt(99)", "object.a.substring(99)", "object.a.slice(5, 9)",
		`cidr("10.0.0.0/8").containsIP(object.a)`, `cidr("10.0.0.0/8").containsCIDR(object.a)`, `timestamp(0).getHours(object.a)`,
	}
	for _, operator := range strings.Fields("+ - * / % < <= > >= == != && ||") {
		calls = append(calls, "object.a "+operator+" object.b")
	}
	functions, args := parser().Functions(), []string{"object.a", "object.b", "object.c", "object.c"}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if _, isOperator := operators.FindReverse(name); isOperator {
			continue
		}
		for _, overload := range functions[name].OverloadDecls() {
			if count := len(overload.ArgTypes()); overload.IsMemberFunction() {
				calls = append(calls, fmt.Sprintf("object.a.%s(%s)", name, strings.Join(args[1:count], ", ")))
			} else {
				calls = append(calls, fmt.Sprintf("%s(%s)", name, strings.Join(args[:count], ", ")))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(calls)))
}

func TestNoErrorOfAnyFunctionShowsAValue(t *testing.T) {
	var inputs []Input
	for _, a := range markedValues {
		for _, b := range markedValues {
			for _, c := range markedValues[:3] {
				inputs = append(inputs, NewInput(jsontree.NewObject().With("a", a).With("b", b).With("c", c), nil, nil))
			}
		}
	}
	quotedByCEL := 0
	for _, call := range callsOfEveryFunction() {
		expression := "dyn(" + call + ") == 1"
		set, problems := Compile([]v1alpha1.Condition{{Name: "c", Expression: expression}})
		if len(problems) > 0 {
			continue
		}
		for _, input := range inputs {
			if _, err := set.Evaluate(t.Context(), input, new(uint64), RegisteredCostLimit); isMarked(err) {
				t.Errorf("%s: %v", call, err)
				break
			}
			// This is the error that the API server would show.
			if _, _, err := set[0].program.Eval(input.variables); isMarked(err) {
				quotedByCEL++
				if !mayQuoteValues(expression) {
					t.Errorf("%s counts as safe, and CEL says: %v", call, err)
					break
				}
			}
		}
	}
	if quotedByCEL < 100 {
		t.Errorf("CEL quoted a value only %d times, which shows too little", quotedByCEL)
	}
}

func TestAFailureNamesItsPlaceAndItsKind(t *testing.T) {
	input := NewInput(jsontree.MustParse(`{"text": "CANARY", "list": ["CANARY"], "map": {}}`), nil, nil)
	for expression, want := range map[string]string{
		`object.map.size == 1`:                  "no such key: size, at 1:11 in object.map.size; " + fixMissing,
		`object.map["a/b"] == 1`:                `no such key: a/b, at 1:11 in object.map["a/b"]; ` + fixMissing,
		`object.map[object.text] == 1`:          "no such key, at 1:11 in object.map[object.text]; " + fixMissing,
		`int(object.text) == 1`:                 "type conversion error, at 1:4 in int(object.text); " + fixValue,
		"object.list.all(x,\nurl(x) != url(x))": "it cannot take this value, at 2:4 in url(x); " + fixValue,
	} {
		set, problems := Compile([]v1alpha1.Condition{{Name: "c", Expression: expression}})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		if _, err := set.Evaluate(t.Context(), input, new(uint64), RegisteredCostLimit); fmt.Sprint(err) != `condition "c" failed: `+want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCommonConditionsCannotQuoteValues(t *testing.T) {
	for _, expression := range []string{
		`object.spec.containers.exists(c, has(c.env) && c.env.all(e, e.name.matches("^A[0-9]") || e.value.startsWith(c.name)))`,
		`object.spec.containers.filter(c, c.?image.orValue("").split(":")[0] in ["a", "b"]).size() > 1 ? !false : -1 < 0`,
		`object.metadata.labels.exists_one(k, v, sets.contains([k], [v]) && object.metadata.labels["a"] == string(1))`,
	} {
		if mayQuoteValues(expression) {
			t.Errorf("%s would be run twice for nothing", expression)
		}
	}
}
