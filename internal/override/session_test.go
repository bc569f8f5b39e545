package override

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// A session that is new for each entry never makes an index, so it shows what the result must be.
func TestASessionsIndexesChangeNoResult(t *testing.T) {
	operations := []string{
		`{op: add, path: /metadata/labels/l#, value: v@}`,
		`{op: add, path: /metadata/labels/l#, value: undone}, {op: test, path: /spec/hostname, value: other}`,
		`{op: add, path: /spec/containers/*/env/-, value: {name: E#, value: v@}}`,
		`{op: add, path: /spec/containers/*/env/-, value: {name: E#, value: undone}}, {op: test, path: /spec/hostname, value: other}`,
		`{op: add, path: /spec/containers/0/env/-, value: {name: E#, value: "$(E#) more"}}`,
		`{op: add, path: /spec/tolerations/-, value: {key: k#, operator: Exists}}`,
		`{op: add, path: /spec/tolerations/-, value: {key: k#, value: v@}}`,
		`{op: remove, path: /metadata/labels/l#}`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	written := make([]string, 900)
	for i := range written {
		numbers := strings.NewReplacer("#", fmt.Sprint(random.IntN(200)), "@", fmt.Sprint(random.IntN(2)))
		written[i] = `{patch: [` + numbers.Replace(operations[random.IntN(len(operations))]) + `]}`
	}
	shape, shared := kubetest.Shape(t, "Pod"), &Session{Room: 1 << 30}
	var entries []Entry
	for _, entry := range written {
		compiled, problems := compile(t, `[`+entry+`]`)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		entries = append(entries, compiled...)
	}

	want := kubetest.Tree(t, `{spec: {containers: [{name: a}, {name: b}]}}`)
	got := want
	versions := map[*jsontree.Node]*jsontree.Node{}
	for _, entry := range append(entries, entries...) {
		var err error
		if want, err = entry.Apply(want, shape, nil, &Session{Room: jsontree.MaxGrowth}); err != nil {
			t.Fatal(err)
		}
		if got, err = entry.Apply(got, shape, nil, shared); err != nil {
			t.Fatal(err)
		}
		versions[got] = want
	}
	if len(shared.maps) == 0 || len(shared.lists) == 0 {
		t.Fatal("the session has made no index")
	}
	// The versions are compared last, since a later edit must not have changed an earlier one.
	for got, want := range versions {
		if !jsontree.Equal(got, want) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}
