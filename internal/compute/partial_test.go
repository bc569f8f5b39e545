package compute

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const pod = `{"metadata":{"name":"web","annotations":{"n":"5","star":"*"}},
	"spec":{"priority":1,"containers":[{"name":"app","image":"a:1"},{"name":"proxy","image":"p:2"}]}}`

func TestPartialObjects(t *testing.T) {
	for _, c := range []struct{ name, written, early, filled string }{
		{"a value takes its field's type",
			`{"spec":{"activeDeadlineSeconds":"{{ .object.metadata.annotations.n }}","hostNetwork":"{{ true }}"}}`,
			`{"spec":{"hostNetwork":true}}`, `{"spec":{"activeDeadlineSeconds":5,"hostNetwork":true}}`},
		{"an empty value takes its empty parents with it",
			`{"metadata":{"labels":{"a":"{{ .object.none }}"}},"spec":{"hostname":"h"}}`,
			`{"spec":{"hostname":"h"}}`, `{"spec":{"hostname":"h"}}`},
		{"an item that merges whole waits for all its values",
			`{"spec":{"hostAliases":[{"ip":"1","hostnames":["{{ .object.metadata.name }}"]},{"ip":"{{ 2 }}"}]}}`,
			`{"spec":{"hostAliases":[{"ip":"2"}]}}`, `{"spec":{"hostAliases":[{"ip":"1","hostnames":["web"]},{"ip":"2"}]}}`},
		{"a container merges by field, and its whole lists wait",
			`{"spec":{"containers":[{"name":"app","args":["-n","{{ .object.metadata.name }}"]}]}}`,
			`{"spec":{"containers":[{"name":"app"}]}}`, `{"spec":{"containers":[{"name":"app","args":["-n","web"]}]}}`},
		{"a value of the wrong type fails",
			`{"spec":{"activeDeadlineSeconds":"{{ .object.metadata.name }}"}}`,
			`nothing`, `error at spec.activeDeadlineSeconds: the computed value must be an integer`},
		{"a failure does not count where the object has its own value",
			`{"spec":{"priority":"{{ .object.metadata.name }}"}}`, `nothing`, `nothing`},
		{"nor does it count within the object's own container",
			`{"spec":{"containers":[{"name":"proxy","image":"{{ fail .object.metadata.name }}"}]}}`,
			`{"spec":{"containers":[{"name":"proxy"}]}}`, `{"spec":{"containers":[{"name":"proxy"}]}}`},
		{"an input cannot become a star",
			`{"spec":{"containers":[{"name":"{{ .object.metadata.annotations.star }}"}]}}`,
			`nothing`, `error at spec.containers.0.name: is "*", which only the template's author may write: check the input`},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := compileJSON(t, &Compiler{}, c.written, builtinShape("Pod"))
			e := round(newSession(t), pod)
			expect(t, outcome(e, e.Early(p)), c.early)
			expect(t, outcome(e, e.Fill(p, e.Scope.Object)), c.filled)
		})
	}
}

func TestCompilePartialReportsEveryProblemWithItsPath(t *testing.T) {
	written := jsontree.MustParse(`{"spec":{"volumes":"{{ 1 }}","containers":[{"image":"{{ 1"}]}}`)
	_, problems := new(Compiler).CompilePartial(written, builtinShape("Pod"), dotted)
	var got []string
	for _, problem := range problems {
		got = append(got, dotted(problem.Path)+": "+problem.Message)
	}
	expect(t, strings.Join(got, "\n"), "spec.volumes: must be a list, and a computed value is one scalar: use templateText\n"+
		"spec.containers.0.image: unclosed action")
}

func TestAValueWithoutExpressionsCompilesToNil(t *testing.T) {
	expect(t, compileJSON(t, &Compiler{}, pod, builtinShape("Pod")), nil)
}

func TestStarItems(t *testing.T) {
	for _, c := range []struct {
		name, item        string
		skip              []string
		written, variants string
	}{
		{"each item gets its own value", `{"name":"*","tty":true,"workingDir":"/{{ .item.name }}"}`, nil, `{"name":"*","tty":true}`,
			`app={"name":"*","tty":true,"workingDir":"/app"} proxy={"name":"*","tty":true,"workingDir":"/proxy"}`},
		{"a skipped container gets none", `{"name":"*","workingDir":"/{{ .item.name }}"}`, []string{"proxy"}, `{"name":"*"}`,
			`app={"name":"*","workingDir":"/app"}`},
		{"a value can be empty for one item", `{"name":"*","tty":"{{ if eq .item.name \"app\" }}true{{ end }}"}`, nil, `{"name":"*"}`,
			`app={"name":"*","tty":true} proxy={"name":"*"}`},
		{"a value that ignores the object needs no variants", `{"name":"*","workingDir":"/{{ 1 }}"}`, nil, `{"name":"*","workingDir":"/1"}`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := compileJSON(t, &Compiler{}, `{"spec":{"containers":[`+c.item+`]}}`, builtinShape("Pod"))
			e := round(newSession(t), pod)
			e.SkipContainers = c.skip
			star := e.Fill(p, e.Scope.Object).At("spec", "containers").Items()[0]
			expect(t, outcome(e, star), c.written)
			var variants []string
			for _, key := range slices.Sorted(maps.Keys(e.Variants[star])) {
				variants = append(variants, key+"="+e.Variants[star][key].String())
			}
			expect(t, strings.Join(variants, " "), c.variants)
		})
	}
}

func TestOnlyGivesWhatCompilingTheCutDownObjectGives(t *testing.T) {
	const (
		labels      = `"labels":{"a":"{{ .object.metadata.name }}","b":"plain"}`
		annotations = `"annotations":{"c":"{{ 1 }}"}`
		spec        = `"spec":{"hostname":"{{ fail .object.metadata.name }}"}`
	)
	for _, c := range []struct{ name, whole, cutDown, want string }{
		{"members come in the order of the paths",
			`{` + spec + `,"metadata":{` + annotations + `,"finalizers":["{{ 2 }}"],` + labels + `}}`,
			`{"metadata":{` + labels + `,` + annotations + `}}`, `{"metadata":{"labels":{"a":"web","b":"plain"},"annotations":{"c":"1"}}}`},
		{"a plain member stays beside a computed one",
			`{"metadata":{"labels":{"b":"plain"},` + annotations + `},` + spec + `}`,
			`{"metadata":{"labels":{"b":"plain"},` + annotations + `}}`, `{"metadata":{"labels":{"b":"plain"},"annotations":{"c":"1"}}}`},
		{"a missing path is left out",
			`{"metadata":{` + annotations + `},` + spec + `}`, `{"metadata":{` + annotations + `}}`, `{"metadata":{"annotations":{"c":"1"}}}`},
		{"a failure names the same field",
			`{"metadata":{"labels":{"a":"{{ fail \"no\" }}"}},` + spec + `}`, `{"metadata":{"labels":{"a":"{{ fail \"no\" }}"}}}`,
			`error at metadata.labels.a: at <fail "no">: error calling fail: no`},
	} {
		t.Run(c.name, func(t *testing.T) {
			fill := func(p *Partial) (filled, rest string) {
				e := round(newSession(t), pod)
				early := outcome(e, e.Early(p))
				filled = outcome(e, e.Fill(p, e.Scope.Object))
				return filled, fmt.Sprint(early, p.FollowsObject(), e.Session.Budget.Left())
			}
			got, gotRest := fill(onlyMetadata(compileJSON(t, &Compiler{}, c.whole, builtinShape("Pod"))))
			compiled, compiledRest := fill(compileJSON(t, &Compiler{}, c.cutDown, builtinShape("Pod")))
			expect(t, got, c.want)
			expect(t, compiled, c.want)
			expect(t, gotRest, compiledRest)
		})
	}
}

func TestOnlyIsNilIfNothingKeptIsComputed(t *testing.T) {
	expect(t, onlyMetadata(nil), nil)
	expect(t, onlyMetadata(compileJSON(t, &Compiler{}, `{"metadata":{"labels":{"a":"b"}},"spec":{"hostname":"{{ 1 }}"}}`, kube.Shape{})), nil)
}

func onlyMetadata(p *Partial) *Partial {
	return p.Only([]string{"metadata", "labels"}, []string{"metadata", "annotations"})
}
