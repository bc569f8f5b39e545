package generator

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func newCompiler() Compiler {
	overlays := 0
	return Compiler{
		Expressions: &compute.Compiler{},
		Schema:      &schema.Schema{Type: schema.Object, Open: true},
		Cluster:     jsontree.MustParse(`{"name":"east"}`),
		ConfigMaps: []ConfigMap{
			{Labels: map[string]string{"team": "a"}, Data: jsontree.MustParse(`{"map":"1"}`)},
			{Labels: map[string]string{"team": "b"}, Data: jsontree.MustParse(`{"map":"2"}`)},
		},
		Custom: func(name string, config *jsontree.Node) ([]*jsontree.Node, error) {
			if name != "echo" {
				return nil, errors.New("no such generator")
			}
			return []*jsontree.Node{config}, nil
		},
		Overlay: func([]string, *jsontree.Node) int {
			overlays++
			return overlays - 1
		},
	}
}

func compile(t *testing.T, c Compiler, written string) *Generators {
	t.Helper()
	g, problems := c.Compile(jsontree.MustParse("[" + written + "]"))
	if len(problems) > 0 {
		t.Fatalf("%s does not compile: %v", written, problems)
	}
	return g
}

func inNamespace(name string) compute.Scope {
	return compute.Scope{Other: func(root string) (*jsontree.Node, error) {
		if root == "cluster" {
			return jsontree.MustParse(`{"name":"east"}`), nil
		}
		return jsontree.MustParse(`{"name":"` + name + `","annotations":{"left":"out"}}`), nil
	}}
}

func tableIn(t *testing.T, g *Generators, namespace string) *Table {
	t.Helper()
	table, err := g.Table(compute.NewBudget(t.Context(), compute.MaxSteps), inNamespace(namespace))
	if err != nil {
		t.Error(err)
		return &Table{sets: &list{}}
	}
	return table
}

// spell gives each set's values, followed by the numbers of its overlays if it has any.
func spell(sets ...Set) string {
	texts := make([]string, len(sets))
	for i, set := range sets {
		texts[i] = set.Values.String()
		if len(set.Overlays) > 0 {
			texts[i] += fmt.Sprint(set.Overlays)
		}
	}
	return strings.Join(texts, " ")
}

func spellAll(table *Table) string {
	sets := make([]Set, table.Len())
	for i := range sets {
		sets[i] = table.sets.at(i)
	}
	return spell(sets...)
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func listOf(elements string) string { return `{"list":{"elements":[` + elements + `]}}` }

func matrixOf(generators ...string) string {
	return `{"matrix":{"generators":[` + strings.Join(generators, ",") + `]}}`
}

// numbered is a list whose sets give the key the values from 0 to count-1.
func numbered(key string, count int) string {
	elements := make([]string, count)
	for i := range elements {
		elements[i] = fmt.Sprintf(`{%q:%d}`, key, i)
	}
	return listOf(strings.Join(elements, ","))
}

func TestGenerators(t *testing.T) {
	for _, c := range []struct {
		name, written, want string
		// steps is what a request pays, which is nothing for sets that were worked out when compiled.
		steps int
	}{
		{"lists follow each other", listOf(`{"a":1},{"a":2}`) + "," + listOf(`{"b":{"c":3}}`), `{"a":1} {"a":2} {"b":{"c":3}}`, 0},
		{"braces are plain text outside a matrix", listOf(`{"a":"{{ 1 }}"}`), `{"a":"{{ 1 }}"}`, 0},
		{"the cluster gives one set", `{"cluster":{}}`, `{"cluster":{"name":"east"}}`, 0},
		{"the namespace gives one set, without annotations", `{"namespace":{}}`, `{"namespace":{"name":"shop"}}`, 1},
		{"every ConfigMap gives a set", `{"configMaps":{}}`, `{"map":"1"} {"map":"2"}`, 0},
		{"ConfigMaps are selected by label", `{"configMaps":{"selector":{"matchLabels":{"team":"b"}}}}`, `{"map":"2"}`, 0},
		{"a program's generator gets its config", `{"custom":{"name":"echo","config":{"a":"x"}}}`, `{"a":"x"}`, 0},
		{"a matrix gives the product", matrixOf(numbered("a", 2), numbered("b", 2)), `{"a":0,"b":0} {"a":0,"b":1} {"a":1,"b":0} {"a":1,"b":1}`, 0},
		{"a matrix joins maps, and scalars that read the same", matrixOf(listOf(`{"m":{"a":1},"n":1}`), listOf(`{"m":{"b":2},"n":"1"}`)),
			`{"m":{"a":1,"b":2},"n":"1"}`, 0},
		{"the second generator reads the first", matrixOf(numbered("a", 2), listOf(`{"b":"x{{ .params.a }}"}`)), `{"a":0,"b":"x0"} {"a":1,"b":"x1"}`, 0},
		{"the second generator reads the request", matrixOf(numbered("a", 1), listOf(`{"b":"{{ .namespace.name }}"}`)), `{"a":0,"b":"shop"}`, 6},
		{"the first generator selects ConfigMaps",
			matrixOf(listOf(`{"t":"b"}`), `{"configMaps":{"selector":{"matchLabels":{"team":"{{ .params.t }}"}}}}`), `{"t":"b","map":"2"}`, 0},
		{"a merge overlays the sets with equal keys, and drops the other later sets",
			`{"merge":{"mergeKeys":["k"],"generators":[` + listOf(`{"k":1,"v":"a"},{"k":2,"v":"b"},{"v":"c"}`) + "," + listOf(`{"k":2,"v":"B"},{"k":3},{"v":"C"}`) + `]}}`,
			`{"k":1,"v":"a"} {"k":2,"v":"B"} {"v":"c"}`, 0},
		{"a set has the templates of its generators, innermost first",
			`{"matrix":{"generators":[{"cluster":{},"template":{}},` + numbered("a", 1) + `]},"template":{}},` + numbered("b", 1),
			`{"cluster":{"name":"east"},"a":0}[0 1] {"b":0}`, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			budget := compute.NewBudget(t.Context(), compute.MaxSteps)
			table, err := compile(t, newCompiler(), c.written).Table(budget, inNamespace("shop"))
			expect(t, err, nil)
			expect(t, spellAll(table), c.want)
			expect(t, compute.MaxSteps-budget.Left(), c.steps)
		})
	}
}

func TestSelectors(t *testing.T) {
	const first, second, third = `{"url":"https://a/b","m":{"k":"x"}}`, `{"m":{"k":"y"}}`, `{"l":[7]}`
	term := func(key, operator, values string) string {
		return fmt.Sprintf(`{"matchExpressions":[{"key":%q,"operator":%q,"values":[%s]}]}`, key, operator, values)
	}
	for _, c := range []struct{ name, selector, want string }{
		{"an empty selector keeps every set", `{}`, first + " " + second + " " + third},
		{"a value may be any text", `{"matchLabels":{"url":"https://a/b"}}`, first},
		{"a list's items have numbers", `{"matchLabels":{"l.0":"7"}}`, third},
		{"all terms must hold", `{"matchLabels":{"url":"https://a/b","m.k":"y"}}`, ``},
		{"In takes any of its values", term("m.k", "In", `"x","y"`), first + " " + second},
		{"NotIn keeps a set without the key", term("m.k", "NotIn", `"x"`), second + " " + third},
		{"Exists needs the key", term("url", "Exists", ``), first},
		{"DoesNotExist needs it absent", term("m.k", "DoesNotExist", ``), third},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := compile(t, newCompiler(), `{"list":{"elements":[`+first+","+second+","+third+`]},"selector":`+c.selector+`}`)
			expect(t, spellAll(tableIn(t, g, "shop")), c.want)
		})
	}
}

func TestCompileProblems(t *testing.T) {
	const oneOf = "must have exactly one of list, configMaps, configMap, cluster, namespace, matrix, merge, custom"
	const cluster = `{"cluster":{}}`
	for _, c := range []struct {
		name, written, want string
		forTenant           bool
	}{
		{name: "a generator needs a kind", written: `{}`, want: "0: " + oneOf},
		{name: "a generator has only one kind", written: cluster + `,{"cluster":{},"namespace":{}}`, want: "1: " + oneOf},
		{name: "a matrix takes two", written: matrixOf(cluster), want: "0.matrix: takes exactly two generators, and has 1: nest a matrix for more"},
		{name: "a merge takes keys", written: `{"merge":{"generators":[` + cluster + "," + cluster + `]}}`, want: "0.merge: takes mergeKeys and at least two generators"},
		{name: "a matrix may not disagree", written: matrixOf(listOf(`{"a":1}`), listOf(`{"a":2}`)),
			want: `0: the matrix gives the key "a" two values: rename it in one generator`},
		{name: "an expression must parse", written: matrixOf(cluster, listOf(`{"a":"{{ 1"}`)), want: "0.matrix.generators.1.list.elements.0.a: unclosed action"},
		{name: "In needs values", written: `{"cluster":{},"selector":{"matchExpressions":[{"key":"k","operator":"In"}]}}`,
			want: "0.selector.matchExpressions.0: needs In or NotIn with values, or Exists or DoesNotExist without"},
		{name: "a program's generator can fail", written: `{"custom":{"name":"other"}}`, want: "0.custom: no such generator"},
		{name: "sets have a limit", written: matrixOf(numbered("a", 101), numbered("b", 100)),
			want: "0: gives more than the limit of 10,000 parameter sets: narrow it with a selector"},
		{name: "a tenant may not read ConfigMaps", written: `{"configMaps":{}}`, forTenant: true,
			want: "0.configMaps: is for cluster templates only, since the ConfigMaps are Undercoat's: use a list"},
	} {
		t.Run(c.name, func(t *testing.T) {
			compiler := newCompiler()
			compiler.ForTenant = c.forTenant
			_, problems := compiler.Compile(jsontree.MustParse("[" + c.written + "]"))
			var got []string
			for _, problem := range problems {
				got = append(got, strings.Join(problem.Path, ".")+": "+problem.Message)
			}
			expect(t, strings.Join(got, "\n"), c.want)
		})
	}
}

func TestOutsideHoldsWhatTheRevisionMustFollow(t *testing.T) {
	for _, c := range []struct{ name, written, want string }{
		{"a list is inside the template", numbered("a", 1), `[]`},
		{"a program's sets are outside", `{"custom":{"name":"echo","config":{"a":"x"}}}`, `[{"a":"x"}]`},
		{"only selected ConfigMaps count", `{"configMaps":{"selector":{"matchLabels":{"team":"a"}}}}`, `[{"map":"1"}]`},
		{"a computed selector could select any",
			matrixOf(`{"namespace":{}}`, `{"configMaps":{"selector":{"matchLabels":{"team":"{{ .params.namespace.name }}"}}}}`), `[{"map":"1"},{"map":"2"}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, jsontree.NewArray(compile(t, newCompiler(), c.written).Outside...).String(), c.want)
		})
	}
}

func TestARequestPaysForTheSetsThatDependOnIt(t *testing.T) {
	g := compile(t, newCompiler(), matrixOf(`{"namespace":{}}`, numbered("a", 100)))
	_, err := g.Table(compute.NewBudget(t.Context(), 10), inNamespace("shop"))
	expect(t, compute.IsFinal(err), true)
}

func TestRequestsNeverWriteToWhatTheyShare(t *testing.T) {
	written := `{"matrix":{"generators":[` + numbered("a", 5) + "," + numbered("b", 5) + `]},"template":{}}`
	fixedSets, untouched := compile(t, newCompiler(), written), compile(t, newCompiler(), written)
	// The first list is worked out once, and each request overlays one of its sets and marks them all.
	varying := compile(t, newCompiler(), `{"merge":{"mergeKeys":["a"],"generators":[`+numbered("a", 2)+","+
		matrixOf(numbered("a", 1), listOf(`{"in":"{{ .namespace.name }}"}`))+`]},"template":{}}`)
	var requests sync.WaitGroup
	for worker := range 8 {
		requests.Go(func() {
			for i := range 50 {
				namespace := fmt.Sprint("n", worker, "-", i)
				expect(t, spellAll(tableIn(t, varying, namespace)), `{"a":0,"in":"`+namespace+`"}[0] {"a":1}[0]`)
				set, err := tableIn(t, fixedSets, namespace).Pick(Choice{{Key: "b", Value: "3"}})
				if err != nil {
					t.Error(err)
					return
				}
				expect(t, spell(*set), `{"a":0,"b":3}[0]`)
				*set = Set{} // The picked set is the request's own.
			}
		})
	}
	requests.Wait()
	expect(t, reflect.DeepEqual(fixedSets, untouched), true)
}

func TestGeneratorsKeepNothingOfTheirCompiler(t *testing.T) {
	c := newCompiler()
	// A generator that held the Compiler would hold these two through it.
	weakExpressions, weakSchema := weak.Make(c.Expressions), weak.Make(c.Schema)
	captured, overlay, custom := new([64]byte), c.Overlay, c.Custom
	weakCaptured := weak.Make(captured)
	c.Overlay = func(path []string, template *jsontree.Node) int {
		captured[0]++
		return overlay(path, template)
	}
	c.Custom = func(name string, config *jsontree.Node) ([]*jsontree.Node, error) {
		captured[0]++
		return custom(name, config)
	}
	g := compile(t, c, `{"custom":{"name":"echo","config":{"a":"x"}}},{"cluster":{}},
		{"merge":{"mergeKeys":["k"],"generators":[{"namespace":{},"selector":{},"template":{}},`+numbered("k", 1)+`]}},`+
		matrixOf(listOf(`{"k":1}`), `{"configMaps":{"selector":{"matchLabels":{"team":"{{ .namespace.name }}"}}}}`))
	runtime.GC()
	expect(t, weakExpressions.Value(), nil)
	expect(t, weakSchema.Value(), nil)
	expect(t, weakCaptured.Value(), nil)
	expect(t, spellAll(tableIn(t, g, "b")), `{"a":"x"} {"cluster":{"name":"east"}} {"namespace":{"name":"b"}}[0] {"k":1,"map":"2"}`)
}
