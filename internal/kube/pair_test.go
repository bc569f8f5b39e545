package kube_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

func TestItemsPairWithTheirCounterparts(t *testing.T) {
	container := kubetest.Shape(t, "Pod").Field("spec").Field("containers").Item()
	for _, test := range []struct{ name, field, list, other, want string }{
		{"by key, in any order", "env", `[{name: A}, {name: B}, {name: C}]`, `[{name: C, value: c}, {name: A, value: a}]`,
			`[{name: A, value: a}, null, {name: C, value: c}]`},
		{"the second of a key with the second", "env", `[{name: T}, {name: A}, {name: A}, {name: A}]`, `[{name: A, value: first}, {name: A, value: second}]`,
			`[null, {name: A, value: first}, {name: A, value: second}, null]`},
		{"by position in a list that is taken whole", "args", `[a, b]`, `[c, d]`, `[c, d]`},
		{"not at all if such a list has another length", "args", `[a, b]`, `[a]`, `[null, null]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			lists := kubetest.Tree(t, `{list: `+test.list+`, other: `+test.other+`, want: `+test.want+`}`)
			paired := container.Field(test.field).Pair(lists.Get("list"), lists.Get("other"))
			kubetest.WantTree(t, jsontree.NewArray(paired...), lists.Get("want"))
		})
	}
}
