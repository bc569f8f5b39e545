package condition

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestWhatAWhereReads(t *testing.T) {
	for _, c := range []struct {
		text            string
		item, operation bool
	}{
		{text: "object.item == 'item'"},
		{text: "object.items.exists(item, item.on)"},
		{text: "object.?a.optMap(item, item.on).orValue(false)"},
		{text: "request.userInfo.username == 'a'"},
		{text: "has(item.a)", item: true},
		{text: "item.items.exists(item, item.on)", item: true},
		{text: "object.items.exists(other, other == item)", item: true},
		{text: "oldObject == null", operation: true},
		{text: "request.operation == 'CREATE'", operation: true},
		{text: "request.?operation.orValue('') == 'CREATE'", operation: true},
	} {
		where, err := CompileWhere("where", c.text, false)
		if err != nil {
			t.Fatal(err)
		}
		if where.ReadsItem != c.item || where.ReadsOperation != c.operation {
			t.Errorf("%s: reads item %t, reads the operation %t", c.text, where.ReadsItem, where.ReadsOperation)
		}
	}
}

func TestWhereGivesABooleanOrAnErrorWithoutValues(t *testing.T) {
	given := func(text string) func() *jsontree.Node {
		return func() *jsontree.Node { return jsontree.MustParse(text) }
	}
	scope := Scope{Object: given(`{"on": true, "map": {"c": 1, "a": 2, "b": 3}}`), OldObject: given("null"), Item: given(`{"value": "SECRET"}`)}
	for text, want := range map[string]string{
		"object.on":         "true",
		"oldObject != null": "false",
		"object.map.map(key, key) == ['a', 'b', 'c']":   "true",
		"object.map == {'a': 2, 'b': 3, 'c': 1}":        "true",
		"object.map.all(k, v, k in object.map)":         "true",
		"'text'":                                        "must give a boolean, and gives string",
		"object.":                                       "compilation failed",
		"namespaceObject == null":                       "undeclared reference",
		"item.value":                                    "field must give a boolean, and gave string",
		"item.name == ''":                               "field failed: no such key: name",
		"object[item.value] == ''":                      "field failed: no such key",
		"url(item.value).getHost() == ''":               "field failed: it cannot take this value",
		"quantity(item.value).isInteger()":              "field failed: it cannot take this value",
		"timestamp(item.value) > timestamp(item.value)": "field failed",
	} {
		for _, isMetered := range []bool{false, true} {
			var holds bool
			where, err := CompileWhere("field", text, isMetered)
			if err == nil {
				holds, _, err = NewEvaluator().Holds(t.Context(), where, scope)
			}
			got := fmt.Sprint(holds)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
				t.Errorf("%s gives %s, want %s", text, got, want)
			}
		}
	}
}
