package compute

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const sample = `{"name":"web","count":3,"half":0.5,"on":true,"none":null,"labels":{"b":"2","a":"1"},"args":["x","y"],
	"code":"{{ fail }}","meta":{"managedFields":[1],"uid":"u"}}`

func TestExpressions(t *testing.T) {
	for _, c := range []struct {
		name, text, want string
		steps            int
	}{
		{"a field prints as itself", `{{ .object.name }}`, `"web"`, 4},
		{"numbers and booleans print as written", `{{ .object.count }} {{ .object.half }} {{ .object.on }}`, `"3 0.5 true"`, 12},
		{"a missing key is empty", `{{ .object.missing.deeper }}`, `nothing`, 4},
		{"null is a missing key", `{{ .object.none | default "d" }}`, `"d"`, 6},
		{"a printed value is never run", `{{ .object.code }}`, `"{{ fail }}"`, 4},
		{"a map is ranged over in the order of its keys", `{{ range $k, $v := .object.labels }}{{ $k }}{{ $v }}{{ end }}`, `"a1b2"`, 17},
		{"keys are sorted", `{{ keys .object.labels | join "," }}`, `"a,b"`, 8},
		{"index finds a key", `{{ index .object.labels "b" }}`, `"2"`, 5},
		{"index past the end is empty", `{{ index .object.args 2 }}`, `nothing`, 7},
		{"index into a missing map is empty", `{{ index .object.missing "a" "b" }}`, `nothing`, 6},
		{"a missing number is not zero", `{{ eq .object.missing 0 }}`, `"false"`, 6},
		{"managedFields is hidden", `{{ toJson .object.meta }}`, `"{\"uid\":\"u\"}"`, 6},
		{"dot holds every input", `{{ with . }}{{ .object.name }}{{ $.object.count }}{{ end }}`, `"web3"`, 19},
		{"a named template can be called", `{{ define "t" }}<{{ . }}>{{ end }}{{ template "t" .object.name }}`, `"<web>"`, 8},
		{"quantities add", `{{ quantityAdd "250m" "1" }}`, `"1250m"`, 5},
		{"quantities multiply", `{{ quantityMul 1.5 "1Gi" }}`, `"1536Mi"`, 5},
		{"the larger quantity wins", `{{ quantityMax "1G" "1Gi" }}`, `"1Gi"`, 5},
		{"a missing quantity gives nothing", `{{ quantityMul 2 .object.missing }}`, `nothing`, 6},
		{"a version has fields", `{{ (semver "1.34.2").Minor }}`, `"34"`, 11},
		{"a map cannot be printed", `{{ .object.labels }}`, `error: a map or a list cannot be printed: range over it, or use toJson or join`, 5},
		{"a string cannot be ranged over", `{{ range .object.name }}{{ end }}`, `error: cannot range over a string: split it with splitList`, 4},
		{"an error names its line", "\n{{ fail \"no\" }}", `error: line 2: at <fail "no">: error calling fail: no`, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := round(newSession(t), sample)
			expect(t, outcome(e, e.Value(compileString(t, &Compiler{}, c.text))), c.want)
			expect(t, MaxSteps-e.Session.Budget.Left(), c.steps)
		})
	}
}

func TestAMissingKeyCanBeAnError(t *testing.T) {
	e := round(newSession(t), sample)
	got := outcome(e, e.Value(compileString(t, &Compiler{MissingKeyFails: true}, `{{ .object.missing }}`)))
	expect(t, got, `error: at <.object.missing>: map has no entry for key "missing"`)
}

func TestAnInputThatCannotBeReadIsFinal(t *testing.T) {
	e := round(newSession(t), sample)
	e.Scope.Other = func(root string) (*jsontree.Node, error) { return nil, errors.New("no " + root) }
	expect(t, outcome(e, e.Value(compileString(t, &Compiler{}, `{{ .object.name }}`))), `"web"`)
	expect(t, outcome(e, e.Value(compileString(t, &Compiler{}, `{{ .namespace.name }}`))), "final error: no namespace")
}

func TestCompileErrors(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"an action must be closed", `{{ .object`, `unclosed action`},
		{"an input must exist", `{{ .pod.name }}`, `.pod is no input: use one of .object, .item, .params, .namespace, .cluster, .user`},
		{"a misspelt function gets a suggestion", `{{ quantityAd 1 }}`, `the function "quantityAd" does not exist: did you mean quantityAdd or quantityMax or quantityMin?`},
		{"the environment is out of reach", `{{ env "HOME" }}`,
			`the function "env" is not available: none may read the environment, network, clock or randomness, or make keys`},
		{"a named template must be defined", `{{ template "t" }}`, `calls the template "t", which this text does not define`},
		{"actions nest only so deep", strings.Repeat("{{ if 1 }}", 52) + strings.Repeat("{{ end }}", 52), `is over the limit of 50 nested actions: flatten it`},
		{"code has a limit", "{{ " + strings.Repeat("1 ", 40_000) + "}}", `is over the limit of 64 KiB inside {{ }}, or of 256 KiB in a whole template: shorten it`},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := new(Compiler).Compile(c.text)
			expect(t, fmt.Sprint(err), c.want)
		})
	}
}

func TestTheBudgetEndsCostlyExpressions(t *testing.T) {
	const (
		steps = "final error: computed values are over the limit of 100,000 steps for an object: loop less, or over smaller values"
		text  = "final error: computed values are over the limit of 1 MiB of text for an object: make them smaller"
		depth = "final error: computed values are over the limit of steps that may nest: end the recursion sooner"
	)
	for _, c := range []struct{ name, text, want string }{
		{"a loop within the budget runs", `{{ range 99000 }}{{ end }}done`, `"done"`},
		{"a long loop is refused", `{{ range 100001 }}{{ end }}`, steps},
		{"nested loops add up", `{{ range 400 }}{{ range 400 }}{{ end }}{{ end }}`, steps},
		{"a long list is refused before it is made", `{{ until 1000000000 | len }}`, steps},
		{"a long string is refused before it is made", `{{ repeat 2000000 "x" | len }}`, text},
		{"printed text adds up", `{{ $x := repeat 1000 "x" }}{{ range 1100 }}{{ $x }}{{ end }}`, text},
		{"recursion ends", `{{ define "r" }}{{ template "r" }}{{ end }}{{ template "r" }}`, depth},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := round(newSession(t), sample)
			expect(t, outcome(e, e.Value(compileString(t, &Compiler{}, c.text))), c.want)
		})
	}
}

func TestABudgetStaysSpent(t *testing.T) {
	budget := NewBudget(t.Context(), 10)
	expect(t, budget.Spend(7), nil)
	expect(t, budget.Left(), 3)
	expect(t, IsFinal(budget.Spend(4)), true)
	expect(t, IsFinal(budget.Spend(0)), true)
	expect(t, budget.Left(), 0)
}

func TestABudgetEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	budget := NewBudget(ctx, MaxSteps)
	expect(t, budget.Spend(2000), nil)
	expect(t, fmt.Sprint(budget.Spend(1)), "the request's deadline passed: context canceled")
}

func TestReadsOnly(t *testing.T) {
	for text, want := range map[string]bool{
		`{{ .params.a }}{{ .cluster.name }}`: true,
		`{{ .namespace.name }}`:              false,
		`{{ toJson . }}`:                     false,
		`{{ unknown .object.a }}`:            false,
	} {
		if got := ReadsOnly(text, "params", "cluster"); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
