package compile

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// times joins copies of the text, in which # is the number of the copy.
func times(count int, text, between string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(copies, between)
}

func withConditions(count int, expression string) string {
	return `{"match":{"conditions":[` + times(count, fmt.Sprintf(`{"name":"c#","expression":%q}`, expression), ",") + `]}}`
}

func withArgs(items string) string {
	return `{"goTemplate":true,"template":{"spec":{"containers":[{"name":"*","args":[` + items + `]}]}}}`
}

func listOf(count int, element string) string {
	return `{"list":{"elements":[` + times(count, element, ",") + `]}}`
}

func matrixOf(first, second string) string {
	return `{"matrix":{"generators":[` + first + "," + second + `]}}`
}

func withGenerator(generator string) string {
	return `{"goTemplate":true,"generators":[` + generator + `]}`
}

// ordinary is a template as teams write them. In any spec here, ~ is a number that makes each copy differ.
const ordinary = `{"goTemplate":true,"match":{"objectSelector":{"matchLabels":{"app":"web"}},"conditions":[
	{"name":"a","expression":"object.metadata.name != 'n~'"},
	{"name":"b","expression":"object.spec.containers.exists(c, c.image.matches('^registry~[.]example/[a-z]+'))"}]},
	"template":{"metadata":{"labels":{"team":"{{ .namespace.name }}","tier":"web"}},"spec":{"nodeSelector":{"pool":"web"},
	"containers":[{"name":"*","env":[{"name":"A","value":"a"},{"name":"B","value":"b"}],"resources":{"requests":{"cpu":"100m","memory":"64Mi"}}},
	{"name":"proxy","image":"proxy:1"}]}},"overrides":[{"patch":[{"path":"/spec/hostNetwork","value":false}]}]}`

// freeForm is a place in a Pod of which the schema says nothing.
const freeForm = "/metadata/managedFields/*/fieldsV1"

// shapes are the ways to make a template large, each with as little text as it can.
var shapes = []struct{ name, spec string }{
	{"ordinary", ordinary},
	{"values", withArgs(times(5000, `"a"`, ","))},
	{"labels", `{"template":{"metadata":{"labels":{` + times(2000, `"k#":"v"`, ",") + `}}}}`},
	{"text", withArgs(`"` + strings.Repeat("a", 200_000) + `"`)},
	{"computed values", withArgs(times(500, `"{{ 1 }}"`, ","))},
	{"computed inputs", withArgs(times(500, `"{{ .object.metadata.name | upper }}"`, ","))},
	{"actions", `{"goTemplate":true,"templateText":"metadata: {annotations: {a: x` + times(2000, `{{1}}`, "") + `}}"}`},
	{"arguments", withArgs(`"{{ list ` + times(5000, "1", " ") + ` | len }}"`)},
	{"pipelines", withArgs(`"{{ 1` + times(3000, "|not", "") + ` }}"`)},
	{"definitions", withArgs(`"` + times(1000, `{{define \"d#\"}}a{{end}}`, "") + `"`)},
	{"long paths", withGenerator(matrixOf(listOf(1, `{}`), listOf(1, `{"`+strings.Repeat("k", 5000)+`":[`+times(200, `"{{ 1 }}"`, ",")+`]}`)))},
	{"conditions", withConditions(64, "object.metadata.name == 'n#-~'")},
	{"where expressions", `{"overrides":[` + times(64, `{"where":"object.metadata.name == 'n#-~'","patch":[{"path":"/spec/containers/*/tty","value":true,"where":"item.name == 'n#-~'"}]}`, ",") + `]}`},
	{"long conditions", withConditions(1, "~ in ["+times(500, "object.a", ",")+"]")},
	{"dense conditions", withConditions(1, "size([~,"+times(500, "1+1", ",")+"]) > 0")},
	{"macros", withConditions(1, "size([~ > 0,"+times(200, "[1].all(a,a>0)", ",")+"]) > 0")},
	{"repeats in patterns", withConditions(1, "object.a.matches('~"+times(20, "a{1000}", "")+"')")},
	{"classes in patterns", withConditions(1, `object.a.find(string(r'^~\pL{300}$')) == ''`)},
	{"operations", `{"overrides":[{"patch":[` + times(1000, `{"path":"/metadata/labels/k#","value":"v"}`, ",") + `]}]}`},
	{"manifests on top", `{"overrides":[` + times(500, `{"template":{"spec":{"hostname":"h"}}}`, ",") + `]}`},
	{"values on top", `{"overrides":[{"template":{"metadata":{"labels":{` + times(2000, `"k#":"v"`, ",") + `}}}}]}`},
	{"texts on top", `{"goTemplate":true,"overrides":[` + times(500, `{"templateText":"{}"}`, ",") + `]}`},
	{"a long path above computed values", `{"goTemplate":true,"overrides":[{"patch":[{"path":"/spec/containers/[name=` + strings.Repeat("a", 50_000) + `]/args","value":[` + times(200, `"{{ 1 }}"`, ",") + `]}]}]}`},
	{"list keys", `{"goTemplate":true,"listKeys":[{"path":"` + freeForm + strings.Repeat("/a", 900) + `","keys":["a"]}],"generators":[` + times(20, `{"cluster":{},"template":{"spec":{"hostname":"{{ 1 }}"}}}`, ",") + `]}`},
	{"selectors", `{"match":{"objectSelector":{"matchLabels":{` + times(2000, `"k#":"v"`, ",") + `}}}}`},
	{"problems", `{"template":{"spec":{` + times(2000, `"k#":1`, ",") + `}}}`},
	{"list", withGenerator(listOf(3000, `{"a":#}`))},
	{"matrix", withGenerator(matrixOf(listOf(100, `{"a":#}`), listOf(100, `{"b":#}`)))},
	{"wide matrix", withGenerator(matrixOf(listOf(100, `{`+times(30, `"a#":"1"`, ",")+`}`), listOf(100, `{`+times(30, `"b#":"1"`, ",")+`}`)))},
	{"computed matrix", withGenerator(matrixOf(listOf(100, `{"a":#}`), listOf(100, `{"b":"{{ .params.a }}-#","c":1}`)))},
	{"merged matrix", withGenerator(`{"merge":{"mergeKeys":["a"],"generators":[` + matrixOf(listOf(100, `{"a":#}`), listOf(100, `{"b":#}`)) + "," + listOf(100, `{"a":#,"c":1}`) + `]}}`)},
	{"deep merge", withGenerator(`{"merge":{"mergeKeys":["k"],"generators":[` + listOf(1000, `{"k":1,"m":{"a":#}}`) + "," + listOf(8, `{"k":1,"m":{"b#":1}}`) + `]}}`)},
	{"empty sets", withGenerator(listOf(3000, `{}`))},
	{"generators", withGenerator(times(500, `{"namespace":{},"selector":{},"template":{}}`, ","))},
}

func tenantDefinition(tb testing.TB, text string, number int) *source.Definition {
	tb.Helper()
	var spec v1alpha1.TemplateSpec
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "~", fmt.Sprint(number))), &spec); err != nil {
		tb.Fatal(err)
	}
	return source.FromCluster(&metav1.ObjectMeta{Name: "t"}, "shop", &spec)
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // The second run empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// BenchmarkSize holds the weights against the heap: heap/size must stay under 1 for every shape.
func BenchmarkSize(b *testing.B) {
	functions, err := compute.NewFunctions(nil)
	if err != nil {
		b.Fatal(err)
	}
	settings, pod, number := &Settings{Functions: functions}, schema.Builtin("", "Pod"), 0
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			compileNext := func() *Template {
				number++
				return Compile(tenantDefinition(b, shape.spec, number), pod, settings, nil)
			}
			first := compileNext() // This also fills what all templates share.
			if len(first.Problems) > 0 && shape.name != "problems" {
				b.Fatal(first.Problems[0])
			}
			var kept []*Template
			before := liveHeap()
			for b.Loop() {
				kept = append(kept, compileNext())
			}
			heap := float64(liveHeap()-before) / float64(len(kept))
			b.ReportMetric(float64(kept[0].Size.Total())/1024, "size-KiB")
			b.ReportMetric(heap/float64(kept[0].Size.Total()), "heap/size")
			runtime.KeepAlive(first)
		})
	}
}

func TestWhatGrowsWhenCompiledIsOverTheBudgetBeforeIt(t *testing.T) {
	for _, c := range []struct{ name, spec string }{
		{"values", withArgs(times(200_000, `"a"`, ","))},
		{"computed values", withArgs(times(10_000, `"{{ 1 }}"`, ","))},
		{"a long key above computed values", withGenerator(matrixOf(listOf(1, `{}`), listOf(1, `{"`+strings.Repeat("k", 100_000)+`":[`+times(300, `"{{ 1 }}"`, ",")+`]}`)))},
		{"a pattern in a where", `{"overrides":[{"patch":[{"path":"/spec/hostname","value":"h","where":"object.a.matches('` + times(400, "a{1000}", "") + `')"}]}]}`},
		{"a long condition", withConditions(1, "size(["+times(20_000, "1", ",")+"]) > 0")},
		{"repeats in a pattern", withConditions(1, "object.a.matches('"+times(400, "a{1000}", "")+"')")},
		{"a pattern as the second argument", withConditions(1, "matches(object.a, '"+times(400, "a{1000}", "")+"')")},
		{"a pattern behind a conversion", withConditions(1, `object.a.findAll(string(b'`+times(400, "a{1000}", "")+`')) == []`)},
		{"named classes", withConditions(1, `object.a.find(r'`+times(3000, `\pL`, "")+`') == ''`)},
		{"types that double", withConditions(1, "size([1]"+times(30, ".map(x, {x: x})", "")+") > 0")},
		{"types that double by a macro", withConditions(1, "size([{1: 1}]"+times(30, ".map(x, {1: 1}.transformMapEntry(k, v, {x: x}))", "")+") > 0")},
		{"parents", `{"extends":[` + times(10_000, `"p#"`, ",") + `]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if size := SizeOf(tenantDefinition(t, c.spec, 0)); size.Written <= NamespaceBudget {
				t.Errorf("it counts as %d bytes", size.Written)
			}
		})
	}
}

// Stored templates must go on fitting, so a weight may not rise unnoticed.
func TestAHundredOrdinaryTemplatesTakeAThirdOfTheBudgetAtMost(t *testing.T) {
	template := Compile(tenantDefinition(t, ordinary, 0), schema.Builtin("", "Pod"), newSettings(t), nil)
	if len(template.Problems) > 0 || 100*template.Size.Total() > NamespaceBudget/3 {
		t.Errorf("one takes %d bytes, with the problems %v", template.Size.Total(), template.Problems)
	}
}

func TestProblemsAreBoundedInNumberAndLength(t *testing.T) {
	spec := `{"template":{"spec":{` + times(150, `"`+strings.Repeat("k", 6000)+`#":1`, ",") + `}}}`
	problems := Compile(tenantDefinition(t, spec, 0), schema.Builtin("", "Pod"), newSettings(t), nil).Problems
	if len(problems) != source.MaxProblems+1 || !strings.Contains(problems[source.MaxProblems].Message, "more than 100 problems") || len(problems[0].Error()) > 5500 {
		t.Errorf("there are %d problems, and the first has %d bytes", len(problems), len(problems[0].Error()))
	}
}

// A template that is refused must not take the memory that its size was meant to bound. The bytes that
// are allocated do not depend on the machine's speed.
func TestFindingProblemsTakesBoundedMemory(t *testing.T) {
	const limit = 64 << 20
	deep := func(value string) string { return strings.Repeat(`{"a":`, 900) + value + strings.Repeat("}", 900) }
	operation := func(path, value string) string { return `{"path":"` + path + `","value":` + value + "}" }
	patch := func(operations string) string { return `{"overrides":[{"patch":[` + operations + "]}]}" }
	longPath := "/spec/containers/[name=" + strings.Repeat("a", 100_000) + "]/args"
	badSelector := `{"matchExpressions":[{"key":"` + strings.Repeat("k", 5000) + `","operator":"In","values":[` + times(400, `"-#"`, ",") + "]}]}"
	pod, settings := schema.Builtin("", "Pod"), newSettings(t)
	for _, c := range []struct{ name, spec, want string }{
		{"under a long path", patch(operation(longPath, "["+times(2000, "1", ",")+"]")), "must be a string"},
		{"in deep items", `{"template":{"x":` + deep("["+times(15_000, `{"name":"*","env":1}`, ",")+"]") + "}}", "unknown field"},
		{"under a deep path", patch(operation(freeForm+strings.Repeat("/a", 900), `{"containers":[`+times(10_000, `{"name":"a*","image":"i"}`, ",")+"]}")), "not as a glob"},
		{"in a selector", `{"usableIn":` + badSelector + "}", "Invalid value"},
		{"in a selector of clusters", `{"overrides":[{"patch":[],"clusterSelector":` + badSelector + "}]}", "Invalid value"},
		{"in a merge of sets with templates", withGenerator(`{"merge":{"mergeKeys":["k"],"generators":[` + listOf(1, `{"k":1}`) + `,{"template":{},` + listOf(9000, `{"k":1}`)[1:] + `]}},{}`), "exactly one of"},
		{"in many list keys", `{"listKeys":[` + times(400, `{"path":"`+freeForm+`/k#","keys":["a"]}`, ",") + "]}", "limit of 100 entries"},
		{"in a list key of many fields", `{"listKeys":[{"path":"` + freeForm + `","keys":[` + times(17, `"k#"`, ",") + "]}]}", "of 16 keys"},
	} {
		t.Run(c.name, func(t *testing.T) {
			definition := tenantDefinition(t, c.spec, 0)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			template := Compile(definition, pod, settings, nil)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit {
				t.Errorf("it allocated %d MiB", allocated>>20)
			}
			problems := append(template.Problems, template.Warnings...)
			if len(problems) == 0 || !strings.Contains(problems[0].Message, c.want) {
				t.Errorf("the problems are %.300s, want %q", source.Summarize(problems), c.want)
			}
		})
	}
}
