package cases

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// caseKeys are the keys of a case, with the type of each.
var caseKeys = map[string]jsontree.Kind{
	"name": jsontree.String, "only": jsontree.String, "since": jsontree.Number, "submit": jsontree.String,
	"template": jsontree.Object, "patch": jsontree.Array, "templates": jsontree.Object, "beneath": jsontree.Object,
	"pod": jsontree.Object, "object": jsontree.Object, "use": jsontree.String, "labels": jsontree.Object, "setup": jsontree.Array,
	"want": jsontree.Object, "raw": jsontree.Bool, "warns": jsontree.Array, "refused": jsontree.Array, "invalid": jsontree.Array,
}

// mistakes lists what the runner would pass over in the case, so that it would test less than it says.
func (c testCase) mistakes() []string {
	var mistakes []string
	add := func(format string, args ...any) { mistakes = append(mistakes, fmt.Sprintf(format, args...)) }
	for _, member := range c.Members() {
		switch kind, known := caseKeys[member.Key]; {
		case !known:
			add("unknown key %q", member.Key)
		case member.Key == "use" && member.Value.IsNull(): // the object names no template
		case member.Value.Kind() != kind:
			add("%s must be %s", member.Key, kind)
		}
	}
	oneOf := func(key string, values ...string) {
		if value := c.Get(key); value != nil && !slices.Contains(values, value.Text()) {
			add("%s is %s: write %s", key, value, strings.Join(values, " or "))
		}
	}
	oneOf("only", "offline", "cluster")
	oneOf("submit", "create", "apply")
	count := func(keys ...string) int {
		return len(slices.DeleteFunc(keys, func(key string) bool { return c.Get(key) == nil }))
	}
	for _, rule := range []struct {
		broken bool
		advice string
	}{
		{c.Get("name").Text() == "", "give the case a name"},
		{count("template", "patch", "templates") > 1, "give only one of template, patch and templates"},
		{count("pod", "object") > 1, "give only one of pod and object"},
		{count("want", "refused", "invalid") != 1, "give exactly one of want, refused and invalid"},
		{count("want") == 0 && count("warns", "raw") > 0, "warns and raw need want"},
		{count("refused", "invalid") > 0 && c.Get("refused").Len()+c.Get("invalid").Len() == 0, "give some words of the refusal"},
		{count("beneath") > 0 && c.Get("only").Text() != "offline", "beneath needs only: offline"},
	} {
		if rule.broken {
			add("%s", rule.advice)
		}
	}
	return mistakes
}

func TestTheRunnerRefusesACaseThatItWouldMisread(t *testing.T) {
	for name, test := range map[string]struct{ keys, want string }{
		"a misspelt key":             {`"want": {}, "warn": ["x"]`, `unknown key "warn"`},
		"a misspelt only":            {`"want": {}, "only": "clutser"`, "write offline or cluster"},
		"a misspelt submit":          {`"want": {}, "submit": "aply"`, "write create or apply"},
		"words that are not a list":  {`"want": {}, "warns": "x"`, "warns must be a list"},
		"no expectation":             {`"pod": {}`, "exactly one of want"},
		"a result beside a refusal":  {`"want": {}, "refused": ["x"]`, "exactly one of want"},
		"warnings beside a refusal":  {`"warns": ["x"], "refused": ["x"]`, "need want"},
		"a refusal for any reason":   {`"refused": []`, "words of the refusal"},
		"two ways to give templates": {`"want": {}, "template": {}, "patch": []`, "only one of template"},
		"two objects":                {`"want": {}, "pod": {}, "object": {}`, "only one of pod"},
		"a lower layer on a cluster": {`"want": {}, "beneath": {}`, "needs only: offline"},
	} {
		t.Run(name, func(t *testing.T) {
			got := testCase{Node: tree(`{"name": "n", %s}`, test.keys)}.mistakes()
			if len(got) != 1 || !strings.Contains(got[0], test.want) {
				t.Errorf("got %q, want one mistake with %q", got, test.want)
			}
		})
	}
}
