package compute

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// countingCompiler offers the function counted, which returns its argument and counts its calls.
func countingCompiler(t *testing.T, calls *int) *Compiler {
	t.Helper()
	functions, err := NewFunctions(map[string]any{"counted": func(text string) string {
		*calls++
		return text
	}})
	if err != nil {
		t.Fatal(err)
	}
	return &Compiler{Functions: functions}
}

func TestASessionRemembersValuesBetweenRounds(t *testing.T) {
	calls := 0
	p := compileString(t, countingCompiler(t, &calls), `{{ counted .object.a | lower }}`)
	session := newSession(t)
	for _, r := range []struct {
		name, object, want string
		calls              int
		changed            bool
	}{
		{"the first round computes", `{"a":"x"}`, `"x"`, 1, true},
		{"a change that it does not read costs no run", `{"a":"x","b":1}`, `"x"`, 1, false},
		{"another input with the same result is no change", `{"a":"X"}`, `"x"`, 2, false},
		{"another result is a change", `{"a":"y"}`, `"y"`, 3, true},
		{"a value stays when the result is empty", `{}`, `"y"`, 4, false},
	} {
		session.Changed = false
		e := round(session, r.object)
		if got := outcome(e, e.Fill(p, nil)); got != r.want || calls != r.calls || session.Changed != r.changed {
			t.Errorf("%s: got %s, %d calls, changed %v; want %s, %d, %v", r.name, got, calls, session.Changed, r.want, r.calls, r.changed)
		}
	}
	// An override's value does not outlast its round.
	e := round(session, `{}`)
	expect(t, outcome(e, e.Value(p)), "nothing")
}

func TestAFailureLastsUntilItsInputChanges(t *testing.T) {
	p := compileString(t, &Compiler{}, `{{ .object.a }}`)
	session := newSession(t)
	const failure = "error: a map or a list cannot be printed: range over it, or use toJson or join"
	for _, r := range []struct{ object, want string }{{`{"a":[]}`, failure}, {`{"a":[]}`, failure}, {`{"a":1}`, `"1"`}} {
		e := round(session, r.object)
		expect(t, outcome(e, e.Fill(p, nil)), r.want)
	}
}

func TestAConstantIsPaidForOnce(t *testing.T) {
	p := compileString(t, &Compiler{}, `{{ add 1 2 }}`)
	session := newSession(t)
	for _, place := range []string{"a", "b"} {
		e := round(session, `{}`)
		e.Place = place
		expect(t, outcome(e, e.Fill(p, nil)), `"3"`)
		expect(t, MaxSteps-session.Budget.Left(), 5)
	}
}

func TestItemsWithEqualInputsShareOneRun(t *testing.T) {
	calls := 0
	p := compileJSON(t, countingCompiler(t, &calls), `{"spec":{"containers":[{"name":"*","workingDir":"{{ counted .item.image }}"}]}}`, builtinShape("Pod"))
	e := round(newSession(t), `{"spec":{"containers":[{"name":"a","image":"i"},{"name":"b","image":"i"},{"name":"c","image":"j"}]}}`)
	star := e.Fill(p, e.Scope.Object).At("spec", "containers").Items()[0]
	var got string
	for _, name := range []string{"a", "b", "c"} {
		got += e.Variants[star][name].Get("workingDir").Text()
	}
	expect(t, got, "iij")
	expect(t, calls, 2)
}

func TestASharedValueCountsAsTextOnceForEachPlace(t *testing.T) {
	p := compileString(t, &Compiler{}, `{{ .object.a }}`)
	e := round(newSession(t), `{"a":"`+strings.Repeat("x", MaxText/2)+`"}`)
	for _, place := range []string{"first", "second", "first", "second"} {
		e.Place = place
		e.Fill(p, nil)
		expect(t, e.Err, nil)
	}
	e.Place = "third"
	expect(t, outcome(e, e.Fill(p, nil)), "final error: computed values are over the limit of 1 MiB of text for an object: make them smaller")
}

func TestConcurrentRequestsSeeNothingOfEachOther(t *testing.T) {
	compiler := &Compiler{}
	// The expression writes to a map of the shared parameters, and would count more keys if that lasted.
	const expression = `{{ $_ := set .params.seen .object.name 1 }}{{ .object.name }}-{{ len .params.seen }}`
	p := compileJSON(t, compiler, `{"spec":{"hostname":"`+expression+`"}}`, builtinShape("Pod"))
	text := compileText(t, compiler, "spec:\n  hostname: "+expression, builtinShape("Pod"))
	params := jsontree.MustParse(`{"seen":{}}`)
	var requests sync.WaitGroup
	for worker := range 8 {
		requests.Go(func() {
			for i := range 50 {
				name := fmt.Sprint("pod-", worker, "-", i)
				e := round(newSession(t), `{"name":"`+name+`"}`)
				e.Scope.Params = params
				want := `{"spec":{"hostname":"` + name + `-1"}}`
				expect(t, outcome(e, e.Fill(p, nil)), want)
				expect(t, outcome(e, e.Render(text)), want)
			}
		})
	}
	requests.Wait()
}

func TestCompiledValuesKeepNeitherTheirCompilerNorASession(t *testing.T) {
	compiler, session := &Compiler{}, newSession(t)
	p := compileJSON(t, compiler, `{"a":"{{ upper .object.a }}"}`, kube.TextShape())
	text := compileText(t, compiler, "a: {{ upper .object.a }}", kube.TextShape())
	// A later change to the compiler must not reach what it has compiled.
	compiler.MissingKeyFails = true
	e := round(session, `{}`)
	expect(t, outcome(e, e.Fill(p, nil)), "nothing")
	expect(t, outcome(e, e.Render(text)), "nothing")

	weakCompiler, weakBudget := weak.Make(compiler), weak.Make(session.Budget)
	runtime.GC()
	expect(t, weakCompiler.Value(), nil)
	expect(t, weakBudget.Value(), nil)
	runtime.KeepAlive(p)
	runtime.KeepAlive(text)
}
