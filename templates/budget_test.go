package templates_test

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

// excess is a template that asks for too much. Its parts are made only when it runs.
type excess struct {
	name       string
	spec       func() tree
	containers int // beside the first
}

// numbered repeats a text, with its number for each #.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprintf("%05d", i)))
	}
	return all.String()
}

func listOf(count int, item func(name string) any) (items []any) {
	for i := range count {
		items = append(items, item(fmt.Sprint("n", i)))
	}
	return items
}

func excessiveExpressions() [][2]string {
	const big, loop = `{{ $s := repeat 900000 "a" }}`, `{{ range 90000 }}{{ range 9000 }}`
	forever := func(call string) string { return loop + `{{ $_ := ` + call + ` }}{{ end }}{{ end }}` }
	doubling := func(start, step string) string {
		return `{{ $v := ` + start + ` }}{{ range 64 }}{{ $v = ` + step + ` }}{{ end }}{{ toJson $v }}`
	}
	many, times := func(text string) string { return strings.Repeat(text, 10) }, strings.Repeat
	return [][2]string{
		{"a silent loop", `{{ range 9000000000000 }}{{ end }}`},
		{"nested silent loops", loop + `{{ end }}{{ end }}`},
		{"loops that continue", loop + `{{ continue }}{{ end }}{{ end }}`},
		{"a loop over an unsigned number", `{{ range (semver "9000000000000.0.0").Major }}{{ end }}`},
		{"a loop that prints", `{{ range 9000 }}` + times("a", 9000) + `{{ end }}`},
		{"sorting long keys", big + `{{ $d := dict }}{{ range 3 }}{{ $_ := set $d (print $s .) 1 }}{{ end }}` + loop + `{{ range $d }}{{ break }}{{ end }}{{ end }}{{ end }}`},
		{"recursion", `{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`},
		{"shallow recursion that forks", `{{ define "a" }}{{ if . }}` + many(`{{ template "a" (sub . 1) }}`) + `{{ end }}{{ end }}{{ template "a" 20 }}`},
		{"recursion under nested actions", `{{ define "a" }}` + times(`{{ range 1 }}`, 45) + `{{ template "a" }}` + times(`{{ end }}`, 46) + `{{ template "a" }}`},
		{"doubling with print", doubling(`"a"`, `print $v $v`)},
		{"doubling with cat", doubling(`"a"`, `cat $v $v`)},
		{"doubling with quote", doubling(`"a"`, `quote $v`)},
		{"doubling with toJson", doubling(`"a"`, `toJson $v`)},
		{"doubling with concat", doubling(`list 1`, `concat $v $v`)},
		{"a shared list", doubling(`list 1`, `list $v $v`)},
		{"a shared dict", doubling(`dict`, `dict "a" $v "b" $v`)},
		{"a dict set into itself", doubling(`dict`, `set $v (toString .) $v`)},
		{"a dict merged into itself", doubling(`dict`, `merge $v (dict (toString .) $v)`)},
		{"a shared dict that grows later", big + `{{ $d := dict }}{{ $l := list` + times(" $d", 900) + ` }}{{ $_ := set $d "k" $s }}{{ toJson $l }}`},
		{"a deep list", `{{ $v := list }}{{ range 9000 }}{{ $v = list $v }}{{ end }}`},
		{"a shared version", doubling(`list (semver (print "1.0.0-" (repeat 200 "a")))`, `concat $v $v`)},
		{"a long version", `{{ $v := semver (print "1.0.0-" (repeat 40000 "a")) }}{{ toJson (list` + times(" $v", 9000) + `) }}`},
		{"a long version constraint", `{{ semverCompare (repeat 90000 "1 - 2,") "1.0.0" }}`},
		{"repeat", `{{ repeat 9000000000 "a" }}`},
		{"repeat that overflows", `{{ repeat 4611686018427387904 "aaaa" }}`},
		{"repeat in a loop", forever(`repeat 900000 "a"`)},
		{"until", `{{ until 9000000000 }}`},
		{"until downward", `{{ until -9000000000 }}`},
		{"untilStep that overflows", `{{ untilStep 9223372036854775800 9223372036854775807 100 }}`},
		{"seq", `{{ seq 9000000000 }}`},
		{"seq that overflows", `{{ seq 1 9223372036854775806 9223372036854775807 }}`},
		{"indent", `{{ indent 9000000000 "" }}`},
		{"nindent of many lines", `{{ nindent 90000 (repeat 90000 "\n") }}`},
		{"replace", big + `{{ replace "" $s $s }}`},
		{"join", big + `{{ join $s (until 9000) }}`},
		{"wrapWith", big + `{{ wrapWith 1 $s $s }}`},
		{"split", big + `{{ split "" $s }}`},
		{"splitList", big + `{{ splitList "" $s }}`},
		{"trimAll", `{{ trimAll (print (repeat 200000 "é") "ü") (repeat 200000 "ü") }}`},
		{"js of many arguments", `{{ $s := repeat 1000000 "\x01" }}{{ js` + many(" $s") + ` }}`},
		{"quote of many arguments", `{{ $s := repeat 1000000 "\x01" }}{{ quote` + many(" $s") + ` }}`},
		{"looking up a long key", big + `{{ $d := dict` + numbered(20, ` "#" 1`) + ` }}` + forever(`hasKey $d $s`)},
		{"a long field name", `{{ $d := dict` + numbered(20, ` "#" 1`) + ` }}` + forever(`$d.`+times("a", 60000))},
		{"printf widths", `{{ printf (repeat 900 "%999999[1]d") 1 }}`},
		{"printf precisions", `{{ printf (repeat 900 "%.999999[1]f") 1.0 }}`},
		{"printf widths from arguments", `{{ printf (repeat 900 "%[1]*[1]d") 999999 }}`},
		{"printf widths on a list", `{{ printf "%999999d" (until 900) }}`},
		{"printf indexes", big + `{{ printf (repeat 900 "%[1]s") $s }}`},
		{"printf widths behind an odd verb", `{{ printf (repeat 200 "%é%999999[1]d") 1 }}`},
		{"printf widths behind a bad index", `{{ printf (repeat 200 "%[a]%%999999[1]d") 1 }}`},
		{"a long pattern", `{{ regexMatch (repeat 90000 "(a|b)") "a" }}`},
		{"a pattern that expands", big + `{{ regexMatch (repeat 90 "[ab]{1000}") $s }}`},
		{"a pattern of Unicode classes", forever(`regexMatch (repeat 90 "(?i)[\\pL\\PL]") "a"`)},
		{"a pattern that folds wide ranges", forever(`regexMatch (print "(?i)" (repeat 9 "[B-\\x{1e942}]")) "a"`)},
		{"every match of a slow pattern", big + `{{ regexFindAll "a*b|a" $s -1 }}`},
		{"a replacement that expands", big + `{{ regexReplaceAll "" $s $s }}`},
		{"fromJson of a dense list", `{{ fromJson (print "[" (repeat 100000 "{},") "{}]") }}`},
		{"fromJson of a deep list", `{{ fromJson (print (repeat 9000 "[") (repeat 9000 "]")) }}`},
		{"toPrettyJson", `{{ fromJson (print (repeat 190 "[") (repeat 9000 "1,") 1 (repeat 190 "]")) | toPrettyJson }}`},
		{"deepCopy", `{{ $l := until 9000 }}` + forever(`deepCopy $l`)},
		{"uniq", `{{ uniq (until 50000) }}`},
		{"without", `{{ without (until 50000)` + times(" -1", 9000) + ` }}`},
		{"exact decimals", forever(`divf` + times(" 1e-300 1e300", 50))},
		{"exact decimals far apart", forever(`addf 1e-300 1e300`)},
		{"quantities", forever(`quantityMul "9e18" "1n"`)},
		{"hashing", big + forever(`sha512sum $s`)},
		{"changing case", big + forever(`snakecase $s`)},
		{"a source over 1 MiB", `{{ 1 }}` + times("a", 1<<20)},
		{"many actions", times(`{{1}}`, 200000)},
		{"nested parentheses", `{{ ` + times("(", 400000) + "1" + times(")", 400000) + ` }}`},
		{"nested actions", times(`{{if 1}}`, 4900) + times(`{{end}}`, 4900)},
		{"a long pipeline", `{{ 1` + times("|not", 250000) + ` }}`},
		{"many arguments", `{{ list` + times(" .", 500000) + ` }}`},
		{"many arguments behind a string that looks like the end", `{{/* " */}}{{ list "}}" '"'` + times(" .", 500000) + ` }}`},
		{"many unknown functions", `{{ list` + numbered(140000, " f#") + ` }}`},
		{"many assignments", times(`{{$a = 1}}`, 9000) + `{{$b := 1}}{{ list` + times(" $b", 300000) + ` }}`},
		{"long variable names", numbered(900, `{{$`+times("a", 50)+`# := 1}}`) + forever(`$`+times("a", 50)+`00000`)},
	}
}

func excessiveTexts() [][2]string {
	const args = "spec:\n  containers:\n  - name: app\n    args: "
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return [][2]string{
		{"aliases of aliases", laughs},
		{"aliases of a printed value", args + `[&a {{ repeat 900000 "a" }}, *a, *a, *a, *a]`},
		{"aliases of a long text", args + `[&a {{ range 900 }}` + strings.Repeat("a", 900) + `{{ end }}{{ range 900 }}, *a{{ end }}]`},
		{"dense YAML", args + `[{{ range 900 }}` + strings.Repeat("a,", 500) + `{{ end }}]`},
		{"deep YAML", `a: {{ range 9000 }}[{{ end }}{{ range 9000 }}]{{ end }}`},
		{"many printed values", args + `[{{ range 90000 }}{{ . }},{{ end }}]`},
	}
}

func excesses() []excess {
	var all []excess
	for _, e := range excessiveExpressions() {
		all = append(all, excess{name: e[0], spec: func() tree { return annotating(e[1]) }})
	}
	for _, e := range excessiveTexts() {
		all = append(all, excess{name: e[0], spec: func() tree { return tree{"templateText": e[1]} }})
	}
	const slow = `{{ range 9000 }}{{ end }}{{ .item.name }}`
	star := func(item tree) tree {
		item["name"] = "*"
		return tree{"template": tree{"spec": tree{"containers": []any{item}}}}
	}
	override := func(value string) tree {
		return tree{"overrides": []any{tree{"patch": []any{tree{"path": "/spec/containers/*/workingDir", "value": value}}}}}
	}
	list := func(count int, key, suffix string) tree {
		return tree{"list": tree{"elements": listOf(count, func(name string) any { return tree{key: name + suffix, "same": "x"} })}}
	}
	matrix := func(a, b tree) tree { return tree{"matrix": tree{"generators": []any{a, b}}} }
	generators := func(all ...any) tree { return tree{"generators": all} }
	return append(all, []excess{
		{"a long literal under a star", func() tree { return star(tree{"workingDir": strings.Repeat("a", 500_000)}) }, 1000},
		{"many env entries under a star", func() tree {
			return star(tree{"env": listOf(5000, func(name string) any { return tree{"name": name} })})
		}, 1000},
		{"a long literal in an override", func() tree { return override(strings.Repeat("a", 500_000)) }, 1000},
		{"a text's star over its own containers", func() tree {
			return tree{"templateText": "spec:\n  containers:\n  - name: '*'\n    workingDir: {{ repeat 500000 \"a\" }}\n" +
				"{{ range 1000 }}  - {name: x{{ . }}, image: a}\n{{ end }}"}
		}, 0},
		{"a merge on a long value", func() tree {
			long := matrix(list(1, "big", strings.Repeat("k", 800_000)), list(5000, "a", ""))
			return generators(tree{"merge": tree{"mergeKeys": []any{"big"}, "generators": []any{long, list(1, "q", "")}}})
		}, 0},
		{"steps under a star", func() tree { return star(tree{"workingDir": slow}) }, 2000},
		{"text under a star", func() tree { return star(tree{"workingDir": `{{ repeat 9000 "a" }}`}) }, 2000},
		{"the whole object for each item", func() tree { return star(tree{"workingDir": `{{ len .object }}{{ .item.name }}`}) }, 2000},
		{"a long list around one value under a star", func() tree {
			return star(tree{"args": append(listOf(9000, func(name string) any { return name }), "{{ 1 }}")})
		}, 2000},
		{"steps in an override", func() tree { return override(slow) }, 2000},
		{"text in an override", func() tree { return override(`{{ repeat 9000 "a" }}`) }, 2000},
		{"a value that grows in each round", func() tree { return annotating(`a{{ repeat 99 .object.metadata.annotations.out }}`) }, 0},
		{"many small expressions", func() tree { return star(tree{"args": listOf(60000, func(string) any { return "{{1}}" })}) }, 0},
		{"many expressions of many arguments", func() tree {
			return star(tree{"args": listOf(16, func(string) any { return "{{ list" + strings.Repeat(" .", 30000) + " }}" })})
		}, 0},
		{"a wide matrix", func() tree { return generators(matrix(list(2000, "a", ""), list(2000, "b", ""))) }, 0},
		{"a matrix of matrices", func() tree {
			return generators(matrix(matrix(list(99, "a", ""), list(99, "b", "")), matrix(list(99, "c", ""), list(99, "d", ""))))
		}, 0},
		{"many matrices", func() tree {
			return generators(listOf(99, func(string) any { return matrix(list(99, "a", ""), list(99, "b", "")) })...)
		}, 0},
		{"steps in a matrix", func() tree { return generators(matrix(list(99, "a", ""), list(99, "b", slow))) }, 0},
		{"steps in a matrix for each request", func() tree { return generators(matrix(tree{"namespace": tree{}}, list(99, "b", slow))) }, 0},
		{"a merge in which every key is the same", func() tree {
			return generators(tree{"merge": tree{"mergeKeys": []any{"same"}, "generators": []any{list(4000, "a", ""), list(4000, "b", "")}}})
		}, 0},
	}...)
}

func (e excess) inputs() (template, object []byte) {
	containers := listOf(1+e.containers, func(name string) any { return tree{"name": name, "image": "app:1"} })
	return computing(e.spec()), jsonOf(tree{"apiVersion": "v1", "kind": "Pod", "spec": tree{"containers": containers}})
}

// refusalOf goes as far as it can: reading the template, compiling it, applying it.
func refusalOf(ctx context.Context, tb testing.TB, template, object []byte) error {
	source, err := templates.Parse("t.json", template)
	if err != nil {
		return err
	}
	_, err = compile(tb, templates.Options{}, source).Apply(ctx, templates.Request{Object: object, Namespace: "shop", Use: []string{"t"}})
	return err
}

var namesALimit = regexp.MustCompile(`limit of (\d|steps)`)

func TestEveryExcessIsRefusedBeforeTheMemoryIsTaken(t *testing.T) {
	const mostAllocated = 192 << 20                             // garbage included, so the peak is lower
	_ = refusalOf(t.Context(), t, computing(tree{}), pod(`{}`)) // loads the schemas
	for _, test := range excesses() {
		t.Run(test.name, func(t *testing.T) {
			template, object := test.inputs()
			var before, after runtime.MemStats
			goroutines := runtime.NumGoroutine()
			runtime.ReadMemStats(&before)
			err := refusalOf(t.Context(), t, template, object)
			runtime.ReadMemStats(&after)
			if err == nil || !namesALimit.MatchString(err.Error()) {
				t.Errorf("got %.300v, want a refusal that names a limit", err)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > mostAllocated {
				t.Errorf("allocated %d MiB, want at most %d", allocated>>20, mostAllocated>>20)
			}
			if left := runtime.NumGoroutine() - goroutines; left > 0 {
				t.Errorf("left %d goroutines running", left)
			}
		})
	}
}

func TestAHugeQuantityIsNeverWorkedOut(t *testing.T) {
	for _, expression := range []string{
		`{{ quantityAdd "1e999999999" "1" }}`, `{{ quantityCompare "1e-999999999" "1" }}`, `{{ quantityMul (repeat 900000 "9") "2" }}`,
		`{{ $q := "9e9" }}{{ range 64 }}{{ $q = quantityMul $q $q }}{{ end }}`, `{{ "1e-999999999" }}`,
	} {
		err := refusalOf(t.Context(), t, computing(tree{"template": tree{"spec": tree{"overhead": tree{"cpu": expression}}}}), pod(`{}`))
		if err == nil || !strings.Contains(err.Error(), "quantity") {
			t.Errorf("%s: got %.300v, want a refusal of the quantity", expression, err)
		}
	}
}

func TestALoopEndsAtTheDeadline(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := templates.Options{Functions: map[string]any{"expire": func() string { cancel(); return "" }}}
	catalog := compile(t, options, sourceOf(t, "t.json", string(computing(annotating(`{{ expire }}{{ range 9000 }}{{ end }}{{ range 9000000 }}{{ end }}`)))))
	if _, err := catalog.Apply(ctx, templates.Request{Object: pod(`{}`), Use: []string{"t"}}); err == nil || !strings.Contains(err.Error(), "deadline") {
		t.Errorf("got %v, want the deadline", err)
	}
}
