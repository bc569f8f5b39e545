package templates_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	serverpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// dice writes random JSON from few words, so that objects, templates and overrides collide.
type dice struct{ *rand.Rand }

func (d dice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) some(choices ...string) string {
	var picked []string
	for _, i := range d.Perm(len(choices))[:d.IntN(len(choices)+1)] {
		picked = append(picked, choices[i])
	}
	return strings.Join(picked, ",")
}

func (d dice) labels() string {
	value := func() string { return d.one(`""`, `"x"`, `"<\"~1\u2028>"`) }
	return "{" + d.some(`"a/b":`+value(), `"~0":`+value(), `"0":`+value(), `"-":`+value()) + "}"
}

func (d dice) container(name string) string {
	entry := func(name string) string { return fmt.Sprintf(`{"name":%q,"value":%q}`, name, d.one("1", "2", "$(A)")) }
	fields := d.some(
		`"env":[`+d.some(entry("A"), entry("B"), entry("A"), entry("C"))+`]`,
		`"args":[`+d.some(`"-v"`, `"-q"`, `"-v"`)+`]`,
		`"securityContext":{`+d.some(`"runAsUser":9007199254740993`, `"capabilities":{"drop":[`+d.some(`"KILL"`, `"CHOWN"`)+`]}`)+`}`,
		`"workingDir":`+d.one(`"/w"`, "null"))
	return strings.TrimSuffix(fmt.Sprintf(`{"name":%q,"image":"i:1",%s`, name, fields), ",") + "}"
}

func (d dice) spec(names ...string) string {
	list := func(prefix string) string {
		var items []string
		for _, name := range names {
			if name != "*" {
				name = prefix + name
			}
			items = append(items, d.container(name))
		}
		return "[" + d.some(items...) + "]"
	}
	return "{" + d.some(`"containers":`+list(""), `"initContainers":`+list("init-"), `"volumes":[{"name":"v","csi":{"volumeAttributes":`+d.one(d.labels(), "null")+`}}]`,
		`"nodeSelector":`+d.one(`{"a/b":"x"}`, `{"0":"y"}`, "{}", "null"),
		`"tolerations":[`+d.some(`{"key":"a"}`, `{"key":"b"}`)+`]`) + "}"
}

func (d dice) template(name string) string {
	patch := d.some(
		`{"op":"remove","path":"/spec/containers/*/args/[=-v]"}`,
		`{"op":"remove","path":"/spec/containers/[name=b]"}`,
		`{"op":"remove","path":"/spec/initContainers/*/env/[name=A]"}`,
		`{"op":"remove","path":"/spec/nodeSelector/a~1b"}`,
		`{"op":"add","path":"/spec/containers/*/env/0","value":{"name":"B","value":"forced"}}`,
		`{"op":"add","path":"/spec/tolerations/-","value":{"key":"c"}}`,
		`{"path":"/spec/volumes/*/csi/volumeAttributes/~00","value":"forced"}`,
		`{"path":"/spec/initContainers/*/securityContext","value":{"runAsGroup":9223372036854775807}}`)
	return fmt.Sprintf(`{"apiVersion":"undercoat.dev/v1alpha1","kind":"ClusterBaseTemplate","metadata":{"name":%q},
		"spec":{"lists":%q,"template":{"spec":%s},"overrides":[{"patch":[%s]}]}}`,
		name, d.one("Merge", "Merge", "Replace"), d.spec("*", "b", "c"), patch)
}

func TestTheAPIServersPatchLibraryGivesTheEnginesResult(t *testing.T) {
	for seed := range uint64(1500) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		written := d.template("low") + "\n" + d.template("high")
		object := []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"undercoat.dev/template":"low,high"}},
			"novel":[null,1.0],"spec":` + d.spec("a", "b") + "}")
		fail := func(format string, args ...any) {
			t.Helper()
			t.Fatalf("seed %d: %s\ntemplates: %s\nobject: %s", seed, fmt.Sprintf(format, args...), written, object)
		}

		catalog := catalogOf(t, written)
		result, err := catalog.Apply(t.Context(), templates.Request{Object: object})
		if err != nil {
			fail("%v", err)
		}
		patch, err := serverpatch.DecodePatch(result.Patch)
		if err != nil {
			fail("%v", err)
		}
		patched, err := patch.Apply(object)
		if err != nil || !json.Valid(patched) || !jsontree.Equal(jsontree.MustParse(string(patched)), jsontree.MustParse(string(result.Object()))) {
			fail("patch %s\ngives %s (%v)\nwant  %s", result.Patch, patched, err, result.Object())
		}
		if again, err := catalogOf(t, written).Apply(t.Context(), templates.Request{Object: object}); err != nil || !bytes.Equal(again.Patch, result.Patch) {
			fail("the same input gave another patch (%v)", err)
		}
		second, err := catalog.Apply(t.Context(), templates.Request{Object: patched})
		if err != nil {
			fail("a second pass: %v", err)
		}
		if second.Patch != nil {
			fail("a second pass over %s\ngives %s", patched, second.Patch)
		}
	}
}
